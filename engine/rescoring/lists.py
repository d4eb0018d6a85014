"""Rescore N-best lists, with weights that are tuned on lists whose references are known."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass

import numpy as np

from hearwood.engine.arrays import Doubles, Longs, offsets_of
from hearwood.engine.formats.nbest import ranked
from hearwood.engine.hypotheses import Hypothesis, Words
from hearwood.engine.language.model import LanguageModel
from hearwood.engine.language.ngram import UNKNOWN
from hearwood.engine.language.text import BOUNDARIES, ngrams_of, tokens_of
from hearwood.engine.scoring.errors import count_all
from hearwood.engine.textfiles import fold

_IMPOSSIBLE = -25.0  # the score of a word that a model rules out
_PULL = 0.5  # errors that it costs to move a weight one of its typical steps
_STEPS = np.array([3.0, 1.0, 1.0, 2.0, 4.0])


@dataclass(frozen=True)
class ListWeights:
    """An entry's score is the weighted sum of these five things."""

    recogniser: float = 1.0  # the log of its posterior in the list as given
    old_language: float = -0.25  # the language score that is part of that, if it is known
    language: float = 0.25
    word: float = 0.5
    unknown_word: float = -1.0


@dataclass(frozen=True)
class Tuning:
    """The weights, and the word error rates in percent on the lists that they were tuned on."""

    weights: ListWeights
    before: float
    after: float


class ScoredLists:
    """N-best lists that a model has scored, ready for any weights."""

    def __init__(self, model: LanguageModel, lists: Mapping[str, Hypothesis]) -> None:
        self._lists = lists
        entries = [entry for hypothesis in lists.values() for entry in hypothesis.nbest]
        self._words = [_folded(entry.words) for entry in entries]
        self._offsets = offsets_of([len(hypothesis.nbest) for hypothesis in lists.values()])
        tokens = tokens_of(self._words, model.word_ids)
        logp = np.maximum(model.score_ngrams(next(ngrams_of([tokens], model.order))), _IMPOSSIBLE)
        lengths = np.array([len(words) for words in self._words])
        starts = offsets_of(lengths + 1)[:-1]
        self._features = np.column_stack(
            [
                np.log([max(entry.posterior, 1e-300) for entry in entries]),
                [entry.language for entry in entries],
                np.add.reduceat(logp, starts),
                lengths,
                np.add.reduceat(tokens == UNKNOWN, starts, dtype=np.int64),
            ]
        )

    def rescored(self, weights: ListWeights) -> dict[str, Hypothesis]:
        """Return the lists in their new order, with the model's language scores."""
        totals, result = self._features @ astuple(weights), {}
        for (name, old), begin in zip(self._lists.items(), self._offsets.tolist(), strict=False):
            own = totals[begin : begin + len(old.nbest)]
            order = np.argsort(-own, kind="stable").tolist()
            language = self._features[begin : begin + len(own), 2].tolist()
            entries = [(old.nbest[i].words, old.nbest[i].acoustic, language[i]) for i in order]
            result[name] = ranked(entries, own[order].tolist())
        return result

    def tune(self, references: Mapping[str, Words]) -> Tuning:
        """Minimise the expected errors, which unlike the errors themselves are smooth."""
        from scipy.optimize import minimize

        starts, sizes = self._offsets[:-1], np.diff(self._offsets)
        truths = [_folded(references[name]) for name in self._lists]
        repeated = [truths[i] for i in np.repeat(np.arange(len(sizes)), sizes).tolist()]
        errors = np.array([counts.errors for counts in count_all(repeated, self._words)])
        usual = np.array(astuple(ListWeights()))

        def cost(point: Doubles) -> tuple[float, Doubles]:
            posteriors = _posteriors(self._features @ (usual + point * _STEPS), starts, sizes)
            expected = np.add.reduceat(posteriors * errors, starts)
            slope = posteriors * (errors - np.repeat(expected, sizes)) @ self._features
            return expected.sum() + _PULL * point @ point, slope * _STEPS + 2 * _PULL * point

        fitted = usual + minimize(cost, np.zeros(len(usual)), jac=True, method="BFGS").x * _STEPS
        winners = np.lexsort((-(self._features @ fitted), np.repeat(starts, sizes)))[starts]
        percent = 100 / max(sum(map(len, truths)), 1)
        before, after = (float(errors[chosen].sum() * percent) for chosen in (starts, winners))
        return Tuning(ListWeights(*fitted.tolist()), before, after)


def _folded(words: Words) -> Words:
    return tuple(word for word in fold(" ".join(words)).split() if word not in BOUNDARIES)


def _posteriors(totals: Doubles, starts: Longs, sizes: Longs) -> Doubles:
    odds = np.exp(totals - np.repeat(np.maximum.reduceat(totals, starts), sizes))
    posteriors: Doubles = odds / np.repeat(np.add.reduceat(odds, starts), sizes)
    return posteriors
