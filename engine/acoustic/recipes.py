"""What all members of an ensemble start from: a view of speech, and a good alignment."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from hearwood.engine.acoustic.adaptation import adapt
from hearwood.engine.acoustic.features import Features, delta_projection
from hearwood.engine.acoustic.model import AcousticModel
from hearwood.engine.acoustic.monophones import train_monophones
from hearwood.engine.acoustic.projection import decorrelate, discriminate
from hearwood.engine.acoustic.screening import without_misfits
from hearwood.engine.acoustic.speech import Speech
from hearwood.engine.acoustic.training import Schedule, Size, train_triphones
from hearwood.engine.acoustic.transcribed import Aligned, Transcripts, align_speech
from hearwood.engine.arrays import Floats, Ints
from hearwood.engine.workers import Workers

# Models that only lead to the next one gain little from more speech than this.
_ALIGNER_SECONDS = 5000
_ADAPTER_SECONDS = 20_000


@dataclass(frozen=True)
class Adapter:
    """`unadapted` makes a first pass over a new speaker, who is then moved towards `target`."""

    unadapted: AcousticModel
    target: AcousticModel

    def adapt(self, data: Aligned) -> Aligned:
        """Find the speakers' transforms, from an alignment by the unadapted model."""
        steps = adapt, adapt, lambda model, data: data.realigned(model), adapt, adapt
        for step in data.workers.progress.steps(steps):
            data = step(self.target, data)
        return data


@dataclass(frozen=True)
class Foundation:
    """`contexts` aligns every frame of the training set, in the order of its shards."""

    projection: Floats
    contexts: Ints
    adapter: Adapter | None = None
    transforms: Floats | None = None

    def training_data(self, speech: Speech, transcripts: Transcripts, workers: Workers) -> Aligned:
        ends = np.cumsum([shard.frames for shard in speech.shards])
        weights = np.ones(len(speech), np.float32)
        features = Features(speech, self.projection, self.transforms)
        return Aligned(features, transcripts, np.split(self.contexts, ends[:-1]), weights, workers)


def triphone(
    speech: Speech, transcripts: Transcripts, workers: Workers, rng: Generator
) -> Foundation:
    """Cepstra with their differences, the same for every speaker."""
    with workers.progress.stage("", 0.9):
        monophones, model, _ = _first_triphones(speech, transcripts, workers, rng)
    with workers.progress.stage("Aligning", 0.1):
        data = align_speech(model, Features(speech, delta_projection()), transcripts, workers)
        data = without_misfits(monophones, data)
    return Foundation(delta_projection(), np.concatenate(data.contexts))


def adapted(
    speech: Speech, transcripts: Transcripts, workers: Workers, rng: Generator
) -> Foundation:
    """LDA and MLLT, and then speaker-adaptive training."""
    stage, sample = workers.progress.stage, speech.sample(_ADAPTER_SECONDS)
    with stage("", 0.3):
        monophones, model, data = _first_triphones(speech, transcripts, workers, rng)
    with stage("LDA and MLLT", 0.3):
        with stage("", 0.1):
            projection = discriminate(model, data)
            if data.features.speech is not sample:
                data = align_speech(
                    model, Features(sample, delta_projection()), transcripts, workers
                )
        data = replace(data, features=Features(sample, projection))
        schedule = Schedule(
            14, realign_at=(8, 13), transform=decorrelate, transform_at=(2, 4, 6, 9)
        )
        unadapted, data = train_triphones(data, Size(scale=0.5), schedule, rng)
    with stage("Speaker-adaptive training", 0.4):
        with stage("", 0.1):
            data = adapt(unadapted, adapt(unadapted, data))
        schedule = Schedule(12, realign_at=(7, 12), transform=_readapt, transform_at=(2, 4, 8, 11))
        with stage("", 0.9 if sample is speech else 0.3):
            target, data = train_triphones(data, Size(scale=0.5), schedule, rng)
        adapter, projection = Adapter(unadapted, target), data.features.projection
        if sample is not speech:
            with stage("", 0.1):
                data = align_speech(unadapted, Features(speech, projection), transcripts, workers)
            data = adapter.adapt(data)
        data = without_misfits(monophones, data)
    return Foundation(projection, np.concatenate(data.contexts), adapter, data.features.transforms)


RECIPES = {"triphone": triphone, "adapted": adapted}


def _first_triphones(
    speech: Speech, transcripts: Transcripts, workers: Workers, rng: Generator
) -> tuple[AcousticModel, AcousticModel, Aligned]:
    stage = workers.progress.stage
    with stage("Monophones", 0.55):
        monophones = train_monophones(speech, transcripts, workers, rng)
    with stage("First triphones", 0.45):
        sample = Features(speech.sample(_ALIGNER_SECONDS), delta_projection())
        with stage("", 0.2):
            data = align_speech(monophones, sample, transcripts, workers)
        return monophones, *train_triphones(data, Size(), Schedule(12, realign_at=(5, 10)), rng)


def _readapt(model: AcousticModel, data: Aligned) -> tuple[AcousticModel, Aligned]:
    return model, adapt(model, data)
