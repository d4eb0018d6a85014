"""Boosting, non-Boosting and bagging: three ways to weight the next round's utterances.

The first two are Figures 1 and 2 of Zhang and Rudnicky, "Comparative Study of Boosting and
Non-Boosting Training for Constructing Ensembles of Acoustic Models". A literal method resamples as
published. The others keep every utterance and only weight it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from hearwood.engine.arrays import Doubles
from hearwood.engine.hypotheses import Hypothesis, Words
from hearwood.engine.scoring.errors import count_all

# No utterance outweighs the average by more: the hardest are often wrongly transcribed.
HEAVIEST = 5.0
# Keeps c_t above zero and below one, so that every member has a finite, positive vote.
LOSS_RANGE = (1e-3, 0.49)
_MOST_DRAWS = 1e12


@dataclass(frozen=True)
class Emphasis:
    """How much each utterance counts.

    A method carries `weights` from round to round. The next member trains on `training`, which
    differs where a draw is made. Boosting also gives the last member's `pseudo_loss`.
    """

    weights: Doubles
    training: Doubles
    pseudo_loss: float | None = None

    @property
    def c(self) -> float | None:
        return None if self.pseudo_loss is None else self.pseudo_loss / (1 - self.pseudo_loss)


@dataclass(frozen=True)
class Outcome:
    """How the latest member heard the training set."""

    references: Sequence[Words]
    hypotheses: Sequence[Hypothesis]

    def by_sound(self, alike: Mapping[str, str]) -> "Outcome":
        """Merge homophones. No acoustic model can part them, so they should earn no weight."""

        def merged(words: Words) -> Words:
            return tuple(map(alike.get, words, words))

        def merged_hypothesis(heard: Hypothesis) -> Hypothesis:
            entries = (replace(each, words=merged(each.words)) for each in heard.nbest)
            return Hypothesis(merged(heard.words), nbest=tuple(entries))

        if not alike:
            return self
        return Outcome([*map(merged, self.references)], [*map(merged_hypothesis, self.hypotheses)])


@dataclass(frozen=True)
class Boosting:
    """AdaBoost.M2, whose classes are the `nbest` entries of an utterance's N-best list."""

    nbest: int
    literal: bool = False

    def update(self, weights: Doubles, outcome: Outcome, rng: Generator) -> Emphasis:
        contest = _as_published if self.literal else self._padded
        margins = list(map(contest, outcome.references, outcome.hypotheses))
        owners = np.repeat(np.arange(len(weights)), [len(each) for each in margins])
        margin = np.concatenate(margins)
        rivals = self.nbest if self.literal else self.nbest - 1
        loss = weights[owners] @ (1 - margin) / (2 * rivals * weights.sum())
        loss = float(np.clip(loss, *((1e-9, 1 - 1e-9) if self.literal else LOSS_RANGE)))
        stress = np.bincount(owners, (loss / (1 - loss)) ** (0.5 * (1 + margin)), len(weights))
        if self.literal:
            # With no rival anywhere, the paper's distribution is undefined.
            weights = _drawn(weights * stress if weights @ stress else weights, weights.sum(), rng)
        else:
            weights = _capped(weights * stress)
        return Emphasis(weights, weights, loss)

    def _padded(self, reference: Words, hypothesis: Hypothesis) -> Doubles:
        """Return P(reference) − P(rival) for N − 1 rivals. What the list lacks has P = 0."""
        right, found = _posteriors(reference, hypothesis)
        rivals = np.zeros(self.nbest - 1)
        rivals[: len(found)] = found[: len(rivals)]
        return sum(right) - rivals


def _as_published(reference: Words, hypothesis: Hypothesis) -> Doubles:
    """Return P(reference) − P(rival). A missing reference joins with the last entry's score."""
    right, rivals = _posteriors(reference, hypothesis)
    if right or not rivals:
        return np.subtract(sum(right), rivals, dtype=float)
    return np.array([(rivals[-1] - rival) / (1 + rivals[-1]) for rival in rivals])


def _posteriors(reference: Words, hypothesis: Hypothesis) -> tuple[list[float], list[float]]:
    return (
        [each.posterior for each in hypothesis.nbest if each.words == reference],
        [each.posterior for each in hypothesis.nbest if each.words != reference],
    )


@dataclass(frozen=True)
class NonBoosting:
    """Multiplies each weight by 1 + `step` (the paper's λ) × the utterance's error rate."""

    step: float
    literal: bool = False

    def update(self, weights: Doubles, outcome: Outcome, rng: Generator) -> Emphasis:
        counts = count_all(outcome.references, [each.words for each in outcome.hypotheses])
        rates = np.array([each.errors / max(1, each.words) for each in counts])
        if self.literal:
            weights = weights * (1 + self.step * rates)
            return Emphasis(weights, _drawn(weights, weights.sum(), rng))
        weights = _capped(weights * (1 + self.step * np.minimum(rates, 1)))
        return Emphasis(weights, weights)


@dataclass(frozen=True)
class Bagging:
    """Draws with replacement if literal; else draws weights, as in the Bayesian bootstrap."""

    literal: bool = False

    def update(self, weights: Doubles, outcome: Outcome, rng: Generator) -> Emphasis:
        if self.literal:
            return Emphasis(weights, _drawn(weights, weights.sum(), rng))
        return Emphasis(weights, _capped(weights * rng.exponential(size=len(weights))))


@dataclass(frozen=True)
class EqualWeights:
    """For members that differ in some other way than by their data."""

    def update(self, weights: Doubles, outcome: Outcome, rng: Generator) -> Emphasis:
        return Emphasis(weights, weights)


Method = Boosting | NonBoosting | Bagging | EqualWeights


def _capped(weights: Doubles) -> Doubles:
    """Scale to a mean of one over the utterances in use, and cut off at HEAVIEST."""
    return np.asarray(np.minimum(weights / weights[weights > 0].mean(), HEAVIEST))


def _drawn(chances: Doubles, size: float, rng: Generator) -> Doubles:
    """Return how often each utterance comes up in `size` draws."""
    counts = np.zeros(len(chances))
    some = chances > 0
    counts[some] = rng.multinomial(round(min(size, _MOST_DRAWS)), chances[some] / chances.sum())
    return counts
