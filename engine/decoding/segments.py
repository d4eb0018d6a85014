"""Scoring a lattice's words with another acoustic model, which costs far less than a search."""

from collections.abc import Sequence

import numpy as np

from hearwood.engine.acoustic.dictionary import (
    FIRST,
    LAST,
    PAUSE,
    STATES_PER_PHONE,
    Dictionary,
    context_shape,
)
from hearwood.engine.acoustic.features import Features
from hearwood.engine.acoustic.model import StateScorer
from hearwood.engine.acoustic.speech import Shard
from hearwood.engine.arrays import Doubles, Flags, Floats, Ints, Longs, Records, offsets_of, ranges
from hearwood.engine.decoding.lattice import Lattice
from hearwood.engine.kernels import tight_kernel
from hearwood.engine.workers import Workers

# Few states are alive within so many frames, and only those are scored.
_FRAMES_AT_ONCE = 64
# A chain is one pronunciation between two phones, begun at one frame. It has the states from
# `first` up to `last`, and is read off at each of its ends, of which `next` is the one to come.
_CHAIN = np.dtype([(name, "i4") for name in ("start", "end", "first", "last", "next")], align=True)


def between_phones(lattice: Lattice, dictionary: Dictionary) -> Lattice:
    """Split nodes until one phone precedes each and one follows, as any tying of states needs.

    The search has seen to the first. Paths and their scores stay as they are.
    """
    if not len(lattice):
        return lattice
    size, final = len(dictionary.phones), int(lattice["target"][-1])
    firsts = dictionary.pron_phones[dictionary.first_phone[lattice["pron"]]]
    # Nothing precedes the first word and nothing follows the last, so those nodes stay whole.
    leaving = lattice["source"].astype(np.int64) * size + np.where(lattice["source"], firsts, 0)
    nodes = np.append(np.unique(leaving), final * size)
    targets = lattice["target"].astype(np.int64)
    arcs, targets = ranges(*(np.searchsorted(nodes, (targets + i) * size) for i in (0, 1)))
    order = np.argsort(targets, kind="stable")
    split = lattice[arcs[order]]
    split["source"], split["target"] = np.searchsorted(nodes, leaving)[arcs[order]], targets[order]
    return split


def acoustic_scores(
    lattice: Lattice, models: Sequence[StateScorer], features: Floats, dictionary: Dictionary
) -> Floats:
    """Return (models, arcs) log-likelihoods of (frames, dimensions) features.

    The lattice comes from `between_phones`. Words keep their times, and are aligned within them.
    """
    scores = np.zeros((len(models), len(lattice)), np.float32)
    spoken = np.flatnonzero(lattice["target"] < lattice["target"].max(initial=0))
    if len(spoken):
        chains, contexts, ends, places = _chains(lattice, spoken, dictionary)
        for row, model in zip(scores, models, strict=True):
            states = model.tying.ravel()[contexts]
            row[spoken] = _likelihoods(model, features, chains.copy(), states, ends)[places]
    return scores


def shard_scores(
    lattices: Sequence[Lattice],
    models: Sequence[StateScorer],
    features: Features,
    shard: Shard,
    dictionary: Dictionary,
    workers: Workers,
) -> list[Floats]:
    """Return the `acoustic_scores` of each of a shard's lattices."""
    scores = []
    for lattice, frames in zip(lattices, features.utterances(shard), strict=True):
        workers.pulse()
        scores.append(acoustic_scores(lattice, models, frames, dictionary))
    return scores


def _chains(
    lattice: Lattice, spoken: Longs, dictionary: Dictionary
) -> tuple[Records, Longs, Longs, Longs]:
    """Return CHAINs, their states' contexts, their ends, and the place of each arc's own end."""
    phones, first_phone = dictionary.pron_phones, dictionary.first_phone
    before, after = np.full((2, lattice["target"][-1] + 1), PAUSE)
    before[lattice["target"]] = phones[first_phone[lattice["pron"] + 1] - 1]
    after[lattice["source"]] = phones[first_phone[lattice["pron"]]]
    arcs = lattice[spoken]
    sides = np.where(arcs["pron"] == PAUSE, PAUSE, [before[arcs["source"]], after[arcs["target"]]])
    sizes = len(dictionary.phones), len(dictionary.phones)
    columns = arcs["start"], arcs["pron"], *sides
    keys = np.ravel_multi_index(columns, (arcs["end"].max(), len(first_phone), *sizes))
    _, examples, owners = np.unique(keys, return_index=True, return_inverse=True)
    stops, places = np.unique(owners << 32 | arcs["end"], return_inverse=True)
    ends, first_end = stops & 0xFFFFFFFF, np.searchsorted(stops >> 32, np.arange(len(examples) + 1))

    starts, stops = (first_phone[arcs["pron"][examples] + i].astype(np.int64) for i in (0, 1))
    chain, at = ranges(starts, stops)
    opens, closes = at == starts[chain], at == stops[chain] - 1
    lefts = np.where(opens, sides[0, examples][chain], phones[at - 1])
    rights = np.where(closes, sides[1, examples][chain], phones.take(at + 1, mode="clip"))
    places_in_word = FIRST * opens + LAST * closes
    first_states = phones[at], places_in_word, lefts, rights, np.zeros_like(at)
    contexts = np.ravel_multi_index(first_states, context_shape(sizes[0]))

    chains, edges = np.empty(len(examples), _CHAIN), STATES_PER_PHONE * offsets_of(stops - starts)
    chains["start"], chains["end"] = arcs["start"][examples], ends[first_end[1:] - 1]
    chains["first"], chains["last"], chains["next"] = edges[:-1], edges[1:] - 1, first_end[:-1]
    return chains, (contexts[:, None] + np.arange(STATES_PER_PHONE)).ravel(), ends, places


def _likelihoods(
    model: StateScorer, features: Floats, chains: Records, states: Ints, ends: Longs
) -> Doubles:
    codes, found = model.encode(features), np.empty(len(ends))
    best, wanted = np.full(len(states), -np.inf), np.empty(states.max() + 1, np.bool_)
    for start in range(0, len(codes), _FRAMES_AT_ONCE):
        block = codes[start : start + _FRAMES_AT_ONCE]
        _mark_states(chains, states, start, start + len(block), wanted)
        if wanted.any():
            scores = model.score(block, np.flatnonzero(wanted))
            _advance(chains, states, wanted.cumsum() - 1, scores, start, best, ends, found)
    return found


@tight_kernel
def _mark_states(chains: Records, states: Ints, start: int, end: int, wanted: Flags) -> None:
    for state in range(len(wanted)):
        wanted[state] = False
    for chain in chains:
        if chain["start"] < end and chain["end"] > start:
            for i in range(chain["first"], chain["last"] + 1):
                wanted[states[i]] = True


@tight_kernel
def _advance(
    chains: Records,
    states: Ints,
    columns: Longs,
    scores: Floats,
    start: int,
    best: Doubles,
    ends: Longs,
    found: Doubles,
) -> None:
    """Take every chain's Viterbi scores, `best`, through a block of frames."""
    for chain in chains:
        for frame in range(max(start, chain["start"]), min(start + len(scores), chain["end"])):
            row, entering = scores[frame - start], 0.0 if frame == chain["start"] else -np.inf
            for i in range(np.uint32(chain["first"]), np.uint32(chain["last"] + 1)):
                stayed = best[i]
                best[i] = max(stayed, entering) + row[np.uint32(columns[np.uint32(states[i])])]
                entering = stayed
            if frame + 1 == ends[chain["next"]]:
                found[chain["next"]] = best[chain["last"]]
                chain["next"] += 1
