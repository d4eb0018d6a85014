"""Word sequences as integers, for the kernels that compare them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count

import numpy as np

from hearwood.engine.arrays import Ints, Longs, offsets_of
from hearwood.engine.hypotheses import Words


@dataclass(frozen=True)
class Encoded:
    """Sequence i is `ids[offsets[i]:offsets[i + 1]]`."""

    ids: Ints
    offsets: Longs

    def __len__(self) -> int:
        return len(self.offsets) - 1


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
