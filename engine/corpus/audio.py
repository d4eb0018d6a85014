"""Finding recordings, measuring them and reading their samples."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile
import soxr

from hearwood.engine.arrays import Floats
from hearwood.engine.corpus.utterance import Utterance
from hearwood.engine.errors import InputError, changed_meanwhile

# Of several files with one stem, the earliest here is taken. Headerless audio has no known rate.
AUDIO_SUFFIXES = (
    *(".wav", ".flac", ".sph", ".nist", ".aif", ".aiff", ".ogg", ".oga", ".opus", ".mp3"),
    *(".wv1", ".wv2"),
    *(f".{name.lower()}" for name in sorted(soundfile.available_formats()) if name != "RAW"),
)
# Recordings that libsndfile cannot decode are found all the same, to be refused by name.
RECORDING_SUFFIXES = (*AUDIO_SUFFIXES, ".m4a", ".aac", ".wma", ".amr", ".webm", ".mp4")
_UNKNOWN_LENGTH = 2**63 - 1


def measure_audio(path: Path) -> tuple[float, int]:
    """Return a recording's length in seconds and its sample rate, without decoding it all."""
    with opened(path) as sound:
        return checked_length(sound, path), sound.samplerate


def checked_length(sound: soundfile.SoundFile, path: Path) -> float:
    if sound.format == "FLAC" and sound.frames:
        # The header keeps its length when a copy is cut short.
        try:
            sound.seek(sound.frames - 1)
        except soundfile.LibsndfileError:
            raise InputError(f"{path}: the recording is damaged or cut short") from None
    return float(sound.frames / sound.samplerate)


def read_utterance(utterance: Utterance, rate: int) -> Floats:
    """Return an utterance's own span and channel of its recording, as `read_audio` does."""
    samples = read_audio(utterance.audio, rate, utterance.span, utterance.channel)
    # What follows from them is stored under the digest, which must still be theirs.
    if utterance.stamp and stamp_of(utterance.audio.stat()) != utterance.stamp:
        raise changed_meanwhile(utterance.audio)
    return samples


def stamp_of(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns


def read_audio(
    path: Path, rate: int, span: tuple[float, float] | None = None, channel: int | None = None
) -> Floats:
    """Return a recording as one channel at `rate`, with samples in [-1, 1]."""
    samples = np.concatenate([np.empty(0, np.float32), *stream_audio(path, rate, span, channel)])
    # Floating-point files may use any scale, so they are scaled down and not clipped.
    samples /= np.abs(samples).max(initial=1)
    return samples


def stream_audio(
    path: Path, rate: int, span: tuple[float, float] | None = None, channel: int | None = None
) -> Iterator[Floats]:
    """Yield a recording as one channel at `rate`, a minute at a time, in the file's own scale.

    `span` is in seconds, and `channel` counts from 0. Without one, the channels are averaged.
    """
    with opened(path) as sound:
        resampler = (
            soxr.ResampleStream(sound.samplerate, rate, 1) if sound.samplerate != rate else None
        )
        left, last = sound.frames, False
        if span:
            start, end = (min(round(time * sound.samplerate), sound.frames) for time in span)
            left = end - sound.seek(start)
        while not last:
            wanted = min(left, 60 * sound.samplerate)
            channels = sound.read(wanted, dtype="float32", always_2d=True)
            if not np.isfinite(channels).all():
                raise InputError(f"{path}: some samples are not finite numbers")
            mixed = channel is None and sound.channels > 1
            samples = channels.mean(axis=1) if mixed else channels[:, channel or 0].copy()
            left -= len(samples)
            last = len(samples) < wanted or not left
            yield resampler.resample_chunk(samples, last) if resampler else samples


@contextmanager
def opened(path: Path) -> Iterator[soundfile.SoundFile]:
    """Open a recording. Any failure to read it becomes an InputError that names it."""
    try:
        # libsndfile calls every failure to open a "system error"; Python says which.
        with path.open("rb") as file:
            if not file.read(1):
                raise InputError(f"{path}: the file is empty")
        if path.suffix.lower() == ".raw":
            raise InputError(f"{path}: audio without a header cannot be read; convert it to WAV")
        with soundfile.SoundFile(path if os.name == "nt" else os.fsencode(path)) as sound:
            if sound.frames == _UNKNOWN_LENGTH:
                raise InputError(f"{path}: the recording states no length; it may be cut short")
            yield sound
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except soundfile.LibsndfileError as error:
        cause = _why_undecodable(path, error.error_string.rstrip("."))
        raise InputError(f"{path}: {cause}") from None


def _why_undecodable(path: Path, cause: str) -> str:
    with path.open("rb") as file:
        if b"embedded-shorten" in file.read(1024):
            return "shorten-coded SPHERE cannot be decoded; convert it with sph2pipe -f wav"
    return f"cannot be decoded ({cause}); it should be WAV, FLAC, Ogg, MP3 or uncompressed SPHERE"
