"""The exchange algorithm: split the words at one history position into two sets.

Likelihoods are fixed-point integers and random choices are hashes, so that a split does not
depend on the order of the events, nor on the pieces in which they arrive.
"""

from collections.abc import Callable
from functools import cache
from math import log
from typing import Any, cast

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from hearwood.engine.arrays import Longs, Records
from hearwood.engine.kernels import inner_kernel, tight_kernel

ONE = 1 << 24  # a natural-log unit
LEAST_GAIN = ONE // 100_000
_TABULATED = 1 << 19
_WIDEST = 9  # a held-out 6-gram

# Sums of unsigned and signed integers would be floats, and each constant would be compiled anew.
wide = cast(Callable[[Any], int], np.int64)


@cache
def entropy_table() -> Longs:
    """Return x ln x for small x."""
    x = np.arange(_TABULATED, dtype=np.float64)
    return (x * np.log(np.maximum(x, 1)) * ONE).astype(np.int64)


def new_marks(words: int) -> Longs:
    """Return an empty set of word ids: a bit for each word, then a bit for each 64 words."""
    return np.zeros(65 * (words // 4096 + 1), np.int64)


@tight_kernel
def mix(seed: int, salt: int) -> int:
    """Return 63 random bits that depend on both numbers."""
    code = (seed ^ (salt + 1) * 0x2545F4914F6CDD1D) * 0x5851F42D4C957F2D
    code = (code ^ (code >> 29) & 0x7FFFFFFFF) * 0x14057B7EF767814F
    return (code ^ (code >> 32) & 0xFFFFFFFF) & 0x7FFFFFFFFFFFFFFF


@inner_kernel
def _x_ln_x(table: Longs, x: int) -> int:
    return int(table[np.uint64(x)]) if x < _TABULATED else int(x * log(x) * ONE)


@tight_kernel
def tally(
    events: Records, column: int, weigh: int, totals: Records, words: Records, kinds: int
) -> int:
    """Add each event's count, or else 1, to the total of its word in a column.

    `words` lists the `kinds` of word that have a total. Returns how many there now are.
    """
    last = events.shape[1] - 1
    for i in range(len(events)):
        word, count = events[i, column], events[i, last] if weigh else np.uint32(1)
        words[np.uint64(kinds)] = word
        kinds += (totals[word] == 0) & (count > 0)
        totals[word] += count
    return kinds


@tight_kernel
def arrange(words: Records, marks: Longs) -> None:
    """Sort distinct words, by way of an empty set."""
    upper, found = len(marks) // 65 * 64, np.uint64(0)
    for word in words:
        marks[word >> 6] |= 1 << (word & 63)
        marks[np.uint64(upper + (word >> 12))] |= 1 << (word >> 6 & 63)
    for top in range(upper, len(marks)):
        cells, marks[top] = marks[top], 0
        while cells:
            cell = (top - upper) * 64 + trailing_zeros(cells)
            cells &= cells - 1
            bits, marks[np.uint64(cell)] = marks[np.uint64(cell)], 0
            while bits:
                words[found] = cell * 64 + trailing_zeros(bits)
                bits &= bits - 1
                found += np.uint64(1)


@tight_kernel
def tabulate(
    events: Records,
    column: int,
    pairs: Records,
    words: Records,
    places: Records,
    slots: Records,
    marks: Longs,
) -> tuple[int, int]:
    """Fill `pairs` with distinct (history word, predicted word, count), by history word.

    Returns the number of rows, and of the history words, which `words` then lists in order.
    `places` is zero before and after.
    """
    assert pairs.shape[1] == 3
    last, filled = events.shape[1] - 1, 0
    groups = tally(events, column, wide(0), places, words, wide(0))
    arrange(words[:groups], marks)
    for group in range(groups):
        size = wide(places[words[group]])
        places[words[group]] = filled
        filled += size
    for i in range(len(events)):
        word = events[i, column]
        place = places[word]
        places[word] = place + 1
        pairs[place, 0], pairs[place, 1] = word, events[i, last - 1]
        pairs[place, 2] = events[i, last]
    for group in range(groups):
        places[words[group]] = 0
    # From here, `places` has the last history word of each predicted word, and `slots` its row.
    filled = 0
    for i in range(len(events)):
        word, predicted, count = pairs[i, 0], pairs[i, 1], pairs[i, 2]
        is_new, end = places[predicted] != word + 1, np.uint32(filled)
        place = np.uint32(end * is_new + slots[predicted] * (1 - is_new))
        pairs[end, 0], pairs[end, 1], pairs[end, 2] = word, predicted, 0
        pairs[place, 2] += count
        places[predicted], slots[predicted] = word + 1, place
        filled += is_new
    for i in range(filled):
        places[pairs[i, 1]] = 0
    return filled, groups


@tight_kernel
def deal(pairs: Records, seed: int, sides: Records, counts: Records, sizes: Longs) -> None:
    """Toss a coin for each history word, and add its pairs to that side.

    `counts` is (words, 2): each predicted word on each side. `sizes` (2,) holds their sums.
    """
    assert pairs.shape[1] == 3 and counts.shape[1] == 2
    everything = right = 0
    for i in range(len(pairs)):
        side = mix(seed, wide(pairs[i, 0])) >> 40 & 1
        sides[pairs[i, 0]] = side
        counts[pairs[i, 1], side] += pairs[i, 2]
        everything += pairs[i, 2]
        right += side * pairs[i, 2]
    sizes[0] += everything - right
    sizes[1] += right


@tight_kernel
def sweep(pairs: Records, sides: Records, counts: Records, sizes: Longs, table: Longs) -> int:
    """Move each history word whose move raises the likelihood, and return the gain."""
    assert pairs.shape[1] == 3 and counts.shape[1] == 2  # known widths make indexing cheaper
    gained, end, rows = 0, np.uint64(0), np.uint64(len(pairs))
    while end < rows:
        begin, word = end, pairs[end, 0]
        here, there = sides[word], np.uint8(sides[word] ^ 1)
        gain = size = 0
        while end < rows and pairs[end, 0] == word:
            predicted, count = pairs[end, 1], wide(pairs[end, 2])
            losing, winning = wide(counts[predicted, here]), wide(counts[predicted, there])
            gain += _shift(table, losing, winning, count)
            size += count
            end += np.uint64(1)
        gain -= _shift(table, sizes[here], sizes[there], size)
        if gain > LEAST_GAIN:
            gained += gain
            sides[word] = there
            sizes[here] -= size
            sizes[there] += size
            for i in range(begin, end):
                counts[pairs[i, 1], here] -= pairs[i, 2]
                counts[pairs[i, 1], there] += pairs[i, 2]
    return gained


@inner_kernel
def _shift(table: Longs, losing: int, winning: int, count: int) -> int:
    """Return the change in the sum of x ln x when `count` goes from one number to the other."""
    if (losing | (winning + count)) < _TABULATED:
        after = table[np.uint64(losing - count)] + table[np.uint64(winning + count)]
        return int(after - table[np.uint64(losing)] - table[np.uint64(winning)])
    after = _x_ln_x(table, losing - count) + _x_ln_x(table, winning + count)
    return int(after - _x_ln_x(table, losing) - _x_ln_x(table, winning))


@tight_kernel
def settle(predicted: Records, counts: Records, sizes: Longs, table: Longs) -> int:
    """Return the split's gain over the whole node, whose words are `predicted`, and clear it."""
    gain = _shift(table, sizes[0], sizes[1], sizes[0])
    for word in predicted:
        left, right = wide(counts[word, 0]), wide(counts[word, 1])
        gain -= _shift(table, left, right, left)
        counts[word, 0] = counts[word, 1] = 0
    sizes[0] = sizes[1] = 0
    return gain


@tight_kernel
def partition(events: Records, column: int, sides: Records, side: int) -> int:
    """Move to the front the events whose word is on `side`, and return how many they are."""
    front = np.uint64(0)
    for i in range(len(events)):
        goes = sides[events[i, column]] == side
        for j in range(_WIDEST):  # a loop of fixed length is unrolled
            if j < events.shape[1]:
                events[i, j], events[front, j] = events[front, j], events[i, j]
        front += np.uint64(goes)
    return wide(front)
