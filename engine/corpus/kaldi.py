"""Kaldi's data folders: `text` and `wav.scp`, perhaps with `segments` and `utt2spk`."""

import math
import re
from pathlib import Path

from hearwood.engine.corpus.listing import Entry, Line, Listing, seconds_of
from hearwood.engine.corpus.marks import spoken_words
from hearwood.engine.corpus.naming import unspaced
from hearwood.engine.corpus.pipes import file_of_command
from hearwood.engine.corpus.problems import Fault, errors_in, refuse_if_any

_FILES = ("text", "wav.scp", "segments", "utt2spk")
_SEGMENT = re.compile(r"(\S+)\s+(\S+)\s+(\S+)(?:\s+(\d{1,3}))?")

# Each id's line, whose text is what follows the id.
_Table = dict[str, Line]


def list_kaldi(path: Path) -> Listing | None:
    """List a data folder, given itself or one of its files. Returns None for any other layout."""
    folder = path.parent if path.name in _FILES and path.is_file() else path
    if not (folder / "wav.scp").is_file():
        return None
    listing = Listing("Kaldi data folder")
    lines = {
        name: listing.lines_of(folder / name, required=True)
        for name in _FILES
        if name in _FILES[:2] or (folder / name).exists()
    }
    refuse_if_any(errors_in(listing.problems))
    texts, sources, segments, speakers = (_table(lines.get(x, []), listing) for x in _FILES)
    places = segments or sources
    for name, line in texts.items():
        if name not in places:
            home = "segments" if segments else "wav.scp"
            listing.complain(f"{line}: {name} has no line in {home}", Fault.MISSING_AUDIO)
            continue
        blamed, span, picked = places[name], None, None
        try:
            if segments:
                recording, span, picked = _segment(blamed.text)
                if recording not in sources:
                    raise ValueError(f"{recording} has no line in wav.scp")
                blamed = sources[recording]
            file, channel = _source(blamed.text)
        except ValueError as error:
            listing.complain(f"{blamed}: {error}", Fault.BAD_AUDIO)
            continue
        channel = picked if channel is None else channel
        speaker = unspaced(speakers[name].text) if name in speakers else None
        audio, words = listing.locate(file, folder), spoken_words(line.text)
        listing.entries.append(Entry(name, speaker, audio, words, places[name], span, channel))
    for name, line in places.items():
        if name not in texts:
            listing.complain(f"{line}: {name} has no line in text", Fault.NO_TRANSCRIPT)
    return listing


def _table(lines: list[Line], listing: Listing) -> _Table:
    table: _Table = {}
    for line in lines:
        name, *rest = line.text.split(maxsplit=1)
        name = unspaced(name)
        if name in table:
            text = f"{line}: the id {name} is repeated from line {table[name].number}"
            listing.complain(text, Fault.REPEATED_ID)
        else:
            table[name] = Line(line.path, line.number, "".join(rest))
    return table


def _segment(text: str) -> tuple[str, tuple[float, float], int | None]:
    if not (fields := _SEGMENT.fullmatch(text)):
        raise ValueError(
            "expected an utterance, a recording, a start, an end and perhaps a channel"
        )
    start, end = seconds_of(fields[2]), seconds_of(fields[3])
    channel = int(fields[4]) if fields[4] else None
    return unspaced(fields[1]), (start, math.inf if end == -1 else end), channel


def _source(text: str) -> tuple[str, int | None]:
    if text.endswith("|"):
        return file_of_command(text)
    if not text or re.search(r"\.ark:\d+$", text):
        raise ValueError("expected an audio file; Kaldi's archives are not read")
    return text.strip("\"'"), None
