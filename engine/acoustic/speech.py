"""A set of utterances, cut into shards whose features are streamed from the workspace."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from hearwood.engine.acoustic.loudness import talking
from hearwood.engine.acoustic.mfcc import CEPSTRA, FRAMES_PER_SECOND, mfcc
from hearwood.engine.arrays import Doubles, Flags, Floats, Ints, Longs, offsets_of
from hearwood.engine.corpus.audio import read_utterance
from hearwood.engine.corpus.utterance import Utterance
from hearwood.engine.packing import stored
from hearwood.engine.workers import Workers, shared
from hearwood.storage.artefacts import Artefacts, fingerprint

_VERSION = 1
# Shards depend on the data alone, so that any number of jobs adds up the same partial sums.
_SHARDS_WANTED = 16
_SHARD_SECONDS = (60, 500)
_STORED_SECONDS = 240


@dataclass(frozen=True)
class Cepstra:
    """Utterance i's frames are `values[first[i]:first[i + 1]]`."""

    values: Floats
    first: Longs

    @classmethod
    def of(cls, parts: Sequence[Floats]) -> "Cepstra":
        return cls(np.concatenate(parts), offsets_of([len(part) for part in parts]))

    def split(self) -> list[Floats]:
        return [self.values[start:end] for start, end in pairwise(self.first)]


@shared
@dataclass(frozen=True, eq=False)
class Shard:
    """The unit of work: some utterances, by their places in the set, and a way to their frames."""

    places: Longs
    speakers: Ints
    first: Longs
    load: Callable[[], Cepstra]

    @property
    def frames(self) -> int:
        return int(self.first[-1])

    def per_frame(self, values: Floats) -> Floats:
        """Give each frame the value that its utterance has in an array over the whole set."""
        return np.repeat(values[self.places], np.diff(self.first))


