"""The flat start: a first model from nothing but audio and transcripts."""

from itertools import pairwise

import numpy as np
from numpy.random import Generator

from hearwood.engine.acoustic.dictionary import PAUSE, STATES_PER_PHONE, context_of
from hearwood.engine.acoustic.features import Features, delta_projection
from hearwood.engine.acoustic.loudness import talking
from hearwood.engine.acoustic.mfcc import FRAMES_PER_SECOND
from hearwood.engine.acoustic.model import AcousticModel
from hearwood.engine.acoustic.speech import Shard, Speech
from hearwood.engine.acoustic.training import Schedule, refine, single_gaussians
from hearwood.engine.acoustic.transcribed import NOTHING_ALIGNED, Aligned, Transcripts
from hearwood.engine.acoustic.tree import monophone_tying
from hearwood.engine.arrays import Flags, Ints
from hearwood.engine.errors import InputError
from hearwood.engine.workers import Workers

_SECONDS = 1500
_SCHEDULE = Schedule(14, realign_at=range(1, 15))
_GAUSSIANS_PER_STATE = 5


def train_monophones(
    speech: Speech, transcripts: Transcripts, workers: Workers, rng: Generator
) -> AcousticModel:
    """Train on the shortest utterances, where an even first alignment is least wrong."""
    by_length = np.argsort(speech.lengths, kind="stable")
    by_length = by_length[[transcripts.words[place] is not None for place in by_length]]
    if not len(by_length):
        raise InputError(NOTHING_ALIGNED)
    # With single words only, too few phones would be heard.
    wordy = np.array([len(transcripts.words[place] or ()) > 2 for place in by_length])
    seconds = np.cumsum(speech.lengths[by_length] * np.where(wordy, 1, 0.25)) / FRAMES_PER_SECOND
    shortest = by_length[: np.searchsorted(seconds, _SECONDS) + 1]
    features = Features(speech.select(shortest), delta_projection())

    def spread(shard: Shard) -> Ints:
        loudness = features.read(shard)[:, 0]
        parts = [
            _spread_evenly(transcripts, place, talking(loudness[start:end]))
            for place, (start, end) in zip(shard.places, pairwise(shard.first), strict=True)
        ]
        return np.concatenate(parts)

    with workers.progress.stage("", 0.05):
        contexts = list(workers.map(spread, features.speech.shards))
        weights = np.ones(len(speech), np.float32)
        data = Aligned(features, transcripts, contexts, weights, workers)
        data.require_frames()
        model = single_gaussians(data, monophone_tying(len(transcripts.dictionary.phones)))
    gaussians = _GAUSSIANS_PER_STATE * model.mixtures.states
    return refine(model, data, gaussians, _SCHEDULE, rng)[0]


def _spread_evenly(transcripts: Transcripts, place: int, loud: Flags) -> Ints:
    """Give the quiet frames to silence, and share the rest equally among the words' states."""
    dictionary = transcripts.dictionary
    prons = [dictionary.prons[dictionary.first_pron[w]] for w in transcripts.words[place] or ()]
    phones = [phone for pron in prons for phone in pron] or [PAUSE]
    contexts = np.full(len(loud), -1, np.int32)
    if len(loud) < STATES_PER_PHONE * len(phones) or not loud.any():
        return contexts
    starts = [context_of(len(dictionary.phones), phone, 0, PAUSE, PAUSE) for phone in phones]
    states = np.add.outer(starts, np.arange(STATES_PER_PHONE)).ravel()
    contexts[loud] = states[np.arange(loud.sum()) * len(states) // loud.sum()]
    contexts[~loud] = np.arange((~loud).sum()) % STATES_PER_PHONE
    return contexts
