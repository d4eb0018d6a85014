"""A recording of any length as utterances: cut at its pauses, and grouped by voice."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter1d

from hearwood.engine.acoustic.loudness import talking
from hearwood.engine.acoustic.mfcc import CEPSTRA, FRAMES_PER_SECOND, stream_mfcc
from hearwood.engine.acoustic.speech import Cepstra, Speech, shard_speech
from hearwood.engine.arrays import Doubles, Floats, Longs
from hearwood.engine.corpus.audio import measure_audio, stream_audio
from hearwood.engine.errors import InputError
from hearwood.engine.workers import Workers

MOST_HOURS = 24
# All in frames. A recording no longer than _WHOLE is taken to be one utterance.
_WHOLE = 3000
_SHORTEST, _LONGEST = 400, 1600
_PAUSE = 30
_VOICE = 18_000


@dataclass(frozen=True)
class Recording:
    """The utterance at place i of `speech` begins at frame `starts[i]` of the recording."""

    speech: Speech
    starts: Longs


def read_cepstra(path: Path, rate: int, most_hours: int = MOST_HOURS) -> Floats:
    """Return a recording's (frames, CEPSTRA), without ever holding all its samples."""
    check_recording(path, most_hours)
    return np.concatenate(
        [np.empty((0, CEPSTRA), "f4"), *stream_mfcc(stream_audio(path, rate), rate)]
    )


def check_recording(path: Path, most_hours: int = MOST_HOURS) -> float:
    """Return a recording's length in seconds, or say why it cannot be taken."""
    seconds = measure_audio(path)[0]
    if (hours := seconds / 3600) > most_hours:
        raise InputError(f"{path}: it lasts {hours:.1f} hours, and the limit is {most_hours}")
    return seconds


def name_of(audio: Path) -> str:
    """Return a recording's id: its file's stem, as one word."""
    return "_".join(audio.stem.split())


def as_one_utterance(cepstra: Floats, workers: Workers) -> Speech:
    return _speech([cepstra], np.zeros(1, np.int64), workers)


def as_utterances(cepstra: Floats, workers: Workers) -> Recording:
    """Cut a recording up. Stretches in which nobody talks are left out."""
    spoken = talking(cepstra[:, 0])
    spans = [(a, b) for a, b in pairwise(_cuts(cepstra[:, 0])) if spoken[a:b].sum() >= 5]
    if len(spans) < 2:
        start, end = spans[0] if spans else (0, 0)
        return Recording(as_one_utterance(cepstra[start:end], workers), np.array([start]))
    heard = [cepstra[start:end][spoken[start:end]] for start, end in spans]
    timbres = np.array([[*each.mean(axis=0), *each.std(axis=0)] for each in heard])
    timbres /= np.tile(cepstra[spoken].std(axis=0), 2) + 1e-6
    voices = _voices(timbres, np.diff(spans)[:, 0])
    ordered = [spans[number] for voice in voices for number in voice]
    speakers = np.repeat(np.arange(len(voices)), [len(voice) for voice in voices])
    speech = _speech([cepstra[start:end] for start, end in ordered], speakers, workers)
    return Recording(speech, np.array(ordered)[:, 0])


def _speech(parts: list[Floats], speakers: Longs, workers: Workers) -> Speech:
    seconds = [len(part) / FRAMES_PER_SECOND for part in parts]
    return shard_speech(speakers, seconds, lambda at: Cepstra.of([parts[i] for i in at]), workers)


def _cuts(loudness: Floats) -> list[int]:
    """Cut at the quietest pause within reach, again and again."""
    cuts = [0]
    if len(loudness) > _WHOLE:
        smooth = uniform_filter1d(loudness, _PAUSE)
        while len(loudness) - cuts[-1] > _LONGEST + _SHORTEST:
            start = cuts[-1] + _SHORTEST
            cuts.append(start + int(smooth[start : cuts[-1] + _LONGEST].argmin()))
    return [*cuts, len(loudness)]


def _voices(timbres: Doubles, frames: Longs) -> list[Longs]:
    """Halve groups of utterances by timbre until each is a few minutes long.

    One speaker may end up in several groups, which costs little: each is enough to adapt to.
    """
    waiting, voices = [np.arange(len(frames))], []
    while waiting:
        group = waiting.pop()
        if frames[group].sum() <= _VOICE:
            voices.append(group)
            continue
        centred = timbres[group] - timbres[group].mean(axis=0)
        along = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1]
        order, sizes = np.argsort(along, kind="stable"), np.arange(1, len(group))
        # The cut along the main axis that leaves the two sides furthest apart for their sizes.
        cut = 1 + np.argmax(np.cumsum(along[order])[:-1] ** 2 / (sizes * sizes[::-1]))
        waiting += [np.sort(group[order[:cut]]), np.sort(group[order[cut:]])]
    return voices
