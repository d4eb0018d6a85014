"""Mel-frequency cepstra: 25 ms windows, a hundred a second."""

from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from hearwood.engine.arrays import Floats

FRAMES_PER_SECOND = 100
CEPSTRA = 13
BANDS = 23
_LOWEST_HZ = 20
_PRE_EMPHASIS = 0.97
# About the power of 16-bit rounding noise, so that digital silence is no outlier.
_POWER_FLOOR = 1e-8
# A frame whose loudness is below this holds nothing but zeros, or a codec's echo of them.
DIGITAL_SILENCE = np.sqrt(BANDS) * np.log(_POWER_FLOOR) + 3
_FRAMES_AT_ONCE = 256


def mfcc(samples: Floats, rate: int) -> Floats:
    """Turn samples in [-1, 1] into a (frames, CEPSTRA) array. Column 0 tracks loudness."""
    window, filters, cosines = _tables(rate)
    if len(samples) < len(window):
        return np.empty((0, CEPSTRA), np.float32)
    emphasised = samples - samples.mean()
    emphasised[1:] -= _PRE_EMPHASIS * emphasised[:-1]
    frames = sliding_window_view(emphasised, len(window))[:: rate // FRAMES_PER_SECOND]
    energies = np.empty((len(frames), BANDS), np.float32)
    padded = np.zeros((_FRAMES_AT_ONCE, len(filters) - 2), np.float32)
    for start in range(0, len(frames), _FRAMES_AT_ONCE):
        block = frames[start : start + _FRAMES_AT_ONCE]
        np.multiply(block, window, out=padded[: len(block), : len(window)])
        parts = fft.rfft(padded[: len(block)]).view(np.float32)
        energies[start : start + len(block)] = np.square(parts, out=parts) @ filters
    return np.asarray(np.log(energies + _POWER_FLOOR) @ cosines)


def stream_mfcc(blocks: Iterable[Floats], rate: int) -> Iterator[Floats]:
    """Yield the cepstra of a recording that comes in blocks."""
    left_over = np.empty(0, np.float32)
    for block in blocks:
        samples = np.concatenate([left_over, block])
        cepstra = mfcc(samples, rate)
        left_over = samples[len(cepstra) * (rate // FRAMES_PER_SECOND) :]
        yield cepstra


@cache
def _tables(rate: int) -> tuple[Floats, Floats, Floats]:
    window = np.hanning(rate // 40) ** 0.85
    mels = np.log1p(fft.rfftfreq(1 << (len(window) - 1).bit_length(), 1 / rate) / 700)
    edges, step = np.linspace(np.log1p(_LOWEST_HZ / 700), mels[-1], BANDS + 2, retstep=True)
    triangles = np.maximum(0, 1 - np.abs(mels[:, None] - edges[1:-1]) / step)
    # Each bin's row stands twice, for its real and its imaginary part.
    filters = np.repeat(triangles, 2, axis=0)
    cosines = fft.dct(np.eye(BANDS), norm="ortho")[:, :CEPSTRA]
    return window.astype(np.float32), filters.astype(np.float32), cosines.astype(np.float32)
