"""Two ways to step a matrix of weights down its slope. Both change it in place."""

import numpy as np

from hearwood.engine.arrays import Floats
from hearwood.engine.neural.network import Network

_MOMENTUM, _MEMORY = 0.9, 0.98
# Repeated, a·s + b·s³ + c·s⁵ brings every singular value s in (0, 1] near one.
_QUINTIC, _REPEATS = (3.4445, -4.775, 2.0315), 4
# Adam needs only this share of Muon's rate.
_ADAM_SHARE = 0.5


class Adam:
    """Moves each weight by about the rate, whatever the size of its slope (Kingma and Ba)."""

    def __init__(self, weights: Floats, rate: float, decay: float) -> None:
        self._weights, self._rate, self._decay, self._steps = weights, _ADAM_SHARE * rate, decay, 0
        self._mean, self._square = np.zeros_like(weights), np.zeros_like(weights)

    def step(self, slope: Floats, pace: float) -> None:
        self._steps += 1
        self._mean *= _MOMENTUM
        self._mean += slope
        self._square *= _MEMORY
        self._square += slope * slope
        sums = [(1 - share**self._steps) / (1 - share) for share in (_MOMENTUM, _MEMORY)]
        move = self._mean / (np.sqrt(self._square) + 1e-12)
        move *= pace * self._rate * sums[1] ** 0.5 / sums[0]
        self._weights *= 1 - pace * self._rate * self._decay
        self._weights -= move


class Muon:
    """Moves equally far along every direction that the slope has (Jordan and others)."""

    def __init__(self, weights: Floats, rate: float, decay: float) -> None:
        self._weights, self._rate, self._decay = weights, rate, decay
        self._mean = np.zeros_like(weights)

    def step(self, slope: Floats, pace: float) -> None:
        self._mean *= _MOMENTUM
        self._mean += slope
        self._weights *= 1 - pace * self._rate * self._decay
        self._weights -= pace * self._rate * orthogonalised(slope + _MOMENTUM * self._mean)


def optimisers_for(network: Network, rate: float, decay: float) -> list[Adam | Muon]:
    """Return one for each of `Network.weights`. Taps are no linear map, which Muon needs."""
    return [
        (Adam if np.may_share_memory(weights, network.taps) else Muon)(weights, rate, decay)
        for weights in network.weights()
    ]


def orthogonalised(matrix: Floats) -> Floats:
    """Return the matrix with its larger singular values set to about one."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    a, b, c = _QUINTIC
    matrix = matrix / (np.linalg.norm(matrix) + np.float32(1e-20))
    for _ in range(_REPEATS):
        gram = matrix @ matrix.T
        factor = b * gram + c * (gram @ gram.T)
        factor.flat[:: len(gram) + 1] += a
        matrix = np.asarray(factor @ matrix, np.float32)
    return matrix
