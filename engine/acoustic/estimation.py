"""Weighted statistics of aligned frames, and the mixtures that they give.

Statistics are rows of [Σx, Σx², Σ1], every term weighted.
"""

import numpy as np
from numpy.random import Generator

from hearwood.engine.acoustic.mixtures import Mixtures, Scorer, score_frame, square
from hearwood.engine.arrays import Doubles, Floats, Ints, Longs, offsets_of
from hearwood.engine.kernels import vector_kernel

# Each variance is drawn towards its state's, as if by this many frames.
_SMOOTHING_FRAMES = 10
_VARIANCE_FLOOR = 0.01
_FEWEST_FRAMES = 3
_FRAMES_PER_GAUSSIAN = 20
_NEGLIGIBLE_POSTERIOR = 1e-3


def sum_by_label(features: Floats, labels: Ints | Longs, weights: Floats, count: int) -> Doubles:
    """Return (count, 2 × dimensions + 1) statistics. Frames labelled -1 are skipped."""
    dimensions = features.shape[1]
    anything = np.zeros((count, 2 * dimensions), np.float32)
    single = Scorer(np.arange(count + 1, dtype=np.int32), anything, np.zeros(count, np.float32))
    return _statistics(single, features, labels.astype(np.int32), weights).astype(float)


def accumulate(mixtures: Mixtures, features: Floats, states: Ints, weights: Floats) -> Floats:
    """Return a row of statistics for each Gaussian, from frames aligned to `states`."""
    return _statistics(mixtures.scorer, features, states, weights)


def _statistics(scorer: Scorer, features: Floats, states: Ints, weights: Floats) -> Floats:
    if not len(features) == len(states) == len(weights):
        raise ValueError("each frame needs one state and one weight")
    used = np.flatnonzero((states >= 0) & (weights > 0))
    # Going state by state keeps one mixture in the cache; 16-bit keys sort in linear time.
    order = used[np.argsort(states[used].astype(np.uint16), kind="stable")]
    width = scorer.slopes.shape[1]
    sums = np.zeros((len(scorer.slopes), width + 1), np.float32)
    squared = np.empty(width, np.float32)
    posteriors = np.empty(np.diff(scorer.first).max(initial=1), np.float32)
    _accumulate(scorer, features, states, weights, order, squared, posteriors, sums)
    return sums


@vector_kernel
def _accumulate(
    scorer: Scorer,
    features: Floats,
    states: Ints,
    weights: Floats,
    order: Longs,
    squared: Floats,
    posteriors: Floats,
    sums: Floats,
) -> None:
    for frame in order:
        state = states[frame]
        square(features[frame], squared)
        score_frame(scorer, state, squared, posteriors)
        for k in range(scorer.first[state + 1] - scorer.first[state]):
            if posteriors[k] > _NEGLIGIBLE_POSTERIOR:
                row, weight = sums[scorer.first[state] + k], posteriors[k] * weights[frame]
                for d in range(len(squared)):
                    row[d] += weight * squared[d]
                row[-1] += weight


def moments(statistics: Doubles) -> tuple[Doubles, Doubles, Doubles]:
    """Return the counts (..., 1), means and variances of rows of statistics."""
    dimensions = statistics.shape[-1] // 2
    counts = statistics[..., -1:]
    averages = statistics[..., :-1] / np.maximum(counts, 1e-10)
    means = averages[..., :dimensions]
    return counts, means, averages[..., dimensions:] - means**2


def variance_floor(statistics: Doubles) -> Doubles:
    return np.maximum(_VARIANCE_FLOOR * moments(statistics.sum(axis=0))[2], 1e-8)


def estimate(statistics: Doubles, first: Ints | None = None) -> Mixtures:
    """Fit mixtures, or without `first` a single Gaussian to each row.

    Gaussians with almost no frames are dropped. A state without frames gets the Gaussian of all.
    """
    if first is None:
        first = np.arange(len(statistics) + 1, dtype=np.int32)
    owners = np.repeat(np.arange(len(first) - 1), np.diff(first))
    everything = statistics.sum(axis=0) / statistics[:, -1].sum()
    pooled = np.add.reduceat(statistics, first[:-1]) + everything
    heaviest = np.maximum.reduceat(statistics[:, -1], first[:-1])[owners]
    kept = statistics[:, -1] >= np.minimum(heaviest, _FEWEST_FRAMES)
    owners = owners[kept]
    counts, means, variances = moments(statistics[kept] + 1e-3 * everything)
    trust = counts / (counts + _SMOOTHING_FRAMES)
    variances = trust * variances + (1 - trust) * moments(pooled)[2][owners]
    return Mixtures(
        offsets_of(np.bincount(owners)).astype(np.int32),
        (counts[:, 0] / np.bincount(owners, counts[:, 0])[owners]).astype(np.float32),
        means.astype(np.float32),
        np.maximum(variances, variance_floor(pooled)).astype(np.float32),
    )


def split(mixtures: Mixtures, frames: Doubles, total: int, rng: Generator) -> Mixtures:
    """Halve the heaviest Gaussians, each at most once, to come near `total` of them.

    `frames` is each state's count. Busy states get more Gaussians, but far from in proportion.
    """
    shares = frames**0.25
    wanted = np.minimum(total * shares / shares.sum() + 0.5, frames / _FRAMES_PER_GAUSSIAN)
    missing = wanted.astype(int) - np.diff(mixtures.first)
    owners = mixtures.owners
    by_weight = np.lexsort((-mixtures.weights, owners))
    copies = np.ones(len(owners), int)
    copies[by_weight] += np.arange(len(owners)) - mixtures.first[owners] < missing[owners]
    parents = np.repeat(np.arange(len(owners)), copies)
    lower = offsets_of(copies)[:-1][copies > 1]
    means, variances = mixtures.means[parents], mixtures.variances[parents]
    step = 0.2 * np.sqrt(variances[lower]) * rng.standard_normal(means[lower].shape, np.float32)
    means[lower] -= step
    means[lower + 1] += step
    first = offsets_of(np.bincount(owners[parents])).astype(np.int32)
    weights = (mixtures.weights / copies)[parents].astype(np.float32)
    return Mixtures(first, weights, means, variances)
