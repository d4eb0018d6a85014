"""Grow and prune a subtree whose events fit in memory, and the steps that larger nodes share.

An event is an n-gram with its count. A held-out row is an n-gram, then the bits of its lower-order
probability as a float32, how often it occurs, and the count that folding it in adds.
"""

from math import log
from typing import NamedTuple

import numpy as np

from hearwood.engine.arrays import Doubles, Longs, Records
from hearwood.engine.forest.exchange import (
    LEAST_GAIN,
    ONE,
    arrange,
    deal,
    mix,
    partition,
    settle,
    sweep,
    tabulate,
    tally,
    wide,
)
from hearwood.engine.forest.nodes import (
    Bytes,
    Room,
    clear,
    put_counts,
    put_length,
    put_number,
    put_question,
    route,
    summarise,
)
from hearwood.engine.kernels import inner_kernel, tight_kernel
from hearwood.engine.language.tables import Rows

STEP = 8  # between the sizes at which an unpruned tree keeps counts
LEFT, RIGHT, FIRST_POSITION = 0, 1, 2  # what a node's seed is mixed with

# A node on the way down. `fit` is the log likelihood of its held-out tokens, and `leaf_fit` that of
# the ones that reach a leaf of its fully grown subtree.
FRAME = np.dtype(
    [
        (name, "i8")
        for names in (
            ("begin", "middle", "end", "held_begin", "held_middle", "held_right", "held_end"),
            ("seed", "limit", "children", "start", "body"),
            ("fit", "tokens", "leaf_fit", "leaf_tokens"),
        )
        for name in names
    ]
)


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


@inner_kernel
def _varies(events: Rows, position: int) -> bool:
    row = 1
    while row < len(events) and events[row, position] == events[0, position]:
        row += 1
    return row < len(events)


@inner_kernel
def _best_position(
    events: Rows, seed: int, kinds: int, pairs: Rows, room: Room, split: Split, rules: Rules
) -> tuple[int, int]:
    """Returns the position, or -1 if none gains, and how many words it has."""
    best, most, tried = (-1, 0), LEAST_GAIN, admitted(seed, len(split.sides))
    for position in range(len(split.sides)):
        if tried >> position & 1 and kinds > 1 and _varies(events, position):
            sides, words = split.sides[position], split.words[position]
            size, groups = tabulate(
                events, position, pairs, words, room.places, room.words, room.marks
            )
            coins = mix(seed, FIRST_POSITION + position)
            deal(pairs[:size], coins, sides, split.counts, split.sizes)
            for _ in range(rules.sweeps):
                if not sweep(pairs[:size], sides, split.counts, split.sizes, rules.table):
                    break
            gain = settle(room.predicted[:kinds], split.counts, split.sizes, rules.table)
            if gain > most:
                best, most = (position, groups), gain
    return best


@tight_kernel
def grow_subtree(
    all_events: Rows,
    all_held: Rows,
    frames: Records,
    pairs: Rows,
    room: Room,
    split: Split,
    rules: Rules,
    code: Bytes,
) -> int:
    """Grow from `frames[0]`, no deeper than there are frames. Returns -1 if `code` is too short."""
    depth = end = wide(0)
    while True:
        node = frames[depth]
        events, held = all_events[node.begin : node.end], all_held[node.held_begin : node.held_end]
        if end + 16 * (len(events) + len(held) + 2) > len(code):
            return -1
        is_new = node.children < 0
        if node.children == 1:
            put_length(code, node.body - 4, end - node.body)
        elif is_new or (
            rules.pruned and is_useless(node.fit, node.tokens, node.leaf_fit, node.leaf_tokens)
        ):
            kinds = tally(
                events, events.shape[1] - 2, wide(1), room.totals, room.predicted, wide(0)
            )
            position, groups, counted = -1, 0, True
            if is_new:
                scored = held[: len(held) * rules.pruned]
                size, node.fit, node.tokens = assess(scored, kinds, room, rules.discounts)
                node.start, node.leaf_fit, node.leaf_tokens = end, node.fit, node.tokens
                counted = size < node.limit
                node.limit = next_limit(node.limit, size, rules.smallest)
                if (node.tokens if rules.pruned else node.limit) and depth + 1 < len(frames):
                    position, groups = _best_position(
                        events, node.seed, kinds, pairs, room, split, rules
                    )
                counted = position < 0 if rules.pruned else counted
            end = put_node(code, node.start, position, counted, kinds, held, room)
            if position >= 0:
                end, left, right = ask(code, end, position, groups, split, held, room.member)
                node.middle = node.begin + partition(
                    events, position, split.sides[position], wide(0)
                )
                node.held_middle, node.held_right = node.held_begin + left, node.held_begin + right
                node.body, node.children, node.leaf_fit, node.leaf_tokens = end, 0, 0, 0
        if 0 <= node.children < 2:
            child, right = frames[depth + 1], node.children == RIGHT
            child.begin, child.end = (node.middle, node.end) if right else (node.begin, node.middle)
            child.held_begin = node.held_middle if right else node.held_begin
            child.held_end = node.held_right if right else node.held_middle
            child.seed, child.limit, child.children = mix(node.seed, node.children), node.limit, -1
            node.children, depth = node.children + 1, depth + 1
        elif depth:
            depth -= 1
            frames[depth].leaf_fit += node.leaf_fit
            frames[depth].leaf_tokens += node.leaf_tokens
        else:
            return int(end)
