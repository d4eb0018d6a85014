"""The counts that Kneser-Ney works from: one sorted table of n-grams for each order.

Rows are sorted by history, nearest word first. The histories that share a shorter one then lie
together, so each order follows from the one above in a single pass.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from hearwood.engine.kernels import tight_kernel
from hearwood.engine.language.tables import (
    Rows,
    Table,
    chunks,
    first_row,
    in_groups,
    locate,
    merge_runs,
    rows_of,
    stored_run,
    sum_rows,
)
from hearwood.engine.language.text import is_whole
from hearwood.storage.swap import Swap

# What is known of a word after a history: its count, the count of all words there, and how many
# distinct words were seen there once, twice, and at all.
COUNT, TOTAL, ONCE, TWICE, KINDS = range(5)

_BLOCK_BYTES = 1 << 20


@dataclass(frozen=True)
class Counts:
    """N-grams of one order with their counts, in blocks that hold whole histories."""

    firsts: Rows  # (blocks, order - 1): the first history of each block
    blocks: Table

    @property
    def order(self) -> int:
        return int(self.firsts.shape[1]) + 1

    def look_up(self, ngrams: Rows) -> Rows:
        """Return (n, 5) COUNT to KINDS for n-grams of this order or higher, sorted by history."""
        if ngrams.shape[1] < self.order:
            raise ValueError(f"Got {ngrams.shape[1]}-grams for a table of {self.order}-grams.")
        ngrams, found = np.ascontiguousarray(ngrams), np.zeros((len(ngrams), 5), np.uint32)
        edges = np.append(locate(ngrams, self.firsts), len(ngrams))
        for block in np.flatnonzero(np.diff(edges)).tolist():
            span = slice(edges[block], edges[block + 1])
            _look_up(self.blocks[block].read(), ngrams[span], found[span])
        return found


def count_ngrams(ngrams: Iterable[Rows], order: int, swap: Swap) -> Counts:
    """Sort and add up n-grams, each with a count in its last column."""
    sums = map(sum_rows, chunks(ngrams, swap.chunk_bytes))
    runs = [stored_run([rows], order, swap) for rows in sums]
    return _stored(merge_runs(runs, order, swap), order, swap)


def count_lower(counts: Counts, swap: Swap) -> Counts:
    """Return the next order down, where an n-gram counts the distinct words that come before it.

    Nothing comes before <s>, so n-grams that begin with it keep their plain counts.
    """
    order = counts.order - 1

    def lowered() -> Iterator[Rows]:
        rest = np.empty((0, order + 1), np.uint32)
        for upper in rows_of(counts.blocks):
            rows = np.delete(upper, order - 1, axis=1)
            rows[is_whole(upper, order + 1), -1] = 1
            rows = sum_rows(np.concatenate([rest, rows]))
            # The last history may go on in the next block.
            cut = locate(rows, rows[-1:, : order - 1])[0]
            yield rows[:cut]
            rest = rows[cut:]
        yield rest

    return _stored(lowered(), order, swap)


def _stored(rows: Iterable[Rows], order: int, swap: Swap) -> Counts:
    firsts, blocks = [np.empty((0, order - 1), np.uint32)], []
    for block in in_groups(rows, order - 1, _BLOCK_BYTES):
        firsts.append(block[:1, : order - 1].copy())
        blocks.append(swap.put(block))
    return Counts(np.concatenate(firsts), blocks)


@tight_kernel
def _look_up(rows: Rows, ngrams: Rows, found: Rows) -> None:
    width = rows.shape[1] - 2
    begin = end = last = total = once = twice = 0
    for i in range(len(ngrams)):
        is_new = i == 0
        for column in range(width):
            is_new |= ngrams[i, column] != ngrams[i - 1, column]
        if is_new:
            begin = end = first_row(rows, end, ngrams, i, width, False)
            total = once = twice = 0
            while end < len(rows):
                differs = False
                for column in range(width):
                    differs |= rows[end, column] != ngrams[i, column]
                if differs:
                    break
                total += rows[end, width + 1]
                once += rows[end, width + 1] == 1
                twice += rows[end, width + 1] == 2
                end += 1
        word, low, left = ngrams[i, -1], begin, end - begin
        # N-grams that are being listed come in the table's own order.
        if begin <= last + 1 < end and rows[last + 1, width] == word:
            low, left = last + 1, 1
        while left > 1:
            half = left >> 1
            low += half * (rows[low + half, width] <= word)
            left -= half
        last = low
        if left and rows[low, width] == word:
            found[i, COUNT] = rows[low, width + 1]
        found[i, TOTAL], found[i, KINDS] = total, end - begin
        found[i, ONCE], found[i, TWICE] = once, twice
