"""A mixture of diagonal Gaussians for each tied state, and the likelihoods they give."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hearwood.engine.arrays import Floats, Ints, Longs, offsets_of, ranges
from hearwood.engine.kernels import inner_vector_kernel, kernel, vector_kernel

# A product of this many Gaussians with a block of frames stays in the second-level cache.
_GAUSSIANS_AT_ONCE = 256
FRAMES_AT_ONCE = 256


class Scorer(NamedTuple):
    """Gaussian g's log-likelihood of x is `constants[g] + slopes[g] @ [x, x²]`."""

    first: Ints
    slopes: Floats
    constants: Floats

    def of(self, states: Longs) -> "Scorer":
        starts, ends = self.first[states], self.first[states + 1]
        _, rows = ranges(starts, ends)
        first = offsets_of(ends - starts).astype(np.int32)
        return Scorer(first, self.slopes.take(rows, axis=0), self.constants[rows])


@dataclass(frozen=True)
class Mixtures:
    """State s owns Gaussians `first[s]` up to `first[s + 1]`, a row of each array apiece."""

    first: Ints
    weights: Floats
    means: Floats
    variances: Floats

    @property
    def states(self) -> int:
        return len(self.first) - 1

    @cached_property
    def owners(self) -> Ints:
        return np.repeat(np.arange(self.states, dtype=np.int32), np.diff(self.first))

    @cached_property
    def scorer(self) -> Scorer:
        means, variances = self.means.astype(float), self.variances.astype(float)
        spread = (np.log(2 * np.pi * variances) + means**2 / variances).sum(axis=1)
        slopes = np.hstack([means / variances, -0.5 / variances]).astype(np.float32)
        return Scorer(self.first, slopes, (np.log(self.weights) - spread / 2).astype(np.float32))

    def score(self, features: Floats, states: Longs | None = None) -> Floats:
        """Turn (frames, dimensions) features into log-likelihoods for some states, or for all."""
        if features.shape[1:] != self.means.shape[1:]:
            raise ValueError(f"features {features.shape} do not fit means {self.means.shape}")
        scorer = self.scorer if states is None else self.scorer.of(states)
        scores = np.empty((len(features), len(scorer.first) - 1), np.float32)
        rows = max(_GAUSSIANS_AT_ONCE, np.diff(scorer.first).max()) + 2
        scratch = np.empty(rows * FRAMES_AT_ONCE, np.float32)
        for start in range(0, len(features), FRAMES_AT_ONCE):
            block = features[start : start + FRAMES_AT_ONCE].T
            squared = np.ascontiguousarray(np.vstack([block, block * block]), np.float32)
            by_state = np.empty((scores.shape[1], block.shape[1]), np.float32)
            products = scratch[: rows * block.shape[1]].reshape(rows, -1)
            _score_states(scorer, squared, products, by_state)
            _transpose(by_state, scores[start : start + FRAMES_AT_ONCE])
        return scores

    def score_each(self, features: Floats, states: Ints) -> Floats:
        """Return the log-likelihood of each of (frames, dimensions) features in its own state."""
        if features.shape != (len(states), self.means.shape[1]):
            raise ValueError("each frame needs one state")
        scores, squared = np.empty(len(states), "f4"), np.empty(2 * features.shape[1], "f4")
        _score_each(self.scorer, features, states, squared, np.empty_like(self.weights), scores)
        return scores


@vector_kernel
def _score_each(
    scorer: Scorer, features: Floats, states: Ints, squared: Floats, spare: Floats, scores: Floats
) -> None:
    for frame in range(len(states)):
        square(features[frame], squared)
        scores[frame] = score_frame(scorer, states[frame], squared, spare)


@kernel
def _score_states(scorer: Scorer, squared: Floats, products: Floats, scores: Floats) -> None:
    first, state = scorer.first, 0
    while state < len(scores):
        end, base = state + 1, first[state]
        while end < len(scores) and first[end + 1] - base < len(products) - 1:
            end += 1
        np.dot(scorer.slopes[base : first[end]], squared, products[: first[end] - base])
        for each in range(state, end):
            mine = products[first[each] - base : first[each + 1] - base]
            _add_up(mine, scorer.constants[first[each] :], products[-1], scores[each])
        state = end


@inner_vector_kernel
def _add_up(products: Floats, constants: Floats, total: Floats, peak: Floats) -> None:
    """Leave in `peak` the logarithm of each column's sum of exponentials."""
    for frame in range(len(peak)):
        peak[frame], total[frame] = -np.inf, 0
    for row in range(len(products)):
        mine, constant = products[row], constants[row]
        for frame in range(len(peak)):
            value = mine[frame] + constant
            peak[frame] = value if value > peak[frame] else peak[frame]
    for row in range(len(products)):
        mine, constant = products[row], constants[row]
        for frame in range(len(peak)):
            total[frame] += _quick_exp(mine[frame] + constant - peak[frame])
    for frame in range(len(peak)):
        peak[frame] += _quick_log(total[frame])


@inner_vector_kernel
def _quick_exp(x: np.float32) -> np.float32:
    """Return exp(x) for x ≤ 0, to 1e-4. Unlike the library's, it vectorises."""
    z = (x if x > np.float32(-16) else np.float32(-16)) * np.float32(1 / 16)
    y = np.float32(1) + z * (np.float32(1) + z * (np.float32(1 / 2) + z * np.float32(1 / 6)))
    for _ in range(4):
        y *= y
    return y


@inner_vector_kernel
def _quick_log(x: np.float32) -> np.float32:
    """Return log(x) for x from 1 to about 50, by the series for artanh."""
    root = np.sqrt(np.sqrt(x))
    r = (root - np.float32(1)) / (root + np.float32(1))
    s = r * r
    tail = np.float32(8 / 3) + s * (np.float32(8 / 5) + s * np.float32(8 / 7))
    return np.float32(r * (np.float32(8) + s * tail))


@vector_kernel
def _transpose(source: Floats, target: Floats) -> None:
    for start in range(0, len(source), 8):
        rows = source[start : start + 8]
        for frame in range(len(target)):
            line = target[frame, start:]
            for row in range(len(rows)):
                line[row] = rows[row, frame]


@inner_vector_kernel
def square(frame: Floats, squared: Floats) -> None:
    """Write [x, x²]."""
    upper = squared[len(frame) :]
    for d in range(len(frame)):
        squared[d], upper[d] = frame[d], frame[d] * frame[d]


@inner_vector_kernel
def score_frame(scorer: Scorer, state: int, squared: Floats, posteriors: Floats) -> np.float32:
    """Return one state's log-likelihood of [x, x²], and write its Gaussians' posteriors."""
    base, size = scorer.first[state], scorer.first[state + 1] - scorer.first[state]
    peak = np.float32(-np.inf)
    for k in range(size):
        slopes, value = scorer.slopes[base + k], scorer.constants[base + k]
        for d in range(len(squared)):
            value += slopes[d] * squared[d]
        posteriors[k] = value
        peak = value if value > peak else peak
    total = np.float32(0)
    for k in range(size):
        posteriors[k] = _quick_exp(posteriors[k] - peak)
        total += posteriors[k]
    for k in range(size):
        posteriors[k] /= total
    return np.float32(peak + _quick_log(total))
