"""Word lattices."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hearwood.engine.arrays import Longs, Records, offsets_of

# `word` and `pron` are the dictionary's, and 0 for a pause. Times are frames. Scores are natural
# logarithms without any weight; `lexical` is that of the pronunciation or the pause.
ARC = np.dtype(
    [(name, "i4") for name in ("source", "target", "word", "pron", "start", "end")]
    + [(name, "f4") for name in ("acoustic", "language", "lexical")],
    align=True,
)

# A lattice is an array of ARCs sorted by target. Nodes are numbered in order of time, from 0 to the
# one final node, which only arcs for the end of the sentence enter. A failed decode has no arcs.
Lattice = Records


@dataclass(frozen=True)
class Lattices:
    """Several lattices in one array, as they are stored."""

    arcs: Records
    first: Longs

    @classmethod
    def of(cls, lattices: Sequence[Lattice]) -> "Lattices":
        return cls(np.concatenate(lattices), offsets_of([len(each) for each in lattices]))

    def __iter__(self) -> Iterator[Lattice]:
        # A type read from HDF5 only equals ARC, and would send every kernel call the slow way.
        arcs = self.arcs.astype(ARC)
        return (arcs[start:end] for start, end in pairwise(self.first))


@dataclass(frozen=True)
class Weights:
    """How scores are traded: a path scores acoustic / lm_weight + language − penalty × words.

    Posteriors are in proportion to exp(posterior_scale × that score).
    """

    lm_weight: float = 14.0
    word_penalty: float = 0.0
    posterior_scale: float = 1.0
