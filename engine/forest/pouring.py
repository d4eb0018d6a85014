"""Pour a batch of n-grams down a tree, reading only the pieces and nodes that they reach."""

from typing import NamedTuple

import numpy as np

from hearwood.engine.arrays import Longs
from hearwood.engine.forest.growth import Tree
from hearwood.engine.forest.nodes import (
    DEEPEST,
    Bytes,
    Room,
    add_counts,
    clear,
    get_number,
    get_question,
    new_room,
    route,
    summarise,
)
from hearwood.engine.kernels import tight_kernel
from hearwood.engine.language.levels import COUNT, KINDS, ONCE, TOTAL, TWICE
from hearwood.engine.language.tables import Rows

MOST_VISITS = 5  # nodes with counts on one path


class Visits(NamedTuple):
    """A row for each node with counts that an n-gram passes, from the root down."""

    found: Rows  # (visits, 5): COUNT to KINDS
    owners: Rows  # (visits,): which n-gram


def pour(tree: Tree, ngrams: Rows, size: int, folded: bool) -> Visits:
    """Route n-grams of the tree's order or higher, over `size` words.

    With `folded`, the counts include those of the text that was held out.
    """
    rows = ngrams.take([*range(tree.order - 1), -1, -1], axis=1)
    rows[:, -1] = np.arange(len(rows))
    found = np.empty((MOST_VISITS * len(rows), 5), np.uint32)
    owners = np.empty(len(found), np.uint32)
    room, stack = new_room(size), np.empty((DEEPEST + 2, 3), np.int64)
    filled, waiting = 0, [(len(tree.links) - 1, rows)]
    while waiting:
        piece, rows = waiting.pop()
        if piece >= 0 and len(rows):
            code = tree.pieces[piece].read()
            filled, left, right = _pour(code, rows, folded, room, stack, found, owners, filled)
            waiting += zip(tree.links[piece], (rows[:left], rows[left:right]), strict=True)
    return Visits(found[:filled], owners[:filled])


@tight_kernel
def _pour(
    code: Bytes,
    all_rows: Rows,
    folded: bool,
    room: Room,
    stack: Longs,
    found: Rows,
    owners: Rows,
    filled: int,
) -> tuple[int, int, int]:
    """Returns how many visits there now are, and how a large node has divided the rows."""
    stack[0, 0], stack[0, 1], stack[0, 2], waiting = 0, 0, len(all_rows), 1
    while waiting:
        waiting -= 1
        at, begin = stack[waiting, 0], stack[waiting, 1]
        rows = all_rows[begin : stack[waiting, 2]]
        header, at = get_number(code, at)
        if header & 1:
            at, kinds = add_counts(code, at, room.totals, room.predicted, 0)
            if folded:
                at, kinds = add_counts(code, at, room.totals, room.predicted, kinds)
            else:
                at, unused = add_counts(code, at, room.places, room.words, 0)
                clear(room.places, room.words[:unused])
            size, once, twice = summarise(room.totals, room.predicted[:kinds])
            for i in range(min(len(rows), len(owners) - filled)):
                found[filled, COUNT], found[filled, TOTAL] = room.totals[rows[i, -2]], size
                found[filled, ONCE], found[filled, TWICE], found[filled, KINDS] = once, twice, kinds
                owners[filled] = rows[i, -1]
                filled += 1
            clear(room.totals, room.predicted[:kinds])
        if header > 1:
            at, length, members = get_question(code, at, room.words, room.member)
            left, right = route(rows, (header >> 1) - 1, room.words[:members], room.member)
            if not length:
                return filled, left, right
            for start, first, last in (at + length, left, right), (at, 0, left):
                stack[waiting, 0] = start
                stack[waiting, 1], stack[waiting, 2] = begin + first, begin + last
                waiting += last > first
    return filled, 0, 0
