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


def _unlikeness(first: Longs, second: Longs) -> Floats:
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
    # Each entry is priced against its stretch's words, which lie side by side for the while.
    side_by_side, spellings = heard.T.copy(), sketches[heard.T]
    priced = np.full((rows.size, len(columns)), _GAP, np.float32)
    live = np.flatnonzero(rows == gaps[0] + np.arange(len(rows))[:, None])
    for entries, shares in zip(slots.entries.T, slots.shares.T, strict=True):
        live = live[entries[rows.ravel()[live]] != NOTHING]
        own, stretch = rows.ravel()[live, None], live % shape[2]
        cost = _ALIKE + (_UNLIKE - _ALIKE) * _unlikeness(sketches[entries[own]], spellings[stretch])
        priced[live] += shares[own] * (cost * (entries[own] != side_by_side[stretch]) - _GAP)
    pairing = priced.reshape(*rows.shape, -1).transpose(0, 2, 1)
    skipping = _whole(_GAP * slots.shares[rows].sum(axis=-1))[:, None]
    plain_ramp = _whole(_GAP * np.arange(shape[1] + 1))[:, None]
    skips, ramps = skipping, np.broadcast_to(plain_ramp, (shape[0], shape[1] + 1, 1))
    slot_times, word_times = slots.middles[rows], middles[columns]
    if not (np.isnan(slot_times).all() or np.isnan(word_times).all()):
        later = np.nan_to_num(word_times - slot_times[:, None])
        pairing += _PER_SECOND * np.minimum(np.abs(later), _FARTHEST)
        skips = skipping + _whole(_OUT_OF_ORDER * (later > 0))
        early = _whole(_OUT_OF_ORDER * (later < 0).cumsum(axis=1))
        ramps = ramps + np.pad(early, ((0, 0), (1, 0), (0, 0)))

    steps = np.full((shape[0] + 1, shape[1] + 1, shape[2]), _OPENED, np.int32)
    steps[1:, 0] = _SKIPPED
    totals = plain_ramp + np.zeros(shape[2], np.int32)
    for row, (costs, ramp) in enumerate(zip(_whole(pairing), ramps, strict=True)):
        paired, skipped = totals[:-1] + costs, totals[1:] + skips[row]
        best = np.concatenate([totals[:1] + skipping[row], np.minimum(paired, skipped)])
        # A ramp is the cost of opening a slot for each word so far.
        totals = np.minimum.accumulate(best - ramp) + ramp
        steps[row + 1, 1:] = np.where(totals[1:] < best[1:], _OPENED, skipped < paired)
    return steps


def _whole(costs: Floats | Doubles) -> Ints:
    return np.ascontiguousarray(np.rint(costs * _UNIT), np.int32)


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
