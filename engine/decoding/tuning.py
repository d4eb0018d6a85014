"""Choosing the LM weight, word penalty and posterior scale on the lattices of a dev set."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.ndimage import gaussian_filter

from hearwood.engine.arrays import Doubles, Longs
from hearwood.engine.decoding.lattice import Lattice, Weights
from hearwood.engine.decoding.paths import (
    arc_scores,
    best_paths,
    best_words,
    spoken_arcs,
    word_posteriors,
)

LM_WEIGHTS = (6.0, 8.0, 10.0, 12.0, 14.0, 16.0, 18.0, 21.0, 25.0, 30.0)
WORD_PENALTIES = (-2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0, 3.0)
POSTERIOR_SCALES = (0.3, 0.45, 0.6, 0.8, 1.0, 1.3)
_GRID = np.array(list(product(LM_WEIGHTS, WORD_PENALTIES)))
# A reference is word ids, with any negative number for a word that cannot be recognised.
Pairs = Iterable[tuple[Lattice, Sequence[int]]]


def errors_by_weights(pairs: Pairs) -> Longs:
    """Return the word errors at each point of the (LM_WEIGHTS, WORD_PENALTIES) grid."""
    errors = np.zeros(len(_GRID), np.int64)
    for lattice, reference in pairs:
        errors += [Levenshtein.distance(reference, words) for words in best_words(lattice, _GRID)]
    return errors.reshape(len(LM_WEIGHTS), -1)


def choose_weights(errors: Longs) -> Weights:
    """Take the bottom of the smoothed grid, since a small dev set has lucky dips.

    Where the errors do not say, stay near the usual weights.
    """
    usual = Weights()
    strangeness = np.log(_GRID[:, 0] / usual.lm_weight) ** 2 * 8 + (_GRID[:, 1] / 2) ** 2
    smooth = gaussian_filter(errors.astype(float), 0.7, mode="nearest").ravel()
    lm_weight, penalty = _GRID[np.argmin(smooth + 0.1 * np.sqrt(errors.min() + 1) * strangeness)]
    return Weights(float(lm_weight), float(penalty))


def surprise_by_scale(pairs: Pairs, weights: Weights) -> Doubles:
    """Return, for each of POSTERIOR_SCALES, the cross-entropy of word posteriors with the truth."""
    surprise = np.zeros(len(POSTERIOR_SCALES))
    for lattice, reference in pairs:
        if not len(lattice):
            continue
        scores = arc_scores(lattice, weights)
        spoken = spoken_arcs(lattice, best_paths(lattice, scores, 1)[0])
        right = np.zeros(len(spoken), bool)
        for block in Levenshtein.editops(spoken["word"].tolist(), reference).as_matching_blocks():
            right[block.a : block.a + block.size] = True
        sure = np.array([word_posteriors(lattice, s * scores, spoken) for s in POSTERIOR_SCALES])
        surprise -= np.log(0.01 + 0.98 * np.where(right, sure, 1 - sure)).sum(axis=1)
    return surprise


def choose_scale(weights: Weights, surprise: Doubles) -> Weights:
    nearness = 0.5 * np.log(POSTERIOR_SCALES) ** 2
    return replace(weights, posterior_scale=POSTERIOR_SCALES[np.argmin(surprise + nearness)])
