"""What every language model looks like from outside, and its perplexity on a text."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from hearwood.engine.arrays import Doubles
from hearwood.engine.language.ngram import UNKNOWN
from hearwood.engine.language.tables import Rows, chunks
from hearwood.engine.language.text import ABSENT, ngrams_of, read_tokens

_TOKENS_AT_ONCE = 1 << 20


class LanguageModel(Protocol):
    """Scores batches of words in context, from any thread. Large batches are much the fastest.

    Words are folded, and those that the model lacks count as <unk>. Scores are natural logarithms.
    """

    @property
    def order(self) -> int: ...

    @property
    def word_ids(self) -> Mapping[str, int]: ...

    def score_ngrams(self, ngrams: Rows) -> Doubles:
        """Score (n, order) rows of word ids, laid out as by `text.ngrams_of`."""

    def score_sentences(self, sentences: Sequence[Sequence[str]]) -> Doubles:
        """Score each sentence, its </s> included."""


@dataclass(frozen=True)
class Perplexity:
    """Tokens are words and sentence ends. `oov` of them are words that the model lacks.

    Those are scored as <unk> or, if the model has no such word, left out of both figures.
    """

    perplexity: float
    tokens: int
    oov: int
    perplexity_without_oov: float


def measure_perplexity(model: LanguageModel, text: Path, prose: bool = False) -> Perplexity:
    """Score a text of any size, with a sentence on each line. `prose` loses its punctuation."""
    absent, ids = [], model.word_ids
    read = read_tokens(text, ids, prose=ids if prose else None)

    def blocks() -> Iterator[Rows]:
        for tokens in chunks(read, 4 * _TOKENS_AT_ONCE):
            absent.append(tokens == ABSENT)
            yield np.where(absent[-1], np.uint32(UNKNOWN), tokens)

    sums, sizes, tokens, oov = np.zeros(2), np.zeros(2, np.int64), 0, 0
    for ngrams in ngrams_of(blocks(), model.order):
        logp, lacking = model.score_ngrams(ngrams), absent.pop()
        possible = np.isfinite(logp) | (ngrams[:, -1] != UNKNOWN)
        for figure, counted in enumerate([possible, possible & ~lacking]):
            sums[figure] += logp[counted].sum()
            sizes[figure] += counted.sum()
        tokens, oov = tokens + len(logp), oov + int((lacking | ~possible).sum())
    with_oov, without = map(math.exp, -sums / sizes)
    return Perplexity(with_oov, tokens, oov, without)
