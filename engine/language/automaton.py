"""Turn a trie of n-grams into the automaton that scores them."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from hearwood.engine.arrays import offsets_of
from hearwood.engine.language.ngram import START, NgramModel
from hearwood.engine.language.trie import Level

_BATCH = 1 << 20  # arcs linked at a time, to bound the temporary arrays


def build_automaton(words: Sequence[str], trie: list[Level]) -> NgramModel:
    """Return the model of a trie. The trie is emptied, so that its memory can go.

    Every n-gram becomes an arc. It also becomes a state if it can change a later word's score:
    if it has a back-off weight or begins a longer n-gram.
    """
    level_offsets = offsets_of([len(level.word) for level in trie]).tolist()
    is_state = np.zeros(level_offsets[-1], np.bool_)
    arc_counts, backoffs = [np.diff(trie[0].first)], [np.zeros(1, np.float32)]
    for depth in range(len(trie) - 1):
        extensions = np.diff(trie[depth + 1].first)
        matters = (extensions > 0) | (trie[depth].backoff != 0)
        is_state[level_offsets[depth] : level_offsets[depth + 1]] = matters
        arc_counts.append(extensions[matters])
        backoffs.append(trie[depth].backoff[matters])

    arc_word = np.concatenate([level.word for level in trie])
    arc_logp = np.concatenate([level.logp for level in trie])
    trie.clear()
    first_arc = offsets_of(np.concatenate(arc_counts)).astype(np.int32)
    arc_next = np.cumsum(is_state, dtype=np.int32)
    arc_next *= is_state
    backoff_logp = np.concatenate(backoffs)
    backoff_state = np.zeros(len(backoff_logp), np.int32)
    backoff_state[0] = -1
    model = NgramModel(
        tuple(words), 0, first_arc, arc_word, arc_logp, arc_next, backoff_state, backoff_logp
    )
    for begin, end in pairwise(level_offsets[1:]):
        for batch in range(begin, end, _BATCH):
            _link_to_suffixes(model, batch, min(batch + _BATCH, end))
    return replace(model, start=int(arc_next[START]))


def _link_to_suffixes(model: NgramModel, begin: int, end: int) -> None:
    """Finish arcs of one order, given that all shorter n-grams are finished.

    Scoring an arc's word from its history's back-off state leads to the longest suffix of the
    n-gram that is a state, whichever suffixes pruning has removed.
    """
    arcs = np.arange(begin, end, dtype=np.int32)
    histories = np.searchsorted(model.first_arc, arcs, side="right") - 1
    shorter_logp, suffixes = model.score(model.backoff_state[histories], model.arc_word[begin:end])
    logp, following = model.arc_logp[begin:end], model.arc_next[begin:end]
    blank = np.isnan(logp)
    logp[blank] = model.backoff_logp[histories[blank]] + shorter_logp[blank]
    is_state = following > 0
    model.backoff_state[following[is_state]] = suffixes[is_state]
    following[~is_state] = suffixes[~is_state]
