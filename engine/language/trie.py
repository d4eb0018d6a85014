"""N-grams as a tree of prefixes: the form in which a model is put together."""

from dataclasses import dataclass

import numpy as np

from hearwood.engine.arrays import Floats, Ints, Longs, offsets_of
from hearwood.engine.kernels import tight_kernel
from hearwood.engine.language.ngram import find_arc


@dataclass
class Level:
    """The n-grams of one order, sorted by prefix and then by last word.

    A trie is a list of levels, from the unigrams up; unigram i is word i. Those that extend
    n-gram p of the level below run from `first[p]` to `first[p + 1]`.
    """

    first: Ints  # (n-grams of the level below + 1,)
    word: Ints
    logp: Floats  # NaN for a blank, which is there only as the prefix of longer n-grams
    backoff: Floats

    def prefixes(self) -> Ints:
        """Return the index of each n-gram's prefix in the level below."""
        return np.repeat(np.arange(len(self.first) - 1, dtype=np.int32), np.diff(self.first))


class RepeatedNgramError(ValueError):
    def __init__(self, words: list[int]) -> None:
        super().__init__(f"The n-gram {words} is given twice.")
        self.words = words


def first_of(prefixes: Ints | Longs, count: int) -> Ints:
    """Return `Level.first` for n-grams with these prefixes, out of `count` possible ones."""
    return offsets_of(np.bincount(prefixes, minlength=count)).astype(np.int32)


def unigram_level(logp: Floats, backoff: Floats) -> Level:
    first = np.array([0, len(logp)], np.int32)
    return Level(first, np.arange(len(logp), dtype=np.int32), logp, backoff)


def add_level(trie: list[Level], ngrams: Ints, logp: Floats, backoff: Floats) -> None:
    """Add the next order's n-grams, in any order, and blanks for the prefixes that are missing.

    `ngrams` is (order, n), and the scores are (n,).
    """
    prefixes = ngrams[0]
    for depth in range(1, len(trie)):
        prefixes = _find_or_insert(trie, depth, prefixes, ngrams[depth])
    first = first_of(prefixes, len(trie[-1].word))
    keys = prefixes.astype(np.int64)
    keys <<= 32
    keys |= ngrams[-1]
    order = np.argsort(keys)
    del keys, prefixes
    word = ngrams[-1][order]
    repeats = np.append(False, word[1:] == word[:-1])
    repeats[first[first < len(word)]] = False
    if repeats.any():
        raise RepeatedNgramError(ngrams[:, order[repeats.argmax()]].tolist())
    trie.append(Level(first, word, logp[order], backoff[order]))


def merge_words(trie: list[Level], merged_ids: Ints) -> list[Level]:
    """Return the trie with word i renamed `merged_ids[i]`, which must leave no id unused.

    Where words merge after one history their probabilities add up, and the likeliest of them
    supplies the back-off weight and the longer n-grams.
    """
    merged = []
    new_index, prefix_count = np.zeros(1, np.int64), 1
    for level in trie:
        prefixes = new_index[level.prefixes()]
        kept = np.flatnonzero(prefixes >= 0)
        keys = prefixes[kept] << 32 | merged_ids[level.word[kept]]
        order = np.lexsort((-level.logp[kept], keys))  # blanks come last
        kept, keys = kept[order], keys[order]
        starts = np.flatnonzero(np.diff(keys, prepend=-1))
        likeliest = kept[starts]
        logp = level.logp[kept]
        sums = np.logaddexp.reduceat(np.where(np.isnan(logp), -np.inf, logp), starts)
        sums[np.isnan(logp[starts])] = np.nan
        first = first_of(prefixes[likeliest], prefix_count)
        merged.append(
            Level(first, merged_ids[level.word[likeliest]], sums, level.backoff[likeliest])
        )
        new_index, prefix_count = np.full(len(level.word), -1), len(likeliest)
        new_index[likeliest] = np.arange(prefix_count)
    return merged


def _find_or_insert(trie: list[Level], depth: int, prefixes: Ints, words: Ints) -> Ints:
    level = trie[depth]
    found = np.empty(len(words), np.int32)
    _find_ngrams(level.first, level.word, prefixes, words, found)
    missing = np.flatnonzero(found < 0)
    if not len(missing):
        return found
    keys = prefixes[missing].astype(np.int64) << 32 | words[missing]
    blanks = missing[np.unique(keys, return_index=True)[1]]
    places = ~found[blanks]
    level.first = level.first + first_of(prefixes[blanks], len(level.first) - 1)
    level.word = np.insert(level.word, places, words[blanks])
    level.logp = np.insert(level.logp, places, np.nan)
    level.backoff = np.insert(level.backoff, places, 0)
    for above in trie[depth + 1 : depth + 2]:
        above.first = np.insert(above.first, places, above.first[places])
    _find_ngrams(level.first, level.word, prefixes, words, found)
    return found


@tight_kernel
def _find_ngrams(first: Ints, word: Ints, prefixes: Ints, words: Ints, found: Ints) -> None:
    for i in range(len(words)):
        found[i] = find_arc(first, word, prefixes[i], words[i])
