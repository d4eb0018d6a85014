"""What any file of references or recognised words becomes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, pairwise
from math import isfinite
from pathlib import Path

from hearwood.engine.errors import InputError
from hearwood.engine.formats.lattices import in_a_row
from hearwood.engine.formats.marks import first_choices, picked
from hearwood.engine.hypotheses import Hypothesis, Words

Span = tuple[float, float]
# The format of plain text without ids. Its segments' ids are line numbers.
LINES = "lines"


@dataclass(frozen=True, slots=True)
class Segment:
    """An utterance, a subtitle or a whole recording. What the file does not say is empty."""

    heard: Hypothesis
    id: str = ""
    recording: str = ""
    channel: str = ""
    speaker: str = ""
    span: Span | None = None  # seconds into the recording
    excluded: bool = False  # from scoring

    @property
    def name(self) -> str:
        return self.id or self.recording

    @property
    def place(self) -> str:
        """What no other timed segment of a file should share."""
        start, end = self.span or (0, 0)
        labels = self.id, self.recording, self.channel, self.speaker
        return " ".join([*filter(None, labels), f"at {start}-{end} s"])

    def timed(self) -> Hypothesis:
        """Return the words with their own times, or else with rough ones within the span."""
        if self.heard.times is not None or self.span is None:
            return self.heard
        return replace(self.heard, times=spread(self.heard.words, self.span), rough_times=True)


@dataclass(frozen=True)
class Transcript:
    """One system's output, or the references.

    It is `anonymous` if it holds one recording whose name is only the file's.
    """

    name: str
    format: str
    segments: tuple[Segment, ...]
    anonymous: bool = False
    notes: tuple[str, ...] = ()

    @property
    def has_words(self) -> bool:
        return any(segment.heard.words for segment in self.segments)

    def texts(self) -> dict[str, str]:
        """Return the words of each utterance, or of each recording where there are no ids."""
        groups: dict[str, list[Segment]] = {}
        for segment in self.segments:
            groups.setdefault(segment.name, []).append(segment)
        return {name: " ".join(joined(parts).words) for name, parts in groups.items()}


def joined(segments: Sequence[Segment]) -> Hypothesis:
    """Return several segments' words as one, with what is known of all of them."""
    if len(segments) == 1:
        return segments[0].timed()
    parts = [segment.timed() for segment in segments]
    spoken = [part for part in parts if part.words]
    times = confidences = None
    if spoken and all(part.times for part in spoken):
        times = tuple(chain.from_iterable(part.times or () for part in spoken))
    if spoken and all(part.confidences for part in spoken):
        confidences = tuple(chain.from_iterable(part.confidences or () for part in spoken))
    return Hypothesis(
        tuple(chain.from_iterable(part.words for part in spoken)),
        times,
        confidences,
        lattice=in_a_row(parts) if any(part.nbest or part.lattice for part in parts) else (),
        rough_times=any(part.rough_times for part in spoken),
    )


def in_time_order(segments: Sequence[Segment]) -> list[Segment]:
    """Sort one recording's segments if they have times. Whole channels are merged word by word."""
    if all(segment.span for segment in segments):
        return sorted(segments, key=lambda segment: segment.span[0] if segment.span else 0)
    if len({segment.channel for segment in segments}) == 1:
        return list(segments)
    heard = joined([replace(each, heard=first_choices(each.heard)) for each in segments])
    if not heard.times:
        return list(segments)
    order = sorted(range(len(heard.words)), key=heard.times.__getitem__)
    return [Segment(picked(replace(heard, lattice=()), order), recording=segments[0].recording)]


def spread(words: Words, span: Span) -> tuple[Span, ...]:
    """Share a span out among words, by their lengths."""
    if len(words) == 1:
        return (span,)
    ends = list(accumulate((len(word) + 1 for word in words), initial=0))
    return tuple(pairwise(span[0] + (span[1] - span[0]) * end / (ends[-1] or 1) for end in ends))


def seconds(text: object) -> float:
    """Read 61.5, 61,5, 1:01.5 or 00:01:01,500."""
    try:
        parts = [float(part) for part in str(text).replace(",", ".").split(":")]
    except ValueError:
        parts = []
    if not 1 <= len(parts) <= 3 or not all(map(isfinite, parts)):
        raise ValueError(f"expected a time in seconds, not '{text}'")
    return sum(part * 60.0**power for power, part in enumerate(reversed(parts)))


def checked_span(start: float, end: float) -> Span:
    if not (isfinite(start) and isfinite(end)):
        raise ValueError("a time is not a finite number")
    if end < start:
        raise ValueError(f"it ends at {end:g} s, before its start at {start:g} s")
    return start, end


def usable_confidences(values: Sequence[float | None]) -> tuple[float, ...] | None:
    """Return probabilities, with their mean for any that is missing; None if they are not such."""
    known = [value for value in values if value is not None]
    # Posteriors that were summed in single precision can pass 1 a little.
    if not known or not all(0 <= value <= 1.01 for value in known):
        return None
    mean = sum(known) / len(known)
    return tuple(min(1.0, mean if value is None else value) for value in values)


def refuse_repeats(path: Path, ids: Iterable[tuple[int, str]], advice: str = "") -> None:
    """Take (line, id) pairs, and name the first id that comes twice."""
    lines = [(line, name) for line, name in ids if name]
    for name, count in Counter(name for _, name in lines).items():
        if count > 1:
            first, second, *_ = (line for line, other in lines if other == name)
            raise InputError(
                f"{path}, line {second}: the id {name} is repeated from line {first}{advice}"
            )
