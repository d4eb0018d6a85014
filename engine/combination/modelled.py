"""Where combination meets Hearwood's own models. Unlike its neighbours, this module loads Numba."""

from collections.abc import Sequence

import numpy as np

from hearwood.engine.acoustic.mfcc import FRAMES_PER_SECOND
from hearwood.engine.arrays import Floats, Ints
from hearwood.engine.combination.candidates import EDGE
from hearwood.engine.combination.gaps import NOTHING
from hearwood.engine.combination.members import RowScorer
from hearwood.engine.decoding.lattice import Lattice, Weights
from hearwood.engine.decoding.paths import arc_scores
from hearwood.engine.formats.lattices import from_scores
from hearwood.engine.hypotheses import Hypothesis, Link
from hearwood.engine.language.model import LanguageModel
from hearwood.engine.language.ngram import END, START, UNKNOWN
from hearwood.engine.textfiles import fold

_UNKNOWN_SCORE = -20


def with_lattice(lattice: Lattice, weights: Weights, words: Sequence[str]) -> Hypothesis:
    """Return a member's best words together with its lattice, for `minimum_risk` or for SLF."""
    if not len(lattice):
        return Hypothesis(())
    arcs = lattice[["source", "target", "word", "start", "end"]].tolist()
    links = [
        Link(
            source,
            target,
            words[word] if word else "",
            0,
            (start / FRAMES_PER_SECOND, end / FRAMES_PER_SECOND),
        )
        for source, target, word, start, end in arcs
    ]
    return from_scores(links, (weights.posterior_scale * arc_scores(lattice, weights)).tolist())


def row_scorer(model: LanguageModel) -> RowScorer:
    def score(vocabulary: Sequence[str], rows: Ints) -> Floats:
        ids = np.array([model.word_ids.get(fold(word), UNKNOWN) for word in vocabulary], np.uint32)
        ids[EDGE] = END
        # A row begins in the middle of a sentence, after words that are not known.
        history = np.full((len(rows), model.order - 1), UNKNOWN, np.uint32)
        ngrams, counted = [], np.zeros(rows.shape, np.bool_)
        at_edge = np.ones(len(rows), np.bool_)
        for column, words in enumerate(rows.T):
            edge, passed = words == EDGE, words == NOTHING
            counted[:, column] = ~passed & ~(edge & at_edge)
            ngrams.append(np.column_stack([history, ids[words]]))
            history[~passed] = np.column_stack([ids[words], history])[~passed, :-1]
            history[edge], at_edge = START, edge | (passed & at_edge)
        distinct, places = np.unique(np.stack(ngrams, axis=1)[counted], axis=0, return_inverse=True)
        scores = np.zeros(rows.shape, np.float32)
        # Models give unknown words anything from nothing to a whole class's probability.
        known = distinct[:, -1] != UNKNOWN
        scores[counted] = np.where(known, model.score_ngrams(distinct), _UNKNOWN_SCORE)[
            places.ravel()
        ]
        return scores

    return score
