"""Align one more member's words with the slots of a word network, for all utterances at once.

Runs of words on which both sides agree, in spelling and in time, are anchors. Only the gaps
between anchors are searched, so the work grows in step with the length of a recording.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

from hearwood.engine.arrays import Doubles, Flags, Longs
from hearwood.engine.combination.gaps import Slots, fill_gaps
from hearwood.engine.scoring.encoding import LIKELY_EDITS, Encoded

_SAME_TIME = 0.3  # seconds between the middles of two words
_FEWEST_TO_JUDGE_A_CLOCK = 8
_LONGEST_GAP = 512


@dataclass(frozen=True)
class Placement:
    """For each word, the number of slots before it, and whether it joins the next or opens one."""

    before: Longs
    joins: Flags
    middles: Doubles  # NaN also where the member's clock is not the network's


def sketch_spellings(words: Sequence[str]) -> Longs:
    """Return each word's letters and letter pairs, hashed into a set of 63 bits."""
    text = "".join(f" {word}" for word in words) + " "
    letters = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4").astype(np.int64)
    lengths = np.array([len(word) + 1 for word in words], np.int64)
    first, second = letters[:-1], letters[1:]
    bits = 1 << (first * 7919 + second) * 2654435761 // 65536 % 63
    bits |= np.where(first == ord(" "), 0, 1 << first % 63)
    return np.bitwise_or.reduceat(bits, lengths.cumsum() - lengths)


def place(slots: Slots, member: Encoded, middles: Doubles, sketches: Longs) -> Placement:
    """Find a cheap way to add a member, whose words have these `middles` in seconds, or NaN."""
    if len(slots.offsets) != len(member.offsets):
        raise ValueError("Expected one member's words for the network's utterances.")
    if not len(slots.entries):
        return Placement(
            np.zeros(len(middles), np.int64), np.zeros(len(middles), np.bool_), middles
        )
    rows, words = _runs_in_common(slots, member)
    utterance_of = np.repeat(np.arange(len(member)), np.diff(member.offsets))
    apart = np.abs(slots.middles[rows] - middles[words])
    near, far = (
        np.bincount(utterance_of[words[which]], minlength=len(member))
        for which in (apart <= _SAME_TIME, apart > _SAME_TIME)
    )
    other_clock = (far > np.maximum(near, _FEWEST_TO_JUDGE_A_CLOCK))[utterance_of]
    middles = np.where(other_clock, np.nan, middles)
    anchored = ~(apart > _SAME_TIME) | other_clock[words]
    rows, words = rows[anchored], words[anchored]

    gaps = np.stack(
        [
            np.sort(np.concatenate(edges), kind="stable")
            for offsets, anchors in ((slots.offsets, rows), (member.offsets, words))
            for edges in ((offsets[:-1], anchors + 1), (offsets[1:], anchors))
        ]
    )
    gaps = _shortened(gaps[:, gaps[3] > gaps[2]], slots.middles, middles)
    before, joins = np.zeros(len(middles), np.int64), np.zeros(len(middles), np.bool_)
    joins[words] = True
    before[~joins] = np.repeat(gaps[0], gaps[3] - gaps[2])
    before[words] = rows
    open_gaps = gaps[:, (gaps[1] > gaps[0]) & (gaps[3] > gaps[2])]
    for some, places, paired in fill_gaps(slots, member.ids, middles, sketches, open_gaps):
        before[some], joins[some] = places, paired
    return Placement(before, joins, middles)


def _runs_in_common(slots: Slots, member: Encoded) -> tuple[Longs, Longs]:
    """Return the slots and words that match in a plain alignment, as do both their neighbours."""
    leaders = slots.entries[np.arange(len(slots.entries)), slots.shares.argmax(axis=1)]
    backed = np.flatnonzero(slots.shares.sum(axis=1) >= 0.5)
    consensus = Encoded(leaders, slots.offsets).only(backed)
    unmatched: tuple[list[int], list[int]] = [], []
    begins = consensus.offsets[:-1].tolist(), member.offsets[:-1].tolist()
    for old, new, i, j in zip(consensus.strings(), member.strings(), *begins, strict=True):
        if not (old and new):
            unmatched[0].extend(range(i, i + len(old)))
            unmatched[1].extend(range(j, j + len(new)))
        elif old != new:
            edits: list[Any] = Levenshtein.editops(old, new, score_hint=LIKELY_EDITS).as_list()
            for kind, row, word in edits:
                if kind != "insert":
                    unmatched[0].append(i + row)
                if kind != "delete":
                    unmatched[1].append(j + word)
    sides = zip((consensus, member), unmatched, strict=True)
    rows, words = (np.delete(np.arange(len(side.ids)), places) for side, places in sides)
    follows = (np.diff(rows, prepend=-2) == 1) & (np.diff(words, prepend=-2) == 1)
    inner = follows | (_among(rows, consensus.offsets) & _among(words, member.offsets))
    last = _among(rows + 1, consensus.offsets) & _among(words + 1, member.offsets)
    inner &= np.roll(follows, -1) | last
    return backed[rows[inner]], words[inner]


def _among(places: Longs, offsets: Longs) -> Flags:
    marks = np.zeros(offsets[-1] + 1, np.bool_)
    marks[offsets] = True
    return marks[places]


def _shortened(gaps: Longs, slot_middles: Doubles, word_middles: Doubles) -> Longs:
    """Cut up gaps that are too long to search: by time if there are times, and else evenly."""
    heights, widths = gaps[1] - gaps[0], gaps[3] - gaps[2]
    pieces, done = [], 0
    for gap in np.flatnonzero((np.maximum(heights, widths) > _LONGEST_GAP) & (heights > 0)):
        top, bottom, left, right = gaps[:, gap].tolist()
        times = np.concatenate([slot_middles[top:bottom], word_middles[left:right]])
        if np.isnan(times).any():
            times = np.concatenate([np.linspace(0, 1, n) for n in (bottom - top, right - left)])
        is_word = np.argsort(times, kind="stable") >= bottom - top
        cuts = np.append(np.arange(0, len(times), _LONGEST_GAP), len(times))
        words = np.append(0, is_word.cumsum())[cuts]
        rows, words = top + cuts - words, left + words
        pieces += [gaps[:, done:gap], np.stack([rows[:-1], rows[1:], words[:-1], words[1:]])]
        done = int(gap) + 1
    return np.hstack([*pieces, gaps[:, done:]])
