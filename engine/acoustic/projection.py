"""LDA and MLLT: the projection under which diagonal Gaussians tell the states apart best."""

from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np
from scipy import linalg

from hearwood.engine.acoustic.estimation import moments, sum_by_label
from hearwood.engine.acoustic.features import SPLICED, Features, splice
from hearwood.engine.acoustic.model import AcousticModel
from hearwood.engine.acoustic.transcribed import Aligned, Block
from hearwood.engine.acoustic.transforms import (
    TransformStatistics,
    gather,
    likeliest_gaussians,
    solve,
)
from hearwood.engine.arrays import Doubles, Floats

DIMENSIONS = 40
_ENOUGH_FRAMES = 250_000


def discriminate(model: AcousticModel, data: Aligned) -> Floats:
    """Return the (SPLICED, DIMENSIONS) projection that best parts the model's states (LDA)."""
    states, stride = model.mixtures.states, _stride(data)

    def sums(block: Block) -> tuple[Doubles, Doubles]:
        chosen = data.talking(block)[::stride]
        frames = np.concatenate(list(splice(data.features.speech, block.shard)))[chosen]
        labels, weights = model.states_of(block.contexts[chosen]), block.weights[chosen]
        scatter = (frames.T * weights) @ frames
        return sum_by_label(frames, labels, weights, states), scatter.astype(float)

    by_state, scatter = np.zeros((states, 2 * SPLICED + 1)), np.zeros((SPLICED, SPLICED))
    for one, other in data.map(sums):
        by_state, scatter = by_state + one, scatter + other
    counts, means, _ = moments(by_state)
    total = max(1.0, counts.sum())
    between, centre = (counts * means).T @ means / total, moments(by_state.sum(axis=0))[1]
    within = scatter / total - between
    # With seconds of speech the estimate is singular, and only its diagonal can be trusted.
    within += np.diag(np.diag(within) + 1e-3) * (1e-4 + SPLICED / total)
    _, vectors = linalg.eigh(between - np.outer(centre, centre), within)
    return np.ascontiguousarray(vectors[:, : -DIMENSIONS - 1 : -1], np.float32)


def decorrelate(model: AcousticModel, data: Aligned) -> tuple[AcousticModel, Aligned]:
    """Rotate features and means so that diagonal covariances fit better (MLLT)."""
    mixtures, stride = model.mixtures, _stride(data)

    def sums(block: Block) -> TransformStatistics:
        chosen = data.talking(block)[::stride]
        frames = block.features[chosen]
        gaussians = likeliest_gaussians(model, frames, block.contexts[chosen])
        precisions = np.reciprocal(mixtures.variances[gaussians])
        return gather(frames - mixtures.means[gaussians], precisions, np.zeros_like(precisions))

    size = data.features.dimensions
    identity = np.eye(size, dtype=np.float32)
    # A few frames' worth of no correlation keeps the solution sound on any data.
    prior = TransformStatistics(500, 500 * np.tile(np.eye(size), (size, 1, 1)), 0 * np.eye(size))
    rotation = solve(reduce(add, data.map(sums), prior), identity)
    features = Features(data.features.speech, data.features.projection @ rotation)
    rotated = replace(model, mixtures=replace(mixtures, means=mixtures.means @ rotation))
    return rotated, replace(data, features=features)


def _stride(data: Aligned) -> int:
    return max(1, int(data.usable().sum() // _ENOUGH_FRAMES))
