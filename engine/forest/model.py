"""Forests as language models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hearwood.engine.arrays import Doubles, offsets_of
from hearwood.engine.forest.blending import add_visits, blended, history_visits
from hearwood.engine.forest.growth import Tree
from hearwood.engine.forest.pouring import pour
from hearwood.engine.language.kneser_ney import KneserNey, discounted
from hearwood.engine.language.ngram import START
from hearwood.engine.language.tables import Rows, distinct
from hearwood.engine.language.text import is_whole, ngrams_of, tokens_of
from hearwood.engine.workers import shared

BYTES_PER_NGRAM = 320  # of working memory, while a batch is scored


class Leaves:
    """Sums what pruned trees say of sorted n-grams. Where a tree has no leaf, Kneser-Ney speaks."""

    def __init__(self, kneser_ney: KneserNey, ngrams: Rows, folded: bool) -> None:
        self._model, self._folded = kneser_ney, folded
        self._whole = np.flatnonzero(is_whole(ngrams, kneser_ney.order))
        self._ngrams, self._full = ngrams[self._whole], kneser_ney.probabilities(ngrams)
        self._lower = kneser_ney.probabilities(self._ngrams, kneser_ney.order - 1)
        self._sum, self._trees = np.zeros(len(ngrams)), 0

    def add(self, tree: Tree) -> None:
        found, owners = pour(tree, self._ngrams, self._model.size, self._folded)
        own, backoff = discounted(found, self._model.discounts[-1])
        probabilities = self._full.copy()
        probabilities[self._whole[owners]] = own + backoff * self._lower[owners]
        self._sum += probabilities
        self._trees += 1

    def probabilities(self) -> Doubles:
        return self._sum / self._trees if self._trees else self._full


@dataclass(frozen=True)
class Forest:
    """The model of one text. Without `weights` for blending, its trees are pruned ones."""

    kneser_ney: KneserNey
    trees: Sequence[Tree]
    weights: Doubles | None

    def probabilities(self, ngrams: Rows) -> Doubles:
        """Return the probabilities of sorted n-grams."""
        model = self.kneser_ney
        if not self.trees:
            return model.probabilities(ngrams)
        if self.weights is None:
            leaves = Leaves(model, ngrams, folded=True)
            for tree in self.trees:
                leaves.add(tree)
            return leaves.probabilities()
        probabilities = model.probabilities(ngrams, 1)
        for order, weights in enumerate(self.weights, 2):
            sums = np.zeros((len(ngrams), 3))
            add_visits(sums, history_visits(model.look_up(ngrams, order)), False, weights)
            for tree in self.trees:
                if tree.order == order:
                    add_visits(sums, pour(tree, ngrams, model.size, folded=True), True, weights)
            probabilities = blended(sums, probabilities)
        return probabilities


@shared
@dataclass(frozen=True, eq=False, repr=False)
class ForestModel:
    """Forests over one vocabulary, interpolated by `shares`. It is a `LanguageModel`."""

    words: tuple[str, ...]
    forests: Sequence[Forest]
    shares: Sequence[float]
    batch: int  # the most n-grams that are scored at once

    def __repr__(self) -> str:
        trees = sum(len(forest.trees) for forest in self.forests)
        return f"ForestModel({len(self.words)} words, order {self.order}, {trees} trees)"

    @property
    def order(self) -> int:
        return self.forests[0].kneser_ney.order

    @cached_property
    def word_ids(self) -> Mapping[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    def score_ngrams(self, ngrams: Rows) -> Doubles:
        """Return the log probability of each row: a history, nearest word first, then a word."""
        ngrams = np.asarray(ngrams).astype(np.uint32, copy=False)
        if ngrams.shape[1:] != (self.order,) or ngrams.max(initial=0) >= len(self.words):
            raise ValueError(f"Expected rows of {self.order} ids below {len(self.words)}.")
        logp = np.empty(len(ngrams))
        for start in range(0, len(ngrams), self.batch):
            rows = ngrams[start : start + self.batch].copy()
            for back in range(1, self.order - 1):
                rows[:, back] *= rows[:, back - 1] != START
            rows, places = distinct(rows)
            mixed = np.zeros(len(rows))
            for share, forest in zip(self.shares, self.forests, strict=True):
                mixed += share * forest.probabilities(rows)
            scores = np.where(rows[:, -1] == START, -np.inf, np.log(mixed))
            logp[start : start + self.batch] = scores[places]
        return logp

    def score_sentences(self, sentences: Sequence[Sequence[str]]) -> Doubles:
        """Return the log probability of each sentence of folded words, its </s> included."""
        logp = self.score_ngrams(next(ngrams_of([tokens_of(sentences, self.word_ids)], self.order)))
        starts = offsets_of([len(sentence) + 1 for sentence in sentences])[:-1]
        return np.add.reduceat(logp, starts) if len(sentences) else logp
