"""The phonetic tree, which ties the states of phones in similar contexts."""

import heapq
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.random import Generator
from scipy.cluster.hierarchy import linkage

from hearwood.engine.acoustic.dictionary import (
    FIRST,
    LAST,
    PAUSE,
    POSITIONS,
    STATES_PER_PHONE,
    context_shape,
)
from hearwood.engine.acoustic.estimation import moments, variance_floor
from hearwood.engine.arrays import Doubles, Flags, Ints, Longs

_FEWEST_FRAMES = 40
_LEAST_LUCK = 0.3


@dataclass(frozen=True)
class _Leaf:
    """A box of contexts: one phone and state, with some positions, left and right phones."""

    phone: int
    state: int
    sides: tuple[Flags, ...]
    rows: Longs


def monophone_tying(phones: int) -> Ints:
    """Tie each phone's states across all contexts."""
    states = np.arange(phones * STATES_PER_PHONE, dtype=np.int32).reshape(phones, 1, 1, 1, -1)
    return np.ascontiguousarray(np.broadcast_to(states, context_shape(phones)))


def grow_tree(
    phones: int, contexts: Longs, statistics: Doubles, leaves: int, rng: Generator | None = None
) -> Ints:
    """Split greedily by likelihood until there are `leaves`, and return the table of tied states.

    `statistics` has a weighted row for each of the flat indices in `contexts`. Every state of
    every phone is a leaf to begin with, and silence is never split. With `rng`, each gain is
    scaled by chance, so that any good question may win and no two trees are alike.
    """
    grower = _Grower(phones, contexts, statistics, rng)
    queue: list[tuple[float, int, _Leaf, int, Flags]] = []
    arrival = count()

    def consider(leaf: _Leaf) -> None:
        gain, axis, answers = grower.best_question(leaf)
        heapq.heappush(queue, (-gain, next(arrival), leaf, axis, answers))

    for root in grower.roots():
        consider(root)
    while len(queue) < leaves and queue[0][0] < 0:
        _, _, leaf, axis, answers = heapq.heappop(queue)
        consider(grower.narrowed(leaf, axis, answers))
        consider(grower.narrowed(leaf, axis, ~answers))
    tying = np.empty(context_shape(phones), np.int32)
    final = sorted((entry[2] for entry in queue), key=lambda leaf: (leaf.phone, leaf.state))
    for number, leaf in enumerate(final):
        tying[leaf.phone, ..., leaf.state][np.ix_(*leaf.sides)] = number
    return tying


class _Grower:
    def __init__(
        self, phones: int, contexts: Longs, statistics: Doubles, rng: Generator | None
    ) -> None:
        self._phones, self._statistics, self._rng = phones, statistics, rng
        self._floor = variance_floor(statistics)
        phone, *self._axes, state = np.unravel_index(contexts, context_shape(phones))
        self._root_of = phone * STATES_PER_PHONE + state
        by_root = _sum_rows(statistics, self._root_of, phones * STATES_PER_PHONE)
        _, means, variances = moments(by_root.reshape(phones, STATES_PER_PHONE, -1))
        scaled = means / np.sqrt(np.maximum(variances.mean(axis=(0, 1)), self._floor))
        positions = np.arange(POSITIONS)
        # A neighbour matters by the end that touches the phone, and by its middle.
        self._questions = [
            np.vstack([np.eye(POSITIONS), positions & FIRST, positions & LAST]) > 0,
            _similar_phones(scaled[:, 2], scaled[:, 1], scaled.reshape(phones, -1)),
            _similar_phones(scaled[:, 0], scaled[:, 1], scaled.reshape(phones, -1)),
        ]

    def roots(self) -> list[_Leaf]:
        everywhere = tuple(np.ones(asked.shape[1], bool) for asked in self._questions)
        return [
            _Leaf(
                *divmod(root, STATES_PER_PHONE), everywhere, np.flatnonzero(self._root_of == root)
            )
            for root in range(self._phones * STATES_PER_PHONE)
        ]

    def narrowed(self, leaf: _Leaf, axis: int, answers: Flags) -> _Leaf:
        sides = tuple(side & answers if i == axis else side for i, side in enumerate(leaf.sides))
        rows = leaf.rows[answers[self._axes[axis][leaf.rows]]]
        return _Leaf(leaf.phone, leaf.state, sides, rows)

    def best_question(self, leaf: _Leaf) -> tuple[float, int, Flags]:
        """Return the greatest gain in log-likelihood, with its axis and who answers yes."""
        best = 0.0, 0, leaf.sides[0]
        mine = self._statistics[leaf.rows]
        total = mine.sum(axis=0)
        if leaf.phone == PAUSE or total[-1] < 2 * _FEWEST_FRAMES:
            return best
        unsplit = self._likelihood(total)
        for axis, questions in enumerate(self._questions):
            by_value = _sum_rows(mine, self._axes[axis][leaf.rows], questions.shape[1])
            frames = questions @ by_value[:, -1]
            fair = questions[np.minimum(frames, total[-1] - frames) >= _FEWEST_FRAMES]
            if len(fair):
                yes = fair @ by_value
                gains = self._likelihood(yes) + self._likelihood(total - yes) - unsplit
                if self._rng:
                    gains *= self._rng.uniform(_LEAST_LUCK, 1, len(gains))
                if gains.max() > best[0]:
                    best = float(gains.max()), axis, fair[gains.argmax()]
        return best

    def _likelihood(self, statistics: Doubles) -> Doubles:
        counts, _, variances = moments(statistics)
        spread = np.log(np.maximum(variances, self._floor)).sum(axis=-1)
        return np.asarray(-0.5 * counts[..., 0] * spread)


def _sum_rows(statistics: Doubles, labels: Longs, size: int) -> Doubles:
    return np.asarray((labels == np.arange(size)[:, None]) @ statistics)


def _similar_phones(*views: Doubles) -> Flags:
    """Return as rows every cluster that arises when phones are merged by each view of them."""
    found = []
    for points in views:
        clusters = list(np.eye(len(points), dtype=bool))
        for one, other in linkage(points, "ward")[:-1, :2].astype(int):
            clusters.append(clusters[one] | clusters[other])
        found += clusters
    return np.unique(found, axis=0)
