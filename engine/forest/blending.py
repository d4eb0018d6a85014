"""Weights that blend the counts along all paths of an order's trees with the order below.

A node offers two distributions, one over the first sighting of each word and one over the repeats,
and passes mass in proportion to each down to the order below. Those four have a weight each, by
the node's size and by whether the n-gram got any further. Kneser-Ney's own history is one more
node. Dividing by the total mass makes every history sum to one, whatever the weights.
"""

from collections.abc import Sequence

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros

from hearwood.engine.arrays import Doubles, Flags, Floats, Ints
from hearwood.engine.forest.pouring import Visits
from hearwood.engine.kernels import inner_kernel, tight_kernel
from hearwood.engine.language.levels import COUNT, KINDS, TOTAL
from hearwood.engine.language.tables import Rows, Table
from hearwood.storage.swap import Swap

TREE_CLASSES, HISTORY_CLASSES = 14, 6
CLASSES = TREE_CLASSES + HISTORY_CLASSES
_FLOOR = 0.01  # mass that the order below has even where nothing is known
_TOKENS_IN_A_BLOCK = 4096
_PULL = 0.4  # of each log weight toward its usual value
_FURTHEST = 12.0  # that it may stray, so that no trial step overflows

# Indexed by [own or passed down, class, first sightings or repeats].
USUAL = np.array(
    [
        [[0.1, 0.5]] * TREE_CLASSES + [[0.2, 2.0]] * HISTORY_CLASSES,
        [[0.5, 0.1]] * TREE_CLASSES + [[0.8, 0.1]] * HISTORY_CLASSES,
    ]
)


def history_visits(found: Rows) -> Visits:
    """Return Kneser-Ney's counts as visits to one node each."""
    owners = np.flatnonzero(found[:, TOTAL]).astype(np.uint32)
    return Visits(found.take(owners, axis=0), owners)


def add_visits(sums: Doubles, visits: Visits, in_tree: bool, weights: Doubles) -> None:
    """Add to each n-gram's row of `sums` (n, 3) its own share, the own mass and the mass passed."""
    _add_weighted(*visits, _classes(visits, in_tree, len(sums)), weights, sums)


def blended(sums: Doubles, lower: Doubles) -> Doubles:
    share, own, passed = sums.T
    probabilities: Doubles = (share + (passed + _FLOOR) * lower) / (own + passed + _FLOOR)
    return probabilities


