"""ROVER (Fiscus 1997): line the members' words up, and vote in each slot."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
from scipy.ndimage import gaussian_filter

from hearwood.engine.arrays import Ints, offsets_of
from hearwood.engine.combination.alignment import NOTHING
from hearwood.engine.combination.members import Members, check_members
from hearwood.engine.combination.network import WordNetwork, build_network, mean_of_known
from hearwood.engine.hypotheses import Hypothesis, Words
from hearwood.engine.scoring.encoding import Encoded, Encoder
from hearwood.engine.scoring.errors import count_pairs

_GRID = [step / 10 for step in range(11)]
# The word errors that a squared unit of distance from the default settings must save on dev.
_SHRINKAGE = 4.0


@dataclass(frozen=True, slots=True)
class RoverSettings:
    """A word's score in a slot is alpha × frequency + (1 − alpha) × confidence.

    Frequency is the share of the members that chose the word. Confidence is the sum of theirs,
    divided by the number of members: the word's posterior if one member is drawn at random.
    A member with no word in the slot votes for none, with `null_confidence`.
    """

    alpha: float = 0.3
    null_confidence: float = 0.7

    def __post_init__(self) -> None:
        if not (0 <= self.alpha <= 1 and 0 <= self.null_confidence <= 1):
            raise ValueError(f"ROVER's settings must be from 0 to 1: {self}.")


def rover(members: Members, settings: RoverSettings) -> list[Hypothesis]:
    """Return the winning words of each utterance. A tie goes to the more typical member.

    Members that abstain are not counted, and a word without a confidence counts as certain.
    The result has pooled confidences if any member has them, and the mean of the voters' times
    if there is one for each word.
    """
    encoder = Encoder()
    network = build_network(members, encoder)
    winners = _Tally(network).winners(settings)
    chosen, kept = _without_gaps(network, winners), winners != NOTHING
    voters = network.words[kept] == chosen.ids[:, None]
    vocabulary = encoder.words
    words = [vocabulary[word] for word in chosen.ids.tolist()]
    starts = mean_of_known(np.where(voters, network.starts[kept], np.nan))
    ends = mean_of_known(np.where(voters, network.ends[kept], np.nan))
    untimed_before = offsets_of(np.isnan(starts))
    pooled = (np.nan_to_num(network.confidences[kept], nan=1) * voters).sum(axis=1)
    pooled /= network.voting[kept].sum(axis=1)

    results = []
    for inputs, (begin, end) in zip(
        zip(*members, strict=True), pairwise(chosen.offsets.tolist()), strict=True
    ):
        times = confidences = None
        if untimed_before[begin] == untimed_before[end] and any(
            hypothesis.times is not None for hypothesis in inputs
        ):
            times = _in_order(starts[begin:end].tolist(), ends[begin:end].tolist())
        if any(hypothesis.confidences is not None for hypothesis in inputs):
            confidences = tuple(pooled[begin:end].tolist())
        results.append(Hypothesis(tuple(words[begin:end]), times, confidences))
    return results


def tune_rover(members: Members, references: Sequence[Words]) -> RoverSettings:
    """Return the settings that do best on a grid.

    A small dev set makes lucky dips, so each point's errors are averaged with its neighbours',
    and a point must gain more the further it lies from the default.
    """
    check_members(members, references)
    encoder = Encoder()
    network = build_network(members, encoder)
    grid = [RoverSettings(alpha, null) for alpha in _GRID for null in _GRID]
    errors = _count_errors_at(grid, network, encoder.encode(references))
    square = np.reshape(errors, (len(_GRID), len(_GRID))).astype(np.float64)
    smoothed = gaussian_filter(square, sigma=1, mode="nearest").ravel()
    default = RoverSettings()
    distances = [
        (point.alpha - default.alpha) ** 2 + (point.null_confidence - default.null_confidence) ** 2
        for point in grid
    ]
    return grid[np.argmin(smoothed + _SHRINKAGE * np.array(distances))]


class _Tally:
    """The votes behind each entry of the slots where the members disagree."""

    def __init__(self, network: WordNetwork) -> None:
        self._typical = network.words[:, 0]
        dissent = (network.words != network.words[:, :1]) & network.voting
        self._disputed = np.flatnonzero(dissent.any(axis=1))
        self._words = words = network.words[self._disputed]
        voting = network.voting[self._disputed]
        confidences = np.nan_to_num(network.confidences[self._disputed], nan=1)
        self._votes, self._confidence = np.zeros(words.shape), np.zeros(words.shape)
        for member in range(words.shape[1]):
            agrees = (words == words[:, member, None]) & voting[:, member, None]
            self._votes += agrees
            self._confidence += agrees * confidences[:, member, None]

    def winners(self, settings: RoverSettings) -> Ints:
        """Return each slot's word id, or NOTHING."""
        null = self._votes * settings.null_confidence
        confidence = np.where(self._words == NOTHING, null, self._confidence)
        scores = settings.alpha * self._votes + (1 - settings.alpha) * confidence
        winners = self._typical.copy()
        winners[self._disputed] = self._words[np.arange(len(scores)), scores.argmax(axis=1)]
        return winners


def _count_errors_at(
    grid: Sequence[RoverSettings], network: WordNetwork, references: Encoded
) -> list[int]:
    """Return each point's errors, aligning only the utterances that changed since the last."""
    tally = _Tally(network)
    utterance_of = np.repeat(np.arange(len(references)), np.diff(network.offsets))
    errors = np.diff(references.offsets)  # while no slot has a word
    previous = np.full(len(network.words), NOTHING, np.int32)
    totals = []
    for settings in grid:
        winners = tally.winners(settings)
        changed = np.unique(utterance_of[winners != previous])
        if len(changed):
            chosen = _without_gaps(network, winners)
            errors[changed] = count_pairs(references, chosen, changed, changed).sum(axis=1)
        totals.append(int(errors.sum()))
        previous = winners
    return totals


def _without_gaps(network: WordNetwork, winners: Ints) -> Encoded:
    kept = np.flatnonzero(winners != NOTHING)
    return Encoded(winners[kept], np.searchsorted(kept, network.offsets))


def _in_order(starts: list[float], ends: list[float]) -> tuple[tuple[float, float], ...]:
    """Neighbouring words may take their times from different members; keep them from crossing."""
    starts = list(accumulate(starts, max))
    return tuple(zip(starts, map(max, starts, ends), strict=True))
