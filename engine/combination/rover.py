"""ROVER (Fiscus 1997): line the members' words up, and vote in each slot."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hearwood.engine.arrays import Doubles, Ints
from hearwood.engine.combination.gaps import NOTHING
from hearwood.engine.combination.members import Members, Pooling, check_members
from hearwood.engine.combination.network import WordNetwork, build_network
from hearwood.engine.combination.outcome import read_out
from hearwood.engine.hypotheses import Hypothesis, Words
from hearwood.engine.scoring.encoding import count_edits

_GRID = [step / 10 for step in range(11)]
# The word errors that a squared unit of distance from the default settings must save on dev.
_SHRINKAGE = 4.0
_EDGE_OF_A_WORD = 1e-9  # over no word, in a tie


@dataclass(frozen=True, slots=True)
class RoverSettings:
    """A word's score in a slot is alpha × frequency + (1 − alpha) × confidence.

    Frequency is the share of the members that chose the word, and confidence pools theirs.
    A member with no word in the slot votes for none, with `null_confidence`.
    """

    alpha: float = 0.3
    null_confidence: float = 0.7

    def __post_init__(self) -> None:
        if not (0 <= self.alpha <= 1 and 0 <= self.null_confidence <= 1):
            raise ValueError(f"ROVER's settings must be from 0 to 1: {self}.")


def rover(members: Members, settings: RoverSettings) -> list[Hypothesis]:
    """Return the winning words of each utterance, with pooled confidences and any times."""
    return Tally(build_network(members)).hypotheses(settings)


def tune_rover(members: Members, references: Sequence[Words]) -> RoverSettings:
    """Return the settings that do best on these references."""
    check_members(members, references)
    return Tally(build_network(members)).tune(references)


class Tally:
    """The votes behind each entry of a network's slots.

    Members that abstain are not counted. A word without a confidence has the mean of the known
    ones; if none is known, votes are just summed. In a tie a word beats no word, and then the more
    typical member wins.
    """

    def __init__(self, network: WordNetwork, pooling: Pooling = Pooling.SUM) -> None:
        self._network = network
        weights = network.slot_weights
        sure = network.confidences[network.tokens]
        known = ~np.isnan(sure)
        sure[~known] = sure[known].mean() if known.any() else 1
        pooling = pooling if known.any() else Pooling.SUM
        self._backing = weights * sure
        dissent = (network.words != network.words[:, :1]) & (weights > 0)
        self._disputed = disputed = np.flatnonzero(dissent.any(axis=1))
        self._words, weights, sure = network.words[disputed], weights[disputed], sure[disputed]
        self._votes, self._confidence = np.zeros((2, *self._words.shape))
        for column in range(self._words.shape[1]):
            votes = (self._words == self._words[:, column, None]) * weights[:, column, None]
            self._votes += votes
            if pooling is Pooling.MAXIMUM:
                self._confidence = np.maximum(self._confidence, (votes > 0) * sure[:, column, None])
            else:
                self._confidence += votes * sure[:, column, None]
        if pooling is Pooling.AVERAGE:
            self._confidence /= np.where(self._votes, self._votes, 1)
        self._null_votes = self._votes if pooling is Pooling.SUM else self._votes > 0

    def winners(self, settings: RoverSettings) -> Ints:
        """Return each slot's word id, or NOTHING."""
        spoken = self._words != NOTHING
        confidence = np.where(spoken, self._confidence, self._null_votes * settings.null_confidence)
        scores = settings.alpha * self._votes + (1 - settings.alpha) * confidence
        best = (scores.round(12) + _EDGE_OF_A_WORD * spoken).argmax(axis=1)
        winners: Ints = self._network.words[:, 0].copy()
        winners[self._disputed] = self._words[np.arange(len(best)), best]
        return winners

    def hypotheses(self, settings: RoverSettings) -> list[Hypothesis]:
        """A word's confidence is its posterior if one member is drawn at random."""
        winners = self.winners(settings)
        backing = (self._backing * (self._network.words == winners[:, None])).sum(axis=1)
        return read_out(self._network, winners, np.minimum(backing.round(12), 1))

    def tune(self, references: Sequence[Words]) -> RoverSettings:
        """Return the settings that do best on a grid. References are in the network's keys.

        A small dev set makes lucky dips, so each point's errors are averaged with its neighbours',
        and a point must gain more the further it lies from the default.
        """
        grid = [RoverSettings(alpha, null) for alpha in _GRID for null in _GRID]
        errors = np.reshape(self.count_errors_at(grid, references), (len(_GRID), len(_GRID)))
        steps = np.arange(len(_GRID))
        blur: Doubles = np.exp(-((steps[:, None] - steps) ** 2) / 2)
        blur /= blur.sum(axis=1, keepdims=True)
        default = RoverSettings()
        distances = [
            (each.alpha - default.alpha) ** 2
            + (each.null_confidence - default.null_confidence) ** 2
            for each in grid
        ]
        return grid[np.argmin((blur @ errors @ blur.T).ravel() + _SHRINKAGE * np.array(distances))]

    def count_errors_at(
        self, grid: Sequence[RoverSettings], references: Sequence[Words]
    ) -> list[int]:
        """Return each point's edits, aligning only the utterances that changed since the last."""
        network = self._network
        said = network.encoder.encode(references).strings()
        errors = np.array([len(words) for words in said], np.int64)  # while no slot has a word
        previous = np.full(len(network.words), NOTHING, np.int32)
        totals = []
        for settings in grid:
            winners = self.winners(settings)
            if changed := np.unique(network.utterance_of[winners != previous]).tolist():
                heard = network.sequences(winners).strings()
                errors[changed] = count_edits(
                    *([side[u] for u in changed] for side in (said, heard))
                )
            totals.append(int(errors.sum()))
            previous = winners
        return totals
