"""LibriSpeech's layout: `*.trans.txt` files of `id words` lines, each beside its recordings."""

import glob
import re
from pathlib import Path

from hearwood.engine.corpus.listing import Entry, Listing
from hearwood.engine.corpus.marks import is_filler

_TRANSCRIPT = "*.[Tt][Rr][Aa][Nn][Ss].[Tt][Xx][Tt]"
_SPEAKER_CHAPTER_NUMBER = re.compile(r"([^-]+)-[^-]+-\d+")


def list_librispeech(path: Path) -> Listing | None:
    """List a folder, or one transcript file. Returns None for any other layout."""
    transcripts = [path] if path.match(_TRANSCRIPT) else _transcripts_under(path)
    if not transcripts:
        return None
    listing = Listing()
    for transcript in transcripts:
        for line in listing.lines_of(transcript, required=True):
            name, *tokens = line.text.split()
            parts = _SPEAKER_CHAPTER_NUMBER.fullmatch(name)
            words = tuple(token for token in tokens if not is_filler(token))
            speaker = parts[1] if parts else None
            listing.entries.append(Entry(name, speaker, transcript.parent / name, words, line))
    return listing


def _transcripts_under(folder: Path) -> list[Path]:
    # Unlike Path.rglob, this follows linked folders and skips hidden files.
    names = glob.glob(f"**/{_TRANSCRIPT}", root_dir=folder, recursive=True)  # noqa: PTH207
    return sorted(folder / name for name in names)
