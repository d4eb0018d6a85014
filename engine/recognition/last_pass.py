"""A new search by an ensemble that has learned from what it heard the first time."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from hearwood.engine.acoustic.adaptation import adapt
from hearwood.engine.acoustic.features import Features
from hearwood.engine.acoustic.mfcc import FRAMES_PER_SECOND
from hearwood.engine.acoustic.speech import Shard
from hearwood.engine.acoustic.transcribed import Aligned, Transcripts, align_speech
from hearwood.engine.arrays import Doubles, Ints, Longs
from hearwood.engine.decoding.decoder import Decoder, Limits
from hearwood.engine.decoding.joint import mixed, with_a_share
from hearwood.engine.decoding.lattice import Lattice
from hearwood.engine.decoding.lexical_tree import LexicalTree
from hearwood.engine.decoding.segments import acoustic_scores
from hearwood.engine.hypotheses import Hypothesis
from hearwood.engine.neural.lessons import Stretch
from hearwood.engine.neural.model import NeuralModel
from hearwood.engine.neural.training import adapt_network
from hearwood.engine.progress import Progress
from hearwood.engine.recognition.recogniser import LastPassSettings, Model, TunedModel, first_of
from hearwood.engine.workers import Workers

_SECONDS_A_SPEAKER = 600
_SURE = 0.7


class LastPass:
    """One member searches, and all score its lattices by their `shares`.

    If it adapts, each speaker's transform and a copy of each network are first trained on the
    words that the ensemble was sure of.
    """

    def __init__(
        self,
        members: Sequence[TunedModel],
        shares: Doubles,
        settings: LastPassSettings,
        lexical: LexicalTree,
        limits: Limits,
    ) -> None:
        self._first, self._dictionary = first_of(members), lexical.dictionary
        searcher, self._adapts = members[settings.searcher], settings.adapts
        others = np.where(np.arange(len(members)) == settings.searcher, 0, shares)
        models, others = with_a_share([each.model for each in members], others)
        self._models = [*models, searcher.model]
        self._shares = np.append(others, shares[settings.searcher])
        self._decoder = Decoder(lexical, searcher.model.tying, searcher.weights, limits)

    def plan(
        self, features: Features, heard: Sequence[Hypothesis], workers: Workers
    ) -> tuple[Features, Callable[[Shard], list[Lattice]]]:
        """Return the features in new shards, and the task that gives a shard's lattices."""
        features = features.of(features.speech.by_speaker(_SECONDS_A_SPEAKER))
        transcripts = Transcripts([each.words or None for each in heard], self._dictionary)
        doubts = [*map(_doubtful_frames, heard)]

        def hear(shard: Shard) -> list[Lattice]:
            own = features.of(replace(features.speech, shards=[shard]), cache=True)
            contexts = np.full(shard.frames, -1, np.int32)
            if self._adapts:
                data = self._readapted(own, transcripts, doubts)
                own, [contexts] = data.features, data.contexts
            return self._searched(own, shard, contexts, workers)

        return features, hear

    def _readapted(
        self, features: Features, transcripts: Transcripts, doubts: Sequence[Longs]
    ) -> Aligned:
        data = align_speech(self._first, features, transcripts, Workers(None, 1, Progress()))
        [shard], [contexts] = features.speech.shards, data.contexts
        for place, start in zip(shard.places, shard.first, strict=False):
            for begins, ends in start + doubts[place]:
                contexts[begins:ends] = -1
        # The second estimate starts from frames that are nearer their own Gaussians.
        return data if features.transforms is None else adapt(self._first, adapt(self._first, data))

    def _searched(
        self, features: Features, shard: Shard, contexts: Ints, workers: Workers
    ) -> list[Lattice]:
        lattices, values, utterances = [], features.read(shard), features.utterances(shard)
        for _, group in groupby(range(len(utterances)), shard.speakers.__getitem__):
            rows = list(group)
            mine = slice(shard.first[rows[0]], shard.first[rows[-1] + 1])
            speaker = Stretch(values[mine], contexts[mine])
            *others, searcher = (_adapted(model, speaker, workers) for model in self._models)
            for frames in map(utterances.__getitem__, rows):
                workers.pulse()
                lattice = self._decoder.recognise(searcher, frames)
                scores = acoustic_scores(lattice, others, frames, self._dictionary)
                scores = np.vstack([scores, lattice["acoustic"]])
                lattices.append(mixed(lattice, scores, self._shares))
        return lattices


def _adapted(model: Model, speaker: Stretch, workers: Workers) -> Model:
    if isinstance(model, NeuralModel) and (speaker.contexts >= 0).any():
        return adapt_network(model, speaker, workers)
    return model


def _doubtful_frames(heard: Hypothesis) -> Longs:
    """Return a (start, end) row for each word that may well be wrong."""
    spans = np.reshape(heard.times or (), (-1, 2))[np.less(heard.confidences or (), _SURE)]
    return np.asarray(np.round(spans * FRAMES_PER_SECOND), np.int64)
