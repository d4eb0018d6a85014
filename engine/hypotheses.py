"""What a recogniser says about one utterance, whether ours or another's."""

from dataclasses import dataclass
from typing import NamedTuple

Words = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Alternative:
    """One entry of an N-best list. Scores are natural logarithms, unweighted."""

    words: Words
    acoustic: float
    language: float
    posterior: float


class Link(NamedTuple):
    """One arc of a word lattice. `word` is empty for a pause, and `span` is in seconds."""

    source: int
    target: int
    word: str
    posterior: float
    span: tuple[float, float] | None = None


@dataclass(frozen=True, slots=True)
class Hypothesis:
    """The best words, and whatever else is known of them.

    `times` holds each word's start and end in seconds, and `confidences` its posterior.
    `nbest` lists distinct word sequences, best first, with posteriors that sum to one.
    `lattice` is sorted by target; its nodes rise along every path, from 0 to the one final node.
    `rough_times` says that the times were spread over a longer stretch, such as a subtitle's.
    """

    words: Words
    times: tuple[tuple[float, float], ...] | None = None
    confidences: tuple[float, ...] | None = None
    nbest: tuple[Alternative, ...] = ()
    lattice: tuple[Link, ...] = ()
    rough_times: bool = False
