"""A set of utterances, cut into shards whose features are streamed from the workspace."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from hearwood.engine.acoustic.mfcc import CEPSTRA, FRAMES_PER_SECOND, mfcc
from hearwood.engine.arrays import Flags, Floats, Ints, Longs, offsets_of
from hearwood.engine.corpus.audio import read_audio
from hearwood.engine.corpus.utterance import Utterance
from hearwood.engine.packing import stored
from hearwood.engine.workers import Workers
from hearwood.storage.artefacts import Artefacts, fingerprint

_VERSION = 1
# Shards depend on the data alone, so that any number of jobs adds up the same partial sums.
_SHARDS_WANTED = 16
_SHARD_SECONDS = (20, 500)


@dataclass(frozen=True)
class Cepstra:
    """Utterance i's frames are `values[first[i]:first[i + 1]]`."""

    values: Floats
    first: Longs

    def split(self) -> list[Floats]:
        return [self.values[start:end] for start, end in pairwise(self.first)]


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


@dataclass(frozen=True, eq=False)
class Speech:
    """Utterances in order of speaker. `means` is each speaker's (CEPSTRA,) mean while talking."""

    utterances: list[Utterance]
    shards: list[Shard]
    means: Floats
    key: str

    @cached_property
    def lengths(self) -> Longs:
        """Each utterance's number of frames; zero for those that `select` left out."""
        lengths = np.zeros(len(self.utterances), np.int64)
        for shard in self.shards:
            lengths[shard.places] = np.diff(shard.first)
        return lengths

    @cached_property
    def places(self) -> Longs:
        return np.concatenate([shard.places for shard in self.shards])

    def select(self, places: Longs) -> "Speech":
        """Return a view of some utterances, which keep their places and speakers."""
        parts = [(shard, np.flatnonzero(np.isin(shard.places, places))) for shard in self.shards]
        shards = [_part_of(shard, rows) for shard, rows in parts if len(rows)]
        return Speech(self.utterances, shards, self.means, fingerprint(self.key, np.sort(places)))

    def sample(self, seconds: float) -> "Speech":
        """Return a view of about this much speech, spread evenly over the speakers."""
        share = seconds * FRAMES_PER_SECOND / max(1, self.lengths.sum())
        if share >= 1:
            return self
        count = max(1, round(share * len(self.places)))
        return self.select(self.places[np.arange(count) * len(self.places) // count])


def extract(
    utterances: Sequence[Utterance], rate: int, artefacts: Artefacts, workers: Workers
) -> Speech:
    """Compute the cepstra that the workspace does not hold yet."""
    ordered = sorted(utterances, key=lambda utterance: (utterance.speaker, utterance.id))
    speakers = np.unique([each.speaker for each in ordered], return_inverse=True)[1]
    ends = np.cumsum([each.seconds for each in ordered])
    shard_of = ends // np.clip(ends[-1] / _SHARDS_WANTED + 0.01, *_SHARD_SECONDS)

    def prepare(places: Longs) -> tuple[Shard, Floats]:
        mine = [ordered[place] for place in places]
        key = fingerprint(_VERSION, rate, [each.digest for each in mine])

        def load() -> Cepstra:
            return stored(artefacts, Cepstra, key, lambda: _compute(mine, rate))

        cepstra = load()
        sums = np.stack([_sum_while_talking(frames) for frames in cepstra.split()])
        return Shard(places, speakers[places].astype(np.int32), cepstra.first, load), sums

    groups = np.split(np.arange(len(ordered)), np.flatnonzero(np.diff(shard_of)) + 1)
    shards, sums = zip(*workers.map(prepare, groups), strict=True)
    totals = np.zeros((speakers.max() + 1, CEPSTRA + 1))
    np.add.at(totals, speakers, np.concatenate(sums))
    means = (totals[:, :-1] / np.maximum(1, totals[:, -1:])).astype(np.float32)
    key = fingerprint(_VERSION, rate, [each.digest for each in ordered], speakers)
    return Speech(ordered, list(shards), means, key)


def _compute(utterances: Sequence[Utterance], rate: int) -> Cepstra:
    return _joined([mfcc(read_audio(each.audio, rate), rate) for each in utterances])


def _joined(parts: Sequence[Floats]) -> Cepstra:
    return Cepstra(np.concatenate(parts), offsets_of([len(part) for part in parts]))


def _part_of(shard: Shard, rows: Longs) -> Shard:
    def load() -> Cepstra:
        whole = shard.load().split()
        return _joined([whole[row] for row in rows])

    first = offsets_of(np.diff(shard.first)[rows])
    return Shard(shard.places[rows], shard.speakers[rows], first, load)


def louder_than_pauses(loudness: Floats) -> Flags:
    """Guess which of an utterance's frames hold speech."""
    if not len(loudness):
        return np.zeros(0, bool)
    ordered = np.sort(loudness)
    quiet, loud = ordered[len(ordered) // 20], ordered[-1 - len(ordered) // 50]
    return np.asarray(loudness > quiet + 0.25 * (loud - quiet))


def _sum_while_talking(frames: Floats) -> Floats:
    # A mean over all frames would depend on how tightly the recordings were cut.
    talking = louder_than_pauses(frames[:, 0]).astype(np.float32)
    return np.append(talking @ frames, talking.sum())
