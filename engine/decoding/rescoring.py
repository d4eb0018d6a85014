"""Giving a lattice the scores of another language model."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from hearwood.engine.acoustic.dictionary import PAUSE
from hearwood.engine.arrays import Flags
from hearwood.engine.decoding.lattice import Lattice, Weights
from hearwood.engine.decoding.paths import arc_scores
from hearwood.engine.language.model import LanguageModel
from hearwood.engine.language.ngram import END, UNKNOWN
from hearwood.engine.language.tables import Rows
from hearwood.engine.rescoring.expansion import SILENT, expand

_ARCS_AT_ONCE = 1 << 21


class LanguageRescorer:
    """Replaces language scores, in lattices whose word ids refer to `words`. No path is lost.

    Scores are exact for paths within `beam` of the best under the old scores and `weights`, as
    long as no more than `histories` of them meet at a node. With a `share` below one, old and new
    probabilities are mixed, and a word that the model lacks has only its old one.
    """

    def __init__(
        self,
        model: LanguageModel,
        words: Sequence[str],
        weights: Weights | None = None,
        beam: float = 14.0,
        histories: int = 32,
        share: float = 1.0,
    ) -> None:
        self._share = share
        self._model, self._weights, self._bounds = model, weights or Weights(), (beam, histories)
        self._ids = np.array([model.word_ids.get(word, UNKNOWN) for word in words], np.int32)
        self._ids[PAUSE] = SILENT

    def __call__(self, lattice: Lattice) -> Lattice:
        return next(self.rescore_all([lattice]))

    def rescore_all(self, lattices: Iterable[Lattice]) -> Iterator[Lattice]:
        """Rescore in large batches, which for a forest is far faster than one by one."""
        batch, size = [], 0
        for lattice in lattices:
            batch.append(self._expanded(lattice))
            size += len(batch[-1][0])
            if size >= _ARCS_AT_ONCE:
                yield from self._scored(batch)
                batch, size = [], 0
        if batch:
            yield from self._scored(batch)

    def _expanded(self, lattice: Lattice) -> tuple[Lattice, Flags, Rows]:
        """Return the lattice with split nodes, which arcs have a word, and their n-grams."""
        if not len(lattice):
            return lattice.copy(), np.zeros(0, np.bool_), np.empty((0, self._model.order), "u4")
        ending = lattice["target"] == lattice["target"][-1]
        words = np.where(ending, np.int32(END), self._ids[lattice["word"]])
        scores = arc_scores(lattice, self._weights)
        lattice, histories, words = expand(lattice, words, scores, self._model.order, *self._bounds)
        spoken = words != SILENT
        return lattice, spoken, np.column_stack([histories, words.view(np.uint32)])[spoken]

    def _scored(self, batch: Sequence[tuple[Lattice, Flags, Rows]]) -> Iterator[Lattice]:
        logp = self._model.score_ngrams(np.concatenate([ngrams for _, _, ngrams in batch]))
        for lattice, spoken, ngrams in batch:
            new, logp = logp[: len(ngrams)], logp[len(ngrams) :]
            if self._share < 1:
                new = np.where(ngrams[:, -1] == UNKNOWN, -np.inf, new + np.log(self._share))
                new = np.logaddexp(new, lattice["language"][spoken] + np.log1p(-self._share))
            lattice["language"] = 0
            lattice["language"][spoken] = new
            yield lattice
