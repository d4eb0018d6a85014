"""Grow and prune a subtree whose events fit in memory."""

import numpy as np

from hearwood.engine.arrays import Records
from hearwood.engine.forest.exchange import (
    LEAST_GAIN,
    deal,
    mix,
    partition,
    settle,
    sweep,
    tabulate,
    tally,
    wide,
)
from hearwood.engine.forest.nodes import Bytes, Room, put_length
from hearwood.engine.forest.steps import (
    FIRST_POSITION,
    RIGHT,
    Rules,
    Split,
    admitted,
    ask,
    assess,
    is_useless,
    next_limit,
    put_node,
)
from hearwood.engine.kernels import inner_kernel, tight_kernel
from hearwood.engine.language.tables import Rows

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
