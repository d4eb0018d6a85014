"""What other utterances say about a candidate: in the references, and among the members' words.

Nothing is ever counted from the part that is being judged, so the counts that the chooser learns
from are of the same kind as those it will meet.
"""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from rapidfuzz.distance import Postfix, Prefix

from hearwood.engine.arrays import Doubles, Flags, Floats, Ints, Longs
from hearwood.engine.combination.candidates import EDGE, Candidates
from hearwood.engine.combination.gaps import NOTHING
from hearwood.engine.scoring.encoding import Encoded

_MIX = np.int64(0x2545F4914F6CDD1D)
_NEARBY = 100  # slots of a long utterance that count as one part
_PATTERNS = ((0,), (-1, 0), (0, 1), (-1, 0, 1), (-2, -1, 0), (0, 1, 2))


class _Counts:
    """Weights summed by key, which can be asked for without one part's."""

    def __init__(self, keys: Longs, parts: Longs, weights: Doubles | Floats | Flags) -> None:
        self._keys, places = np.unique(np.append(keys, _key(keys, parts)), return_inverse=True)
        self._sums = np.bincount(places, np.tile(weights, 2))

    def outside(self, keys: Longs, parts: Longs) -> Doubles:
        return np.log1p(np.maximum(self._sum(keys) - self._sum(_key(keys, parts)), 0))

    def _sum(self, keys: Longs) -> Doubles:
        if not len(self._keys):
            return np.zeros(len(keys))
        places = self._keys.searchsorted(keys).clip(max=len(self._keys) - 1)
        return np.where(self._keys[places] == keys, self._sums[places], 0)


@dataclass(frozen=True)
class Text:
    """Words with their neighbours, as hashes at the steps -2 to 2; their parts; their weights."""

    windows: Longs
    parts: Longs
    weights: Doubles


def text_of(found: Candidates, words: Encoded, parts: Longs, weights: Doubles) -> Text:
    owners = np.repeat(np.arange(len(words)), np.diff(words.offsets))
    places = np.arange(len(owners))[:, None] + np.arange(-2, 3)
    inside = (places >= words.offsets[owners, None]) & (places < words.offsets[owners + 1, None])
    ids = np.where(inside, words.ids[places.clip(0, len(owners) - 1)], EDGE)
    return Text(found.hashes[ids], parts, weights)


def nearby_parts(found: Candidates, salt: int) -> Longs:
    """Return a number for each slot that only those close to it share."""
    network = found.network
    within = np.arange(len(network.words)) - network.offsets[network.utterance_of]
    return _key(network.utterance_of, within // _NEARBY, np.int64(salt))


class Phrases:
    """How often the phrases around a candidate occur in some texts."""

    def __init__(self, texts: Sequence[Text]) -> None:
        windows = np.vstack([text.windows for text in texts])
        parts = np.concatenate([text.parts for text in texts])
        weights = np.concatenate([text.weights for text in texts])
        self._counts = [
            _Counts(_key(*(windows[:, 2 + step] for step in pattern)), parts, weights)
            for pattern in _PATTERNS
        ]

    def features(self, found: Candidates, path: Ints, parts: Longs) -> Iterator[Doubles]:
        """Without a word in the slot, the phrases are those that close the gap."""
        around = found.neighbours(path, found.slot, (-2, -1, 1, 2, 3))
        with_word = np.insert(around[:, :4], 2, found.word, axis=1)
        windows = found.hashes[np.where(found.word[:, None] == NOTHING, around, with_word)]
        for pattern, counts in zip(_PATTERNS, self._counts, strict=True):
            yield counts.outside(_key(*(windows[:, 2 + n] for n in pattern)), parts[found.slot])
        for step in (1, 3):
            yield self._counts[0].outside(_key(windows[:, step]), parts[found.slot])


class Outcomes:
    """How a word fared in the references' disputes: at all, against each rival, and in context."""

    def __init__(self, found: Candidates, path: Ints, right: Flags, parts: Longs) -> None:
        self._counts = []
        for keys, rows in _situations(found, path):
            own = parts[found.slot[rows]]
            surprise = right[rows] - found.share[rows]
            tallies = right[rows], ~right[rows], surprise.clip(0), (-surprise).clip(0)
            self._counts.append([_Counts(keys, own, weights) for weights in tallies])

    def features(self, found: Candidates, path: Ints, parts: Longs) -> Iterator[Doubles]:
        for (keys, rows), tallies in zip(_situations(found, path), self._counts, strict=True):
            won, lost, more, less = (
                each.outside(keys, parts[found.slot[rows]]) for each in tallies
            )
            for values in (won - lost, more - less, np.maximum(won, lost)):
                yield np.bincount(rows, values, len(found.word)) / np.bincount(rows)


def _situations(found: Candidates, path: Ints) -> Iterator[tuple[Longs, Longs]]:
    """Yield keys, and the candidate of each; every candidate has at least one."""
    rows, word = np.arange(len(found.word)), found.hashes[found.word]
    best = found.best(found.share)
    second = found.best(np.where(rows == best[found.group], -1, found.share))
    rival_rows = np.where(rows == best[found.group], second[found.group], best[found.group])
    rival = word[rival_rows]
    before, after = found.hashes[found.neighbours(path, found.slot, (-1, 1))].T
    for key in ((word,), (word, rival), (word, rival, before), (word, rival, after)):
        yield _key(*key), rows
    rivals = found.word[rival_rows].tolist()
    spelled = [
        _difference(*(found.vocabulary[n] for n in pair))
        for pair in zip(found.word.tolist(), rivals, strict=True)
    ]
    yield np.array(spelled, np.int64), rows
    voted, column = np.nonzero(np.column_stack([found.votes, found.share == 0]))
    members = np.pad(found.network.members, ((0, 0), (0, 1)), constant_values=-1)
    yield _key(word[voted], members[found.network.utterance_of[found.slot[voted]], column]), voted


@lru_cache(maxsize=2**17)
def _difference(word: str, rival: str) -> int:
    """Hash what tells two spellings apart, as "u" against "" in colour and color."""
    head = Prefix.similarity(word, rival)
    tail = Postfix.similarity(word[head:], rival[head:])
    own, other = (each[head : len(each) - tail] for each in (word, rival))
    return zlib.crc32(f"{own} {other} {head > 0} {tail > 0}".encode(errors="replace"))


def _key(*parts: Longs | np.int64) -> Longs:
    key = np.zeros(np.shape(parts[0]), np.int64)
    for part in parts:
        key = (key ^ key >> 29 ^ part) * _MIX + 1
    return key
