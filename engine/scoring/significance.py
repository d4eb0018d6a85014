"""Whether two systems differ by more than chance: a paired bootstrap, and NIST's MAPSSWE."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hearwood.engine.arrays import Doubles, Longs
from hearwood.engine.errors import InputError
from hearwood.engine.scoring import alignment as step
from hearwood.engine.scoring.results import Score, ScoredUtterance
from hearwood.engine.scoring.spots import Spots, among

LEVEL = 0.05
_FEWEST_SPEAKERS, _FEWEST_UTTERANCES = 10, 30
_STRETCH = 100  # reference words
_RESAMPLES = 5000
_BUFFER = 2  # words that both systems have right, between segments

Interval = tuple[float, float]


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
    sides = [Spots.within(side) for side in zip(*pairs, strict=True)]
    resampled, units = _units([each for each, _ in pairs], sides)
    totals = units.sum(axis=0)
    rates = (100 * totals[:2] / totals[2:]).tolist()
    intervals = _bootstrap(units) if len(units) > 1 else [None] * 3
    return Comparison(
        *(first.system, second.system),
        *(rates[0], rates[1], rates[1] - rates[0]),
        *(intervals[2], intervals[0], intervals[1]),
        resampled=resampled,
        units=len(units),
        matched_pairs=_matched_pairs(_segment_differences(*sides)),
    )


def _units(utterances: Sequence[ScoredUtterance], sides: Sequence[Spots]) -> tuple[str, Doubles]:
    """Return what is drawn, and for each the two systems' errors and then their reference words."""
    kind, names = "speaker", [each.speaker for each in utterances]
    if len(set(names)) < _FEWEST_SPEAKERS or "" in names:
        kind = "utterance" if len(utterances) >= _FEWEST_UTTERANCES else "stretch"
        names = [each.id for each in utterances]
    ranks = np.unique_inverse(np.array(names, object)).inverse_indices
    keys = [
        ranks[each.utterance] << 32 | each.spot // (2 * _STRETCH) * (kind == "stretch")
        for each in sides
    ]
    units = np.union1d(*keys)
    counted = [*(each.wrong for each in sides), *(~among(s.steps, step.INSERTED) for s in sides)]
    places = [units.searchsorted(each) for each in keys] * 2
    sums = (np.bincount(*each, len(units)) for each in zip(places, counted, strict=True))
    return kind, np.column_stack([*sums])


def _bootstrap(units: Doubles) -> list[Interval | None]:
    """Return intervals for each system's rate and for their difference."""
    count, random = len(units), np.random.default_rng(0)
    batches = np.array_split(np.arange(_RESAMPLES), min(_RESAMPLES, count))
    draws = (random.integers(count, size=(len(batch), count)) for batch in batches)
    totals = np.vstack([_times_drawn(drawn) @ units for drawn in draws]).T
    rates = 100 * totals[:2] / np.maximum(totals[2:], 1)
    # Percentiles of few units lie too close together, so they are widened as Student's t is.
    normal = statistics.NormalDist()
    z = normal.inv_cdf(1 - LEVEL / 2)
    tail = normal.cdf(-(z + (z**3 + z) / (4 * (count - 1))) * math.sqrt(count / (count - 1)))
    bounds = np.quantile([*rates, rates[1] - rates[0]], [tail, 1 - tail], axis=1)
    return [(low, high) for low, high in bounds.T.tolist()]


def _times_drawn(drawn: Longs) -> Longs:
    """Count each unit in each row of draws."""
    cells = drawn + np.arange(0, drawn.size, drawn.shape[1])[:, None]
    return np.bincount(cells.ravel(), minlength=drawn.size).reshape(drawn.shape)


def _segment_differences(first: Spots, second: Spots) -> Longs:
    """Return the second system's errors less the first's, in each segment that has any."""
    spots = np.union1d(*(each.keys[each.wrong | (each.spot % 2 == 1)] for each in (first, second)))
    before, after = (
        np.bincount(spots.searchsorted(each.keys[each.wrong]), minlength=len(spots))
        for each in (first, second)
    )
    faulty = np.flatnonzero(before + after)
    apart = (np.diff(faulty, prepend=0) > _BUFFER) | (np.diff(spots[faulty] >> 32, prepend=-1) > 0)
    return np.add.reduceat((after - before)[faulty], np.flatnonzero(apart))


def _matched_pairs(differences: Longs) -> MatchedPairs:
    count = len(differences)
    mean = float(differences.mean()) if count else 0.0
    deviation = float(differences.std(ddof=1)) if count > 1 else 0.0
    if not deviation:
        # Every segment tells the same story, so only its sign can be tested.
        return MatchedPairs(count, mean, 0, 0, min(1, 2 * 0.5**count) if mean else 1)
    z = mean / deviation * math.sqrt(count)
    return MatchedPairs(count, mean, deviation, z, math.erfc(abs(z) / math.sqrt(2)))