class Evidence:
    """What the nodes say of some tokens, summed by class, so that any weights can be tried."""

    def __init__(self, unigram: Doubles, order: int, swap: Swap) -> None:
        self._swap, self._unigram = swap, unigram.astype(np.float32)
        self._starts = range(0, len(unigram), _TOKENS_IN_A_BLOCK)
        sizes = [len(unigram[start : start + _TOKENS_IN_A_BLOCK]) for start in self._starts]
        # A block is [the word's share or the mass, token, class and part].
        self._levels: list[Table] = [
            [swap.put(np.zeros((2, size, 2 * CLASSES), np.float32)) for size in sizes]
            for _ in range(order - 1)
        ]
        self._trees = np.zeros(order - 1)

    def add(self, order: int, visits: Visits, in_tree: bool) -> None:
        classes, level = _classes(visits, in_tree, len(self._unigram)), []
        for start, old in zip(self._starts, self._levels[order - 2], strict=True):
            block = old.read().copy()
            _add_by_class(*visits, classes, start, block)
            level.append(self._swap.put(block))
        self._levels[order - 2] = level
        self._trees[order - 2] += in_tree

    def per_tree(self, weights: Doubles) -> Doubles:
        """Turn (orders, 2, CLASSES, 2) weights for the mean of each order's trees into a tree's."""
        weights = weights.copy()
        weights[:, :, :TREE_CLASSES] /= np.maximum(self._trees, 1)[:, None, None, None]
        return weights

    def probabilities(self, weights: Doubles) -> Doubles:
        flat = self._flat(weights)
        tops = [self._forward(flat, block)[-1][2] for block in range(len(self._starts))]
        return np.concatenate([np.empty(0), *tops])

    def fit(self, weights: Doubles, steps: int) -> Doubles:
        """Return the weights that make the tokens likeliest, starting from the given ones."""
        from scipy.optimize import minimize  # slow to load, and scoring does without it

        usual, mass = np.log(np.broadcast_to(USUAL, weights.shape)), np.zeros(weights.shape)
        for level, blocks in enumerate(self._levels):
            for block in blocks:
                mass[level] += block.read()[1].sum(axis=0).reshape(CLASSES, 2)
        # Busy classes have steep slopes, so steps are scaled to even that out.
        scale = (_PULL + 0.01 * self.per_tree(mass)) ** -0.5

        def cost(point: Doubles) -> tuple[float, Doubles]:
            shift = point.reshape(scale.shape) * scale
            surprise, slope = self._surprise(np.exp(usual + shift))
            slope = (slope + _PULL * shift) * scale
            return surprise + _PULL * (shift**2).sum() / 2, slope.ravel()

        start = ((np.log(weights) - usual) / scale).ravel()
        bounds = np.outer(_FURTHEST / scale.ravel(), [-1, 1])
        found = minimize(cost, start, jac=True, bounds=bounds, options={"maxiter": steps}).x
        fitted: Doubles = np.exp(usual + found.reshape(scale.shape) * scale)
        return fitted

    def _flat(self, weights: Doubles) -> Floats:
        return self.per_tree(weights).reshape(len(weights), 2, -1).astype(np.float32)

    def _forward(self, weights: Floats, block: int) -> list[Sequence[Floats]]:
        lower = self._unigram[self._starts[block] :][:_TOKENS_IN_A_BLOCK]
        tape: list[Sequence[Floats]] = []
        for (own, passed), blocks in zip(weights, self._levels, strict=True):
            sums = blocks[block].read()
            below = sums[1] @ passed + np.float32(_FLOOR)
            mass = sums[1] @ own + below
            tape.append((sums, lower, (sums[0] @ own + below * lower) / mass, below, mass))
            lower = tape[-1][2]
        return tape

    def _surprise(self, weights: Doubles) -> tuple[float, Doubles]:
        """Return the negative log likelihood, and its slope along each log weight."""
        flat = self._flat(weights)
        surprise, slope = 0.0, np.zeros(flat.shape)
        for block in range(len(self._starts)):
            tape = self._forward(flat, block)
            surprise -= float(np.log(tape[-1][2]).sum(dtype=np.float64))
            pull = -1 / tape[-1][2]
            for level, (sums, lower, result, below, mass) in reversed(list(enumerate(tape))):
                pull = pull / mass
                slope[level, 0] += pull @ sums[0] - (pull * result) @ sums[1]
                slope[level, 1] += (pull * (lower - result)) @ sums[1]
                pull = pull * below
        return surprise, (slope * flat).reshape(weights.shape)


def _classes(visits: Visits, in_tree: bool, ngrams: int) -> Ints:
    classes = np.empty(len(visits.owners), np.int32)
    _classify(*visits, in_tree, np.zeros(ngrams, np.bool_), classes)
    return classes


@tight_kernel
def _classify(found: Rows, owners: Rows, in_tree: bool, went_on: Flags, classes: Ints) -> None:
    for i in range(len(owners) - 1, -1, -1):
        size = (64 - leading_zeros(np.int64(found[i, TOTAL]))) >> 1  # the logarithm in base four
        if in_tree:
            classes[i] = 2 * min(max(size - 1, 0), TREE_CLASSES // 2 - 1) + went_on[owners[i]]
            went_on[owners[i]] = True
        else:
            classes[i] = TREE_CLASSES + min(size, HISTORY_CLASSES - 1)


@inner_kernel
def _parts(found: Rows, i: int) -> tuple[float, float, float, float]:
    """Return the word's share of first sightings and of repeats, and the mass of each."""
    count, each = np.int64(found[i, COUNT]), 1.0 / found[i, TOTAL]
    firsts = found[i, KINDS] * each
    return min(count, 1) * each, max(count - 1, 0) * each, firsts, 1 - firsts


@tight_kernel
def _add_weighted(
    found: Rows, owners: Rows, classes: Ints, weights: Doubles, sums: Doubles
) -> None:
    for i in range(len(owners)):
        first, again, firsts, repeats = _parts(found, i)
        own, passed = weights[0, classes[i]], weights[1, classes[i]]
        sums[owners[i], 0] += own[0] * first + own[1] * again
        sums[owners[i], 1] += own[0] * firsts + own[1] * repeats
        sums[owners[i], 2] += passed[0] * firsts + passed[1] * repeats


@tight_kernel
def _add_by_class(found: Rows, owners: Rows, classes: Ints, start: int, block: Floats) -> None:
    for i in range(len(owners)):
        token, column = owners[i] - start, 2 * classes[i]
        if 0 <= token < block.shape[1]:
            first, again, firsts, repeats = _parts(found, i)
            block[0, token, column] += first
            block[0, token, column + 1] += again
            block[1, token, column] += firsts
            block[1, token, column + 1] += repeats
