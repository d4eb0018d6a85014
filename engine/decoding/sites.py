"""The part of the search network that is one member's own: which states each phone uses.

A site is a phone in context. A phone's states depend on the next phone, so the site that belongs
to a tree node holds its parent's phone. A word's last phone has a site for each class of following
phones that the model cannot tell apart; such sites serve all words that end alike.
"""

from typing import NamedTuple

import numpy as np

from hearwood.engine.acoustic.dictionary import FIRST, INSIDE, LAST, PAUSE
from hearwood.engine.arrays import Ints, Longs, Records, offsets_of
from hearwood.engine.decoding.lexical_tree import Tree

# `node` is -1 at a word's end, which has `rights[first_right:last_right]` as following phones.
SITE = np.dtype(
    [(name, "i4") for name in ("a", "b", "c", "node", "phone", "first_right", "last_right")],
    align=True,
)
PAUSE_SITE = 0


class Sites(NamedTuple):
    """Sites and the ways to them.

    Past the second level of the tree, site n is that of node n. `second[left, n]` is the site of
    second-level node n after a phone. The ends of a word are `ends[first_end[g]:first_end[g + 1]]`,
    where g is `(is the word one phone? × phones + phone) × phones + left`. Phone p may begin with
    the tied states `openings[first_opening[p]:first_opening[p + 1]]`.
    """

    table: Records
    second: Ints
    first_end: Ints
    ends: Ints
    rights: Ints
    first_opening: Ints
    openings: Ints


def build_sites(tree: Tree, tying: Ints) -> Sites:
    """Look up a model's tied states for every site of the tree."""
    phones, nodes = len(tying), np.arange(len(tree.phone))
    parent = np.append(0, np.repeat(nodes, np.diff(tree.first_child)))
    phone, left = tree.phone[parent], tree.phone[parent[parent]]
    deep = _rows(tying[phone, INSIDE, left, tree.phone], nodes, phone)
    deep[PAUSE_SITE] = (*tying[PAUSE, 0, PAUSE, PAUSE], -1, PAUSE, 0, phones)

    shallow = nodes[: tree.first_child[phones + 1]]
    states = tying[phone[shallow], FIRST, np.arange(phones)[:, None], tree.phone[shallow]]
    owners = np.tile(shallow, phones)
    chosen, second = _distinct(owners, _packed(states))
    firsts = _rows(states.reshape(-1, 3)[chosen], owners[chosen], phone[owners[chosen]])

    leaves = tree.pron >= 0
    singles = (phones + phone[leaves & (left < 0)])[:, None] * phones + np.arange(phones)
    groups = np.union1d(singles, (phone * phones + left)[leaves & (left >= 0)])
    lasts, first_end, ends, rights = _word_ends(tying, groups)
    openings = [np.flatnonzero(np.bincount(each[..., 0].ravel())) for each in tying]
    return Sites(
        np.concatenate([deep, firsts, lasts]),
        (len(deep) + second.reshape(phones, -1)).astype(np.int32),
        first_end.astype(np.int32),
        (len(deep) + len(firsts) + ends).astype(np.int32),
        rights.astype(np.int32),
        offsets_of([len(each) for each in openings]).astype(np.int32),
        np.concatenate(openings).astype(np.int32),
    )


def _word_ends(tying: Ints, groups: Longs) -> tuple[Records, Longs, Longs, Longs]:
    phones = len(tying)
    single, phone, left = np.unravel_index(groups, (2, phones, phones))
    states = tying[phone, LAST + FIRST * single, left].reshape(-1, 3)
    group, right = np.divmod(np.arange(len(states)), phones)
    example, class_of = _distinct(group, _packed(states))
    # Classes with the same states and the same following phones are one site.
    marks = np.random.default_rng(0).integers(2**54, size=phones)
    signatures = np.zeros(len(example), np.int64)
    np.add.at(signatures, class_of, marks[right])
    kept, site_of = _distinct(signatures, _packed(states[example]))
    sites = _rows(states[example[kept]], np.full(len(kept), -1), phone[group[example[kept]]])
    bounds = phones + offsets_of(np.bincount(class_of))
    sites["first_right"], sites["last_right"] = bounds[kept], bounds[kept + 1]
    rights = np.append(np.arange(phones), right[np.argsort(class_of, kind="stable")])
    first_end = offsets_of(np.bincount(groups[group[example]], minlength=2 * phones * phones))
    return sites, first_end, site_of, rights


def _packed(states: Ints) -> Longs:
    return np.asarray(states.reshape(-1, 3) @ (1 << np.array([40, 20, 0], np.int64)))


def _distinct(major: Longs, minor: Longs) -> tuple[Longs, Longs]:
    """Number the distinct pairs in sorted order. Returns an example of each, and every number."""
    order = np.lexsort((minor, major))
    fresh = (np.diff(major[order], prepend=-1) != 0) | (np.diff(minor[order], prepend=-1) != 0)
    numbers = np.empty(len(order), np.int64)
    numbers[order] = np.cumsum(fresh) - 1
    return order[fresh], numbers


def _rows(states: Ints, nodes: Longs, phones: Ints | Longs) -> Records:
    rows = np.zeros(len(nodes), SITE)
    rows["a"], rows["b"], rows["c"] = states.T
    rows["node"], rows["phone"] = nodes, phones
    return rows
