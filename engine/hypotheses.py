"""What a recogniser says about one utterance, whether ours or another's."""

from dataclasses import dataclass

Words = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Alternative:
    """One entry of an N-best list. Scores are natural logarithms, unweighted."""

    words: Words
    acoustic: float
    language: float
    posterior: float


@dataclass(frozen=True, slots=True)
class Hypothesis:
    """The best words, and whatever else is known of them.

    `times` holds each word's start and end in seconds, and `confidences` its posterior.
    `nbest` lists distinct word sequences, best first, with posteriors that sum to one.
    """

    words: Words
    times: tuple[tuple[float, float], ...] | None = None
    confidences: tuple[float, ...] | None = None
    nbest: tuple[Alternative, ...] = ()
