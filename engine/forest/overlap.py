"""Find held-out sentences that the training text holds too. Weights fitted on them trust rote."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hearwood.engine.arrays import Flags, Longs
from hearwood.engine.language.ngram import END
from hearwood.engine.language.tables import Rows

_TELLING_TOKENS = 9  # shorter sentences recur by chance
_FEWEST_SENTENCES = 5  # of that length, from which to judge
_SOME, _MOST = 0.1, 0.8  # natural text repeats a few in a hundred


@dataclass(frozen=True)
class Overlap:
    """The shares of the long held-out sentences that recur in the text, and that do so once."""

    share: float
    once: float
    fresh: Flags  # the held-out tokens of sentences that do not recur

    @property
    def is_total(self) -> bool:
        return self.share > _MOST

    @property
    def is_partial(self) -> bool:
        return _SOME < self.share <= _MOST

    @property
    def is_excerpt(self) -> bool:
        """Where sentences recur by their nature, as commands do, many recur more than once."""
        return self.once > _MOST


def find_overlap(held: Rows, text: Iterable[Rows], size: int) -> Overlap:
    """Compare held-out tokens with blocks of a text's tokens, all of which are ids below `size`."""
    salts = np.random.default_rng(0).integers(2**64, size=(2, size), dtype=np.uint64)
    hashes, lengths = _sentences(held, salts)
    if (telling := lengths >= _TELLING_TOKENS).sum() < _FEWEST_SENTENCES:
        return Overlap(0.0, 0.0, np.ones(len(held), np.bool_))
    wanted, places = np.unique(hashes, return_inverse=True)
    times = np.zeros(len(wanted), np.int64)
    for tokens in text:
        found, _ = _sentences(tokens, salts)
        nearest = np.searchsorted(wanted[:-1], found)
        np.add.at(times, nearest[wanted[nearest] == found], 1)
    times = times[places]
    shares = float((times[telling] > 0).mean()), float((times[telling] == 1).mean())
    return Overlap(*shares, np.repeat(times == 0, lengths))


def _sentences(tokens: Rows, salts: NDArray[np.uint64]) -> tuple[NDArray[np.uint64], Longs]:
    """Return a hash of each sentence's pairs of tokens, and its length."""
    before = np.append(END, tokens)[:-1]
    starts = np.flatnonzero(before == END)
    pairs = salts[0].take(before) * salts[1].take(tokens)
    return np.add.reduceat(pairs, starts), np.diff(starts, append=len(tokens))
