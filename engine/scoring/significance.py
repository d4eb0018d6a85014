"""Whether two systems differ by more than chance: a paired bootstrap, and NIST's MAPSSWE."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hearwood.engine.arrays import Doubles
from hearwood.engine.errors import InputError
from hearwood.engine.scoring import alignment as step
from hearwood.engine.scoring.results import Score, ScoredUtterance

LEVEL = 0.05
_FEWEST_SPEAKERS, _FEWEST_UTTERANCES = 10, 30
_STRETCH = 100  # reference words
_RESAMPLES, _DRAWS_AT_ONCE = 5000, 2_000_000
_BUFFER = 2  # words that both systems have right, between segments

Interval = tuple[float, float]
_Both = tuple[ScoredUtterance, ScoredUtterance]


@dataclass(frozen=True)
class MatchedPairs:
    """The matched-pairs sentence-segment test (Gillick and Cox), as sc_stats runs it.

    `mean` and `deviation` are of the second system's errors in a segment less the first's.
    """

    segments: int
    mean: float
    deviation: float
    z: float
    p: float


@dataclass(frozen=True)
class Comparison:
    """Rates are percentages, and `difference` is the second system's less the first's.

    The 95% intervals come from drawing `units` of the kind `resampled`. They are None if there is
    only one such unit.
    """

    first: str
    second: str
    first_wer: float
    second_wer: float
    difference: float
    interval: Interval | None
    first_interval: Interval | None
    second_interval: Interval | None
    resampled: str  # "speaker", "utterance" or "stretch"
    units: int
    matched_pairs: MatchedPairs

    @property
    def significant(self) -> bool:
        """Whether the interval leaves out zero and the matched-pairs test agrees."""
        clear = self.interval is not None and self.interval[0] * self.interval[1] > 0
        return clear and self.matched_pairs.p < LEVEL


def compare_scores(first: Score, second: Score) -> Comparison:
    """Compare two systems on the utterances that both were scored on. The draws are seeded."""
    others = {each.id: each for each in second.utterances}
    pairs = [(each, others[each.id]) for each in first.utterances if each.id in others]
    if not any(a.reference and b.reference for a, b in pairs):
        raise InputError(f"{first.system} and {second.system} were scored on different utterances")
    resampled, units = _units(pairs)
    totals = units.sum(axis=0)
    rates = (100 * totals[:2] / totals[2:]).tolist()
    intervals = _bootstrap(units) if len(units) > 1 else [None] * 3
    return Comparison(
        *(first.system, second.system),
        *(rates[0], rates[1], rates[1] - rates[0]),
        *(intervals[2], intervals[0], intervals[1]),
        resampled=resampled,
        units=len(units),
        matched_pairs=_matched_pairs(pairs),
    )


def _units(pairs: Sequence[_Both]) -> tuple[str, Doubles]:
    """Return what is drawn, and for each the two systems' errors and then their reference words."""
    speakers = {each.speaker for each, _ in pairs}
    by_speaker = len(speakers) >= _FEWEST_SPEAKERS and "" not in speakers
    kind = (
        "speaker" if by_speaker else "utterance" if len(pairs) >= _FEWEST_UTTERANCES else "stretch"
    )
    units: dict[tuple[str, int], list[int]] = defaultdict(lambda: [0] * 4)
    for both in pairs:
        for system, each in enumerate(both):
            for place, taken in _placed_steps(each):
                stretch = place // (2 * _STRETCH) if kind == "stretch" else 0
                unit = units[both[0].speaker if by_speaker else each.id, stretch]
                unit[system] += taken in _WRONG
                unit[2 + system] += taken != step.INSERTED
    return kind, np.array([units[key] for key in sorted(units)], np.float64)


def _bootstrap(units: Doubles) -> list[Interval | None]:
    """Return intervals for each system's rate and for their difference."""
    count, random = len(units), np.random.default_rng(0)
    batch = min(_RESAMPLES, max(1, _DRAWS_AT_ONCE // count))
    columns = np.ascontiguousarray(units.T)
    draws = (random.integers(count, size=(batch, count)) for _ in range(-(-_RESAMPLES // batch)))
    totals = np.hstack([[column[drawn].sum(axis=1) for column in columns] for drawn in draws])
    rates = 100 * totals[:2] / np.maximum(totals[2:], 1)
    # Percentiles of few units lie too close together, so they are widened as Student's t is.
    normal = statistics.NormalDist()
    z = normal.inv_cdf(1 - LEVEL / 2)
    tail = normal.cdf(-(z + (z**3 + z) / (4 * (count - 1))) * math.sqrt(count / (count - 1)))
    bounds = np.quantile([*rates, rates[1] - rates[0]], [tail, 1 - tail], axis=1)
    return [(low, high) for low, high in bounds.T.tolist()]


_WRONG = (step.SUBSTITUTED, step.DELETED, step.INSERTED)


def _placed_steps(utterance: ScoredUtterance) -> Iterator[tuple[int, str]]:
    """Yield each step at twice the place of its word; an insertion stands just after the last."""
    places, place = iter(utterance.places), -1
    for taken in utterance.steps:
        if taken in (step.INSERTED, step.ADDED):
            yield max(0, 2 * place + 2), taken
        else:
            place = next(places)
            yield 2 * place + 1, taken


def _segment_differences(both: _Both) -> Iterator[int]:
    errors = [Counter(p for p, taken in _placed_steps(each) if taken in _WRONG) for each in both]
    places = {2 * place + 1 for each in both for place in each.places}
    difference, faulty, right = 0, False, 0
    for place in sorted(places.union(*errors)):
        if errors[0][place] or errors[1][place]:
            difference, faulty, right = difference + errors[1][place] - errors[0][place], True, 0
        elif (right := right + 1) >= _BUFFER and faulty:
            yield difference
            difference, faulty = 0, False
    if faulty:
        yield difference


def _matched_pairs(pairs: Sequence[_Both]) -> MatchedPairs:
    differences = np.array([each for both in pairs for each in _segment_differences(both)])
    count = len(differences)
    mean = float(differences.mean()) if count else 0.0
    deviation = float(differences.std(ddof=1)) if count > 1 else 0.0
    if not deviation:
        # Every segment tells the same story, so only its sign can be tested.
        return MatchedPairs(count, mean, 0, 0, min(1, 2 * 0.5**count) if mean else 1)
    z = mean / deviation * math.sqrt(count)
    return MatchedPairs(count, mean, deviation, z, math.erfc(abs(z) / math.sqrt(2)))
