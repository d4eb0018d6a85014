"""Recordings of any length as utterances: cut at their pauses, and grouped by voice."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d

from hearwood.engine.acoustic.loudness import talking
from hearwood.engine.acoustic.mfcc import CEPSTRA, DIGITAL_SILENCE, FRAMES_PER_SECOND, stream_mfcc
from hearwood.engine.acoustic.speech import Cepstra, Speech, shard_speech
from hearwood.engine.acoustic.voices import group_by_voice, timbre_of
from hearwood.engine.arrays import Floats, Longs
from hearwood.engine.corpus.audio import measure_audio, stream_audio
from hearwood.engine.errors import InputError
from hearwood.engine.workers import Workers

MOST_HOURS = 24
# All in frames. A recording no longer than _WHOLE is taken to be one utterance.
_WHOLE = 3000
_SHORTEST, _LONGEST = 400, 1600
_PAUSE = 30
_DEAD = 9


@dataclass(frozen=True)
class Pieces:
    """The utterance at place i of `speech` begins at frame `starts[i]` of recording `owners[i]`."""

    speech: Speech
    owners: Longs
    starts: Longs


class Excerpt(NamedTuple):
    """A recording, or the span in seconds and the channel that a corpus names."""

    path: Path
    span: tuple[float, float] | None = None
    channel: int | None = None


@dataclass(frozen=True)
class Sound:
    """An excerpt's (frames, CEPSTRA) cepstra, each one's number in it, and its whole length."""

    cepstra: Floats
    numbers: Longs
    seconds: float

    def times(self, spans: Sequence[tuple[float, float]]) -> tuple[tuple[float, float], ...]:
        """Turn spans of seconds within `cepstra` into spans of the excerpt."""
        starts, ends = np.rint(np.reshape(spans, (-1, 2)) * FRAMES_PER_SECOND).astype(int).T
        edges = self.numbers.take([starts, np.maximum(starts, ends - 1)], mode="clip") + np.c_[0:2]
        return tuple(zip(*(edges / FRAMES_PER_SECOND).tolist(), strict=True))


def read_sound(excerpt: Excerpt, rate: int) -> Sound:
    """Read an excerpt without ever holding all its samples.

    Stretches of digital silence are left out: a model of real pauses would hear words in them.
    """
    blocks = stream_audio(excerpt.path, rate, excerpt.span, excerpt.channel)
    cepstra = np.concatenate([np.empty((0, CEPSTRA), "f4"), *stream_mfcc(blocks, rate)])
    dead = minimum_filter1d(cepstra[:, 0] < DIGITAL_SILENCE, _DEAD) if len(cepstra) else []
    # The windows on either side hold some of the silence too.
    numbers = np.flatnonzero(np.logical_not(maximum_filter1d(dead, _DEAD + 4)))
    return Sound(cepstra[numbers], numbers, len(cepstra) / FRAMES_PER_SECOND)


def check_recording(path: Path, most_hours: int = MOST_HOURS) -> tuple[float, int]:
    """Return a recording's length in seconds and its sample rate, or say why it cannot be taken."""
    seconds, rate = measure_audio(path)
    if (hours := seconds / 3600) > most_hours:
        raise InputError(f"{path}: it lasts {hours:.1f} hours, and the limit is {most_hours}")
    return seconds, rate


def name_of(audio: Path) -> str:
    """Return a recording's id: its file's stem, as one word."""
    return "_".join(os.fsencode(audio.stem).decode(errors="replace").split())


def as_one_utterance(cepstra: Floats, workers: Workers) -> Speech:
    return _speech([cepstra], np.zeros(1, np.int64), workers)


def as_utterances(recordings: Sequence[Floats], workers: Workers) -> Pieces:
    """Cut the cepstra of some recordings up, and group all the pieces by voice."""
    spans = [(number, *span) for number, each in enumerate(recordings) for span in _spans(each)]
    parts = [recordings[number][start:end] for number, start, end in spans]
    voices = group_by_voice(map(timbre_of, parts))
    order = np.argsort(voices, kind="stable")
    owners, starts, _ = np.array(spans)[order].T
    return Pieces(_speech([parts[i] for i in order], voices[order], workers), owners, starts)


def _speech(parts: list[Floats], speakers: Longs, workers: Workers) -> Speech:
    seconds = [len(part) / FRAMES_PER_SECOND for part in parts]
    return shard_speech(speakers, seconds, lambda at: Cepstra.of([parts[i] for i in at]), workers)


def _spans(cepstra: Floats) -> list[tuple[int, int]]:
    """Cut at the quietest pause within reach, again and again, and keep what holds speech."""
    loudness, cuts = cepstra[:, 0], [0]
    if len(loudness) > _WHOLE:
        smooth = uniform_filter1d(loudness, _PAUSE)
        while len(loudness) - cuts[-1] > _LONGEST + _SHORTEST:
            start = cuts[-1] + _SHORTEST
            cuts.append(start + int(smooth[start : cuts[-1] + _LONGEST].argmin()))
    spans = pairwise([*cuts, len(loudness)])
    return [(start, end) for start, end in spans if talking(loudness[start:end]).any()] or [(0, 0)]
