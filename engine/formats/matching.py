"""Which segments of several transcripts belong together: by id, by recording or by line."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from hearwood.engine.errors import InputError
from hearwood.engine.formats.channels import track_names
from hearwood.engine.formats.names import loose
from hearwood.engine.formats.parallel import in_parallel
from hearwood.engine.formats.transcript import LINES, Segment, Transcript, in_time_order

# For one transcript, the segments under each key, in order of time.
Groups = dict[str, list[Segment]]

_WHOLE = "all"
_SAME_CUT = 1.0  # seconds


@dataclass(frozen=True)
class Matching:
    by: str  # "id", "recording", "line" or "whole"
    groups: list[Groups]
    notes: tuple[str, ...] = ()


def match(transcripts: Sequence[Transcript], whole: bool = False) -> Matching:
    """Group each transcript's segments under keys that mean the same in all of them.

    With `whole`, each transcript is one long utterance.
    """
    if whole or _one_recording(transcripts):
        return Matching("whole", [{_WHOLE: _as_one_recording(each)} for each in transcripts])
    # An empty file's own name is no recording.
    transcripts = [
        replace(each, segments=()) if each.anonymous and not each.has_words else each
        for each in transcripts
    ]
    if any(each.format == LINES for each in transcripts):
        return _by_line(transcripts)
    by_id = _grouped(transcripts, lambda segment: segment.id)
    alike = _cut_alike(by_id)
    if alike and _overlap(by_id) == 1:
        return Matching("id", by_id)
    placed, notes = _with_recordings(transcripts)
    by_recording = _grouped(placed, lambda segment: "" if segment.recording else segment.id)
    if alike and _overlap(by_id) >= _overlap(by_recording):
        matching = Matching("id", by_id)
    else:
        matching = Matching("recording", by_recording, notes)
    _require_overlap(transcripts, matching.groups)
    return matching


def some(names: Sequence[str]) -> str:
    return ", ".join(names[:3]) + (", …" if len(names) > 3 else "")


def _as_one_recording(transcript: Transcript) -> list[Segment]:
    segments = transcript.segments
    alone = len({segment.recording for segment in segments}) == 1
    return in_time_order(segments) if alone else list(segments)


def _one_recording(transcripts: Sequence[Transcript]) -> bool:
    """Whether all are of one recording, to which some give no name."""
    lines = [each for each in transcripts if each.format == LINES]
    others = [each for each in transcripts if each.format != LINES]
    if not others:
        counts = {sum(bool(line.heard.words) for line in each.segments) for each in lines}
        return (
            1 in counts
            and len(counts - {0}) > 1
            and len({len(each.segments) for each in lines}) > 1
        )
    if not lines and not any(each.anonymous for each in others):
        return False
    tracks = [{s.recording or s.id for s in each.segments} for each in others]
    named = (own for each, own in zip(others, tracks, strict=True) if not each.anonymous)
    return max(map(len, tracks)) <= 1 and len({loose(name) for own in named for name in own}) <= 1


def _by_line(transcripts: Sequence[Transcript]) -> Matching:
    bare = [each for each in transcripts if each.format == LINES]
    keyed = [each for each in transcripts if each.format != LINES]
    groups = match(keyed).groups if keyed else []
    keys = list(dict.fromkeys(key for own in groups for key in own))
    lines = in_parallel(bare, {keyed[0].name: len(keys)} if keys else {})
    ids = ["" if keys else str(number + 1) for number in range(len(lines[0]))]
    by_line = (
        {key: [replace(line, id=n)] for key, n, line in zip(keys or ids, ids, own, strict=True)}
        for own in lines
    )
    others, names = iter(groups), some([each.name for each in bare])
    notes = [f"{names}: no ids, so lines were taken in the order of {k.name}." for k in keyed[:1]]
    found = [next(by_line if each.format == LINES else others) for each in transcripts]
    return Matching("line", found, tuple(notes))


def _grouped(transcripts: Sequence[Transcript], id_of: Callable[[Segment], str]) -> list[Groups]:
    """Group by `id_of`, or else by recording, and by channel where there are several."""
    found = []
    for each, tracks in zip(transcripts, track_names(transcripts), strict=True):
        groups = defaultdict(list)
        for segment in each.segments:
            groups[id_of(segment) or tracks[segment.recording, segment.channel]].append(segment)
        found.append({k: in_time_order(own) if len(own) > 1 else own for k, own in groups.items()})
    if all(own.keys() == found[0].keys() for own in found):
        return found
    loosened = [{loose(key): group for key, group in own.items()} for own in found]
    return loosened if list(map(len, loosened)) == list(map(len, found)) else found


def _overlap(groups: Sequence[Groups]) -> float:
    keys = [set(own) for own in groups if own] or [set()]
    return len(set.intersection(*keys)) / max(1, len(set.union(*keys)))


def _cut_alike(groups: Sequence[Groups]) -> bool:
    """Systems may all number their segments, and yet cut or order the recordings differently."""
    placed = [
        {key: (loose(s.recording), s.span) for key, (s, *_) in own.items() if s.id and s.recording}
        for own in groups
    ]
    for one, other in combinations(placed, 2):
        shared = {name for name, _ in one.values()} & {name for name, _ in other.values()}
        for (name, span), (namesake, rival) in ((one[k], other[k]) for k in one.keys() & other):
            if name != namesake and name in shared:
                return False
            if span and rival and abs(span[0] - rival[0]) + abs(span[1] - rival[1]) > _SAME_CUT:
                return False
    return True


def _with_recordings(transcripts: Sequence[Transcript]) -> tuple[list[Transcript], tuple[str, ...]]:
    """Find the recordings of bare ids: from another input, or from ids such as talk_0012."""
    segments = [segment for each in transcripts for segment in each.segments]
    homes = {segment.id: segment for segment in segments if segment.id and segment.recording}
    names = {loose(segment.recording or segment.id) for segment in segments}
    placed, notes = [], []
    for each in transcripts:
        own = [
            replace(s, recording=home.recording, channel=home.channel, span=home.span)
            if not s.recording and (home := homes.get(s.id))
            else s
            for s in each.segments
        ]
        others = names - {loose(segment.id) for segment in own if not segment.recording}
        guesses = ["" if s.recording else _prefix_among(s.id, others) for s in own]
        if own and all(guesses):
            numbered = sorted(zip(own, guesses, strict=True), key=lambda pair: _natural(pair[0].id))
            own = [replace(segment, recording=guess) for segment, guess in numbered]
            notes.append(f"{each.name}: utterances were joined into recordings, by their ids.")
        placed.append(replace(each, segments=tuple(own)))
    return placed, tuple(notes)


def _prefix_among(name: str, recordings: set[str]) -> str:
    prefixes = [name[: found.start()] for found in re.finditer(r"[-_.#]", name)]
    return next((prefix for prefix in reversed(prefixes) if loose(prefix) in recordings), "")


def _natural(name: str) -> list[tuple[int, str]]:
    return [(len(part) if part.isdecimal() else 0, part) for part in re.split(r"0*(\d+)", name)]


def _require_overlap(transcripts: Sequence[Transcript], groups: Sequence[Groups]) -> None:
    filled = [(each, own) for each, own in zip(transcripts, groups, strict=True) if own]
    for each, own in reversed(filled):
        others = [pair for pair in filled if pair[1] is not own]
        if others and all(own.keys().isdisjoint(keys) for _, keys in others):
            raise InputError(
                f"{each.name} ({some(list(own))}) has no id in common with {others[0][0].name} "
                f"({some(list(others[0][1]))}). Give --no-ids if plain lines have none, or --whole "
                "if each file is one recording."
            )
