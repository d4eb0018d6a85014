"""Interpolated modified Kneser-Ney (Chen and Goodman 1998), with the conventions of KenLM."""

import logging
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from pathlib import Path

import numpy as np

from hearwood.engine.arrays import Doubles, Ints
from hearwood.engine.errors import InputError
from hearwood.engine.language.automaton import build_automaton
from hearwood.engine.language.ngram import END, MARKS, START, NgramModel
from hearwood.engine.language.trie import Level, first_of
from hearwood.engine.textfiles import fold, read_text

HIGHEST_ORDER = 6

_FALLBACK_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)  # for counts of 0, 1, 2, and 3 or more
_BOUNDARIES = frozenset({MARKS[START], MARKS[END]})

_log = logging.getLogger(__name__)


@dataclass
class _Counts:
    """The n-grams of one order, sorted. Prefixes and suffixes index the order below."""

    prefix: Ints
    suffix: Ints
    word: Ints
    count: Ints


def read_sentences(paths: Iterable[Path]) -> Iterator[list[str]]:
    """Yield the folded words of each line that has any, without <s> and </s>."""
    for path in paths:
        empty = True
        for line in read_text(path).split("\n"):
            if words := [word for word in fold(line).split() if word not in _BOUNDARIES]:
                empty = False
                yield words
        if empty:
            raise InputError(f"{path}: there are no words to train a language model on")


def train_kneser_ney(
    sentences: Iterable[Sequence[str]], order: int, vocabulary: Iterable[str] = ()
) -> NgramModel:
    """Estimate an unpruned model from sentences of folded words.

    Words of `vocabulary` that the text lacks get only their share of the uniform distribution, as
    does <unk> unless the text holds it. After the marks, word ids follow the order of spelling.
    """
    if not 1 <= order <= HIGHEST_ORDER:
        raise InputError(f"the n-gram order must be from 1 to {HIGHEST_ORDER}, not {order}")
    words, tokens = _number_words(sentences, vocabulary)
    orders = _count_ngrams(tokens, len(words), order)
    del tokens
    _adjust_counts(orders)

    trie: list[Level] = []
    probabilities = np.array([1 / (len(words) - 1)])  # uniform over all but <s>
    while orders:
        ngrams = orders.pop(0)
        first = first_of(ngrams.prefix, len(probabilities))
        discounts = _estimate_discounts(ngrams.count, len(trie) + 1)
        probabilities, backoffs = _interpolate(ngrams, discounts, probabilities)
        logp = np.log(probabilities).astype(np.float32)
        if trie:
            trie[-1].backoff = np.log(backoffs).astype(np.float32)
        trie.append(Level(first, ngrams.word, logp, np.zeros(len(logp), np.float32)))
    trie[0].logp[START] = -np.inf
    del ngrams, probabilities, backoffs, first, logp
    return build_automaton(words, trie)


def _number_words(
    sentences: Iterable[Sequence[str]], vocabulary: Iterable[str]
) -> tuple[list[str], Ints]:
    """Return the words, and the text as their ids, each sentence between <s> and </s>."""
    ids = defaultdict(count(len(MARKS)).__next__, {mark: i for i, mark in enumerate(MARKS)})
    tokens = array("i")
    for sentence in sentences:
        tokens.append(START)
        tokens.extend([ids[word] for word in sentence if word not in _BOUNDARIES])
        tokens.append(END)
    words = [*MARKS, *sorted({*ids, *vocabulary}.difference(MARKS))]
    sorted_ids = {word: number for number, word in enumerate(words)}
    renumbered = np.array([sorted_ids[word] for word in ids], np.int32)
    return words, renumbered[np.frombuffer(tokens, np.intc)]


def _count_ngrams(tokens: Ints, word_count: int, order: int) -> list[_Counts]:
    predicted = tokens != START
    root = np.zeros(word_count, np.int32)
    counts = np.bincount(tokens[predicted], minlength=word_count).astype(np.int32)
    orders = [_Counts(root, root, np.arange(word_count, dtype=np.int32), counts)]
    ending_at = tokens  # the n-gram of the last order that ends at each token; -1 if none fits
    for _ in range(order - 1):
        ends = np.flatnonzero(predicted[1:] & (ending_at[:-1] >= 0)).astype(np.int32) + 1
        keys = ending_at[ends - 1].astype(np.int64) << 32 | tokens[ends]
        ends = ends[np.argsort(keys)]
        keys.sort()
        is_new = np.ones(len(keys), np.bool_)
        is_new[1:] = keys[1:] != keys[:-1]
        del keys
        samples = ends[is_new]
        counts = np.diff(np.flatnonzero(is_new), append=len(ends)).astype(np.int32)
        orders.append(_Counts(ending_at[samples - 1], ending_at[samples], tokens[samples], counts))
        ending_at = np.full(len(tokens), -1, np.int32)
        ending_at[ends] = np.cumsum(is_new, dtype=np.int32) - 1
    return orders


def _adjust_counts(orders: list[_Counts]) -> None:
    """Below the highest order, count the distinct words that come before each n-gram.

    Nothing comes before <s>, so n-grams that begin with it keep their plain counts.
    """
    for lower, higher in pairwise(orders):
        preceding = np.bincount(higher.suffix, minlength=len(lower.count)).astype(np.int32)
        lower.count = np.where(preceding > 0, preceding, lower.count)


def _estimate_discounts(counts: Ints, order: int) -> Doubles:
    seen = np.bincount(counts[counts <= 4], minlength=5)  # seen[k] n-grams have count k
    if seen[1:4].all():
        k = np.arange(1, 4)
        discounts = k - (k + 1) * seen[1] / (seen[1] + 2 * seen[2]) * seen[2:] / seen[1:4]
        if (discounts > 1e-9).all():  # a discount of zero would rule out unseen words
            return np.append(0.0, discounts)
    _log.info("The text is too small or regular to fit %d-gram discounts; using fixed ones.", order)
    return np.array(_FALLBACK_DISCOUNTS)


def _interpolate(ngrams: _Counts, discounts: Doubles, lower: Doubles) -> tuple[Doubles, Doubles]:
    """Return the n-grams' probabilities, and the back-off weights of the order below."""
    taken = discounts[np.minimum(ngrams.count, 3)]
    totals = np.bincount(ngrams.prefix, ngrams.count, len(lower))
    unseen = totals == 0
    totals[unseen] = 1
    backoffs = np.where(unseen, 1.0, np.bincount(ngrams.prefix, taken, len(lower)) / totals)
    probabilities = (ngrams.count - taken) / totals[ngrams.prefix]
    probabilities += backoffs[ngrams.prefix] * lower[ngrams.suffix]
    return probabilities, backoffs
