"""Tables of word ids that need not fit in memory: sorting, summing and merging them in blocks.

Rows are unsigned 32-bit integers, and a row's last column is its count.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from hearwood.engine.arrays import Flags, Longs
from hearwood.engine.kernels import inner_kernel, tight_kernel
from hearwood.storage.swap import Block, Swap

Rows = NDArray[np.uint32]
Table = Sequence[Block]

_RUNS_AT_ONCE = 32


def rows_of(table: Table) -> Iterator[Rows]:
    return (block.read() for block in table)


def length_of(table: Table) -> int:
    return sum(map(len, table))


def sort_order(rows: Rows, width: int) -> Longs:
    """Return the order that sorts rows by their first `width` columns.

    Each pass packs some columns and the row's place into 64 bits, which NumPy sorts fastest.
    """
    place_bits = len(rows).bit_length()
    word_bits = max(int(rows[:, column].max(initial=1)) for column in range(width)).bit_length()
    together, order = (63 - place_bits) // word_bits, None
    for end in range(width, 0, -together):
        keys = np.zeros(len(rows), np.int64)
        for column in range(max(end - together, 0), end):
            keys <<= word_bits
            keys |= rows[:, column]
        keys = keys if order is None else keys[order]
        keys <<= place_bits
        keys |= np.arange(len(rows), dtype=np.uint32)
        keys.sort()
        keys &= (1 << place_bits) - 1
        order = keys if order is None else order[keys]
    assert order is not None
    return order


def changes(rows: Rows, width: int) -> Flags:
    """Flag the rows whose first `width` columns differ from those of the row before."""
    flags = np.zeros(len(rows), np.bool_)
    flags[:1] = True
    for column in range(width):
        flags[1:] |= rows[1:, column] != rows[:-1, column]
    return flags


def distinct(rows: Rows) -> tuple[Rows, Longs]:
    """Return the distinct rows in order, and where each of the given ones is among them."""
    order = sort_order(rows, rows.shape[1])
    rows = rows.take(order, axis=0)
    is_new, places = changes(rows, rows.shape[1]), np.empty(len(rows), np.int64)
    places[order] = np.cumsum(is_new) - 1
    return rows.compress(is_new, axis=0), places


def sum_rows(rows: Rows) -> Rows:
    """Sort rows, and add up the counts of those that are otherwise equal."""
    width = rows.shape[1] - 1
    rows = rows.take(sort_order(rows, width), axis=0)
    starts = np.flatnonzero(changes(rows, width))
    running = np.cumsum(rows[:, -1], dtype=np.uint32)  # it may wrap; its differences do not
    sums = rows.take(starts, axis=0)
    sums[:-1, -1], sums[-1:, -1] = running[starts[1:] - 1], running[-1:]
    sums[1:, -1] -= sums[:-1, -1].copy()
    return sums


def locate(rows: Rows, keys: Rows, after: bool = False) -> Longs:
    """Return the first of the sorted rows that begins with each key, or the first `after` those."""
    if keys.shape[1] > rows.shape[1]:
        raise ValueError(f"Keys of {keys.shape[1]} columns for rows of {rows.shape[1]}.")
    places = np.empty(len(keys), np.int64)
    _locate(np.ascontiguousarray(rows), np.ascontiguousarray(keys), after, places)
    return places


def chunks(arrays: Iterable[Rows], size: int) -> Iterator[Rows]:
    """Join arrays into new ones of about `size` bytes."""
    waiting, filled = list[Rows](), 0
    for array in arrays:
        waiting.append(array)
        filled += array.nbytes
        if filled >= max(size, 1):
            joined, waiting, filled = np.concatenate(waiting), [], 0
            yield joined
    if filled:
        yield np.concatenate(waiting)


def in_groups(arrays: Iterable[Rows], width: int, size: int) -> Iterator[Rows]:
    """Cut sorted rows into blocks of about `size` bytes, where their first columns change."""
    rest = None
    for chunk in chunks(arrays, size):
        rest = chunk if rest is None else np.concatenate([rest, chunk])
        step = max(size // rest[:1].nbytes, 1)
        while len(rest) > step:
            cut = locate(rest, rest[step - 1 : step, :width], after=True)[0]
            if cut == len(rest):
                break
            yield rest[:cut]
            rest = rest[cut:]
    if rest is not None:
        yield rest


def stored_run(arrays: Iterable[Rows], width: int, swap: Swap) -> list[Block]:
    """Put rows that are sorted by their first `width` columns in the swap, ready for merging."""
    return [swap.put(block) for block in in_groups(arrays, width, swap.block_bytes)]


def merge_runs(
    runs: list[list[Block]], width: int, swap: Swap, add: Callable[[Rows], Rows] = sum_rows
) -> Iterator[Rows]:
    """Merge stored runs, and use them up. Rows with one key come out in one array.

    `add` sorts and sums rows from several runs.
    """
    while len(runs) > _RUNS_AT_ONCE:
        taken = min(_RUNS_AT_ONCE, len(runs) - _RUNS_AT_ONCE + 1)
        runs = [*runs[taken:], stored_run(_merged(runs[:taken], width, add), width, swap)]
    return _merged(runs, width, add)


def _merged(runs: list[list[Block]], width: int, add: Callable[[Rows], Rows]) -> Iterator[Rows]:
    """No row to come can be below the least of the last rows in hand."""
    if len(runs) == 1:
        yield from (runs[0].pop(0).read() for _ in range(len(runs[0])))
        return
    hands = [run.pop(0).read() if run else None for run in runs]
    while held := [(i, hand) for i, hand in enumerate(hands) if hand is not None]:
        least = np.array([min(hand[-1, :width].tolist() for _, hand in held)], np.uint32)
        taken = []
        for i, hand in held:
            cut = locate(hand, least, after=True)[0]
            taken.append(hand[:cut])
            rest = hand[cut:]
            if runs[i] and 2 * len(rest) < len(runs[i][0]):
                rest = np.concatenate([rest, runs[i].pop(0).read()])
            hands[i] = rest if len(rest) else None
        yield add(np.concatenate(taken))


@inner_kernel
def first_row(rows: Rows, low: int, keys: Rows, key: int, width: int, after: bool) -> int:
    """Find the first row from `low` that is not below (or is above) a row of `keys`.

    It gallops before it bisects, since sorted keys are found close to one another.
    """
    high, stride = len(rows), 1
    while low < high:
        middle, column = min(low + stride - 1, (low + high) >> 1), 0
        while column < width and rows[middle, column] == keys[key, column]:
            column += 1
        if after if column == width else rows[middle, column] < keys[key, column]:
            low, stride = middle + 1, 2 * stride
        else:
            high = middle
    return low


@tight_kernel
def _locate(rows: Rows, keys: Rows, after: bool, places: Longs) -> None:
    for key in range(len(keys)):
        places[key] = first_row(rows, 0, keys, key, keys.shape[1], after)
