"""The cheapest way to set words in slots, for many short stretches at once."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hearwood.engine.arrays import Doubles, Flags, Floats, Ints, Longs

NOTHING = -1

# Costs of setting a word beside another member's entry. The same word costs nothing.
_GAP = 1.0  # beside no word
_ALIKE, _UNLIKE = 0.7, 1.5  # beside another word, at the two extremes of spelling
_PER_SECOND, _FARTHEST = 1.0, 3.0  # for the seconds between the middles of the word and the slot
_OUT_OF_ORDER = 0.01  # enough to sort by time those slots that could stand in either order
_UNIT = 10_000  # costs are whole numbers, so that ties are exact

_BATCH_CELLS = 1_000_000
_PAIRED, _SKIPPED, _OPENED = 0, 1, 2


@dataclass(frozen=True)
class Slots:
    """What has been lined up so far. Utterance u has the rows from `offsets[u]` up to the next."""

    entries: Ints  # (slots, most entries): distinct word ids, then NOTHING
    shares: Floats  # the same shape: of the members' weight. The rest is for no word.
    middles: Doubles  # (slots,): seconds, or NaN
    offsets: Longs


def fill_gaps(
    slots: Slots, words: Ints, middles: Doubles, sketches: Longs, gaps: Longs
) -> Iterator[tuple[Longs, Longs, Flags]]:
    """Align each (first slot, end slot, first word, end word) column of `gaps`; none is empty.

    Yields words, the number of slots before each, and whether it joins the next slot.
    """
    heights, widths = gaps[1] - gaps[0], gaps[3] - gaps[2]
    # Stretches of like size share a table. Small ones are many, so their shape is not told apart.
    sizes = np.log(np.maximum(heights, widths)) // np.log(1.5)
    kinds = np.where(sizes < 8, sizes, 100 * np.log2(heights).round() + np.log2(widths).round() + 8)
    for kind in sorted(set(kinds.tolist())):
        chosen = np.flatnonzero(kinds == kind)
        count = max(1, _BATCH_CELLS // int(heights[chosen].max() * widths[chosen].max()))
        for begin in range(0, len(chosen), count):
            batch = gaps[:, chosen[begin : begin + count]]
            yield from _trace(_choose_steps(slots, words, middles, sketches, batch), batch)


def unlikeness(first: Longs, second: Longs) -> Floats:
    """Return the share of two spelling sketches' bits that only one of them has."""
    either = np.bitwise_count(first | second).astype(np.float32)
    shares: Floats = np.bitwise_count(first ^ second) / either
    return shares


def _choose_steps(
    slots: Slots, words: Ints, middles: Doubles, sketches: Longs, gaps: Longs
) -> Ints:
    """Return the last step to each cell, as (slots + 1, words + 1, stretches)."""
    rows = np.minimum(gaps[0] + np.arange((gaps[1] - gaps[0]).max())[:, None], gaps[1] - 1)
    columns = np.minimum(gaps[2] + np.arange((gaps[3] - gaps[2]).max())[:, None], gaps[3] - 1)
    heard, shape = words[columns], (len(rows), *columns.shape)
    pairing = np.full(shape, _GAP, np.float32)
    for entries, shares in zip(slots.entries.T, slots.shares.T, strict=True):
        i, stretch = np.nonzero(entries[rows] != NOTHING)
        own = rows[i, stretch, None]
        entry, others = entries[own], heard.T[stretch]
        cost = _ALIKE + (_UNLIKE - _ALIKE) * unlikeness(sketches[entry], sketches[others])
        pairing[i, :, stretch] += shares[own] * (cost * (entry != others) - _GAP)
    skipping = _whole(_GAP * slots.shares[rows].sum(axis=-1))[:, None]
    opening = np.broadcast_to(_whole(np.float32(_GAP)), shape)
    slot_times, word_times = slots.middles[rows], middles[columns]
    if not (np.isnan(slot_times).all() or np.isnan(word_times).all()):
        later = np.nan_to_num(word_times - slot_times[:, None])
        pairing += _PER_SECOND * np.minimum(np.abs(later), _FARTHEST)
        opening = opening + _whole(_OUT_OF_ORDER * (later < 0))
        skips = skipping + _whole(_OUT_OF_ORDER * (later > 0))
    else:
        skips = np.broadcast_to(skipping, shape)

    steps = np.full((shape[0] + 1, shape[1] + 1, shape[2]), _OPENED, np.int32)
    steps[1:, 0] = _SKIPPED
    ramp = np.zeros(steps.shape[1:], np.int32)
    totals = ramp + _whole(_GAP * np.arange(len(ramp)))[:, None]
    for row, costs in enumerate(_whole(pairing)):
        paired, skipped = totals[:-1] + costs, totals[1:] + skips[row]
        best = np.concatenate([totals[:1] + skipping[row], np.minimum(paired, skipped)])
        np.cumsum(opening[row], axis=0, out=ramp[1:])
        totals = np.minimum.accumulate(best - ramp) + ramp
        steps[row + 1, 1:] = np.where(totals[1:] < best[1:], _OPENED, skipped < paired)
    return steps


def _whole(costs: np.floating | Floats | Doubles) -> Ints:
    return np.asarray(np.rint(costs * _UNIT), np.int32)


def _trace(steps: Ints, gaps: Longs) -> Iterator[tuple[Longs, Longs, Flags]]:
    i, j, stretch = gaps[1] - gaps[0], gaps[3] - gaps[2], np.arange(gaps.shape[1])
    while len(stretch):
        step = steps[i, j, stretch]
        placed = step != _SKIPPED
        i, j = i - (step != _OPENED), j - placed
        own = stretch[placed]
        yield gaps[2, own] + j[placed], gaps[0, own] + i[placed], step[placed] == _PAIRED
        going = j > 0
        i, j, stretch = i[going], j[going], stretch[going]
