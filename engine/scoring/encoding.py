"""Word sequences as integers, for the code that compares many at once."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count, pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cpdist

from hearwood.engine.arrays import Ints, Longs, offsets_of
from hearwood.engine.hypotheses import Words

# A first guess at the distance, which lets RapidFuzz try a narrow band on long inputs.
LIKELY_EDITS = 1024


@dataclass(frozen=True)
class Encoded:
    """Sequence i is `ids[offsets[i]:offsets[i + 1]]`."""

    ids: Ints
    offsets: Longs

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def strings(self) -> list[str]:
        """Return each sequence with one character for a word, which RapidFuzz reads fastest."""
        codes = (self.ids % (sys.maxunicode + 1)).astype("<u4")
        text = codes.tobytes().decode("utf-32-le", "surrogatepass")
        return [text[begin:end] for begin, end in pairwise(self.offsets.tolist())]

    def only(self, kept: Longs) -> "Encoded":
        """Keep the words at these rising places in `ids`."""
        return Encoded(self.ids[kept], np.searchsorted(kept, self.offsets))


class Encoder:
    """Numbers words as it meets them. Only sequences from one encoder can be compared."""

    def __init__(self) -> None:
        self._ids: defaultdict[str, int] = defaultdict(count().__next__)

    @property
    def words(self) -> list[str]:
        return list(self._ids)

    def encode(self, sequences: Sequence[Words]) -> Encoded:
        ids = np.fromiter(map(self._ids.__getitem__, chain.from_iterable(sequences)), np.int32)
        return Encoded(ids, offsets_of([len(words) for words in sequences]))


def count_edits(firsts: Sequence[str], seconds: Sequence[str]) -> Longs:
    """Return the fewest edits between each pair of `Encoded.strings`.

    This is what searches minimise. sclite's count, which is reported, is now and then higher.
    """
    scorer = Levenshtein.distance
    edits = cpdist(firsts, seconds, scorer=scorer, score_hint=LIKELY_EDITS, dtype=np.int64)
    return np.asarray(edits, np.int64)
