"""A folder of recordings, each with a .txt, .lab or TextGrid file of the same name."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from hearwood.engine.corpus.audio import RECORDING_SUFFIXES
from hearwood.engine.corpus.discovery import files_under, lists_in
from hearwood.engine.corpus.listing import Entry, Line, Listing, filled_lines
from hearwood.engine.corpus.marks import spoken_words
from hearwood.engine.corpus.naming import NOT_A_SPEAKER, short_names, unspaced
from hearwood.engine.corpus.problems import Fault
from hearwood.engine.corpus.textgrids import read_textgrid
from hearwood.engine.errors import InputError

# Of several files with one stem, the earliest here is taken.
_TRANSCRIPTS = (".txt", ".lab", ".textgrid")
# TIMIT and HTK start each line with two sample counts.
_TIMED = re.compile(r"\d+\s+\d{4,}\s+(\S.*)")
_PREFIX = re.compile(r"([^_-]+)[_-].+")

# A file's place under the corpus's folder, without its extension.
_Key = Path


def list_folder(path: Path) -> Listing | None:
    """List a folder at any depth. Returns None unless some recording has a transcript."""
    files = list(files_under(path))
    recordings, transcripts = (
        _by_stem(files, path, kinds) for kinds in (RECORDING_SUFFIXES, _TRANSCRIPTS)
    )
    pairs = _paired(recordings, transcripts)
    if not pairs or (2 * len(pairs) < len(recordings) and lists_in(path)):
        return None
    listing, ids = Listing("recordings with transcripts"), short_names(pairs)
    homes = {folder: _speakers_folder(folder) for folder in {key.parent for key in pairs}}
    speakers = short_names(home for home in homes.values() if home.name)
    for key, audio in recordings.items():
        if key not in pairs:
            listing.complain(str(audio), Fault.NO_TRANSCRIPT)
            continue
        line = Line(pairs[key], 0, "")
        try:
            entry = Entry(ids[key], speakers.get(homes[key.parent]), audio, (), line)
            listing.entries += _filled_in(entry)
        except InputError as error:
            listing.complain(str(error))
    used, inhabited = set(pairs.values()), {file.parent for file in pairs.values()}
    for key, file in transcripts.items():
        # Unlike a README, a transcript whose recording is lost is numbered like its neighbours.
        if file not in used and file.parent in inhabited and re.search(r"\d", key.name):
            listing.complain(f"{file}: no recording of this name", Fault.MISSING_AUDIO)
    if speakers:
        listing.layout += ", a folder for each speaker"
    elif not any(each.speaker for each in listing.entries):
        _name_speakers_by_prefix(listing)
    return listing


def _by_stem(files: list[Path], root: Path, suffixes: tuple[str, ...]) -> dict[_Key, Path]:
    chosen: dict[_Key, Path] = {}
    depth = len(root.parts)
    for file in files:
        if (suffix := file.suffix.lower()) in suffixes:
            name = "/".join(file.parts[depth:])[: -len(suffix)]
            key = Path(unicodedata.normalize("NFC", name))
            # Some programs add their ending to the recording's whole name: take.wav.txt.
            key = key.with_suffix("") if key.suffix.lower() in RECORDING_SUFFIXES else key
            rival = chosen.setdefault(key, file)
            if suffixes.index(suffix) < suffixes.index(rival.suffix.lower()):
                chosen[key] = file
    return chosen


def _paired(recordings: dict[_Key, Path], transcripts: dict[_Key, Path]) -> dict[_Key, Path]:
    """Take the transcript beside each recording, or else in a parallel tree: wav/ and txt/."""
    parallel = defaultdict(list)
    for key, file in transcripts.items():
        if key not in recordings:
            parallel[_loosely(key)].append(file)
    pairs = {}
    for key in recordings:
        if key in transcripts:
            pairs[key] = transcripts[key]
        elif len(found := parallel.get(_loosely(key), [])) == 1:
            pairs[key] = found[0]
    return pairs


def _loosely(key: _Key) -> str:
    return "/".join(key.parts[1:] or key.parts).casefold()


def _speakers_folder(folder: Path) -> Path:
    while folder.name and NOT_A_SPEAKER.fullmatch(folder.name):
        folder = folder.parent
    return folder


def _filled_in(entry: Entry) -> list[Entry]:
    """Read a recording's transcript, which in a TextGrid may be many utterances."""
    transcript = entry.line.path
    if transcript.suffix.lower() == ".textgrid":
        turns = read_textgrid(transcript)
        return [
            replace(
                entry,
                id=f"{entry.id}-{number:04}" if turn.span else entry.id,
                speaker=unspaced(turn.speaker) or entry.speaker or (turn.span and entry.id),
                words=spoken_words(turn.text),
                span=turn.span,
            )
            for number, turn in enumerate(turns, 1)
        ]
    lines = [line.text for line in filled_lines(transcript)]
    if all(timed := [_TIMED.fullmatch(line) for line in lines]):
        lines = [match[1] for match in timed if match]
    words = spoken_words(" ".join(lines))
    labelled = len(words) > 1 and words[0] == entry.audio.stem and not words[0].isalpha()
    return [replace(entry, words=words[1:] if labelled else words)]


def _name_speakers_by_prefix(listing: Listing) -> None:
    """Take anna_01 and anna_02 as one speaker, unless the names seem to tell what is said."""
    matches = [match for each in listing.entries if (match := _PREFIX.fullmatch(each.id))]
    if len(matches) < len(listing.entries):
        return
    said = defaultdict(set)
    for match, entry in zip(matches, listing.entries, strict=True):
        said[match[1]].add(entry.words)
    if 1 < len(said) <= sum(map(len, said.values())) / 2:
        pairs = zip(matches, listing.entries, strict=True)
        listing.entries = [replace(entry, speaker=match[1]) for match, entry in pairs]
        listing.layout += ", named after their speakers"
