"""Reading hypotheses off a word network, once each slot has its winner."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from hearwood.engine.arrays import Doubles, Ints, offsets_of
from hearwood.engine.combination.gaps import NOTHING
from hearwood.engine.combination.network import WordNetwork
from hearwood.engine.hypotheses import Hypothesis, Link

_SHORTEST_WORD = 0.01  # seconds, which is a frame


def read_out(network: WordNetwork, winners: Ints, confidences: Doubles) -> list[Hypothesis]:
    """Return the utterances, given a word id, or NOTHING, and a confidence for each slot.

    A word is spelled as its most typical voter spells it, and has the mean of its voters' times.
    If they have none, it takes those of its rivals, or else a place between its neighbours.
    """
    kept = np.flatnonzero(winners != NOTHING)
    tokens, voters = network.tokens[kept], network.words[kept] == winners[kept, None]
    leading = tokens[np.arange(len(kept)), voters.argmax(axis=1)]
    words = tuple(network.spellings[token] for token in leading.tolist())
    sure = tuple(confidences[kept].tolist())
    spans = np.full((len(kept), 2), np.nan)
    if not np.isnan(network.spans).all():
        spans = _mean_spans(network, np.where(voters, tokens, NOTHING))
        untimed = np.isnan(spans[:, 0])
        spans[untimed] = _mean_spans(network, tokens[untimed])
    timed_before = offsets_of(~np.isnan(spans[:, 0])).tolist()
    results = []
    bounds = pairwise(np.searchsorted(kept, network.offsets).tolist())
    for (begin, end), rough in zip(bounds, network.rough.tolist(), strict=True):
        timed = timed_before[begin] < timed_before[end]
        times = _in_order(spans[begin:end]) if timed else None if begin < end else ()
        results.append(
            Hypothesis(words[begin:end], times, sure[begin:end], rough_times=timed and rough)
        )
    return results


def confusion_networks(network: WordNetwork, winners: Ints) -> list[tuple[Link, ...]]:
    """Return each utterance's slots as a lattice, with every entry's share as its posterior.

    A winner that has not the largest share is raised to just above it, so that it is the best path.
    """
    spans = _mean_spans(network, network.tokens).tolist()

    def links(slot: int, node: int) -> Iterator[Link]:
        shares, spelled = defaultdict[int, float](float), {NOTHING: ""}
        voters = (
            own[slot].tolist() for own in (network.words, network.tokens, network.slot_weights)
        )
        for word, token, weight in zip(*voters, strict=True):
            shares[word] += weight
            spelled.setdefault(word, network.spellings[token])
        own = shares.pop(int(winners[slot]), 0.0)
        shares[int(winners[slot])] = max(own, 1.001 * max(shares.values(), default=0))
        start, end = spans[slot]
        total, span = sum(shares.values()), None if math.isnan(start) else (start, end)
        return (Link(node, node + 1, spelled[w], p / total, span) for w, p in shares.items() if p)

    return [
        tuple(link for slot in range(begin, end) for link in links(slot, slot - begin))
        for begin, end in pairwise(network.offsets.tolist())
    ]


def _mean_spans(network: WordNetwork, tokens: Ints) -> Doubles:
    spans = network.spans[tokens]
    known = ~np.isnan(spans)
    with np.errstate(invalid="ignore"):
        means: Doubles = np.where(known, spans, 0).sum(axis=1) / known.sum(axis=1)
    return means


def _in_order(spans: Doubles) -> tuple[tuple[float, float], ...]:
    """Neighbours may take their times from different members. Keep them from overlapping."""
    known = np.flatnonzero(~np.isnan(spans.ravel()))
    edges = np.interp(np.arange(spans.size), known, spans.ravel()[known])
    room = _SHORTEST_WORD * np.arange(len(spans))
    starts = np.maximum.accumulate(edges[::2] - room) + room
    ends = np.clip(edges[1::2], starts + _SHORTEST_WORD, np.append(starts[1:], np.inf))
    return tuple(zip(starts.round(6).tolist(), ends.round(6).tolist(), strict=True))
