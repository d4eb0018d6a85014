"""Interpolated modified Kneser-Ney (Chen and Goodman 1998), with the conventions of KenLM."""

import logging
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from hearwood.engine.arrays import Doubles, Floats
from hearwood.engine.errors import InputError
from hearwood.engine.language.automaton import build_automaton
from hearwood.engine.language.levels import (
    COUNT,
    KINDS,
    ONCE,
    TOTAL,
    TWICE,
    Counts,
    count_lower,
    count_ngrams,
)
from hearwood.engine.language.ngram import END, MARKS, START, NgramModel
from hearwood.engine.language.tables import Rows, changes, rows_of
from hearwood.engine.language.text import (
    BOUNDARIES,
    Prose,
    is_whole,
    new_numbering,
    ngrams_of,
    numbered_words,
    read_folded,
)
from hearwood.engine.language.trie import add_level, unigram_level
from hearwood.storage.swap import Block, Swap, open_swap

HIGHEST_ORDER = 6
Entries = tuple[Rows, Floats, Floats]  # n-grams, log probabilities and log back-off weights

_FALLBACK_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)  # for counts of 0, 1, 2, and 3 or more
_TOKENS_AT_ONCE = 1 << 16

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class KneserNey:
    """The model as counts and discounts, from which probabilities are worked out when asked for."""

    size: int  # of the vocabulary, marks included
    levels: Sequence[Counts]  # from the unigrams up
    discounts: Doubles  # (order, 4)

    @property
    def order(self) -> int:
        return len(self.levels)

    def look_up(self, ngrams: Rows, order: int) -> Rows:
        """Return one order's counts for sorted n-grams; zeros where a history is too short."""
        found = self.levels[order - 1].look_up(ngrams)
        found[~is_whole(ngrams, order)] = 0
        return found

    @cached_property
    def _unigram(self) -> Doubles:
        own, backoff = discounted(self.look_up(self._every_word(), 1), self.discounts[0])
        return own + backoff / (self.size - 1)  # uniform over all but <s>

    def probabilities(self, ngrams: Rows, order: int | None = None) -> Doubles:
        """Return the probabilities of sorted n-grams, from the levels up to `order`."""
        probabilities = self._unigram.take(ngrams[:, -1])
        for each in range(2, (order or self.order) + 1):
            own, backoff = discounted(self.look_up(ngrams, each), self.discounts[each - 1])
            probabilities = own + backoff * probabilities
        return probabilities

    def entries(self, order: int, swap: Swap) -> list[Callable[[], Entries]]:
        """Return a task for each block of one order's n-grams."""
        backoffs = self._backoffs(order, swap) if order < self.order else None

        def listed(block: Block | None) -> Entries:
            rows = self._every_word() if block is None else block.read()[:, :-1]
            ngrams = rows.compress(is_whole(rows, order), axis=0)
            logp = np.log(self.probabilities(ngrams, order)).astype(np.float32)
            logp[ngrams[:, -1] == START] = -np.inf
            bits = backoffs.look_up(ngrams)[:, COUNT] if backoffs else np.zeros(len(logp), "u4")
            return ngrams, logp, bits.copy().view(np.float32)

        blocks = self.levels[order - 1].blocks if order > 1 else [None]
        return [partial(listed, block) for block in blocks]

    def _every_word(self) -> Rows:
        return np.arange(self.size, dtype=np.uint32).reshape(-1, 1)

    def _backoffs(self, order: int, swap: Swap) -> Counts:
        """Sort the histories of the order above as n-grams, with a float's bits for a count."""

        def histories() -> Iterator[Rows]:
            for rows in rows_of(self.levels[order].blocks):
                rows = rows.compress(changes(rows, order) & is_whole(rows, order + 1), axis=0)
                _, backoff = discounted(self.look_up(rows, order + 1), self.discounts[order])
                rows = rows.take([*range(1, order), 0, -1], axis=1)
                rows[:, -1] = np.log(backoff).astype(np.float32).view(np.uint32)
                yield rows

        return count_ngrams(histories(), order, swap)


