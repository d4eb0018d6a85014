"""Speaker adaptation: an affine transform of each speaker's features (fMLLR)."""

from dataclasses import replace

import numpy as np

from hearwood.engine.acoustic.features import Features
from hearwood.engine.acoustic.mixtures import Mixtures
from hearwood.engine.acoustic.model import AcousticModel
from hearwood.engine.acoustic.transcribed import Aligned, Block
from hearwood.engine.acoustic.transforms import (
    TransformStatistics,
    gather,
    likeliest_gaussians,
    solve,
)
from hearwood.engine.arrays import Floats, Ints

# Every speaker also gets this many frames from the model itself, which ask for no change. A
# transform therefore grows from nothing as the speech does, with no threshold.
_PRIOR_FRAMES = 300
_ENOUGH_FRAMES = 15_000


def adapt(model: AcousticModel, data: Aligned) -> Aligned:
    """Estimate every speaker's transform anew, and return the data as seen through them."""
    features, speech = data.features, data.features.speech
    size, speakers = features.dimensions, len(speech.means)
    current = features.transforms
    if current is None:
        current = np.tile(np.eye(size + 1, size, dtype=np.float32), (speakers, 1, 1))
    frames, shards = np.zeros(speakers), np.zeros(speakers, int)
    for shard in speech.shards:
        np.add.at(frames, shard.speakers, np.diff(shard.first))
        shards[np.unique(shard.speakers)] += 1
    prior = _prior(model.mixtures)

    def estimate(block: Block) -> list[tuple[int, Floats | TransformStatistics]]:
        """Solve for the speakers who are wholly here, and hand back sums for the others."""
        talking = data.talking(block)
        owners = np.repeat(block.shard.speakers, np.diff(block.shard.first))[talking]
        found: list[tuple[int, Floats | TransformStatistics]] = []
        for speaker in np.unique(block.shard.speakers).tolist():
            mine = talking[owners == speaker][:: max(1, int(frames[speaker] // _ENOUGH_FRAMES))]
            sums = _sums(model, block.features[mine], block.contexts[mine], current[speaker])
            whole = shards[speaker] == 1
            found.append((speaker, solve(prior + sums, current[speaker]) if whole else sums))
        return found

    transforms, waiting, pending = current.copy(), shards.copy(), prior
    for found in data.map(estimate):
        for speaker, result in found:
            waiting[speaker] -= 1
            if not isinstance(result, TransformStatistics):
                transforms[speaker] = result
            elif waiting[speaker]:
                pending += result
            else:
                transforms[speaker], pending = solve(pending + result, current[speaker]), prior
    return replace(data, features=Features(speech, features.projection, transforms))


def _sums(
    model: AcousticModel, adapted: Floats, contexts: Ints, transform: Floats
) -> TransformStatistics:
    gaussians, mixtures = likeliest_gaussians(model, adapted, contexts), model.mixtures
    inputs = np.ones((len(adapted), len(transform)), np.float32)
    inputs[:, :-1] = (adapted - transform[-1]) @ np.linalg.inv(transform[:-1])
    return gather(inputs, np.reciprocal(mixtures.variances[gaussians]), mixtures.means[gaussians])


def _prior(mixtures: Mixtures) -> TransformStatistics:
    """Return the statistics expected of frames drawn from the mixtures, all states alike."""
    shares = (_PRIOR_FRAMES / mixtures.states * mixtures.weights)[:, None]
    inputs = np.pad(mixtures.means, ((0, 0), (0, 1)), constant_values=1)
    sums = gather(inputs, shares / mixtures.variances, mixtures.means)
    diagonal = np.arange(mixtures.means.shape[1])
    sums.quadratic[:, diagonal, diagonal] += (shares / mixtures.variances).T @ mixtures.variances
    return replace(sums, count=_PRIOR_FRAMES)
