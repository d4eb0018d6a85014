"""What all members of an ensemble start from: features, and a good alignment of them."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from hearwood.engine.acoustic.features import Features, delta_projection
from hearwood.engine.acoustic.monophones import train_monophones
from hearwood.engine.acoustic.speech import Speech
from hearwood.engine.acoustic.training import Size, train_triphones
from hearwood.engine.acoustic.transcribed import Aligned, Transcripts, align_speech
from hearwood.engine.arrays import Floats, Ints
from hearwood.engine.workers import Workers

# Models that only serve to align gain nothing from more speech than this.
_ALIGNER_SECONDS = 5000


@dataclass(frozen=True)
class Foundation:
    """`contexts` aligns every frame of the training set, in the order of its shards."""

    projection: Floats
    contexts: Ints

    def training_data(self, speech: Speech, transcripts: Transcripts, workers: Workers) -> Aligned:
        ends = np.cumsum([shard.frames for shard in speech.shards])
        weights = np.ones(len(speech.utterances), np.float32)
        features = Features(speech, self.projection)
        return Aligned(features, transcripts, np.split(self.contexts, ends[:-1]), weights, workers)


def lay_foundation(
    speech: Speech, transcripts: Transcripts, workers: Workers, rng: Generator
) -> Foundation:
    """Go from a flat start through monophones to small triphones, and align with those."""
    stage = workers.progress.stage
    with stage("Monophones", 0.5):
        model = train_monophones(speech, transcripts, workers, rng)
    with stage("First triphones", 0.4):
        sample = Features(speech.sample(_ALIGNER_SECONDS), delta_projection())
        with stage("", 0.2):
            data = align_speech(model, sample, transcripts, workers)
        model, _ = train_triphones(data, Size(), rng, passes=12, realign_every=5)
    with stage("Aligning", 0.1):
        data = align_speech(model, Features(speech, delta_projection()), transcripts, workers)
    return Foundation(delta_projection(), np.concatenate(data.contexts))
