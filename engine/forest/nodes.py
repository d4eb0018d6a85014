"""A tree as bytes: its nodes in preorder, each with counts, a question, or both.

    node      header, [counts, folded counts], [question]
    header    2 × (history position + 1), plus 1 if counts follow
    counts    how many words; for each, 2 × gap to it + (count > 1), then count − 2 if it is
    question  how many words; for each, 2 × gap to it + side; then the left subtree's length

Numbers take seven bits a byte, lowest first. A subtree's length takes four bytes, and is zero
where both subtrees are pieces of their own.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearwood.engine.arrays import Longs
from hearwood.engine.forest.exchange import new_marks, partition, wide
from hearwood.engine.kernels import inner_kernel, tight_kernel
from hearwood.engine.language.tables import Rows

Bytes = NDArray[np.uint8]

DEEPEST = 250  # nodes at this depth are leaves
PADDING = 2  # zeros end each piece, since readers look ahead


class Room(NamedTuple):
    """Scratch arrays with a place for each word. All but the lists are zero between nodes."""

    totals: Rows  # of each predicted word in the node
    predicted: Rows  # lists those words
    places: Rows
    words: Rows  # lists history words
    marks: Longs
    member: Bytes  # 1 for a word of the left set, and 2 for the right


def new_room(size: int) -> Room:
    totals, predicted, places, words = np.zeros((4, size + 1), np.uint32)
    return Room(totals, predicted, places, words, new_marks(size), np.zeros(size, np.uint8))


@inner_kernel
def put_number(code: Bytes, end: int, number: int) -> int:
    while number >= 1 << 14:
        code[end], number, end = number & 127 | 128, number >> 7, end + 1
    long = number >= 128
    code[end], code[end + 1] = number & 127 | long << 7, number >> 7
    return end + 1 + long


@inner_kernel
def get_number(code: Bytes, at: int) -> tuple[int, int]:
    # One byte and two are about equally likely, so a branch between them would be slow.
    first = wide(code[np.uint64(at)])
    second = wide(code[np.uint64(at + 1)]) & -(first >> 7)
    number, at, shift = first & 127 | (second & 127) << 7, at + 1 + (first >> 7), 14
    while second >= 128:
        second = wide(code[at])
        number, at, shift = number | (second & 127) << shift, at + 1, shift + 7
    return int(number), int(at)


@tight_kernel
def put_counts(code: Bytes, end: int, words: Rows, totals: Rows) -> int:
    end, before = put_number(code, end, len(words)), 0
    for word in words:
        count = wide(totals[word])
        end = put_number(code, end, 2 * (wide(word) - before) + (count > 1))
        if count > 1:
            end = put_number(code, end, count - 2)
        before = wide(word)
    return end


@inner_kernel
def add_counts(code: Bytes, at: int, totals: Rows, words: Rows, kinds: int) -> tuple[int, int]:
    """Add stored counts to `totals`, and new words to the `kinds` that `words` lists."""
    (size, at), word = get_number(code, at), 0
    for _ in range(size):
        number, at = get_number(code, at)
        more, after = get_number(code, at)
        word, many = word + (number >> 1), number & 1
        at += (after - at) & -many
        words[np.uint64(kinds)] = word
        kinds += totals[np.uint64(word)] == 0
        totals[np.uint64(word)] += 1 + (more + 1 & -many)
    return at, kinds


@tight_kernel
def put_question(code: Bytes, end: int, words: Rows, sides: Bytes, member: Bytes) -> int:
    """Write a question with a length of zero, and note its sets in `member`."""
    end, before = put_number(code, end, len(words)), 0
    for word in words:
        end = put_number(code, end, 2 * (wide(word) - before) + sides[word])
        member[word], before = 1 + sides[word], wide(word)
    put_length(code, end, 0)
    return end + 4


@inner_kernel
def get_question(code: Bytes, at: int, words: Rows, member: Bytes) -> tuple[int, int, int]:
    """Return where the left subtree begins, its length, and how many `words` the sets have."""
    (size, at), word = get_number(code, at), 0
    for i in range(size):
        number, at = get_number(code, at)
        word += number >> 1
        words[i], member[np.uint64(word)] = word, 1 + (number & 1)
    length = 0
    for i in range(4):
        length |= wide(code[at + i]) << 8 * i
    return at + 4, length, size


@inner_kernel
def put_length(code: Bytes, at: int, length: int) -> None:
    for i in range(4):
        code[at + i] = length >> 8 * i & 255


@tight_kernel
def route(rows: Rows, position: int, words: Rows, member: Bytes) -> tuple[int, int]:
    """Put the rows of the left set first, then those of the right, and return where each ends.

    Rows with a word in neither set stop here. The sets, which `words` lists, are cleared.
    """
    left = partition(rows, position, member, wide(1))
    right = left + partition(rows[left:], position, member, wide(2))
    for word in words:
        member[word] = 0
    return left, right


@inner_kernel
def summarise(totals: Rows, words: Rows) -> tuple[int, int, int]:
    """Return the sum of the words' totals, and how many are 1 and 2."""
    size = once = twice = 0
    for word in words:
        size += totals[word]
        once += totals[word] == 1
        twice += totals[word] == 2
    return size, once, twice


@inner_kernel
def clear(totals: Rows, words: Rows) -> None:
    for word in words:
        totals[word] = 0
