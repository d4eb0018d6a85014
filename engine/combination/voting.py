"""Choose whole utterances, by the members' votes over their N-best lists."""

from collections.abc import Sequence

import numpy as np

from hearwood.engine.arrays import Doubles, Longs, offsets_of, ranges
from hearwood.engine.combination.members import Members, abstains, check_members
from hearwood.engine.hypotheses import Hypothesis, Words
from hearwood.engine.scoring.encoding import Encoder, count_edits

# While fitting, a candidate wins with a chance in proportion to its score to this power.
_SHARPNESS = 4.0
# The word errors that a squared unit of log weight must save on dev.
_SHRINKAGE = 8.0
_LEAST_POSTERIOR = 1e-30


def vote(members: Members, weights: Sequence[float] | None = None) -> list[Words]:
    """Return, for each utterance, the words u with the highest sum of weight × P(u | member)."""
    return VoteTable(members).vote(weights)


def fit_vote_weights(members: Members, references: Sequence[Words]) -> tuple[float, ...]:
    """Return weights that sum to one and make few errors on these references."""
    check_members(members, references)
    return VoteTable(members).fit_weights(references)


class VoteTable:
    """Each member's posterior for each candidate, so that many weightings are cheap.

    A hypothesis without a list gives its words posterior 1. Where all the members that do not
    abstain have the same words, those are the only candidate, whatever the lists say.
    """

    def __init__(self, members: Members) -> None:
        check_members(members)
        utterances = [_gather_candidates(hypotheses) for hypotheses in zip(*members, strict=True)]
        rows = [row for candidates in utterances for row in candidates]
        sizes = np.array([len(candidates) for candidates in utterances], np.int64)
        self._words = [words for words, _ in rows]
        self._posteriors = np.array([row for _, row in rows]).reshape(-1, len(members))
        self._starts = offsets_of(sizes)[:-1]
        self._utterance = np.repeat(np.arange(len(sizes)), sizes)

    def vote(self, weights: Sequence[float] | None = None) -> list[Words]:
        """Return the winners. Of tied candidates, the one nearest to the others' votes wins."""
        equal = np.ones(self._posteriors.shape[1])
        given = equal if weights is None else np.array(weights, np.float64)
        if given.shape != equal.shape or not (np.isfinite(given) & (given >= 0)).all():
            raise ValueError(f"Expected {len(equal)} weights of zero or more, not {weights}.")
        scores = self._scores(given)
        # Where every member with any weight abstains, the others decide as equals.
        if (undecided := self._highest(scores) == 0).any():
            scores[undecided] = self._scores(equal)[undecided]
        leaders = np.flatnonzero(scores == self._highest(scores))
        risks = np.zeros(len(leaders))
        tied = np.bincount(self._utterance[leaders])[self._utterance[leaders]] > 1
        if tied.any():
            risks[tied] = self._risks(leaders[tied], scores)
        leaders = leaders[np.lexsort((risks, self._utterance[leaders]))]
        firsts = np.searchsorted(self._utterance[leaders], np.arange(len(self._starts)))
        return [self._words[row] for row in leaders[firsts]]

    def _risks(self, rows: Longs, scores: Doubles) -> Doubles:
        """Return these candidates' edits to the others in their utterance, weighted by score."""
        bounds, utterances = np.append(self._starts, len(self._words)), self._utterance[rows]
        owners, others = ranges(bounds[utterances], bounds[utterances + 1])
        strings = Encoder().encode(self._words).strings()
        sides = ([strings[n] for n in side.tolist()] for side in (rows[owners], others))
        return np.bincount(owners, count_edits(*sides) * scores[others]).astype(float).round(9)

    def fit_weights(self, references: Sequence[Words]) -> tuple[float, ...]:
        """Minimise the expected errors of a softened vote, plus a pull towards equal weights.

        The pull is a fixed number of errors, so it rules a small dev set and fades on a large one.
        """
        from scipy.optimize import minimize  # slow to load, and a plain vote needs none of it

        if len(references) != len(self._starts):
            raise ValueError(
                f"Got {len(references)} references for {len(self._starts)} utterances."
            )
        encoder = Encoder()
        said, heard = encoder.encode(references).strings(), encoder.encode(self._words).strings()
        errors = count_edits([said[utterance] for utterance in self._utterance.tolist()], heard)
        equal = np.zeros(self._posteriors.shape[1])
        fit = minimize(self._smooth_errors, equal, (errors,), method="L-BFGS-B", jac=True)
        return tuple(_softmax(fit.x).tolist())

    def _smooth_errors(self, log_weights: Doubles, errors: Longs) -> tuple[float, Doubles]:
        """Return the objective and its gradient."""
        votes = self._posteriors * _softmax(log_weights)
        scores = votes.sum(axis=1) + _LEAST_POSTERIOR
        chances = scores**_SHARPNESS
        chances /= self._total(chances)
        expected = chances * errors
        slopes = _SHARPNESS * (expected - chances * self._total(expected)) / scores
        objective = expected.sum() + _SHRINKAGE * log_weights @ log_weights
        return objective, slopes @ votes + 2 * _SHRINKAGE * log_weights

    def _scores(self, weights: Doubles) -> Doubles:
        # Adding in sorted order keeps rounding, and so ties, free of the members' order.
        scores: Doubles = np.sort(self._posteriors * weights, axis=1).sum(axis=1)
        return scores

    def _highest(self, values: Doubles) -> Doubles:
        """Return, for each candidate, the highest value in its utterance."""
        return np.maximum.reduceat(values, self._starts)[self._utterance]

    def _total(self, values: Doubles) -> Doubles:
        """Return, for each candidate, the sum of the values in its utterance."""
        return np.add.reduceat(values, self._starts)[self._utterance]


def _softmax(values: Doubles) -> Doubles:
    powers: Doubles = np.exp(values - values.max())
    return powers / float(powers.sum())


def _gather_candidates(hypotheses: Sequence[Hypothesis]) -> list[tuple[Words, list[float]]]:
    """Return one utterance's candidates, sorted, each with a posterior from every member."""
    best = {hypothesis.words for hypothesis in hypotheses if not abstains(hypothesis)}
    if len(best) <= 1:
        return [(min(best, default=()), [1.0] * len(hypotheses))]
    posteriors: dict[Words, list[float]] = {}
    for member, hypothesis in enumerate(hypotheses):
        if abstains(hypothesis):
            continue
        entries = [(entry.words, entry.posterior) for entry in hypothesis.nbest]
        for words, posterior in entries or [(hypothesis.words, 1.0)]:
            posteriors.setdefault(words, [0.0] * len(hypotheses))[member] += posterior
    return sorted(posteriors.items())
