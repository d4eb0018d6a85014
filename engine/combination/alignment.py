"""Align one more member's words with the slots of a word network, for all utterances at once."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hearwood.engine.arrays import Doubles, Ints, Longs
from hearwood.engine.kernels import tight_kernel

NOTHING = -1

# Costs of setting a word beside another member's entry. The same word costs nothing.
_GAP = 1.0  # beside no word
_ALIKE, _UNLIKE = 0.7, 1.5  # beside another word, at the two extremes of spelling
_PER_SECOND = 1.0  # for each second between the middles of the word and the slot
_OUT_OF_ORDER = 0.01  # enough to sort by time those slots that could stand in either order

_PAIRED, _SKIPPED, _OPENED = 0, 1, 2


@dataclass(frozen=True)
class Slots:
    """Utterance u has the rows from `offsets[u]` to `offsets[u + 1]`."""

    words: Ints  # (slots, members): word ids, or NOTHING
    middles: Doubles  # (slots,): seconds, or NaN
    offsets: Longs


def sketch_spellings(words: Sequence[str]) -> Longs:
    """Return each word's letters and letter pairs, hashed into a set of 63 bits."""
    sketches = []
    for word in words:
        padded = f" {word} "
        pieces = {*word, *(padded[i : i + 2] for i in range(len(word) + 1))}
        sketches.append(sum({1 << zlib.crc32(piece.encode()) % 63 for piece in pieces}))
    return np.array(sketches, np.int64)


def align(network: Slots, member: Slots, sketches: Longs) -> tuple[Longs, Longs, Longs]:
    """Find the cheapest way to add a member, given as a network of its own with one column.

    Returns the slots of the joint network: each one's row in `network` and its row in `member`
    (either may be NOTHING), then the utterances' offsets.
    """
    if len(network.offsets) != len(member.offsets) or member.words.shape[1] != 1:
        raise ValueError("Expected one member's words for the network's utterances.")
    slot_counts, word_counts = np.diff(network.offsets), np.diff(member.offsets)
    steps = np.empty((slot_counts * word_counts).max(initial=0), np.int8)
    costs = np.empty((2, word_counts.max(initial=0) + 1))
    path = np.empty((2, len(network.words) + len(member.words)), np.int64)
    offsets = np.full(len(network.offsets), path.shape[1], np.int64)
    words = member.words.ravel()
    _align_words(
        network.words,
        network.middles,
        network.offsets,
        words,
        sketches[words],
        member.middles,
        member.offsets,
        sketches,
        steps,
        costs[0],
        costs[1],
        path,
        offsets,
    )
    return path[0, offsets[0] :], path[1, offsets[0] :], offsets - offsets[0]


@tight_kernel
def _count_bits(bits: int) -> int:
    # The compiler knows this idiom, and emits one instruction for it.
    count = 0
    while bits:
        bits &= bits - 1
        count += 1
    return count


@tight_kernel
def _align_words(
    slot_words: Ints,
    slot_middles: Doubles,
    slot_offsets: Longs,
    words: Ints,
    word_sketches: Longs,
    word_middles: Doubles,
    word_offsets: Longs,
    sketches: Longs,
    steps: NDArray[np.int8],
    totals: Doubles,
    pairing: Doubles,
    path: Longs,
    offsets: Longs,
) -> None:
    """Each step costs the mean over the members in the slot. `path` is filled from its end."""
    for utterance in range(len(offsets) - 2, -1, -1):
        first_slot, first_word = slot_offsets[utterance], word_offsets[utterance]
        slots = slot_offsets[utterance + 1] - first_slot
        length = word_offsets[utterance + 1] - first_word
        for j in range(length + 1):
            totals[j] = j * _GAP
        for i in range(slots):
            skipping = _price_slot(
                slot_words[first_slot + i],
                slot_middles[first_slot + i],
                words[first_word:],
                word_sketches[first_word:],
                word_middles[first_word:],
                sketches,
                pairing[:length],
            )
            diagonal = totals[0]
            totals[0] = diagonal + skipping
            for j in range(length):
                best, step = diagonal + pairing[j], _PAIRED
                diagonal = totals[j + 1]
                later = word_middles[first_word + j] - slot_middles[first_slot + i]
                skipped = diagonal + skipping + _OUT_OF_ORDER * (later > 0)
                opened = totals[j] + _GAP + _OUT_OF_ORDER * (later < 0)
                if skipped < best:
                    best, step = skipped, _SKIPPED
                if opened < best:
                    best, step = opened, _OPENED
                totals[j + 1], steps[i * length + j] = best, step

        i, j, place = slots - 1, length - 1, offsets[utterance + 1]
        while i >= 0 or j >= 0:
            step = _OPENED if i < 0 else _SKIPPED if j < 0 else steps[i * length + j]
            place -= 1
            path[0, place] = NOTHING if step == _OPENED else first_slot + i
            path[1, place] = NOTHING if step == _SKIPPED else first_word + j
            i -= step != _OPENED
            j -= step != _SKIPPED
        offsets[utterance] = place


@tight_kernel
def _price_slot(
    entries: Ints,
    middle: float,
    words: Ints,
    word_sketches: Longs,
    word_middles: Doubles,
    sketches: Longs,
    pairing: Doubles,
) -> float:
    """Fill in the cost of putting each word in a slot, and return the cost of putting none."""
    for j in range(len(pairing)):
        apart = abs(middle - word_middles[j])
        pairing[j] = _PER_SECOND * apart if apart > 0 else 0.0  # false for NaN
    skipping, run = 0.0, 0
    for member in range(len(entries)):
        entry = entries[member]
        run += 1
        if member + 1 < len(entries) and entries[member + 1] == entry:
            continue  # members mostly agree, so price a run of equal entries once
        share, run = run / len(entries), 0
        if entry == NOTHING:
            for j in range(len(pairing)):
                pairing[j] += share * _GAP
            continue
        skipping += share * _GAP
        sketch = sketches[entry]
        for j in range(len(pairing)):
            unlike = _count_bits(sketch ^ word_sketches[j]) / _count_bits(sketch | word_sketches[j])
            pairing[j] += share * (entry != words[j]) * (_ALIKE + (_UNLIKE - _ALIKE) * unlike)
    return skipping
