"""A small convolutional network that sees speech thirty milliseconds at a time.

A step is a window of frames, and steps are `STRIDE` frames apart. Each block mixes every channel
with its own past and future, passes the result through a wider layer, and adds it to its input.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from hearwood.engine.arrays import Floats, Longs

STRIDE = 3
WINDOW = np.arange(-2, 3)
_TAPS = 5
_WIDENING = 2.67
# Turns the slope of a loss by a layer's output into that by its input, and lists the slopes by
# its weights on the way.
Backward = Callable[[Floats, list[Floats]], Floats]


@dataclass(frozen=True)
class Network:
    """Weights. All but `opening`, (window × dimensions + 1, width), have a row for each block.

    `taps` is (blocks, _TAPS + 1, width), with the bias last; `widening` and `narrowing` are
    (blocks, width, wider).
    """

    opening: Floats
    taps: Floats
    widening: Floats
    narrowing: Floats

    @classmethod
    def random(cls, dimensions: int, width: int, blocks: int, rng: Generator) -> "Network":
        def normal(deviation: float, *shape: int) -> Floats:
            return np.float32(deviation) * rng.standard_normal(shape, np.float32)

        inputs, wider = len(WINDOW) * dimensions + 1, round(_WIDENING * width / 16) * 16
        taps = normal(0.3, blocks, _TAPS + 1, width)
        taps[:, _TAPS // 2] += 0.7
        taps[:, -1] = 0
        return cls(
            normal(inputs**-0.5, inputs, width),
            taps,
            normal(width**-0.5, blocks, width, wider),
            np.zeros((blocks, width, wider), np.float32),
        )

    def weights(self) -> list[Floats]:
        """Return views of all the weights as matrices, in the order in which they are applied."""
        blocks = zip(self.taps, self.widening, self.narrowing, strict=True)
        return [self.opening, *(each for block in blocks for each in block)]

    def encode(self, features: Floats) -> Floats:
        """Turn an utterance's (frames, dimensions) features into (frames, width) codes."""
        if not (frames := len(features)):
            return np.empty((0, self.opening.shape[1]), np.float32)
        centres = np.arange(-(-frames // STRIDE) * STRIDE).reshape(-1, STRIDE).T
        codes = self.forward(windows_at(features, centres))
        return codes.transpose(1, 0, 2).reshape(-1, codes.shape[2])[:frames]

    def forward(self, windows: Floats, tape: list[Backward] | None = None) -> Floats:
        """Turn (runs, steps, window × dimensions) input into (runs, steps, width) codes.

        `tape` gets a function for each layer, with which `backward` finds the slopes.
        """
        values = _opened(windows, self.opening, tape)
        for block in zip(self.taps, self.widening, self.narrowing, strict=True):
            values = _block(values, *block, tape)
        codes, back = _normalised(values)
        if tape is not None:
            tape.append(lambda slope, _: back(slope))
        return codes


def backward(tape: list[Backward], slope: Floats) -> list[Floats]:
    """From a loss's slope by the codes, return its slopes by each of `Network.weights`."""
    slopes: list[Floats] = []
    for layer in reversed(tape):
        slope = layer(slope, slopes)
    return slopes[::-1]


def windows_at(features: Floats, centres: Longs) -> Floats:
    """Return, for an array of frame numbers, the frames around each as one row."""
    rows = features.take(centres[..., None] + WINDOW, axis=0, mode="clip")
    return rows.reshape(*centres.shape, -1).astype(np.float32, copy=False)


def _opened(windows: Floats, weights: Floats, tape: list[Backward] | None) -> Floats:
    inputs = _flat(windows)

    def back(slope: Floats, slopes: list[Floats]) -> Floats:
        slopes.append(np.vstack([inputs.T @ _flat(slope), _flat(slope).sum(axis=0)]))
        return slope

    if tape is not None:
        tape.append(back)
    outputs: Floats = inputs @ weights[:-1] + weights[-1]
    return outputs.reshape(*windows.shape[:2], -1)


def _block(
    values: Floats, taps: Floats, widening: Floats, narrowing: Floats, tape: list[Backward] | None
) -> Floats:
    normal, unnormalised = _normalised(values)
    around = _neighbours(normal)
    mixed = _flat(np.einsum("rstc,tc->rsc", around, taps[:-1]))
    mixed += taps[-1]
    wide = mixed @ widening
    np.maximum(wide, 0, out=wide)

    def back(slope: Floats, slopes: list[Floats]) -> Floats:
        by_wide = _flat(slope) @ narrowing
        by_wide *= wide > 0
        by_mixed = (by_wide @ widening.T).reshape(slope.shape)
        by_taps = np.einsum("rstc,rsc->tc", around, by_mixed)
        by_bias = _flat(by_mixed).sum(axis=0)
        slopes += [_flat(slope).T @ wide, mixed.T @ by_wide, np.vstack([by_taps, by_bias])]
        by_normal = np.einsum("rstc,tc->rsc", _neighbours(by_mixed), taps[-2::-1].copy())
        return slope + unnormalised(by_normal)

    if tape is not None:
        tape.append(back)
    return values + (wide @ narrowing.T).reshape(values.shape)


def _normalised(values: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
    """Give each step a root mean square of one. Also returns the way back for a slope."""
    width = values.shape[2]
    scales = (np.vecdot(values, values)[..., None] / width + 1e-5) ** -0.5
    normal = values * scales

    def back(slope: Floats) -> Floats:
        across: Floats = normal * (np.vecdot(slope, normal)[..., None] / -width)
        across += slope
        across *= scales
        return across

    return normal, back


def _neighbours(values: Floats) -> Floats:
    """Return a (runs, steps, _TAPS, width) view of each step's neighbours, zero past the ends."""
    runs, steps, width = values.shape
    padded = np.zeros((runs, steps + _TAPS - 1, width), values.dtype)
    padded[:, _TAPS // 2 : _TAPS // 2 + steps] = values
    return np.lib.stride_tricks.sliding_window_view(padded, _TAPS, axis=1).swapaxes(2, 3)


def _flat(values: Floats) -> Floats:
    return values.reshape(-1, values.shape[-1])
