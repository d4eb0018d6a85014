"""The linear transform of features under which aligned frames are likeliest.

One piece of mathematics serves MLLT and fMLLR. Both maximise
count × log|det A| + Σ_i (w_i · linear_i − w_i · quadratic_i · w_i / 2) over the rows w_i of [A b].
"""

from dataclasses import dataclass

import numpy as np

from hearwood.engine.acoustic.mixtures import Scorer, score_frame, square
from hearwood.engine.acoustic.model import AcousticModel
from hearwood.engine.arrays import Doubles, Floats, Ints
from hearwood.engine.kernels import inner_vector_kernel, vector_kernel

_FRAMES_AT_ONCE = 128
_SWEEPS = 20


@dataclass(frozen=True)
class TransformStatistics:
    """For D dimensions and E inputs, `quadratic` is (D, E, E) and `linear` is (D, E)."""

    count: float
    quadratic: Doubles
    linear: Doubles

    def __add__(self, other: "TransformStatistics") -> "TransformStatistics":
        return TransformStatistics(
            self.count + other.count, self.quadratic + other.quadratic, self.linear + other.linear
        )


def likeliest_gaussians(model: AcousticModel, features: Floats, contexts: Ints) -> Ints:
    """Return the Gaussian that explains each aligned frame best."""
    scorer, chosen = model.mixtures.scorer, model.states_of(contexts)
    if len(features) != len(chosen) or (chosen < 0).any():
        raise ValueError("each frame needs a context")
    squared, posteriors = np.empty(scorer.slopes.shape[1], "f4"), np.empty(len(scorer.slopes), "f4")
    _choose_gaussians(scorer, features, squared, posteriors, chosen)
    return chosen


def gather(inputs: Floats, precisions: Floats, targets: Floats) -> TransformStatistics:
    """Sum over frames whose (frames, E) inputs should map to (frames, D) targets."""
    size = inputs.shape[1]
    upper = np.triu_indices(size)
    packed = np.zeros((precisions.shape[1], len(upper[0])))
    products = np.empty((len(upper[0]), _FRAMES_AT_ONCE), np.float32)
    for start in range(0, len(inputs), _FRAMES_AT_ONCE):
        block = np.ascontiguousarray(inputs[start : start + _FRAMES_AT_ONCE].T, np.float32)
        _multiply_pairs(block, products)
        packed += (products[:, : block.shape[1]] @ precisions[start : start + _FRAMES_AT_ONCE]).T
    quadratic = np.empty((len(packed), size, size))
    quadratic[:, upper[0], upper[1]] = quadratic[:, upper[1], upper[0]] = packed
    linear = (precisions * targets).T @ inputs
    return TransformStatistics(len(inputs), quadratic, linear.astype(float))


def solve(statistics: TransformStatistics, start: Floats) -> Floats:
    """Improve an (E, D) transform, which multiplies rows of features, one column at a time."""
    rows = start.T.astype(float, order="C")
    size, inputs = rows.shape
    ridge = 1e-6 * np.einsum("dee->d", statistics.quadratic)[:, None, None] / inputs
    inverses = np.linalg.inv(statistics.quadratic + ridge * np.eye(inputs))
    pulls = np.einsum("dij,dj->di", inverses, statistics.linear)
    cofactors = np.ascontiguousarray(np.linalg.inv(rows[:, :size]).T)
    _sweep(float(statistics.count), inverses, pulls, rows, cofactors, np.empty((2, inputs)))
    return np.ascontiguousarray(rows.T, np.float32)


@vector_kernel
def _choose_gaussians(
    scorer: Scorer, features: Floats, squared: Floats, posteriors: Floats, states: Ints
) -> None:
    for frame in range(len(states)):
        state, best = states[frame], 0
        square(features[frame], squared)
        score_frame(scorer, state, squared, posteriors)
        for k in range(scorer.first[state + 1] - scorer.first[state]):
            best = k if posteriors[k] > posteriors[best] else best
        states[frame] = scorer.first[state] + best


@vector_kernel
def _multiply_pairs(block: Floats, products: Floats) -> None:
    pair = 0
    for i in range(len(block)):
        for j in range(i, len(block)):
            one, other, product = block[i], block[j], products[pair]
            for frame in range(len(one)):
                product[frame] = one[frame] * other[frame]
            pair += 1


@inner_vector_kernel
def _dot(one: Doubles, other: Doubles) -> float:
    total = 0.0
    for i in range(min(len(one), len(other))):
        total += one[i] * other[i]
    return total


@vector_kernel
def _sweep(
    count: float,
    inverses: Doubles,
    pulls: Doubles,
    rows: Doubles,
    cofactors: Doubles,
    scratch: Doubles,
) -> None:
    """Gales's row-by-row update. `cofactors`, the inverse's transpose, follows each change."""
    direction, change = scratch[0], scratch[1]
    for _ in range(_SWEEPS):
        for i in range(len(rows)):
            cofactor = cofactors[i]
            for j in range(len(direction)):
                direction[j] = _dot(inverses[i, j], cofactor)
            a, b = _dot(cofactor, direction), _dot(cofactor, pulls[i])
            # The root that keeps the determinant's sign: a transform must not mirror the features.
            step = (np.sqrt(b * b + 4 * a * count) - b) / (2 * a)
            for j in range(len(direction)):
                change[j] = step * direction[j] + pulls[i, j] - rows[i, j]
                rows[i, j] += change[j]
            growth = 1 + _dot(cofactor, change)
            for j in range(len(cofactor)):
                cofactor[j] /= growth
            for k in range(len(rows)):
                other = cofactors[k]
                share = _dot(other, change) if k != i else 0.0
                for j in range(len(cofactor)):
                    other[j] -= share * cofactor[j]