@shared
@dataclass(frozen=True, eq=False)
class Speech:
    """Utterances in order of speaker.

    `means` is each speaker's (CEPSTRA,) mean while talking, and `silent` marks the utterances in
    which nobody talks. `key` stands for it all in the names of artefacts.
    """

    shards: list[Shard]
    means: Floats
    silent: Flags
    key: str = ""

    def __len__(self) -> int:
        return len(self.silent)

    @cached_property
    def lengths(self) -> Longs:
        """Each utterance's number of frames; zero for those that `select` left out."""
        lengths = np.zeros(len(self), np.int64)
        for shard in self.shards:
            lengths[shard.places] = np.diff(shard.first)
        return lengths

    @cached_property
    def places(self) -> Longs:
        return np.concatenate([np.empty(0, np.int64), *(shard.places for shard in self.shards)])

    def select(self, places: Longs) -> "Speech":
        """Return a view of some utterances, which keep their places and speakers."""
        wanted = np.zeros(len(self), bool)
        wanted[places] = True
        parts = [(shard, np.flatnonzero(wanted[shard.places])) for shard in self.shards]
        shards = [_part_of(shard, rows) for shard, rows in parts if len(rows)]
        return replace(self, shards=shards, key=fingerprint(self.key, wanted))

    def sample(self, seconds: float) -> "Speech":
        """Return a view of about this much speech, spread evenly over the speakers."""
        chosen = self._thinned(self.places, seconds)
        return self if len(chosen) == len(self.places) else self.select(chosen)

    def sample_each_speaker(self, seconds: float) -> "Speech":
        """Return a view with at most about this much of every speaker."""
        speakers = np.concatenate([shard.speakers for shard in self.shards])
        groups = np.split(self.places, np.flatnonzero(np.diff(speakers)) + 1)
        return self.select(np.concatenate([self._thinned(group, seconds) for group in groups]))

    def by_speaker(self, seconds: float) -> "Speech":
        """Return a view whose shards part only speakers with more than this, in equal parts."""
        speakers = np.concatenate([shard.speakers for shard in self.shards])
        lengths = self.lengths[self.places] / FRAMES_PER_SECOND
        whole = np.bincount(speakers, lengths)[speakers] + 1e-3
        starts = _stretch_starts(speakers, lengths, whole / np.ceil(whole / seconds))
        edges = offsets_of([len(shard.places) for shard in self.shards])
        _, firsts = np.unique(np.searchsorted(edges, starts, "right"), return_index=True)
        groups = np.split(self.places, starts[firsts[1:]])
        return replace(self, shards=[_joined(self.select(group).shards) for group in groups])

    def _thinned(self, places: Longs, seconds: float) -> Longs:
        share = min(1, seconds * FRAMES_PER_SECOND / max(1, self.lengths[places].sum()))
        count = max(1, round(share * len(places)))
        return places[np.arange(count) * len(places) // count]


def extract(
    utterances: Sequence[Utterance], rate: int, artefacts: Artefacts, workers: Workers
) -> Speech:
    """Compute the cepstra that the workspace lacks. Each speaker's utterances stand together."""
    speakers = np.unique([each.speaker for each in utterances], return_inverse=True)[1]

    # Cepstra are stored by speaker, so that they are found again however the speakers are split.
    seconds = np.array([each.seconds for each in utterances])
    starts = _stretch_starts(speakers, seconds, _STORED_SECONDS)

    def stored_from(start: int, end: int) -> list[Floats]:
        mine = utterances[start:end]

        def compute() -> Cepstra:
            return Cepstra.of([mfcc(read_utterance(each, rate), rate) for each in mine])

        key = fingerprint(_VERSION, rate, [each.digest for each in mine])
        return stored(artefacts, Cepstra, key, compute).split()

    @shared
    def load(places: Longs) -> Cepstra:
        edges = [*np.intersect1d(starts, places).tolist(), places[-1] + 1]
        return Cepstra.of([part for span in pairwise(edges) for part in stored_from(*span)])

    # With all of a file's length on its first utterance, no shard ends inside it.
    lengths = np.bincount(starts, np.add.reduceat(seconds, starts), len(seconds))
    speech = shard_speech(speakers, lengths.tolist(), load, workers)
    key = fingerprint(_VERSION, rate, [each.digest for each in utterances], speakers)
    return replace(speech, key=key)


def shard_speech(
    speakers: Longs, seconds: Sequence[float], load: Callable[[Longs], Cepstra], workers: Workers
) -> Speech:
    """Cut utterances into shards. `load` gives the cepstra of the utterances at some places."""
    if (np.diff(speakers) < 0).any():
        raise ValueError("utterances must be in order of speaker")
    ends = np.cumsum(seconds)
    shard_of = ends // np.clip(ends[-1] / _SHARDS_WANTED + 0.01, *_SHARD_SECONDS)

    def prepare(places: Longs) -> tuple[Longs, Doubles]:
        cepstra = load(places)
        return cepstra.first, np.stack([_sum_while_talking(frames) for frames in cepstra.split()])

    groups = np.split(np.arange(len(speakers)), np.flatnonzero(np.diff(shard_of)) + 1)
    firsts, parts = zip(*workers.map(prepare, groups), strict=True)
    shards = [
        Shard(places, speakers[places].astype(np.int32), first, partial(load, places))
        for places, first in zip(groups, firsts, strict=True)
    ]
    sums, totals = np.concatenate(parts), np.zeros((speakers.max() + 1, CEPSTRA + 1))
    np.add.at(totals, speakers, sums)
    means = (totals[:, :-1] / np.maximum(1, totals[:, -1:])).astype(np.float32)
    return Speech(shards, means, silent=sums[:, -1] == 0)


def _stretch_starts(speakers: Ints | Longs, seconds: Doubles, longest: float | Doubles) -> Longs:
    """Return the utterances at which a speaker begins, or has gone on for `longest` again."""
    before = np.cumsum(seconds) - seconds
    stretch = (before - before[np.searchsorted(speakers, speakers)] + 1e-4) // longest
    return np.flatnonzero(np.diff(speakers, prepend=-1) | (np.diff(stretch, prepend=0) != 0))


def _joined(shards: Sequence[Shard]) -> Shard:
    def load() -> Cepstra:
        return Cepstra.of([part for shard in shards for part in shard.load().split()])

    columns = ((shard.places, shard.speakers, np.diff(shard.first)) for shard in shards)
    places, speakers, lengths = map(np.concatenate, zip(*columns, strict=True))
    return Shard(places, speakers, offsets_of(lengths), load)


def _part_of(shard: Shard, rows: Longs) -> Shard:
    def load() -> Cepstra:
        whole = shard.load().split()
        return Cepstra.of([whole[row] for row in rows])

    first = offsets_of(np.diff(shard.first)[rows])
    return Shard(shard.places[rows], shard.speakers[rows], first, load)


def _sum_while_talking(frames: Floats) -> Doubles:
    # A mean over all frames would depend on how tightly the recordings were cut.
    spoken = frames[talking(frames[:, 0])]
    return np.append(spoken.sum(axis=0, dtype=float), len(spoken))
