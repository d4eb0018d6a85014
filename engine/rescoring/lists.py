"""Rescore N-best lists, with weights that are tuned on lists whose references are known."""

from collections.abc import Iterator, Mapping
from dataclasses import astuple, dataclass
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from hearwood.engine.arrays import Doubles, Longs, offsets_of
from hearwood.engine.formats.nbest import ranked
from hearwood.engine.hypotheses import Hypothesis, Words
from hearwood.engine.language.model import LanguageModel
from hearwood.engine.language.ngram import UNKNOWN
from hearwood.engine.language.text import BOUNDARIES, ngrams_of, punctuation_remover, tokens_of
from hearwood.engine.scoring.errors import count_all
from hearwood.engine.textfiles import fold

_IMPOSSIBLE = -25.0  # the score of a word that a model rules out
_PULL = 0.5  # errors that it costs to move a weight one of its typical steps
_STEPS = np.array([3.0, 1.0, 1.0, 2.0, 4.0, 1.0])
_SCALES = (1.0, 0.6, 0.35, 4.0)  # of the recogniser's own log posteriors
_RIVALS = 20  # the entries that can win, and that a winner is compared with


@dataclass(frozen=True)
class ListWeights:
    """An entry's score is the weighted sum of these six things."""

    recogniser: float = 1.0  # the log of its posterior in the list as given
    old_language: float = -0.3  # the language score that is part of that, if it is known
    language: float = 0.3
    word: float = 0.0
    unknown_word: float = -2.5
    # The words' score out of context. A recogniser has its own taste for common words, which the
    # model would count a second time, so tuning tends to make this weight negative.
    without_context: float = 0.0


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
        self._plain = punctuation_remover(model.word_ids)
        self._words = [self._folded(entry.words) for entry in entries]
        self._offsets = offsets_of([len(hypothesis.nbest) for hypothesis in lists.values()])
        tokens = tokens_of(self._words, model.word_ids)
        [ngrams], (words, places) = ngrams_of([tokens], model.order), np.unique_inverse(tokens)
        alone = np.full((len(words), model.order), UNKNOWN, np.uint32)
        alone[:, -1] = words
        scores = np.maximum(model.score_ngrams(np.concatenate([ngrams, alone])), _IMPOSSIBLE)
        logp, context_free = scores[: len(tokens)], scores[len(tokens) :][places]
        lengths = np.array([len(words) for words in self._words])
        starts = offsets_of(lengths + 1)[:-1]
        self._features = np.column_stack(
            [
                np.log([max(entry.posterior, 1e-300) for entry in entries]),
                [entry.language for entry in entries],
                np.add.reduceat(logp, starts),
                lengths,
                np.add.reduceat(tokens == UNKNOWN, starts, dtype=np.int64),
                np.add.reduceat(context_free, starts),
            ]
        )

    @property
    def unknown_share(self) -> float:
        """The share of all entries' words that the model lacks."""
        words, unknown = self._features[:, 3:5].sum(axis=0)
        return float(unknown / max(words, 1))

    def rescored(self, weights: ListWeights) -> dict[str, Hypothesis]:
        """Return the lists, with the model's language scores, and the least risky entry first."""
        totals, result = self._features @ astuple(weights), {}
        for (name, old), order in zip(self._lists.items(), self._orders(totals), strict=True):
            kept = (old.nbest[i] for i in (order - order.min()).tolist())
            language = self._features[order, 2].tolist()
            entries = [(e.words, e.acoustic, new) for e, new in zip(kept, language, strict=True)]
            result[name] = ranked(entries, totals[order].tolist())
        return result

    def tune(self, references: Mapping[str, Words]) -> Tuning:
        """Minimise the expected errors, which unlike the errors themselves are smooth."""
        from scipy.optimize import minimize

        starts, sizes = self._offsets[:-1], np.diff(self._offsets)
        truths = [self._folded(references[name]) for name in self._lists]
        repeated = [truths[i] for i in np.repeat(np.arange(len(sizes)), sizes).tolist()]
        errors = np.array([counts.errors for counts in count_all(repeated, self._words)])
        usual = np.array(astuple(ListWeights()))

        def cost(point: Doubles) -> tuple[float, Doubles]:
            posteriors = _posteriors(self._features @ (usual + point * _STEPS), starts, sizes)
            expected = np.add.reduceat(posteriors * errors, starts)
            slope = posteriors * (errors - np.repeat(expected, sizes)) @ self._features
            return expected.sum() + _PULL * point @ point, slope * _STEPS + 2 * _PULL * point

        fitted = usual + minimize(cost, np.zeros(len(usual)), jac=True, method="BFGS").x * _STEPS
        # That fit sharpens the posteriors, which the choice by risk needs to be soft.
        tried = [fitted * scale / max(fitted[0], 1) for scale in _SCALES]
        made = [sum(errors[order[0]] for order in self._orders(self._features @ w)) for w in tried]
        percent, best = 100 / max(sum(map(len, truths)), 1), int(np.argmin(made))
        before, after = float(errors[starts].sum() * percent), float(made[best] * percent)
        return Tuning(ListWeights(*tried[best].tolist()), before, after)

    def _orders(self, totals: Doubles) -> Iterator[Longs]:
        """Yield each list's entries: the one with the fewest expected errors, then by score."""
        for begin, end in pairwise(self._offsets.tolist()):
            order = begin + np.argsort(-totals[begin:end], kind="stable")
            rivals = [self._words[i] for i in order[:_RIVALS].tolist()]
            odds = np.exp(totals[order[:_RIVALS]] - totals[order[0]])
            best = int(np.argmin(cdist(rivals, rivals, scorer=Levenshtein.distance) @ odds))
            order[: best + 1] = [order[best], *order[:best]]
            yield order

    def _folded(self, words: Words) -> Words:
        """Return words as the model would have them. Punctuation stays only where it knows it."""
        text = self._plain(fold(" ".join(words)))
        return tuple(word for word in text.split() if word not in BOUNDARIES)


def _posteriors(totals: Doubles, starts: Longs, sizes: Longs) -> Doubles:
    odds = np.exp(totals - np.repeat(np.maximum.reduceat(totals, starts), sizes))
    posteriors: Doubles = odds / np.repeat(np.add.reduceat(odds, starts), sizes)
    return posteriors
