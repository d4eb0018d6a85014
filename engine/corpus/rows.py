"""Utterances from rows with named fields, as spreadsheets and NeMo's manifests hold them."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from hearwood.engine.corpus.listing import Entry, Line, Listing, seconds_of
from hearwood.engine.corpus.marks import spoken_words
from hearwood.engine.corpus.naming import short_names, unspaced
from hearwood.engine.formats.records import END, SPEAKER, START, field_name, text_field

# Names of fields, the surest first, without case or separators.
_AUDIO = (
    *("audiofilepath", "audiopath", "audiofile", "wavfilename", "wavpath", "filepath", "path"),
    *("audio", "wav", "filename", "file", "clip", "recording", "id"),
)
_ID = ("id", "uttid", "utteranceid")


def names_a_corpus(names: Iterable[str]) -> bool:
    """Tell whether these fields give both a recording and its words."""
    plain = set(map(field_name, names))
    return text_field(plain, True) is not None and not plain.isdisjoint(_AUDIO)


def list_rows(listing: Listing, rows: Iterable[tuple[Line, Mapping[str, Any]]]) -> Listing:
    """Add an entry for each row. One without an id is named after its recording."""
    entries = []
    named = [(line, {field_name(k): v for k, v in row.items()}) for line, row in rows]
    # Among segments, NeMo's missing offset is 0. Elsewhere a duration is only a rough length.
    segmented = any(row.get("offset") for _, row in named)
    for line, row in named:
        if segmented and row.get("offset") is None:
            row["offset"] = 0
        try:
            entries.append(_entry(listing, line, row))
        except ValueError as error:
            listing.complain(f"{line}: {error}")
    stems = {each.audio: each.audio.with_suffix("") for each in entries if not each.id}
    shared = _shared_depth(stems.values())
    stems = {audio: Path(*stem.parts[shared:]) for audio, stem in stems.items()}
    names, uses = short_names(stems.values()), Counter(each.audio for each in entries)
    for each in entries:
        name = each.id or names[stems[each.audio]]
        if not each.id and each.span and uses[each.audio] > 1:
            name += f"-{round(1000 * each.span[0]):08}"
        listing.entries.append(replace(each, id=name))
    return listing


def _shared_depth(paths: Iterable[Path]) -> int:
    """Count the leading folders that all paths share, which depend on where the corpus lies."""
    levels = zip(*{path.parent.parts for path in paths}, strict=False)
    shared = [len(set(level)) == 1 for level in levels]
    return [*shared, False].index(False)


def _entry(listing: Listing, line: Line, row: Mapping[str, Any]) -> Entry:
    def first(names: Iterable[str]) -> str:
        given = (str(row[name]).strip() for name in names if row.get(name) is not None)
        return next(filter(None, given), "")

    said = text_field(row, True)
    audio = first([name for name in _AUDIO if name in row][:1])
    if not (said and Path(audio).name):
        raise ValueError("it should give a recording's path and its text")
    span = None
    if first(START) or first(END):
        start = seconds_of(first(START) if row.keys() & set(START) else 0)
        length = seconds_of(row["duration"]) if first(["duration"]) else math.inf
        span = start, seconds_of(first(END)) if first(END) else start + length
    file, words = listing.locate(audio, line.path.parent), spoken_words(first([said]))
    name = "" if first(_ID) == audio else unspaced(first(_ID))
    return Entry(name, listing.speaker(first(SPEAKER)), file, words, line, span)
