"""Array types, and the one layout for ragged data: a flat array with offsets."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Flags = NDArray[np.bool_]
Records = NDArray[Any]
Reals = TypeVar("Reals", Floats, Doubles)
# Callers give a kernel's integers one width, since each other width would be compiled anew.
Index = int | np.integer[Any]


def offsets_of(lengths: ArrayLike) -> Longs:
    """Return offsets such that item i of a flat array is `flat[offsets[i]:offsets[i + 1]]`."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def ranges(starts: Ints | Longs, ends: Ints | Longs) -> tuple[Longs, Longs]:
    """Return all the numbers of some ranges: which range each is from, and the numbers."""
    owners = np.repeat(np.arange(len(starts)), ends - starts)
    return owners, np.arange(len(owners)) + (starts - offsets_of(ends - starts)[:-1])[owners]


def chances(log_odds: Reals, offsets: Longs) -> Reals:
    """Return each number's softmax within its item."""
    sizes = np.diff(offsets)
    odds = np.exp(log_odds - np.repeat(np.maximum.reduceat(log_odds, offsets[:-1]), sizes))
    shares: Reals = odds / np.repeat(np.add.reduceat(odds, offsets[:-1]), sizes)
    return shares
