"""Grow one tree within a memory budget.

A large node streams its events through the swap and hands each child a table of its own. A small
one is grown to its leaves in memory. Which is which does not depend on the budget, which only
decides where the tables lie, so every budget gives the same bytes.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from hearwood.engine.arrays import Longs
from hearwood.engine.forest import exchange, steps, subtree
from hearwood.engine.forest.nodes import DEEPEST, PADDING, Bytes, new_room
from hearwood.engine.forest.steps import FIRST_POSITION, LEFT, RIGHT, Rules, Split
from hearwood.engine.language.tables import (
    Rows,
    Table,
    chunks,
    length_of,
    merge_runs,
    rows_of,
    stored_run,
)
from hearwood.storage.swap import Block, Swap

LARGE = 1 << 18  # events
WORKING_BYTES = 24 << 20  # about what a small node's subtree takes


@dataclass(frozen=True)
class Tree:
    """Pieces of encoded nodes, the root's last. A large node's row of `links` has its children."""

    order: int
    links: Longs  # (pieces, 2)
    pieces: Table


def grow_tree(
    events: list[Block],
    held: Rows,
    size: int,
    seed: int,
    limit: int,
    rules: Rules,
    swap: Swap,
    pulse: Callable[[], None],
) -> Tree:
    """Grow a tree for `size` words on events and held-out rows as `steps` describes them.

    The list of events is used up. Unless the tree is pruned, its first counts are kept below a size
    of `limit`. `pulse` is called often.
    """
    order = held.shape[1] - 3
    grower = _Grower(order, size, rules, swap, pulse)
    grower.grow(events, held.copy(), seed, limit, 0)
    return Tree(order, np.array(grower.links, np.int64), grower.pieces)


class _Grower:
    def __init__(
        self, order: int, size: int, rules: Rules, swap: Swap, pulse: Callable[[], None]
    ) -> None:
        self.pieces, self.links = list[Block](), list[tuple[int, int]]()
        self._order, self._rules, self._swap, self._pulse = order, rules, swap, pulse
        self._room, self._listed = new_room(size), np.empty(size + 1, np.uint32)
        sides, counts = np.zeros((order - 1, size), np.uint8), np.zeros((size, 2), np.uint32)
        self._split = Split(
            sides, np.zeros((order - 1, size + 1), np.uint32), counts, np.zeros(2, np.int64)
        )

    def grow(
        self, events: list[Block], held: Rows, seed: int, limit: int, depth: int
    ) -> tuple[int, int]:
        """Add a subtree's pieces, use up `events`, and return the leaves' fit and tokens."""
        self._pulse()
        if length_of(events) <= LARGE:
            return self._grow_small(events, held, seed, limit, depth)
        rules, room = self._rules, self._room
        kinds, runs = self._survey(events, seed)
        scored = held[: len(held) * rules.pruned]
        size, fit, tokens = steps.assess(scored, kinds, room, rules.discounts)
        counted, limit = size < limit, steps.next_limit(limit, size, rules.smallest)
        position = -1
        if (tokens if rules.pruned else limit) and depth < DEEPEST:
            position = self._best_position(runs, seed, kinds)
        del runs

        code = np.empty(16 * (2 * len(room.words) + 2), np.uint8)
        end = steps.put_node(code, 0, -1, counted or rules.pruned, kinds, held, room)
        leaf = self._piece(code, end)
        if position < 0:
            self._add(leaf)
            return fit, tokens
        end = 1 if rules.pruned else end
        code[0] = 2 * (position + 1) + (counted and not rules.pruned)
        groups, children = self._divide(events, position)
        end, left, right = steps.ask(code, end, position, groups, self._split, held, room.member)
        node, first = self._piece(code, end), len(self.pieces)
        del code

        links, leaf_fit, leaf_tokens = [], 0, 0
        for side, rows in (LEFT, held[:left]), (RIGHT, held[left:right]):
            below = self.grow(children[side], rows, exchange.mix(seed, side), limit, depth + 1)
            leaf_fit, leaf_tokens = leaf_fit + below[0], leaf_tokens + below[1]
            links.append(len(self.pieces) - 1)
        if rules.pruned and steps.is_useless(fit, tokens, leaf_fit, leaf_tokens):
            del self.pieces[first:], self.links[first:]
            self._add(leaf)
        else:
            self._add(node, *links)
        return leaf_fit, leaf_tokens

    def _grow_small(
        self, table: list[Block], held: Rows, seed: int, limit: int, depth: int
    ) -> tuple[int, int]:
        events = np.concatenate([np.empty((0, self._order + 1), np.uint32), *rows_of(table)])
        table.clear()
        if not len(events):
            self._add(self._piece(np.zeros(1, np.uint8), 1))
            return 0, 0
        pairs = np.empty((len(events), 3), np.uint32)
        frames = np.zeros(DEEPEST + 1 - depth, subtree.FRAME)
        root = {"end": len(events), "held_end": len(held), "seed": seed, "limit": limit}
        end, spare = -1, 32 * (len(events) + len(held) + 2)
        while end < 0:
            for name, value in (root | {"children": -1}).items():
                frames[name][0] = value
            code, spare = np.empty(spare, np.uint8), 2 * spare
            end = subtree.grow_subtree(
                events, held, frames, pairs, self._room, self._split, self._rules, code
            )
        self._add(self._piece(code, end))
        return int(frames[0]["leaf_fit"]), int(frames[0]["leaf_tokens"])

    def _survey(self, events: Table, seed: int) -> tuple[int, dict[int, list[list[Block]]]]:
        """Tally the predicted words, and tabulate each chunk at each admitted position."""
        room, tried = self._room, steps.admitted(seed, self._order - 1)
        runs = {each: list[list[Block]]() for each in range(self._order - 1) if tried >> each & 1}
        kinds = 0
        for rows in self._chunks(events):
            kinds = exchange.tally(rows, self._order - 1, 1, room.totals, room.predicted, kinds)
            for position, tables in runs.items():
                tables.append(stored_run([self._tabulate(rows, position)], 1, self._swap))
        return kinds, runs

    def _best_position(self, runs: dict[int, list[list[Block]]], seed: int, kinds: int) -> int:
        best, most, (_, _, counts, sizes) = -1, exchange.LEAST_GAIN, self._split
        table = self._rules.table
        for position, each in runs.items():
            sides, pairs = self._split.sides[position], list[Block]()
            coins = exchange.mix(seed, FIRST_POSITION + position)
            for rows in merge_runs(each, 1, self._swap, lambda rows: self._tabulate(rows, 0)):
                exchange.deal(rows, coins, sides, counts, sizes)
                pairs.append(self._swap.put(rows))
            for _ in range(self._rules.sweeps):
                self._pulse()
                if not sum(exchange.sweep(p, sides, counts, sizes, table) for p in rows_of(pairs)):
                    break
            gain = exchange.settle(self._room.predicted[:kinds], counts, sizes, table)
            if gain > most:
                best, most = position, gain
        return best

    def _divide(self, events: list[Block], position: int) -> tuple[int, list[list[Block]]]:
        """Move the events to the children, and list the words at the position."""
        places, words, groups = self._room.places, self._split.words[position], 0
        children = [list[Block](), list[Block]()]
        events.reverse()
        used_up = (events.pop().read() for _ in range(len(events)))
        for rows in chunks(used_up, self._swap.block_bytes):
            groups = exchange.tally(rows, position, 0, places, words, groups)
            middle = exchange.partition(rows, position, self._split.sides[position], LEFT)
            for child, part in zip(children, (rows[:middle], rows[middle:]), strict=True):
                child += [self._swap.put(part)] if len(part) else []
        places[words[:groups]] = 0
        exchange.arrange(words[:groups], self._room.marks)
        return groups, children

    def _chunks(self, events: Table) -> Iterator[Rows]:
        for rows in chunks(rows_of(events), self._swap.chunk_bytes):
            self._pulse()
            yield rows

    def _tabulate(self, rows: Rows, position: int) -> Rows:
        room, pairs = self._room, np.empty((len(rows), 3), np.uint32)
        scratch = self._listed, room.places, room.words, room.marks
        return pairs[: exchange.tabulate(rows, position, pairs, *scratch)[0]]

    def _piece(self, code: Bytes, end: int) -> Block:
        return self._swap.put(np.append(code[:end], np.zeros(PADDING, np.uint8)))

    def _add(self, piece: Block, left: int = -1, right: int = -1) -> None:
        self.pieces.append(piece)
        self.links.append((left, right))
