"""The steps at a node, whether its events are in memory or streamed.

An event is an n-gram with its count. A held-out row is an n-gram, then the bits of its lower-order
probability as a float32, how often it occurs, and the count that folding it in adds.
"""

from math import log
from typing import NamedTuple

import numpy as np

from hearwood.engine.arrays import Doubles, Longs
from hearwood.engine.forest.exchange import (
    ONE,
    arrange,
    mix,
    tally,
    wide,
)
from hearwood.engine.forest.nodes import (
    Bytes,
    Room,
    clear,
    put_counts,
    put_number,
    put_question,
    route,
    summarise,
)
from hearwood.engine.kernels import tight_kernel
from hearwood.engine.language.tables import Rows

STEP = 8  # between the sizes at which an unpruned tree keeps counts
LEFT, RIGHT, FIRST_POSITION = 0, 1, 2  # what a node's seed is mixed with


class Rules(NamedTuple):
    """A pruned tree has counts in its leaves. Any other has them at a few sizes on each path."""

    pruned: bool
    smallest: int  # the lowest of those sizes, below which nodes are not split
    sweeps: int
    discounts: Doubles
    table: Longs  # x ln x


class Split(NamedTuple):
    """The state of the exchange algorithm."""

    sides: Bytes  # (positions, words)
    words: Rows  # (positions, words + 1): lists the words at each position
    counts: Rows  # (words, 2)
    sizes: Longs  # (2,)


@tight_kernel
def admitted(seed: int, positions: int) -> int:
    """Return a bit for each history position to try: any subset but the empty one."""
    return 1 + (mix(seed, -2) >> 20) % ((1 << positions) - 1)


@tight_kernel
def assess(held: Rows, kinds: int, room: Room, discounts: Doubles) -> tuple[int, int, int]:
    """Return a tallied node's size, and its held-out tokens' log likelihood and number."""
    size, once, twice = summarise(room.totals, room.predicted[:kinds])
    freed = once * discounts[1] + twice * discounts[2] + (kinds - once - twice) * discounts[3]
    fit = tokens = 0
    for i in range(len(held)):
        count, lower = wide(room.totals[held[i, -4]]), np.uint32(held[i, -3]).view(np.float32)
        probability = (count - discounts[min(count, 3)] + freed * lower) / size
        fit += int(log(probability) * ONE) * held[i, -2]
        tokens += held[i, -2]
    return size, fit, tokens


@tight_kernel
def next_limit(limit: int, size: int, smallest: int) -> int:
    """Return the size below which a node's descendants next keep counts; zero ends the path."""
    while limit > size and limit >= smallest:
        limit //= STEP
    return limit if limit >= smallest else 0


@tight_kernel
def is_useless(fit: int, tokens: int, leaf_fit: int, leaf_tokens: int) -> bool:
    """Tell whether a node's potential, the gain per token from its subtree, is at most zero."""
    return leaf_fit / max(leaf_tokens, 1) <= fit / max(tokens, 1)


@tight_kernel
def put_node(
    code: Bytes, end: int, position: int, counted: bool, kinds: int, held: Rows, room: Room
) -> int:
    """Write a tallied node up to its question, and clear the tally."""
    end = put_number(code, end, 2 * (position + 1) + counted)
    if counted:
        arrange(room.predicted[:kinds], room.marks)
        end = put_counts(code, end, room.predicted[:kinds], room.totals)
    clear(room.totals, room.predicted[:kinds])
    if counted:
        kinds = tally(held, held.shape[1] - 4, wide(1), room.totals, room.predicted, wide(0))
        arrange(room.predicted[:kinds], room.marks)
        end = put_counts(code, end, room.predicted[:kinds], room.totals)
        clear(room.totals, room.predicted[:kinds])
    return end


@tight_kernel
def ask(
    code: Bytes, end: int, position: int, groups: int, split: Split, held: Rows, member: Bytes
) -> tuple[int, int, int]:
    """Write the question on a position's words, and route the held-out rows by it."""
    words = split.words[position, :groups]
    end = put_question(code, end, words, split.sides[position], member)
    left, right = route(held, position, words, member)
    return end, left, right
