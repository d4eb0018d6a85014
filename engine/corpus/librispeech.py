"""LibriSpeech's layout: `*.trans.txt` files of `id words` lines, each beside its recordings."""

import re
from pathlib import Path

from hearwood.engine.corpus.discovery import files_under
from hearwood.engine.corpus.listing import Entry, Listing
from hearwood.engine.corpus.marks import spoken_words

_ENDING = ".trans.txt"
_SPEAKER_CHAPTER_NUMBER = re.compile(r"([^-]+)-[^-]+-\d+")


def list_librispeech(path: Path) -> Listing | None:
    """List a folder, or one transcript file. Returns None for any other layout."""
    files = files_under(path, _ENDING) if path.is_dir() else [path]
    transcripts = sorted(file for file in files if file.name.lower().endswith(_ENDING))
    if not transcripts:
        return None
    listing = Listing("LibriSpeech folder")
    for transcript in transcripts:
        for line in listing.lines_of(transcript, required=True):
            name = line.text.split(maxsplit=1)[0]
            parts = _SPEAKER_CHAPTER_NUMBER.fullmatch(name)
            words = spoken_words(line.text[len(name) :])
            speaker = parts[1] if parts else None
            listing.entries.append(Entry(name, speaker, transcript.parent / name, words, line))
    return listing
