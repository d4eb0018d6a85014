"""A back-off n-gram model, held as a deterministic automaton in flat arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hearwood.engine.arrays import Doubles, Floats, Ints, offsets_of
from hearwood.engine.kernels import tight_kernel

START, END, UNKNOWN = 0, 1, 2
MARKS = ("<s>", "</s>", "<unk>")


@dataclass(frozen=True, eq=False, repr=False)
class NgramModel:
    """States are histories and arcs are n-grams. Scores are natural logarithms.

    A word with no arc from a state costs the state's back-off weight, and is looked up again from
    the back-off state. State 0, the empty history, ends every such search: its arc i is word i,
    with a score of -inf if the model lacks the word.
    """

    words: tuple[str, ...]  # folded; a word's id is its index, and MARKS come first
    start: int  # the state after <s>
    first_arc: Ints  # (states + 1,)
    arc_word: Ints  # (arcs,), sorted within a state
    arc_logp: Floats  # (arcs,)
    arc_next: Ints  # (arcs,), the state after the word
    backoff_state: Ints  # (states,), always a lower state; -1 for state 0
    backoff_logp: Floats  # (states,)

    def __repr__(self) -> str:
        states, arcs = len(self.backoff_state), len(self.arc_word)
        return f"NgramModel({len(self.words)} words, {states} states, {arcs} arcs)"

    @cached_property
    def word_ids(self) -> Mapping[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    @cached_property
    def order(self) -> int:
        # States are numbered by the length of their history.
        order, last = 1, 0
        while (longer := int(self.arc_next[: self.first_arc[last + 1]].max())) > last:
            order, last = order + 1, longer
        return order

    def score(self, states: Ints, words: Ints) -> tuple[Floats, Ints]:
        """Return log P(words[i] | states[i]) and the state that follows. All shapes are (n,)."""
        states = _checked_ids(states, len(self.backoff_state), "state")
        words = _checked_ids(words, len(self.words), "word")
        if len(states) != len(words):
            raise ValueError(f"Got {len(states)} states for {len(words)} words.")
        logp = np.empty(len(words), np.float32)
        next_states = np.empty(len(words), np.int32)
        _score_words(
            self.first_arc,
            self.arc_word,
            self.arc_logp,
            self.arc_next,
            self.backoff_state,
            self.backoff_logp,
            states,
            words,
            logp,
            next_states,
        )
        return logp, next_states

    def score_ngrams(self, ngrams: NDArray[np.uint32]) -> Doubles:
        """Return the log probability of each row: a history, nearest word first, then a word."""
        states = np.zeros(len(ngrams), np.int32)
        *history, predicted = ngrams.T.astype(np.int32)
        for words in reversed(history):
            states = np.where(words == START, np.int32(self.start), self.score(states, words)[1])
        return self.score(states, predicted)[0].astype(np.float64)

    def score_sentences(self, sentences: Sequence[Sequence[str]]) -> Doubles:
        """Return the log probability of each sentence of folded words, its </s> included.

        Words that the model lacks are scored as <unk>.
        """
        ids = self.word_ids
        words = np.array(
            [ids.get(word, UNKNOWN) for sentence in sentences for word in (*sentence, MARKS[END])],
            np.int32,
        )
        offsets = offsets_of([len(sentence) + 1 for sentence in sentences])
        totals = np.zeros(len(sentences))
        going = np.arange(len(sentences))
        states = np.full(len(sentences), self.start, np.int32)
        position = 0
        while len(going):
            logp, states = self.score(states, words[offsets[going] + position])
            totals[going] += logp
            position += 1
            unfinished = offsets[going] + position < offsets[going + 1]
            going, states = going[unfinished], states[unfinished]
        return totals


def _checked_ids(ids: Ints, count: int, kind: str) -> Ints:
    ids = np.asarray(ids)
    if ids.ndim != 1 or (len(ids) and not 0 <= ids.min() <= ids.max() < count):
        raise ValueError(f"Expected a flat array of {kind} ids from 0 to {count - 1}.")
    return np.ascontiguousarray(ids, np.int32)


@tight_kernel
def find_arc(first_arc: Ints, arc_word: Ints, state: int, word: int) -> int:
    """Return a state's arc for a word or, if there is none, ~(the place where it would go)."""
    low, high = first_arc[state] + 0, first_arc[state + 1] + 0  # + 0 widens to 64 bits
    while low < high:
        middle = (low + high) >> 1
        if arc_word[middle] < word:
            low = middle + 1
        else:
            high = middle
    arc: int = low if low < first_arc[state + 1] and arc_word[low] == word else ~low
    return arc


@tight_kernel
def _score_words(
    first_arc: Ints,
    arc_word: Ints,
    arc_logp: Floats,
    arc_next: Ints,
    backoff_state: Ints,
    backoff_logp: Floats,
    states: Ints,
    words: Ints,
    logp: Floats,
    next_states: Ints,
) -> None:
    for i in range(len(words)):
        state, arc, backed_off = states[i], words[i], 0.0
        while state > 0:
            found = find_arc(first_arc, arc_word, state, words[i])
            if found >= 0:
                arc = found
                break
            backed_off += backoff_logp[state]
            state = backoff_state[state]
        logp[i] = backed_off + arc_logp[arc]
        next_states[i] = arc_next[arc]
