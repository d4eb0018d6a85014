"""Finding the utterances that could be aligned only by force, as with a wrong transcript."""

from dataclasses import replace

import numpy as np

from hearwood.engine.acoustic.features import Features, delta_projection
from hearwood.engine.acoustic.model import AcousticModel
from hearwood.engine.acoustic.transcribed import Aligned, Block
from hearwood.engine.arrays import Doubles

_EVERY_NTH_FRAME = 3
# An utterance is set aside if its strain is both this many times the usual one, and this many
# (robust) standard deviations above it.
_TIMES_THE_USUAL, _DEVIATIONS = 2.0, 4.0
# Every utterance also gets this many frames of the usual strain, lest a cough outweigh one word.
_PRIOR_FRAMES = 15


def strains(monophones: AcousticModel, data: Aligned) -> Doubles:
    """Return how much worse each utterance's aligned states score than the best ones, per frame.

    Monophones are the judge, since they are too few to have learned a wrong transcript by heart.
    """
    speech = data.features.speech
    plain = replace(data, features=Features(speech, delta_projection(), cache=False))

    def measure(block: Block) -> Doubles:
        chosen = np.flatnonzero(block.contexts >= 0)[::_EVERY_NTH_FRAME]
        scores = monophones.score(block.features[chosen])
        aligned = scores[np.arange(len(chosen)), monophones.states_of(block.contexts[chosen])]
        owners, size = (
            np.searchsorted(block.shard.first, chosen, "right") - 1,
            len(block.shard.places),
        )
        shortfall = scores.max(axis=1) - aligned
        # Pauses fit any transcript, so only frames that are or should be speech are counted.
        pauses = monophones.states_of(np.arange(3, dtype=np.int32))
        busy = ~np.isin(scores.argmax(axis=1), pauses) | np.isin(chosen, data.talking(block))
        return np.stack([np.bincount(owners, each, size) for each in (shortfall * busy, busy)])

    total, frames = sums = np.zeros((2, len(speech)))
    sums[:, speech.places] = np.hstack(list(plain.map(measure)))
    usual = np.median((total / frames.clip(1))[data.usable() > 0])
    return np.asarray((total + _PRIOR_FRAMES * usual) / (frames + _PRIOR_FRAMES))


def without_misfits(monophones: AcousticModel, data: Aligned) -> Aligned:
    """Unalign the utterances that stand far out from the rest."""
    strain = strains(monophones, data)
    among = strain[data.usable() > 0]
    usual = np.median(among)
    spread = 1.48 * np.median(np.abs(among - usual))
    misfit = strain > max(_TIMES_THE_USUAL * usual, usual + _DEVIATIONS * spread)
    contexts = [
        np.where(shard.per_frame(misfit.astype(np.float32)), np.int32(-1), each)
        for shard, each in zip(data.features.speech.shards, data.contexts, strict=True)
    ]
    return replace(data, contexts=contexts)
