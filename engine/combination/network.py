"""The word transition network: all members' words, lined up in slots."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, combinations

import numpy as np

from hearwood.engine.arrays import Doubles, Flags, Ints, Longs, offsets_of
from hearwood.engine.combination.alignment import NOTHING, Slots, align, sketch_spellings
from hearwood.engine.combination.members import Members, abstains, check_members
from hearwood.engine.hypotheses import Hypothesis
from hearwood.engine.scoring.encoding import Encoded, Encoder
from hearwood.engine.scoring.errors import GAP_COST, SUBSTITUTION_COST, count_pairs

_UNTIMED = (np.nan, np.nan)


@dataclass(frozen=True)
class WordNetwork:
    """A row for each slot and a column for each member, for a whole set of utterances.

    Within an utterance the columns run from the most typical member to the least, with those that
    abstain last. Nothing here depends on the order in which the members were given.
    """

    offsets: Longs  # (utterances + 1,), into the slots
    words: Ints  # (slots, members): ids, or NOTHING
    voting: Flags  # (slots, members): false where the member abstains
    starts: Doubles  # (slots, members): NaN where unknown, as in the next two
    ends: Doubles
    confidences: Doubles


def build_network(members: Members, encoder: Encoder) -> WordNetwork:
    """Align the members one at a time. The word ids are the encoder's."""
    check_members(members)
    count = len(members[0])
    hypotheses = list(chain.from_iterable(members))
    text = encoder.encode([hypothesis.words for hypothesis in hypotheses])
    voting = np.array([not abstains(h) for h in hypotheses], np.bool_).reshape(len(members), count)
    ranking = _rank_by_typicality(hypotheses, text, voting)
    sketches = sketch_spellings(encoder.words)

    # A token is an index into `text.ids`. One more at the end is what NOTHING, or -1, picks out.
    ids = np.append(text.ids, np.int32(NOTHING))
    starts, ends, confidences = _token_details(hypotheses)
    middles = (starts + ends) / 2
    tokens, offsets = _tokens_of(text, ranking[0])
    for ranked in ranking[1:]:
        added, added_offsets = _tokens_of(text, ranked)
        old, new, offsets = align(
            Slots(ids[tokens], mean_of_known(middles[tokens]), offsets),
            Slots(ids[added], middles[added[:, 0]], added_offsets),
            sketches,
        )
        tokens = np.hstack([_take_rows(tokens, old), _take_rows(added, new)])
    slot_voting = np.repeat(voting.ravel()[ranking].T, np.diff(offsets), axis=0)
    return WordNetwork(
        offsets, ids[tokens], slot_voting, starts[tokens], ends[tokens], confidences[tokens]
    )


def mean_of_known(values: Doubles) -> Doubles:
    """Return each row's mean over the values that are not NaN; NaN if there are none."""
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        means: Doubles = np.where(known, values, 0).sum(axis=1) / known.sum(axis=1)
    return means


def _rank_by_typicality(hypotheses: Sequence[Hypothesis], text: Encoded, voting: Flags) -> Longs:
    """Return indices of hypotheses, (rank, utterance), by their distance to the other members'."""
    indices = np.arange(voting.size).reshape(voting.shape)
    distances = np.where(voting, 0, np.inf)
    for a, b in combinations(range(len(voting)), 2):
        both = voting[a] & voting[b]
        errors = count_pairs(text, text, indices[a, both], indices[b, both])
        costs = errors @ [SUBSTITUTION_COST, GAP_COST, GAP_COST]
        distances[a, both] += costs
        distances[b, both] += costs
    keys = [
        (distance, -len(h.words), h.words, h.times or (), h.confidences or ())
        for distance, h in zip(distances.ravel().tolist(), hypotheses, strict=True)
    ]
    count = voting.shape[1]
    ranking = [sorted(range(u, voting.size, count), key=keys.__getitem__) for u in range(count)]
    return np.array(ranking, np.int64).reshape(-1, len(voting)).T


def _token_details(hypotheses: Sequence[Hypothesis]) -> tuple[Doubles, Doubles, Doubles]:
    """Return each token's start, end and confidence, and then a NaN."""
    spans: list[tuple[float, float]] = []
    confidences: list[float] = []
    for hypothesis in hypotheses:
        words, times, sure = hypothesis.words, hypothesis.times, hypothesis.confidences
        if any(values is not None and len(values) != len(words) for values in (times, sure)):
            raise ValueError(f"Expected one time and one confidence for each of {words}.")
        spans += times or [_UNTIMED] * len(words)
        confidences += sure or [np.nan] * len(words)
    bounds = np.fromiter(chain(chain.from_iterable(spans), _UNTIMED), np.float64)
    return bounds[::2], bounds[1::2], np.fromiter(chain(confidences, [np.nan]), np.float64)


def _tokens_of(text: Encoded, sequences: Longs) -> tuple[Longs, Longs]:
    """Return the chosen sequences' tokens as one column, and their offsets in it."""
    lengths = np.diff(text.offsets)[sequences]
    offsets = offsets_of(lengths)
    tokens = np.arange(offsets[-1]) + np.repeat(text.offsets[sequences] - offsets[:-1], lengths)
    return tokens[:, None], offsets


def _take_rows(tokens: Longs, rows: Longs) -> Longs:
    return np.vstack([tokens, np.full(tokens.shape[1], NOTHING)])[rows]