def discounted(found: Rows, discounts: Doubles) -> tuple[Doubles, Doubles]:
    """Return each word's own share and its history's back-off weight, given COUNT to KINDS."""
    count, total = found[:, COUNT], found[:, TOTAL]
    freed = found[:, ONCE] * (discounts[1] - discounts[3]) + found[:, KINDS] * discounts[3]
    freed += found[:, TWICE] * (discounts[2] - discounts[3]) + (total == 0)
    share = 1 / np.maximum(total, 1)
    return (count - discounts.take(count, mode="clip")) * share, freed * share


def estimate(ngrams: Iterable[Rows], order: int, size: int, swap: Swap) -> KneserNey:
    """Estimate an unpruned model of `size` words from counted n-grams, in any order."""
    levels = [count_ngrams(ngrams, order, swap)]
    while len(levels) < order:
        levels.insert(0, count_lower(levels[0], swap))
    return KneserNey(size, levels, np.array([_estimate_discounts(level) for level in levels]))


def read_sentences(paths: Iterable[Path], prose: Prose = None) -> Iterator[list[str]]:
    """Yield the folded words of each line that has any, without <s> and </s>."""
    for path in paths:
        empty = True
        for line in (line for text in read_folded(path, prose=prose) for line in text.split("\n")):
            if words := [word for word in line.split() if word not in BOUNDARIES]:
                empty = False
                yield words
        if empty:
            raise InputError(f"{path}: there are no words to train a language model on")


def train_kneser_ney(
    sentences: Iterable[Sequence[str]], order: int, vocabulary: Iterable[str] = ()
) -> NgramModel:
    """Estimate an unpruned model from sentences of folded words, in the form that decoders use.

    Words of `vocabulary` that the text lacks get only their share of the uniform distribution, as
    does <unk> unless the text holds it. After the marks, word ids follow the order of spelling.
    """
    if not 1 <= order <= HIGHEST_ORDER:
        raise InputError(f"the n-gram order must be from 1 to {HIGHEST_ORDER}, not {order}")
    words, tokens = _number_words(sentences, vocabulary)
    with open_swap() as swap:
        blocks = np.split(tokens, range(_TOKENS_AT_ONCE, len(tokens), _TOKENS_AT_ONCE))
        model = estimate(ngrams_of(blocks, order, counted=True), order, len(words), swap)
        trie = [unigram_level(*model.entries(1, swap)[0]()[1:])]
        for each in range(2, order + 1):
            nothing = np.empty((0, each), np.uint32), *np.empty((2, 0), np.float32)
            parts = zip(nothing, *(task() for task in model.entries(each, swap)), strict=True)
            ngrams, logp, backoff = map(np.concatenate, parts)
            spoken = ngrams.T[[*range(each - 2, -1, -1), -1]]
            add_level(trie, np.ascontiguousarray(spoken).view(np.int32), logp, backoff)
    del model, swap
    return build_automaton(words, trie)


def _number_words(
    sentences: Iterable[Sequence[str]], vocabulary: Iterable[str]
) -> tuple[list[str], Rows]:
    ids, tokens = new_numbering(), array("I")
    for sentence in sentences:
        tokens.extend([ids[word] for word in sentence if word not in BOUNDARIES])
        tokens.append(END)
    seen = numbered_words(ids)
    words = [*MARKS, *sorted({*seen, *vocabulary}.difference(MARKS))]
    sorted_ids = {word: number for number, word in enumerate(words)}
    renumbered = np.array([sorted_ids[word] for word in seen], np.uint32)
    return words, renumbered[np.frombuffer(tokens, np.uintc)]


def _estimate_discounts(level: Counts) -> Doubles:
    seen = np.zeros(5, np.int64)  # seen[k] n-grams have count k
    for rows in rows_of(level.blocks):
        counts = rows[:, -1][is_whole(rows, level.order)]
        seen += np.bincount(np.minimum(counts, 5), minlength=5)[:5]
    if seen[1:4].all():
        k = np.arange(1, 4)
        discounts = k - (k + 1) * seen[1] / (seen[1] + 2 * seen[2]) * seen[2:] / seen[1:4]
        if (discounts > 1e-9).all():  # a discount of zero would rule out unseen words
            return np.append(0.0, discounts)
    _log.info(
        "The text is too small or regular to fit %d-gram discounts; using fixed ones.", level.order
    )
    return np.array(_FALLBACK_DISCOUNTS)
