"""Share out each word's phones among its letters, by expectation maximisation.

A graphone is one letter with the phones that it stands for, which may be none. Graphones are the
nodes of a trie: a letter's number is also its silent graphone, and each child adds a phone. The
trie lives in a hash table, since a script may have thousands of letters.

A word's splits are paths through a grid, whose cell i * (phones + 1) + j stands for i letters read
and j phones said. A step is a row of (cell, next cell, graphone).
"""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from hearwood.engine.arrays import Doubles, Ints, Longs, offsets_of
from hearwood.engine.kernels import tight_kernel

_ITERATIONS = 6
# Favours one phone a letter, or a small lexicon would settle on any split that repeats.
_UNEVEN = 0.1
# Rounding must not decide which of two doubled letters is the silent one.
_TIE = 1e-9
_LEAST_COUNT = 1e-30
_FIRST_SLOTS = 1 << 12
_MOST_PROBES = 32
_FREE = -1


class Entry(NamedTuple):
    letters: str
    phones: tuple[str, ...]
    width: int  # the most phones that one of its letters may take


class Graphone(NamedTuple):
    letter: str
    phones: tuple[str, ...]


def align(entries: Sequence[Entry]) -> tuple[list[Graphone], list[list[int]]]:
    """Return the graphones in use, and for each entry the index of each letter's graphone."""
    if not entries or not all(0 < len(e.phones) <= e.width * len(e.letters) for e in entries):
        raise ValueError("Expected entries that have phones, and enough letters to take them.")
    alphabet, letters, first_letter = _numbered([entry.letters for entry in entries])
    phone_names, phones, first_phone = _numbered([entry.phones for entry in entries])
    widths = np.array([entry.width for entry in entries], np.int32)
    cells = int(np.max((np.diff(first_letter) + 1) * (np.diff(first_phone) + 1)))
    steps = np.empty((cells * (widths.max() + 1), 3), np.int32)
    sums = np.empty((2, cells))
    chosen = np.empty(len(letters), np.int32)
    spellings = (letters, first_letter, phones, first_phone, widths, len(alphabet))

    slots = _FIRST_SLOTS + len(alphabet)
    while True:
        keys, counts = np.full(slots, _FREE, np.int64), np.zeros(slots)
        if _sweep(*spellings, keys, np.zeros(slots), counts, steps, sums, chosen, False):
            break
        slots *= 4
    roots, sizes = _roots_and_sizes(keys, len(alphabet))
    prior = np.where(sizes == 1, 1.0, _UNEVEN)
    weights = prior
    for _ in range(_ITERATIONS):
        counts = np.full(slots, _LEAST_COUNT)
        _sweep(*spellings, keys, weights, counts, steps, sums, chosen, False)
        weights = prior * counts / np.bincount(roots, counts)[roots]
    _sweep(*spellings, keys, np.log(weights), counts, steps, sums, chosen, True)

    def graphone(node: int) -> Graphone:
        said: list[str] = []
        while node >= len(alphabet):
            node, phone = divmod(int(keys[node]), 1 << 32)
            said.insert(0, phone_names[phone])
        return Graphone(alphabet[node], tuple(said))

    used = np.flatnonzero(np.bincount(chosen))
    flat = np.searchsorted(used, chosen).tolist()
    paths = [flat[begin:end] for begin, end in pairwise(first_letter.tolist())]
    return [graphone(node) for node in used.tolist()], paths


def _numbered(rows: Sequence[Sequence[str]]) -> tuple[list[str], Ints, Longs]:
    names = sorted(set(chain.from_iterable(rows)))
    ids = {name: number for number, name in enumerate(names)}
    flat = np.fromiter(map(ids.__getitem__, chain.from_iterable(rows)), np.int32)
    return names, flat, offsets_of([len(row) for row in rows])


def _roots_and_sizes(keys: Longs, letter_count: int) -> tuple[Longs, Longs]:
    """Return each node's letter and its number of phones. Free slots fall to letter 0."""
    roots, sizes = np.arange(len(keys)), np.zeros(len(keys), np.int64)
    while (deep := roots >= letter_count).any():
        roots[deep] = np.maximum(keys[roots[deep]], 0) >> 32
        sizes += deep
    return roots, sizes


