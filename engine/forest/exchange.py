"""The exchange algorithm: split the words at one history position into two sets.

Likelihoods are fixed-point integers and random choices are hashes, so that a split does not
depend on the order of the events, nor on the pieces in which they arrive.
"""

from functools import cache
from math import log

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from hearwood.engine.arrays import Longs, Records
from hearwood.engine.kernels import inner_kernel, tight_kernel

ONE = 1 << 24  # a natural-log unit
LEAST_GAIN = ONE // 100_000
_TABULATED = 1 << 19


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
    """Return 31 + 32 random bits that depend on both numbers."""
    code = (seed ^ (salt + 1) * 0x2545F4914F6CDD1D) * 0x5851F42D4C957F2D
    code = (code ^ (code >> 29) & 0x7FFFFFFFF) * 0x14057B7EF767814F
    return (code ^ (code >> 32) & 0xFFFFFFFF) & 0x7FFFFFFFFFFFFFFF


@inner_kernel
def _x_ln_x(table: Longs, x: int) -> int:
    return int(table[np.uint64(x)]) if x < _TABULATED else int(x * log(x) * ONE)


@tight_kernel
def tally(events: Records, column: int, weigh: bool, totals: Records, marks: Longs) -> None:
    """Add each event's count, or else 1, to the total of its word in a column, and mark it."""
    last, upper = events.shape[1] - 1, len(marks) // 65 * 64
    for i in range(len(events)):
        word = events[i, column]
        totals[word] += events[i, last] if weigh else 1
        marks[word >> 6] |= 1 << (word & 63)
        marks[np.uint64(upper + (word >> 12))] |= 1 << (word >> 6 & 63)


@tight_kernel
def drain(marks: Longs, words: Records) -> int:
    """Move the marked words into `words`, in order, and return how many there are."""
    upper, found = len(marks) // 65 * 64, 0
    for top in range(upper, len(marks)):
        while marks[top]:
            cell = (top - upper) * 64 + trailing_zeros(marks[top])
            marks[top] &= marks[top] - 1
            bits, marks[cell] = marks[cell], 0
            while bits:
                words[found] = cell * 64 + trailing_zeros(bits)
                bits &= bits - 1
                found += 1
    return found


@tight_kernel
def tabulate(
    events: Records, column: int, pairs: Records, places: Records, words: Records, marks: Longs
) -> int:
    """Fill `pairs` with distinct (history word, predicted word, count), by history word.

    Returns the number of rows. `places` is zero before and after.
    """
    last = events.shape[1] - 1
    tally(events, column, False, places, marks)
    groups, filled = drain(marks, words), 0
    for group in range(groups):
        size = np.int64(places[words[group]])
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
    # From here `words` says where a predicted word was last put. Stale entries fail the test.
    filled = 0
    for i in range(len(events)):
        word, predicted, count = pairs[i, 0], pairs[i, 1], pairs[i, 2]
        end = np.uint32(filled)
        pairs[end, 0], pairs[end, 1], pairs[end, 2] = word, predicted, 0
        place = min(words[predicted], end)
        place = place if (pairs[place, 0] == word) & (pairs[place, 1] == predicted) else end
        pairs[place, 2] += count
        words[predicted] = place
        filled += place == end
    return filled


@tight_kernel
def deal(pairs: Records, seed: int, sides: Records, counts: Records, sizes: Longs) -> None:
    """Toss a coin for each history word, and add its pairs to that side.

    `counts` is (words, 2): each predicted word on each side. `sizes` (2,) holds their sums.
    """
    everything = right = 0
    for i in range(len(pairs)):
        side = mix(seed, np.int64(pairs[i, 0])) >> 40 & 1
        sides[pairs[i, 0]] = side
        counts[pairs[i, 1], side] += pairs[i, 2]
        everything += pairs[i, 2]
        right += side * pairs[i, 2]
    sizes[0] += everything - right
    sizes[1] += right


@tight_kernel
def sweep(pairs: Records, sides: Records, counts: Records, sizes: Longs, table: Longs) -> int:
    """Move each history word whose move raises the likelihood, and return the gain."""
    gained, end, rows = 0, np.uint64(0), np.uint64(len(pairs))
    while end < rows:
        begin, word = end, pairs[end, 0]
        here, there = sides[word], np.uint8(sides[word] ^ 1)
        gain = size = 0
        while end < rows and pairs[end, 0] == word:
            predicted, count = pairs[end, 1], np.int64(pairs[end, 2])
            losing, winning = np.int64(counts[predicted, here]), np.int64(counts[predicted, there])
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
        left, right = np.int64(counts[word, 0]), np.int64(counts[word, 1])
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
        for j in range(events.shape[1]):
            events[i, j], events[front, j] = events[front, j], events[i, j]
        front += np.uint64(goes)
    return int(np.int64(front))
