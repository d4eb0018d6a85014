"""The lexical tree under each history of the language model, worked out as the search needs it.

A branch belongs to a history and a node. Its head row holds an upper bound on the log-probability
of the words below the node. A row for each child follows, with the child's bound less the head's,
and the shortest history that gives all the child's words the same probabilities. Paths therefore
merge as early as they can, and still score exactly as the model does.
"""

from typing import NamedTuple

import numpy as np

from hearwood.engine.arrays import Index, Ints, Longs, Records
from hearwood.engine.decoding.lexical_tree import Grammar, LexicalTree, Tree
from hearwood.engine.kernels import inner_kernel, tight_kernel

_ROW = np.dtype([("logp", "f4"), ("history", "i4")], align=True)
_SLOT = np.dtype([("history", "i4"), ("node", "i4"), ("head", "i4")], align=True)
_SLOTS = 2**18
_ROWS = 2**21
_LONGEST_HISTORY = 16
_ROWS_USED, _SLOTS_USED, _SPARE_ROWS, _SPARE_SLOTS = range(4)


class Branches(NamedTuple):
    """One thread's cache of branches. What it holds never changes a result."""

    rows: Records
    slots: Records
    counts: Longs
    chain: Ints


def empty_branches(lexical: LexicalTree) -> Branches:
    # Leaving one word end opens a root, each first phone, and the end of each one-phone word.
    children = np.diff(lexical.tree.first_child)
    phones = len(lexical.dictionary.phones)
    opened = _LONGEST_HISTORY * (2 + phones + children.max() + children[1 : phones + 1].sum())
    spare_rows = opened * (children.max() + 1)
    slots = np.full(max(_SLOTS, 1 << int(4 * opened).bit_length()), -1, _SLOT)
    counts = np.array([0, 0, spare_rows, len(slots) // 2], np.int64)
    rows = np.empty(_ROWS + spare_rows, _ROW)
    return Branches(rows, slots, counts, np.empty(_LONGEST_HISTORY, np.int32))


@inner_kernel
def make_room(branches: Branches) -> None:
    """Forget everything if the cache is nearly full. Heads found earlier are then void."""
    counts = branches.counts
    full = counts[_ROWS_USED] + counts[_SPARE_ROWS] > len(branches.rows)
    if full or counts[_SLOTS_USED] > counts[_SPARE_SLOTS]:
        counts[_ROWS_USED] = counts[_SLOTS_USED] = 0
        for slot in range(len(branches.slots)):
            branches.slots[slot]["head"] = -1


@inner_kernel
def scatter(one: Index, other: Index) -> int:
    """Hash two numbers to 24 bits."""
    mixed = np.uint64(np.int64(one) << 32 | other) * np.uint64(0x9E3779B97F4A7C15)
    return np.int64((mixed ^ mixed << np.uint64(29)) >> np.uint64(40))  # type: ignore[return-value]


@inner_kernel
def _slot_of(slots: Records, history: int, node: Index) -> int:
    slot = scatter(history, node) & (len(slots) - 1)
    while slots[slot]["head"] >= 0:
        if slots[slot]["history"] == history and slots[slot]["node"] == node:
            break
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@inner_kernel
def find_branch(branches: Branches, tree: Tree, grammar: Grammar, history: int, node: Index) -> int:
    """Return the place of a branch's head in `branches.rows`."""
    head: int = branches.slots[_slot_of(branches.slots, history, node)]["head"]
    return head if head >= 0 else _grow(branches, tree, grammar, history, node)


@tight_kernel
def _grow(branches: Branches, tree: Tree, grammar: Grammar, history: int, node: Index) -> int:
    """Back off to a branch that is known, then build the missing ones upon it."""
    missing, head = 0, -1
    while history >= 0 and head < 0:
        branches.chain[missing] = history
        missing += 1
        history = grammar.backoff[history]
        if history >= 0:
            head = branches.slots[_slot_of(branches.slots, history, node)]["head"]
    for i in range(missing - 1, -1, -1):
        history = branches.chain[i]
        head = _overlay(branches, tree, grammar, history, node, head)
        slot = branches.slots[_slot_of(branches.slots, history, node)]
        slot["history"], slot["node"], slot["head"] = history, node, head
        branches.counts[_SLOTS_USED] += 1
    return head


@inner_kernel
def _overlay(
    branches: Branches, tree: Tree, grammar: Grammar, history: int, node: Index, lower: int
) -> int:
    """Write a branch: the history's own n-grams over the backed-off branch `lower`, if any."""
    arc, end = grammar.first_arc[history], grammar.first_arc[history + 1]
    beyond = end
    while arc < beyond:
        middle = (arc + beyond) // 2
        if grammar.rank[middle] < tree.low[node]:
            arc = middle + 1
        else:
            beyond = middle
    rows, head = branches.rows, int(branches.counts[_ROWS_USED])
    first, children = tree.first_child[node], tree.first_child[node + 1] - tree.first_child[node]
    branches.counts[_ROWS_USED] += children + 1
    base = grammar.backoff_logp[history] + rows[lower]["logp"] if lower >= 0 else -np.inf
    bound = base
    for k in range(children):
        row = rows[head + 1 + k]
        row["logp"] = base + rows[lower + 1 + k]["logp"] if lower >= 0 else -np.inf
        row["history"] = rows[lower + 1 + k]["history"] if lower >= 0 else 0
        while arc < end and grammar.rank[arc] < tree.high[first + k]:
            logp = grammar.logp[arc]
            if tree.pron[first + k] >= 0:
                row["logp"], row["history"] = logp, grammar.next[arc]
            else:
                row["logp"], row["history"] = max(row["logp"], logp), history
            bound = max(bound, logp)
            arc += 1
    rows[head]["logp"] = bound
    for k in range(children):
        rows[head + 1 + k]["logp"] -= bound
    return head
