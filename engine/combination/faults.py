"""Keeping a member that loops, or that heard something else altogether, out of the vote."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, combinations

import numpy as np

from hearwood.engine.arrays import Doubles, Flags, Longs
from hearwood.engine.hypotheses import Words
from hearwood.engine.scoring.encoding import Encoded, Encoder, count_edits

_LONGEST_PHRASE = 40
# A loop says a phrase this many more times, and adds at least this many words.
_FEWEST_REPEATS, _FEWEST_WORDS = 3, 8
# A stray is this far from every other member, where two of those are this near each other.
_FAR, _NEAR, _FEWEST_TO_STRAY = 0.85, 0.5, 8
# A member has dropped out if it lacks this many words in a row that most of the others have.
_FEWEST_TO_DROP_OUT = 20


def words_outside_loops(text: Encoded, voting: Flags) -> Longs:
    """Return the places of the words to keep. `text` has a sequence for each of `voting`'s cells.

    A repeated phrase is kept once, unless most of the members repeat it in that utterance.
    """
    sequence_of = np.repeat(np.arange(len(text)), np.diff(text.offsets))
    loops = defaultdict(list)
    looping = np.zeros(len(text.ids), np.bool_)
    for period in range(1, _LONGEST_PHRASE + 1):
        echoes = np.flatnonzero(text.ids[period:] == text.ids[:-period])
        echoes = echoes[sequence_of[echoes] == sequence_of[echoes + period]] + period
        edges = np.append(np.flatnonzero(np.diff(echoes, prepend=-2) > 1), len(echoes))
        for run in np.flatnonzero(np.diff(edges) >= max(_FEWEST_WORDS, _FEWEST_REPEATS * period)):
            begin, length = int(echoes[edges[run]]), int(edges[run + 1] - edges[run])
            if not looping[begin + length // 2]:
                looping[begin : begin + length] = True
                loops[int(sequence_of[begin])].append((begin, length - length % period, period))
    kept, strings = np.ones(len(text.ids), np.bool_), text.strings() if loops else []
    for sequence, own in loops.items():
        utterance = sequence % voting.shape[1]
        peers = strings[utterance :: voting.shape[1]]
        for begin, length, period in own:
            start = begin - text.offsets[sequence]
            # Half the run will do for another member, which may have misheard some of it.
            repeats = max(2, min(length // period // 2, _FEWEST_WORDS // period + 1))
            echo = strings[sequence][start : start + period * repeats]
            if 2 * sum(echo in peer for peer in peers) <= voting[:, utterance].sum():
                kept[begin : begin + length] = False
    return np.flatnonzero(kept)


def measure_distances(text: Encoded, voting: Flags) -> Doubles:
    """Return the edits between members, as (members, members, utterances); NaN if one abstains."""
    members, count = voting.shape
    strings = text.strings()
    own = [strings[member * count : (member + 1) * count] for member in range(members)]
    edits = np.full((members, members, count), np.nan)
    for a, b in combinations(range(members), 2):
        edits[a, b] = edits[b, a] = np.where(
            voting[a] & voting[b], count_edits(own[a], own[b]), np.nan
        )
    return edits


def find_strays(edits: Doubles, lengths: Longs) -> Flags:
    """Return, as (members, utterances), who has next to nothing in common with those who agree."""
    longer = np.maximum(np.maximum(lengths[:, None], lengths), 1)
    nearest = np.where(np.isnan(edits), np.inf, edits / longer).min(axis=1)
    agreed = ((nearest < _NEAR) & (lengths >= _FEWEST_TO_STRAY)).any(axis=0)
    strays: Flags = (nearest > _FAR) & np.isfinite(nearest) & agreed
    return strays


def find_dropouts(silent: Flags, backed: Flags, utterance_of: Longs) -> Flags:
    """Return the slots where a member has stopped, or skips a passage. All arrays are by slot."""
    runs = np.cumsum(~silent | (np.diff(utterance_of, prepend=-1) > 0))
    dropped: Flags = silent & (np.bincount(runs, silent & backed) >= _FEWEST_TO_DROP_OUT)[runs]
    return dropped


def trusted_members(members: Sequence[Sequence[Words]]) -> Flags:
    """Return, as (members, utterances), who neither strays nor mostly loops, unless all do."""
    text = Encoder().encode(list(chain.from_iterable(members)))
    lengths = np.diff(text.offsets).reshape(len(members), -1)
    speaking = lengths > 0
    kept = np.diff(text.only(words_outside_loops(text, speaking)).offsets).reshape(lengths.shape)
    sound = (2 * kept >= lengths) & ~find_strays(measure_distances(text, speaking), lengths)
    trusted: Flags = sound | ~(sound & speaking).any(axis=0)
    return trusted
