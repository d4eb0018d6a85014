"""The fast path through an ARPA file: plain n-gram lines, from bytes straight into arrays."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from hearwood.engine.arrays import Floats, Ints, offsets_of
from hearwood.engine.kernels import tight_kernel

Bytes = NDArray[np.uint8]

_TAB, _NEWLINE, _SPACE, _MINUS, _POINT, _ZERO, _NINE = b"\t\n -.09"
_POWERS_OF_TEN = 10.0 ** np.arange(-30, 1)


class Scanner:
    """Reads lines of a score, known words and an optional back-off weight."""

    def __init__(self, ids: Mapping[bytes, int]) -> None:
        self._spellings = np.frombuffer(b"".join(ids), np.uint8)
        # A hash table, at most half full. A row is a word's id, then its span in `_spellings`.
        self._table = np.full((2 << len(ids).bit_length(), 3), -1, np.int32)
        offsets = offsets_of([len(spelling) for spelling in ids]).tolist()
        for number, begin, end in zip(ids.values(), offsets, offsets[1:], strict=False):
            row = _find_spelling(self._table, self._spellings, self._spellings, begin, end)
            self._table[row] = number, begin, end

    def scan(
        self, block: bytes, position: int, ngrams: Ints, scores: Floats, filled: int
    ) -> tuple[int, int]:
        """Read from `block[position]` into the arrays, starting at column `filled`.

        `ngrams` is (order, n), and `scores` (2, n): probabilities and back-off weights as written.
        Stops when the arrays are full, or before any line that is out of the ordinary, which is
        left for the caller to judge. Returns the new `position` and `filled`.
        """
        if block and not block.endswith(b"\n"):
            raise ValueError("A block must end with a whole line.")
        if scores.shape != (2, ngrams.shape[1]):
            raise ValueError(f"Scores of shape {scores.shape} for n-grams of {ngrams.shape}.")
        text = np.frombuffer(block, np.uint8)
        return _scan_ngrams(text, position, self._table, self._spellings, ngrams, scores, filled)


@tight_kernel
def _find_spelling(table: Ints, spellings: Bytes, text: Bytes, begin: int, end: int) -> int:
    """Return the row that holds `text[begin:end]`, or the free row where it would go."""
    code = 0
    for i in range(begin, end):
        code = (code + text[i]) * 0x2545F4914F6CDD1D
    row = code >> 32
    while True:
        row = (row + 1) & (len(table) - 1)
        if table[row, 0] < 0:
            return row
        if table[row, 2] - table[row, 1] == end - begin:
            shift, i = table[row, 1] - begin, begin
            while i < end and text[i] == spellings[i + shift]:
                i += 1
            if i == end:
                return row


@tight_kernel
def _read_number(text: Bytes, begin: int, end: int) -> float:
    """Return the value of a plain decimal such as -1.25, and NaN for anything else."""
    negative = text[begin] == _MINUS
    value = 0.0
    digits, point = 0, end
    for i in range(begin + negative, end):
        if _ZERO <= text[i] <= _NINE:
            value = value * 10 + float(text[i] - _ZERO)
            digits += 1
        elif text[i] == _POINT and point == end:
            point = i + 1
        else:
            return np.nan
    if not 0 < digits < len(_POWERS_OF_TEN):
        return np.nan
    value *= float(_POWERS_OF_TEN[point - end - 1])
    return -value if negative else value


@tight_kernel
def _scan_ngrams(
    text: Bytes,
    position: int,
    table: Ints,
    spellings: Bytes,
    ngrams: Ints,
    scores: Floats,
    filled: int,
) -> tuple[int, int]:
    order, capacity = ngrams.shape
    while position < len(text) and filled < capacity:
        end, field = position, 0
        while text[end] != _NEWLINE:
            begin = end
            while text[end] != _SPACE and text[end] != _TAB and text[end] != _NEWLINE:
                end += 1
            if begin == end:
                end += 1
                continue
            if 0 < field <= order:
                word = table[_find_spelling(table, spellings, text, begin, end), 0]
                if word < 0:
                    return position, filled
                ngrams[field - 1, filled] = word
            else:
                value = _read_number(text, begin, end)
                if value != value or field > order + 1:
                    return position, filled
                scores[1 if field else 0, filled] = value
            field += 1
        if field <= order:
            break
        position, filled = end + 1, filled + 1
    return position, filled
