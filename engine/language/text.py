"""Text of any size as word ids and n-grams, a block at a time.

Tokens are word ids with END after each sentence. An n-gram is a row of its history, nearest word
first, and then the predicted word. START fills the history from where the sentence begins.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import count, repeat
from pathlib import Path

import numpy as np

from hearwood.engine.arrays import Flags
from hearwood.engine.corpus.punctuation import unpunctuated
from hearwood.engine.errors import InputError
from hearwood.engine.language.ngram import END, MARKS, START, UNKNOWN
from hearwood.engine.language.tables import Rows
from hearwood.engine.textfiles import fold, read_blocks

LINE_END = "\0"  # stands among a block's words; no text may hold it
BOUNDARIES = frozenset({MARKS[START], MARKS[END]})
ABSENT = 0xFFFFFFFF  # the id of a word that a model lacks, before it becomes <unk>

# For text that is to lose its punctuation, the words that stay as written. None keeps it all.
Prose = Container[str] | None

MOST_SPELLINGS = 20_000_000
_MARKED_TOKEN = re.compile(r"(?<!\S)\w*+[^\w\s]\S*")


def punctuation_remover(kept: Container[str]) -> Callable[[str], str]:
    """Return a function that gives folded text the words that a transcript of it would have."""

    @lru_cache(1 << 17)
    def plain(token: str) -> str:
        return token if token in MARKS else " ".join(unpunctuated(token, kept))

    return partial(_MARKED_TOKEN.sub, lambda match: plain(match[0]))


def read_folded(path: Path, also_at: bytes = b"\n", prose: Prose = None) -> Iterator[str]:
    """Yield a plain or compressed text in blocks, with its words folded."""
    folded = map(fold, read_blocks(path, also_at))
    return folded if prose is None else map(punctuation_remover(prose), folded)


def new_numbering() -> defaultdict[str, int]:
    """Return a mapping that gives each new word the next id, and drops sentence marks."""
    marks = {MARKS[START]: START, MARKS[END]: START, MARKS[UNKNOWN]: UNKNOWN, LINE_END: END}
    return defaultdict(count(len(MARKS)).__next__, marks)


def numbered_words(numbering: Mapping[str, int]) -> list[str]:
    return [*MARKS, *list(numbering)[len(MARKS) + 1 :]]


def read_tokens(
    path: Path, ids: Mapping[str, int], learn: bool = False, prose: Prose = None
) -> Iterator[Rows]:
    """Yield a text's tokens. Words that `ids` lacks are ABSENT, unless it is to `learn` them."""
    known = ids if learn else {**ids, MARKS[END]: START, LINE_END: END}
    before, empty = END, True
    for text in read_folded(path, b" ", prose):
        words = text.replace("\n", f" {LINE_END} ").split()
        found = map(known.__getitem__, words) if learn else map(known.get, words, repeat(ABSENT))
        tokens = np.fromiter(found, np.uint32, len(words))
        if learn and len(known) > MOST_SPELLINGS:
            raise InputError(
                f"{path}: more than {MOST_SPELLINGS:,} different words; "
                "see that its words are parted by spaces, and remove markup"
            )
        tokens = tokens[tokens != START]
        is_end = np.append(before == END, tokens == END)
        if len(tokens := tokens[~(is_end[1:] & is_end[:-1])]):
            before, empty = tokens[-1], False
            yield tokens
    if empty:
        raise InputError(f"{path}: there are no words in this text")


def tokens_of(sentences: Iterable[Sequence[str]], ids: Mapping[str, int]) -> Rows:
    """Return the tokens of sentences of folded words. Words that `ids` lacks are <unk>."""
    words = (word for sentence in sentences for word in (*sentence, MARKS[END]))
    return np.fromiter(map(ids.get, words, repeat(UNKNOWN)), np.uint32)


def ngrams_of(blocks: Iterable[Rows], order: int, counted: bool = False) -> Iterator[Rows]:
    """Yield a row for each token of each block, with a last column of ones if `counted`."""
    before = np.full(order - 1, START, np.uint32)
    for tokens in blocks:
        history = np.append(before, np.where(tokens == END, np.uint32(START), tokens))
        rows = np.ones((len(tokens), order + counted), np.uint32)
        within = np.ones(len(tokens), np.bool_)
        for back in range(1, order):
            words = history[order - 1 - back : len(history) - back]
            within &= words != START
            rows[:, back - 1] = words * within
        rows[:, order - 1] = tokens
        before = history[len(tokens) :]
        yield rows


def shortened(ngrams: Rows, order: int) -> Rows:
    """Return n-grams of a lower order, without the words that lie furthest back."""
    return ngrams.take([*range(order - 1), -1], axis=1)


def is_whole(ngrams: Rows, order: int) -> Flags:
    """Flag the rows that have `order` words, with at most one <s>."""
    return ngrams[:, order - 3] != START if order > 2 else np.ones(len(ngrams), np.bool_)
