"""Speech with its transcripts, and passes over it once it is aligned."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

import numpy as np

from hearwood.engine.acoustic.alignment import align
from hearwood.engine.acoustic.dictionary import PAUSE, Dictionary, context_of
from hearwood.engine.acoustic.features import Features
from hearwood.engine.acoustic.model import AcousticModel
from hearwood.engine.acoustic.speech import Shard
from hearwood.engine.acoustic.transcript_graph import transcript_graph
from hearwood.engine.arrays import Doubles, Floats, Ints, Longs, Records
from hearwood.engine.errors import InputError
from hearwood.engine.workers import Memo, Workers, shared

R = TypeVar("R")
NOTHING_ALIGNED = (
    "corpus.train: none of the training utterances could be aligned with its transcript. Check "
    "that the audio holds speech, and that it belongs with the transcripts and the lexicon."
)


@shared
class Transcripts:
    """What each utterance of a set says. None stands for one that cannot be used."""

    def __init__(self, sentences: Sequence[Sequence[str] | None], dictionary: Dictionary) -> None:
        self.dictionary = dictionary
        ids = dictionary.word_ids
        self.words = [
            [ids[w] for w in words] if words is not None and all(w in ids for w in words) else None
            for words in sentences
        ]
        self._graphs = Memo[int, Records]()

    def graph(self, place: int) -> Records | None:
        words = self.words[place]
        if words is not None and place not in self._graphs:
            self._graphs[place] = transcript_graph(words, self.dictionary)
        return self._graphs.get(place)


@dataclass(frozen=True)
class Block:
    """One shard's frames: (frames, dimensions) features, with a context and a weight for each."""

    shard: Shard
    features: Floats
    contexts: Ints
    weights: Floats


@shared
@dataclass(frozen=True)
class Aligned:
    """Weighted training data. `contexts` has an array for each shard, with -1 where unaligned."""

    features: Features
    transcripts: Transcripts
    contexts: list[Ints]
    weights: Floats
    workers: Workers

    def map(self, task: Callable[[Block], R]) -> Iterator[R]:
        def run(pair: tuple[Shard, Ints]) -> R:
            shard, contexts = pair
            weights = shard.per_frame(self.weights) * (contexts >= 0)
            return task(Block(shard, self.features.read(shard), contexts, weights))

        pairs = zip(self.features.speech.shards, self.contexts, strict=True)
        return self.workers.map(run, list(pairs))

    def sum(self, task: Callable[[Block], Floats | Doubles]) -> Doubles:
        parts = self.map(task)
        total = next(parts).astype(float)
        for part in parts:
            total += part
        return total

    def talking(self, block: Block) -> Longs:
        """Return the numbers of a block's frames that are aligned with a word."""
        phones = len(self.transcripts.dictionary.phones)
        return np.flatnonzero(block.contexts >= context_of(phones, PAUSE + 1, 0, 0, 0))

    def usable(self) -> Floats:
        """Return each utterance's number of aligned frames."""
        speech = self.features.speech
        frames = np.zeros(len(speech), np.float32)
        for shard, contexts in zip(speech.shards, self.contexts, strict=True):
            frames[shard.places] = np.diff(np.append(0, np.cumsum(contexts >= 0))[shard.first])
        return frames

    def require_frames(self) -> None:
        if not self.usable() @ self.weights:
            raise InputError(NOTHING_ALIGNED)

    def realigned(self, model: AcousticModel) -> "Aligned":
        return align_speech(model, self.features, self.transcripts, self.workers, self.weights)


def align_speech(
    model: AcousticModel,
    features: Features,
    transcripts: Transcripts,
    workers: Workers,
    weights: Floats | None = None,
) -> Aligned:
    """Align every utterance that has a transcript and some weight."""
    mine = np.ones(len(transcripts.words), np.float32) if weights is None else weights

    def run(shard: Shard) -> Ints:
        values, contexts = features.read(shard), np.full(shard.frames, -1, np.int32)
        for place, (start, end) in zip(shard.places, pairwise(shard.first), strict=True):
            graph = transcripts.graph(place) if mine[place] else None
            if graph is not None and (found := align(model, graph, values[start:end])):
                contexts[start:end] = found.contexts
        return contexts

    contexts = list(workers.map(run, features.speech.shards))
    return Aligned(features, transcripts, contexts, mine, workers)
