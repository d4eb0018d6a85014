"""Setting a system's words against the reference's segments."""

import re
import struct
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from hearwood.engine.formats.marks import CLOSE, OPEN, mark_places, picked
from hearwood.engine.formats.transcript import Segment, joined
from hearwood.engine.hypotheses import Hypothesis


@dataclass(frozen=True, slots=True)
class Pair:
    """Segments of the reference, by name, that are aligned as one with what a system `heard`."""

    said: list[tuple[str, Segment]]
    heard: Hypothesis


def pair_up(
    key: str, said: Sequence[Segment], heard: Sequence[Segment], by_time: bool
) -> list[Pair]:
    """Pair one utterance or recording. `by_time` shares exactly timed words out as sclite does."""
    words = joined(heard)
    named = []
    for number, segment in enumerate(said, 1):
        parts = segment.recording or key, segment.channel, f"{number:04}" * (len(said) > 1)
        named.append((segment.id or "-".join(filter(None, parts)), segment))
    if by_time and words.times and not words.rough_times:
        shares = zip(named, _shared_out(said, words), strict=True)
        return [Pair([own], share) for own, share in shares if not own[1].excluded]
    if words.times and (excluded := sorted(s.span for s in said if s.excluded and s.span)):
        starts = [start for start, _ in excluded]
        kept = [
            place
            for places, middle in _items(words)
            if not (index := bisect_right(starts, middle)) or middle >= excluded[index - 1][1]
            for place in places
        ]
        words = picked(words, kept)
    scored = [own for own in named if not own[1].excluded]
    return [Pair(scored, words)] if scored else []


def speaker_of(segment: Segment, rule: str | Mapping[str, str]) -> str:
    """Return the speaker by a table of ids, or by the file, or by one of sclite's rules for ids."""
    if not isinstance(rule, str):
        return rule.get(segment.name, segment.speaker)
    if segment.speaker or not segment.id:
        return segment.speaker
    if rule == "wsj":
        return segment.id[:3]
    prefix = re.match(r"([^-]+)-|([^_]+)_", segment.id)
    return prefix[1] or prefix[2] if prefix else ""


def _shared_out(said: Sequence[Segment], heard: Hypothesis) -> Iterator[Hypothesis]:
    """Each segment takes the words whose middles come before its end; the last takes the rest."""
    items, taken = list(_items(heard)), 0
    for number, segment in enumerate(said, 1):
        # sclite holds a segment's end in single precision, which decides words that lie on it.
        (end,) = struct.unpack(
            "f", struct.pack("f", min(segment.span[1], 1e30) if segment.span else 0)
        )
        places: list[int] = []
        while taken < len(items) and (items[taken][1] < end or number == len(said)):
            places += items[taken][0]
            taken += 1
        yield picked(heard, places)


def _items(heard: Hypothesis) -> Iterator[tuple[range, float]]:
    """Yield the places of each word or whole alternation, and its middle in seconds."""
    marks, depth, begin = mark_places(heard.words), 0, 0
    middles = [start + round(end - start, 6) / 2 for start, end in heard.times or ()]
    for place, word in enumerate(heard.words):
        if place in marks:
            depth += (word == OPEN) - (word == CLOSE)
        if not depth:
            yield range(begin, place + 1), max(middles[begin : place + 1])
            begin = place + 1
