"""The choices in a word network: each disputed slot's distinct words, and no word."""

import hashlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from hearwood.engine.arrays import Doubles, Floats, Ints, Longs, offsets_of
from hearwood.engine.combination.alignment import place, sketch_spellings
from hearwood.engine.combination.gaps import NOTHING
from hearwood.engine.combination.network import WordNetwork
from hearwood.engine.hypotheses import Words
from hearwood.engine.scoring.encoding import Encoded

EDGE = -2  # stands for what lies beyond an utterance


class Candidates:
    """Candidate c is the word `word[c]` in the network's slot `slot[c]`.

    Those of the d-th disputed slot run from `offsets[d]`, the most typical member's first.
    """

    def __init__(self, network: WordNetwork) -> None:
        self.network = network
        self.weights = network.weights[network.utterance_of].astype(np.float32)
        words = network.words
        self.disputed = np.flatnonzero(((words != words[:, :1]) & (self.weights > 0)).any(axis=1))
        entries = np.pad(words[self.disputed], ((0, 0), (0, 1)), constant_values=NOTHING)
        repeated = np.tril(entries[:, :, None] == entries[:, None], -1).any(axis=2)
        self.group, column = np.nonzero(~repeated)
        self.offsets = offsets_of((~repeated).sum(axis=1))
        self.slot, self.word = self.disputed[self.group], entries[self.group, column]
        # (candidates, columns): the weights of those who vote for it
        self.votes = (words[self.slot] == self.word[:, None]) * self.weights[self.slot]
        self.share: Floats = self.votes.sum(axis=1)

    def best(self, scores: Floats | Doubles) -> Longs:
        """Return each disputed slot's first candidate with the highest score."""
        leaders = np.flatnonzero(
            scores == np.maximum.reduceat(scores, self.offsets[:-1])[self.group]
        )
        return leaders[np.searchsorted(leaders, self.offsets[:-1])]

    def path(self, chances: Floats) -> tuple[Ints, Doubles]:
        """Return every slot's likeliest word id, or NOTHING, and its probability."""
        best, words = self.best(chances), self.network.words[:, 0].copy()
        sure = np.ones(len(words))
        words[self.disputed], sure[self.disputed] = self.word[best], chances[best]
        return words, sure

    def neighbours(self, path: Ints, slots: Longs, steps: Sequence[int]) -> Ints:
        """Return the words of a path that lie so many words after each slot, or before; or EDGE."""
        spoken = np.flatnonzero(path != NOTHING)
        before, after = (np.searchsorted(spoken, slots, side) for side in ("left", "right"))
        places = np.stack([before + n if n < 0 else after + n - 1 for n in steps], axis=1)
        found = np.append(spoken, 0)[np.clip(places, -1, len(spoken))]
        owners = self.network.utterance_of
        inside = (places >= 0) & (places < len(spoken)) & (owners[found] == owners[slots, None])
        return np.where(inside, path[found], np.int32(EDGE))

    def nearby(self, values: Floats, reach: int, prior: float) -> Doubles:
        """Average (slots, columns) values around each candidate, with `prior` for its own slot."""
        slot, network = self.disputed, self.network
        first, end = (network.offsets[network.utterance_of[slot] + n] for n in (0, 1))
        sums = np.vstack([np.zeros(values.shape[1]), values.cumsum(axis=0, dtype=np.float64)])
        low, high = np.maximum(first, slot - reach), np.minimum(end, slot + reach + 1)
        means: Doubles = (sums[high] - sums[low] - values[slot] + prior) / (high - low)[:, None]
        return means[self.group]

    def truth(self, references: Sequence[Words]) -> tuple[Ints, Encoded, Longs]:
        """Return each slot's word in the references, or NOTHING; those; and each word's slot."""
        network = self.network
        said = network.encoder.encode(references)
        untimed = np.full(len(said.ids), np.nan)
        found = place(network.slots, said, untimed, sketch_spellings(network.encoder.words))
        words = np.full(len(network.words), NOTHING, np.int32)
        words[found.before[found.joins]] = said.ids[found.joins]
        return words, said, np.minimum(found.before, len(words) - 1)

    @cached_property
    def vocabulary(self) -> list[str]:
        """Indexed by word id, by EDGE and by NOTHING."""
        return [*self.network.encoder.words, " ", ""]

    @cached_property
    def hashes(self) -> Longs:
        """A number for each word of the vocabulary, which is the same in every network."""
        digests = (
            hashlib.blake2b(w.encode(errors="replace"), digest_size=8) for w in self.vocabulary
        )
        return np.frombuffer(b"".join(digest.digest() for digest in digests), "<i8")
