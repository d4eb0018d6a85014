"""The word transition network: all members' words, lined up in slots."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from hearwood.engine.arrays import Doubles, Flags, Ints, Longs, offsets_of, ranges
from hearwood.engine.combination.alignment import place, sketch_spellings
from hearwood.engine.combination.faults import (
    find_dropouts,
    find_strays,
    measure_distances,
    words_outside_loops,
)
from hearwood.engine.combination.gaps import NOTHING, Slots
from hearwood.engine.combination.members import Members, abstains, check_members
from hearwood.engine.hypotheses import Hypothesis
from hearwood.engine.scoring.encoding import Encoded, Encoder

Key = Callable[[str], str]

_ROUNDING = 1e-4  # of shares, which are in single precision


@dataclass(frozen=True)
class WordNetwork:
    """A row for each slot and a column for each member, for a whole set of utterances.

    Within an utterance the columns run from the most typical member to the least, with those that
    abstain last. Only `members` depends on the order in which the members were given.
    """

    offsets: Longs  # (utterances + 1,), into the slots
    members: Longs  # (utterances, columns): whose column it is
    weights: Doubles  # (utterances, columns): they sum to one, with 0 for abstaining
    slots: Slots
    tokens: Ints  # (slots, columns): places in the arrays below, or NOTHING for their last item
    ids: Ints  # of the key under which words match
    spellings: Sequence[str]
    spans: Doubles  # (tokens + 1, 2): NaN where unknown, as are the confidences
    confidences: Doubles
    rough: Flags  # (utterances,): whether their spans are rough times
    encoder: Encoder  # of the keys

    @cached_property
    def words(self) -> Ints:
        """(slots, columns): word ids, or NOTHING."""
        return self.ids[self.tokens]

    @cached_property
    def utterance_of(self) -> Longs:
        return np.repeat(np.arange(len(self.weights)), np.diff(self.offsets))

    @cached_property
    def slot_weights(self) -> Doubles:
        """(slots, columns): `weights`, shared among the others where a member has dropped out."""
        weights: Doubles = self.weights[self.utterance_of]
        leading = self.slots.shares.max(axis=1, initial=0)
        for own, tokens in zip(weights.T, self.tokens.T, strict=True):
            backed = leading > (1 - own) / 2 + _ROUNDING
            own[find_dropouts(tokens == NOTHING, backed, self.utterance_of)] = 0
        weights /= weights.sum(axis=1, keepdims=True)
        return weights

    def sequences(self, words: Ints) -> Encoded:
        """Return the utterances that a word id, or NOTHING, for each slot spells out."""
        return Encoded(words, self.offsets).only(np.flatnonzero(words != NOTHING))


def build_network(members: Members, key: Key = str, weights: Doubles | None = None) -> WordNetwork:
    """Align the members one at a time. Words match if they have the same `key`.

    With `weights`, as (members, utterances), the heaviest go first rather than the most typical.
    """
    check_members(members)
    shape = len(members), len(members[0])
    hypotheses = list(chain.from_iterable(members))
    spelled, encoder = Encoder(), Encoder()
    text = spelled.encode([hypothesis.words for hypothesis in hypotheses])
    ids = encoder.encode([tuple(map(key, spelled.words))]).ids[text.ids]
    voting = np.array([not abstains(h) for h in hypotheses], np.bool_).reshape(shape)
    kept = words_outside_loops(Encoded(ids, text.offsets), voting)
    text = Encoded(ids, text.offsets).only(kept)
    lengths = np.diff(text.offsets).reshape(shape)
    if weights is None:
        edits = measure_distances(text, voting)
        weights = np.where(voting & ~find_strays(edits, lengths), 1.0, 0.0)
        order = _rank(hypotheses, np.where(weights, np.nansum(edits, axis=1), np.inf))
    else:
        order = _rank(hypotheses, -weights)
    weights = np.take_along_axis(weights.T, order, axis=1)
    spans, confidences, rough = _token_details(hypotheses, shape)
    middles = spans.mean(axis=1)
    middles[:-1][np.repeat(np.tile(rough, shape[0]), [len(h.words) for h in hypotheses])] = np.nan

    growing = _Growing(shape[1], sketch_spellings(encoder.words))
    columns = []
    for ranked, weight in zip(order.T, weights.T, strict=True):
        sequences = ranked * shape[1] + np.arange(shape[1])
        counts = np.where(weight, lengths.ravel()[sequences], 0)
        own = kept[ranges(text.offsets[sequences], text.offsets[sequences] + counts)[1]]
        trusted = growing.add(Encoded(ids[own], offsets_of(counts)), middles[own], weight)
        spans[own[~trusted & ~np.isnan(middles[own])]] = np.nan
        columns.append(own)
    tokens = np.full((len(growing.slots.middles), shape[0]), NOTHING, np.int32)
    for column, (own, rows) in enumerate(zip(columns, growing.rows, strict=True)):
        tokens[rows, column] = own
    totals = weights.sum(axis=1, keepdims=True)
    return WordNetwork(
        offsets=growing.slots.offsets,
        members=order,
        weights=weights / np.where(totals, totals, 1),
        slots=growing.slots,
        tokens=tokens,
        ids=np.append(ids, np.int32(NOTHING)),
        spellings=list(chain.from_iterable(hypothesis.words for hypothesis in hypotheses)),
        spans=spans,
        confidences=confidences,
        rough=rough,
        encoder=encoder,
    )


class _Growing:
    """The slots so far, and the row of each word of each member that has been added."""

    def __init__(self, utterances: int, sketches: Longs) -> None:
        nothing = np.zeros((0, 1), np.int32), np.zeros((0, 1), np.float32), np.zeros(0)
        self.slots = Slots(*nothing, np.zeros(utterances + 1, np.int64))
        self.rows: list[Longs] = []
        self._sketches = sketches
        self._weight = np.zeros(utterances)
        self._timed = np.zeros(0)

    def add(self, member: Encoded, middles: Doubles, weight: Doubles) -> Flags:
        """Take in a member with a weight for each utterance. Return which of its times count."""
        old = self.slots
        found = place(old, member, middles, self._sketches)
        opened = offsets_of(~found.joins)
        rows, offsets = found.before + opened[:-1], old.offsets + opened[member.offsets]
        moved = np.delete(np.arange(offsets[-1]), rows[~found.joins])
        entries = np.full((offsets[-1], old.entries.shape[1] + 1), NOTHING, np.int32)
        shares = np.zeros(entries.shape, np.float32)
        times, timed = np.zeros((2, offsets[-1]))
        entries[moved, :-1], shares[moved, :-1] = old.entries, old.shares
        times[moved], timed[moved] = np.nan_to_num(old.middles) * self._timed, self._timed

        self._weight += weight
        share = np.repeat(weight / np.where(weight, self._weight, 1), np.diff(offsets))
        here = entries[rows]
        column = ((here == member.ids[:, None]) | (here == NOTHING)).argmax(axis=1)
        shares *= 1 - share[:, None]
        entries[rows, column] = member.ids
        shares[rows, column] += share[rows]
        known = ~np.isnan(found.middles)
        times[rows[known]] += found.middles[known]
        timed[rows[known]] += 1

        width = max(old.entries.shape[1], column.max(initial=0) + 1)
        times /= np.where(timed, timed, np.nan)
        self.slots = Slots(entries[:, :width], shares[:, :width], times, offsets)
        self.rows = [*(moved[each] for each in self.rows), rows]
        self._timed = timed
        return known


def _rank(hypotheses: Sequence[Hypothesis], distances: Doubles) -> Longs:
    """Return members as (utterance, rank), nearest first. Ties go by content, never by order."""
    keys = [
        (distance, -len(h.words), h.words, h.times or (), h.confidences or ())
        for distance, h in zip(distances.ravel().tolist(), hypotheses, strict=True)
    ]
    members, count = distances.shape
    ranking = [sorted(range(members), key=keys[u::count].__getitem__) for u in range(count)]
    return np.array(ranking, np.int64).reshape(count, members)


def _token_details(
    hypotheses: Sequence[Hypothesis], shape: tuple[int, int]
) -> tuple[Doubles, Doubles, Flags]:
    """Return each token's span and confidence, and then NaN; and where spans are only rough."""
    total = sum(len(hypothesis.words) for hypothesis in hypotheses)
    spans, confidences = np.full((total + 1, 2), np.nan), np.full(total + 1, np.nan)
    exact = [bool(hypothesis.times) and not hypothesis.rough_times for hypothesis in hypotheses]
    rough, begin = np.reshape(exact, shape).sum(axis=0) == 0, 0
    for number, hypothesis in enumerate(hypotheses):
        words, times, sure = hypothesis.words, hypothesis.times, hypothesis.confidences
        if times is not None or sure is not None:
            if any(values is not None and len(values) != len(words) for values in (times, sure)):
                raise ValueError(f"Expected one time and one confidence for each of {words}.")
            if times and (exact[number] or rough[number % shape[1]]):
                spans[begin : begin + len(words)] = times
            confidences[begin : begin + len(words)] = sure or np.nan
        begin += len(words)
    return spans, confidences, rough