@tight_kernel
def _sweep(
    letters: Ints,
    first_letter: Longs,
    phones: Ints,
    first_phone: Longs,
    widths: Ints,
    letter_count: int,
    keys: Longs,
    weights: Doubles,
    counts: Doubles,
    steps: Ints,
    sums: Doubles,
    chosen: Ints,
    choose: bool,
) -> bool:
    """Count all splits of each entry, or choose its best. False if the trie outgrows `keys`."""
    for entry in range(len(widths)):
        letter, phone, width = first_letter[entry], first_phone[entry], widths[entry]
        length, sounds = first_letter[entry + 1] - letter, first_phone[entry + 1] - phone
        listed = 0
        for i in range(length):
            fewest = sounds - width * (length - i - 1)  # or the later letters could not finish
            for j in range(sounds + 1):
                if j > width * i or j + width < fewest:
                    continue
                node, cell = letters[letter + i] + 0, i * (sounds + 1) + j
                for taken in range(width + 1):
                    if j + taken > sounds:
                        break
                    if taken:
                        node = _child(keys, letter_count, node, phones[phone + j + taken - 1])
                        if node < 0:
                            return False
                    if j + taken >= fewest:
                        steps[listed, 0] = cell
                        steps[listed, 1] = cell + sounds + 1 + taken
                        steps[listed, 2] = node
                        listed += 1
        if choose:
            _choose_split(steps, listed, weights, sums, chosen, letter + length)
        else:
            _count_splits(steps, listed, weights, sums, counts)
    return True


@tight_kernel
def _child(keys: Longs, letter_count: int, node: int, phone: int) -> int:
    """Find or add a node. The first slots are the letters' own. -1 if the table is crowded."""
    key = node << 32 | phone
    mixed = (node * 40_503 + phone) * 2_654_435_761 & 0x7FFF_FFFF
    slot = letter_count + (mixed * (len(keys) - letter_count - _MOST_PROBES) >> 31)
    for probe in range(slot, slot + _MOST_PROBES):
        if keys[probe] == key or keys[probe] == _FREE:
            keys[probe] = key
            return probe
    return -1


@tight_kernel
def _count_splits(
    steps: Ints, listed: int, weights: Doubles, sums: Doubles, counts: Doubles
) -> None:
    """Forward-backward. The rows of `sums` hold the mass before and after each cell."""
    last = steps[listed - 1, 1]
    for cell in range(last + 1):
        sums[0, cell] = sums[1, cell] = 0.0
    sums[0, 0] = 1.0
    for step in range(listed):
        sums[0, steps[step, 1]] += sums[0, steps[step, 0]] * weights[steps[step, 2]]
    if not 1e-200 < sums[0, last] < 1e200:
        return
    sums[1, last] = 1 / sums[0, last]
    for step in range(listed - 1, -1, -1):
        after = weights[steps[step, 2]] * sums[1, steps[step, 1]]
        sums[1, steps[step, 0]] += after
        counts[steps[step, 2]] += sums[0, steps[step, 0]] * after


@tight_kernel
def _choose_split(
    steps: Ints, listed: int, logp: Doubles, sums: Doubles, chosen: Ints, end: int
) -> None:
    """Viterbi. The best path's graphones go into `chosen`, just before `end`."""
    last = steps[listed - 1, 1]
    for cell in range(last + 1):
        sums[0, cell] = -np.inf if cell else 0.0
    for step in range(listed):
        score = sums[0, steps[step, 0]] + logp[steps[step, 2]]
        if score > sums[0, steps[step, 1]]:
            sums[0, steps[step, 1]] = score
    for step in range(listed - 1, -1, -1):
        score = sums[0, steps[step, 0]] + logp[steps[step, 2]]
        if steps[step, 1] == last and score >= sums[0, last] - _TIE:
            end -= 1
            last, chosen[end] = steps[step, 0], steps[step, 2]
