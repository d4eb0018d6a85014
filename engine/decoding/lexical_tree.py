"""The part of the search network that members share: pronunciations and the language model."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hearwood.engine.acoustic.dictionary import PAUSE, Dictionary
from hearwood.engine.arrays import Floats, Ints, Longs, offsets_of
from hearwood.engine.kernels import tight_kernel
from hearwood.engine.language.ngram import UNKNOWN, NgramModel
from hearwood.engine.workers import shared

ROOT = 0


class Tree(NamedTuple):
    """Pronunciations as a prefix tree, numbered level by level.

    Node n's children are `first_child[n]` up to `first_child[n + 1]`; the root's are all the
    phones in order. A leaf has a `pron` and phone -1. Leaves are ranked in depth-first order, so
    that those below n are the ranks `low[n]` up to `high[n]`.
    """

    first_child: Ints
    phone: Ints
    pron: Ints
    low: Ints
    high: Ints


class Grammar(NamedTuple):
    """The language model's automaton, with each history's arcs in the order of the leaves."""

    first_arc: Ints
    rank: Ints
    logp: Floats
    next: Ints
    backoff: Ints
    backoff_logp: Floats


@shared
@dataclass(frozen=True)
class LexicalTree:
    """`lm_words` gives each pronunciation's word in the language model, or -1."""

    dictionary: Dictionary
    language_model: NgramModel
    lm_words: Ints
    tree: Tree
    grammar: Grammar


def build_lexical_tree(dictionary: Dictionary, language_model: NgramModel) -> LexicalTree:
    """Join the two. Only words that are in both can be recognised."""
    ids = {
        word: number
        for number, word in enumerate(language_model.words)
        if number > UNKNOWN and np.isfinite(language_model.arc_logp[number])
    }
    lm_words = np.array([ids.get(word, -1) for word in dictionary.words], np.int32)
    lm_words[PAUSE] = -1
    lm_words = lm_words[dictionary.pron_words]
    ranked = sorted(np.flatnonzero(lm_words >= 0).tolist(), key=dictionary.prons.__getitem__)
    prons = np.array(ranked, np.int32)
    grammar = _grammar(language_model, lm_words[prons], dictionary.pron_logp[prons])
    return LexicalTree(dictionary, language_model, lm_words, _tree(dictionary, prons), grammar)


def _tree(dictionary: Dictionary, prons: Ints) -> Tree:
    starts = dictionary.first_phone[prons]
    lengths = dictionary.first_phone[prons + 1] - starts
    phones = np.arange(len(dictionary.phones))
    ranks, opening = np.arange(len(prons)), dictionary.pron_phones[starts]
    low, high = np.searchsorted(opening, phones), np.searchsorted(opening, phones, "right")
    # Columns: parent, phone, pron, low, high.
    levels = [np.array([[-1], [-1], [-1], [0], [len(prons)]])]
    levels.append(np.stack([0 * phones, phones, 0 * phones - 1, low, high]))
    parents, size = opening + 1, 1 + len(phones)
    for depth in range(1, lengths.max(initial=0) + 1):
        goes_on = lengths[ranks] > depth
        phone = np.where(goes_on, dictionary.pron_phones[(starts[ranks] + depth) * goes_on], -1)
        fresh = (np.diff(parents, prepend=-1) != 0) | (np.diff(phone, prepend=-1) != 0) | ~goes_on
        last = np.append(fresh[1:], True)
        pron = np.where(goes_on, -1, prons[ranks])
        columns = [parents[fresh], phone[fresh], pron[fresh], ranks[fresh], ranks[last] + 1]
        levels.append(np.stack(columns))
        parents, ranks = (size + np.cumsum(fresh) - 1)[goes_on], ranks[goes_on]
        size += fresh.sum()
    parent, *rest = np.hstack(levels).astype(np.int32)
    first_child = 1 + offsets_of(np.bincount(parent[1:], minlength=size))
    return Tree(first_child.astype(np.int32), *rest)


def _grammar(model: NgramModel, words: Ints, pron_logp: Floats) -> Grammar:
    """Give every n-gram an arc for each pronunciation of its word. `words` is by rank."""
    by_word = np.argsort(words, kind="stable").astype(np.int32)
    first_rank = offsets_of(np.bincount(words, minlength=len(model.words))).astype(np.int32)
    size = int(np.bincount(model.arc_word, minlength=len(model.words)) @ np.diff(first_rank))
    grammar = Grammar(
        np.zeros(len(model.first_arc), np.int32),
        np.empty(size, np.int32),
        np.empty(size, np.float32),
        np.empty(size, np.int32),
        model.backoff_state,
        model.backoff_logp,
    )
    arcs = model.first_arc, model.arc_word, model.arc_logp, model.arc_next
    keys = np.empty(len(words), np.int64)
    _rank_arcs(*arcs, first_rank, by_word, pron_logp, keys, grammar)
    return grammar


@tight_kernel
def _rank_arcs(
    first_arc: Ints,
    arc_word: Ints,
    arc_logp: Floats,
    arc_next: Ints,
    first_rank: Ints,
    ranks: Ints,
    pron_logp: Floats,
    keys: Longs,
    grammar: Grammar,
) -> None:
    used = 0
    for history in range(len(first_arc) - 1):
        size = 0
        for arc in range(first_arc[history], first_arc[history + 1]):
            for i in range(first_rank[arc_word[arc]], first_rank[arc_word[arc] + 1]):
                keys[size] = np.int64(ranks[i]) << 32 | arc
                size += 1
        # Shell's sort compiles at once, where the library's takes seconds.
        gap = size
        while gap > 1:
            gap = max(1, gap * 5 // 11)
            for i in range(gap, size):
                key, j = keys[i], i
                while j >= gap and keys[j - gap] > key:
                    keys[j] = keys[j - gap]
                    j -= gap
                keys[j] = key
        for i in range(size):
            rank, arc = keys[i] >> 32, keys[i] & 0xFFFFFFFF
            grammar.rank[used], grammar.next[used] = rank, arc_next[arc]
            grammar.logp[used] = arc_logp[arc] + pron_logp[rank]
            used += 1
        grammar.first_arc[history + 1] = used
