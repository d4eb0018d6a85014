"""Count word errors as NIST's sclite does."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hearwood.engine.arrays import Ints, Longs
from hearwood.engine.hypotheses import Words
from hearwood.engine.kernels import tight_kernel
from hearwood.engine.scoring.encoding import Encoded, Encoder

SUBSTITUTION_COST = 4
GAP_COST = 3  # an insertion or a deletion


@dataclass(frozen=True, slots=True)
class ErrorCounts:
    """Errors against `words` reference words. Total them with `sum(counts, ErrorCounts())`."""

    words: int = 0
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0

    def __add__(self, other: "ErrorCounts") -> "ErrorCounts":
        return ErrorCounts(
            self.words + other.words,
            self.substitutions + other.substitutions,
            self.deletions + other.deletions,
            self.insertions + other.insertions,
        )

    @property
    def errors(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def rate(self) -> float | None:
        """The word error rate in percent, which can pass 100. None if there are no words."""
        return 100 * self.errors / self.words if self.words else None


def count_errors(reference: Words, hypothesis: Words) -> ErrorCounts:
    """Count the errors of the cheapest alignment. Words are compared as they are given."""
    return count_all([reference], [hypothesis])[0]


def count_all(references: Sequence[Words], hypotheses: Sequence[Words]) -> list[ErrorCounts]:
    """Count the errors of each hypothesis against the reference at the same index."""
    if len(references) != len(hypotheses):
        raise ValueError(f"Got {len(references)} references for {len(hypotheses)} hypotheses.")
    encoder, each = Encoder(), np.arange(len(references))
    counts = count_pairs(encoder.encode(references), encoder.encode(hypotheses), each, each)
    return [
        ErrorCounts(len(reference), *errors)
        for reference, errors in zip(references, counts.tolist(), strict=True)
    ]


def count_pairs(
    references: Encoded, hypotheses: Encoded, which_reference: Longs, which_hypothesis: Longs
) -> Longs:
    """Return (n, 3) substitutions, deletions and insertions for n pairs, chosen by index."""
    if which_reference.ndim != 1 or which_reference.shape != which_hypothesis.shape:
        raise ValueError("Expected two flat arrays of indices, of one length.")
    reference_begins = references.offsets[:-1][which_reference]
    hypothesis_begins = hypotheses.offsets[:-1][which_hypothesis]
    reference_lengths = np.diff(references.offsets)[which_reference]
    hypothesis_lengths = np.diff(hypotheses.offsets)[which_hypothesis]
    row = np.empty(hypothesis_lengths.max(initial=0) + 1, np.int64)
    totals = np.empty(len(which_reference), np.int64)
    _align_pairs(
        references.ids,
        reference_begins,
        reference_lengths,
        hypotheses.ids,
        hypothesis_begins,
        hypothesis_lengths,
        row,
        totals,
    )
    # The cost and the substitutions settle the rest, so no path needs to be traced back.
    substitutions = totals & _COUNT_MASK
    gaps = ((totals >> _COST_SHIFT) - SUBSTITUTION_COST * substitutions) // GAP_COST
    deletions = (gaps + reference_lengths - hypothesis_lengths) // 2
    return np.stack([substitutions, deletions, gaps - deletions], axis=1)


# A cell packs, from the top: its cost, the rank of its last step, and its substitutions. Taking
# the least of three cells then breaks ties as sclite does, without a branch.
_COST_SHIFT, _RANK_SHIFT = 32, 30
_COUNT_MASK = (1 << _RANK_SHIFT) - 1
_WITHOUT_RANK = ~(3 << _RANK_SHIFT)
_SUBSTITUTION = (SUBSTITUTION_COST << _COST_SHIFT) + 1
_GAP = GAP_COST << _COST_SHIFT
_INSERTION = _GAP + (1 << _RANK_SHIFT)
_DELETION = _GAP + (2 << _RANK_SHIFT)


@tight_kernel
def _align_pairs(
    references: Ints,
    reference_begins: Longs,
    reference_lengths: Longs,
    hypotheses: Ints,
    hypothesis_begins: Longs,
    hypothesis_lengths: Longs,
    row: Longs,
    totals: Longs,
) -> None:
    for pair in range(len(totals)):
        begin, length = hypothesis_begins[pair], hypothesis_lengths[pair]
        for j in range(length + 1):
            row[j] = j * _GAP
        for i in range(reference_lengths[pair]):
            word = references[reference_begins[pair] + i]
            diagonal = row[0]
            row[0] = left = diagonal + _GAP
            for j in range(length):
                above = row[j + 1]
                paired = diagonal + (word != hypotheses[begin + j]) * _SUBSTITUTION
                left = min(paired, above + _DELETION, left + _INSERTION) & _WITHOUT_RANK
                row[j + 1], diagonal = left, above
        totals[pair] = row[length]
