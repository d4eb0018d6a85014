"""A stretch of a recording, to look at and to hear."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearwood.engine.arrays import Floats
from hearwood.engine.corpus.audio import opened, read_audio
from hearwood.engine.formats.transcript import Span

LONGEST_S = 40.0
_HIGHEST_RATE, _MOST_FRAMES = 16_000, 1600
_WINDOW_S, _RANGE_DB, _EMPHASIS = 0.016, 60, 0.95


class Source(NamedTuple):
    """Where an utterance is. Without a span and a channel it is the whole file."""

    path: Path
    span: Span | None = None
    channel: int | None = None


@dataclass(frozen=True)
class Clip:
    """It begins `start` seconds into an utterance that lasts `whole` seconds."""

    start: float
    whole: float
    rate: int
    samples: Floats
    envelope: Floats  # (frames, 2): least and most, with the loudest at 1
    spectrogram: NDArray[np.uint8]  # (frequencies, frames), the highest first

    @property
    def end(self) -> float:
        return self.start + len(self.samples) / self.rate

    def between(self, start: float, end: float) -> Floats:
        first, last = (max(0, round((time - self.start) * self.rate)) for time in (start, end))
        return self.samples[first:last]


def clip_of(source: Source, start: float = 0) -> Clip:
    """Read an utterance, or if it is long as much as is shown at once, from `start` if it can."""
    with opened(source.path) as sound:
        seconds, rate = sound.frames / sound.samplerate, min(sound.samplerate, _HIGHEST_RATE)
        channel = source.channel if (source.channel or 0) < sound.channels else None
    first, last = (min(max(time, 0), seconds) for time in source.span or (0, seconds))
    start = max(0, min(start, last - first - LONGEST_S))
    span = first + start, min(last, first + start + LONGEST_S)
    samples = read_audio(source.path, rate, span, channel)

    size = max(2, round(_WINDOW_S * rate))
    hop = max(size // 8, 1, -(-len(samples) // _MOST_FRAMES))
    blocks = np.pad(samples, (0, -len(samples) % hop or hop * (not len(samples)))).reshape(-1, hop)
    envelope = np.stack([blocks.min(axis=1), blocks.max(axis=1)], axis=1)
    bright = np.pad(samples[1:] - _EMPHASIS * samples[:-1], (size // 2, size))
    frames = np.lib.stride_tricks.sliding_window_view(bright, size)[::hop][: len(blocks)]
    decibels = 20 * np.log10(np.abs(np.fft.rfft(frames * np.hanning(size), 2 * size)) + 1e-9)
    # The scale starts at the noise, so that speech stands out from it.
    top = max(decibels.max(), -_RANGE_DB)
    floor = np.clip(np.percentile(decibels, 30), top - _RANGE_DB, top - _RANGE_DB / 3)
    levels = np.clip((decibels - floor) / (top - floor), 0, 1)
    spectrogram = np.ascontiguousarray((255 * levels.T[::-1]).astype(np.uint8))
    loudest = max(float(np.abs(envelope).max()), 1e-6)
    return Clip(start, last - first, rate, samples, envelope / loudest, spectrogram)
