"""sclite's alignment of two word sequences, at any length.

With its costs (4 for a substitution, 3 for a gap), the cheapest alignment is the one that gains
most at 3 for a match and 1 for a substitution. Write each word as a mark that all words share,
followed by the word twice, and that gain is the length of a longest common subsequence (Tiskin's
blow-up). A whole row of that table is a few operations on one of Python's long integers, in which
a clear bit says that the gain rises by one at that place.
"""

from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

SUBSTITUTION_COST = 4
GAP_COST = 3  # an insertion or a deletion

# An alignment is a string of these steps.
CORRECT, SUBSTITUTED, DELETED, INSERTED = "CSDI"
# An optional word that stands on one side alone. sclite counts it as correct.
OMITTED, ADDED = "di"
WRONG = SUBSTITUTED + DELETED + INSERTED

_CHUNK = 1024  # words of the hypothesis whose places are held in one integer
_BLOCK = 2048  # words of the reference that share a window on the hypothesis
_KEPT_BITS = 2**29  # of rows; those that do not fit are computed again on the way back


def align(reference: Sequence[str], hypothesis: Sequence[str]) -> str:
    """Return the steps of the cheapest alignment, with ties broken as sclite breaks them."""
    i, j = len(reference), len(hypothesis)
    if reference == hypothesis:
        return CORRECT * i
    while i and j and reference[i - 1] == hypothesis[j - 1]:
        i, j = i - 1, j - 1
    backwards = [CORRECT * (len(reference) - i)]
    same, shorter = 0, min(i, j)
    while same < shorter and reference[same] == hypothesis[same]:
        same += 1
    if same < shorter:
        i, j = _Table(reference[same:i], hypothesis[same:j]).trace(backwards)
        i, j = i + same, j + same
    # One side is now a prefix of the other, so only gaps are left to place.
    while i != j:
        if i and j and reference[i - 1] == hypothesis[j - 1]:
            step, i, j = CORRECT, i - 1, j - 1
        elif i < j:
            step, j = INSERTED, j - 1
        else:
            step, i = DELETED, i - 1
        backwards.append(step)
    return CORRECT * i + "".join(reversed(backwards))


class _Table:
    """Gains for every pair of prefixes that a cheapest alignment could pass through."""

    def __init__(self, reference: Sequence[str], hypothesis: Sequence[str]) -> None:
        self._reference, self._hypothesis = reference, hypothesis
        self._places: list[dict[str, int]] = []
        for begin in range(0, len(hypothesis), _CHUNK):
            places, bits = dict[str, int](), 0b110
            for word in hypothesis[begin : begin + _CHUNK]:
                places[word] = places.get(word, 0) | bits
                bits <<= 3
            self._places.append(places)
        self._surplus = len(hypothesis) - len(reference)
        self._stray = len(hypothesis)
        if len(reference) > _BLOCK:
            distance = Levenshtein.distance(reference, hypothesis, score_hint=_CHUNK)
            most_gaps = SUBSTITUTION_COST * distance // GAP_COST
            self._stray = (most_gaps - abs(self._surplus)) // 2 + 1

    def trace(self, backwards: list[str]) -> tuple[int, int]:
        """Add steps from the end until either side runs out, and return what is left of each."""
        reference, hypothesis = self._reference, self._hypothesis
        blocks, row, left, right, kept = [], 0, 0, 0, 0
        for top in range(0, len(reference), _BLOCK):
            new_left, new_right = self._window(top)
            row |= (1 << 3 * (new_right - left)) - (1 << 3 * (right - left))
            row, left, right = row >> 3 * (new_left - left), new_left, new_right
            rows = self._rows(top, left, right, row)
            row, kept = rows[-1], kept + 3 * (right - left) * len(rows)
            blocks.append((top, left, right, rows if kept < _KEPT_BITS else rows[:1]))
        i, j = len(reference), len(hypothesis)
        for top, left, right, rows in reversed(blocks):
            if len(rows) == 1:
                rows = self._rows(top, left, right, rows[0])
            while i > top and j:
                if reference[i - 1] == hypothesis[j - 1]:
                    step = CORRECT
                else:
                    step = _step_into(rows[i - top - 1], rows[i - top], 3 * (j - left))
                backwards.append(step)
                i, j = i - (step != INSERTED), j - (step != DELETED)
        return i, j

    def _window(self, top: int) -> tuple[int, int]:
        left = max(0, top + min(0, self._surplus) - self._stray - 1) // _CHUNK * _CHUNK
        right = top + _BLOCK + max(0, self._surplus) + self._stray
        return left, min(right, len(self._hypothesis))

    def _rows(self, top: int, left: int, right: int, row: int) -> list[int]:
        words = self._reference[top : top + _BLOCK]
        chunks = self._places[left // _CHUNK : -(-right // _CHUNK)]
        places = chunks[0]
        if len(chunks) > 1:
            places = {
                word: sum(
                    each[word] << 3 * _CHUNK * k for k, each in enumerate(chunks) if word in each
                )
                for word in set(words)
            }
        full = (1 << 3 * (right - left)) - 1
        marks, rows = full // 7, [row]
        for word in words:
            met = row & marks
            row = (row + met) | (row ^ met)
            if own := places.get(word):
                met = row & own
                row = (row + met) | (row ^ met)
                met = row & own
                row = (row + met) | (row ^ met)
            row &= full
            rows.append(row)
        return rows


def _step_into(above: int, row: int, bits: int) -> str:
    """Return the last step to a cell whose words differ, `bits` into its row."""
    before = (1 << bits - 3) - 1
    last_rise = 3 - (row >> bits - 3 & 7).bit_count()
    if (above & before).bit_count() - (row & before).bit_count() + last_rise == 1:
        return SUBSTITUTED
    return DELETED if last_rise else INSERTED
