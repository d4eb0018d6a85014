"""Grouping utterances by voice and channel, where nobody has said who speaks."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from hearwood.engine.acoustic.loudness import talking
from hearwood.engine.acoustic.mfcc import CEPSTRA, mfcc
from hearwood.engine.arrays import Doubles, Floats, Longs
from hearwood.engine.corpus.audio import read_utterance
from hearwood.engine.corpus.utterance import Utterance
from hearwood.engine.workers import Workers
from hearwood.storage.artefacts import Arrays, Artefacts, fingerprint

_VERSION = 1
# Neighbouring frames are alike, so a mean is only as sure as one of this many times fewer.
_FRAMES_A_SAMPLE = 12
# One voice drifts a little between utterances, however long they are.
_MOST_SAMPLES = 40


def in_order_of_speaker(
    utterances: Sequence[Utterance], rate: int, artefacts: Artefacts, workers: Workers
) -> list[Utterance]:
    """Sort utterances. If no two are known to share a speaker, their voices stand in for that."""
    ordered = sorted(utterances, key=lambda each: (each.speaker, each.id))
    if len({each.speaker for each in ordered}) < len(ordered):
        return ordered

    def listen() -> Arrays:
        with workers.progress.stage("grouping by voice", 0.5):
            heard = workers.map(lambda u: timbre_of(mfcc(read_utterance(u, rate), rate)), ordered)
            return {"voices": group_by_voice(heard)}

    key = fingerprint(_VERSION, rate, [each.digest for each in ordered])
    voices = artefacts.obtain("voices", key, listen)["voices"]
    order = np.argsort(voices, kind="stable")
    return [replace(ordered[i], speaker=f"voice {voices[i]:07}") for i in order]


def timbre_of(cepstra: Floats) -> Doubles:
    """Return the (CEPSTRA + 1, CEPSTRA + 1) sums of products of the spoken frames and a one."""
    spoken = np.pad(cepstra[talking(cepstra[:, 0])], ((0, 0), (0, 1)), constant_values=1)
    return np.asarray(spoken.T.astype(float) @ spoken)


def group_by_voice(timbres: Iterable[Doubles]) -> Longs:
    """Number the utterances' voices, halving each group whose means differ by more than chance.

    One speaker may end up in several groups, which costs less than two speakers in one.
    """
    sums = np.array(list(timbres))
    frames = sums[:, -1, -1]
    means = sums[:, -1, :-1] / frames.clip(1)[:, None]
    within = (sums[:, :-1, :-1].sum(axis=0) - (means.T * frames) @ means) / max(1, frames.sum())
    points = np.linalg.solve(np.linalg.cholesky(within + 1e-3 * np.eye(CEPSTRA)), means.T).T
    weights = 1 / (_FRAMES_A_SAMPLE / frames.clip(1) + 1 / _MOST_SAMPLES)
    voices, waiting = np.zeros(len(sums), np.int64), [np.arange(len(sums))]
    while waiting:
        group = waiting.pop()
        voices[group] = group[0]
        waiting += [np.sort(group[half]) for half in _halves(points[group], weights[group])]
    return np.unique(voices, return_inverse=True)[1]


def _halves(points: Doubles, weights: Doubles) -> list[Longs]:
    """Cut along the main axis, where the two sides lie furthest apart. Nothing if it is chance."""
    centred = points - np.average(points, axis=0, weights=weights)
    spreads, axes = np.linalg.eigh((centred.T * weights) @ centred)
    # The largest eigenvalue that noise alone gives (Marchenko and Pastur).
    if spreads[-1] <= (np.sqrt(len(points) - 1) + np.sqrt(CEPSTRA)) ** 2:
        return []
    along = centred @ axes[:, -1]
    order = np.argsort(along, kind="stable")
    below = np.cumsum(weights[order])[:-1]
    gains = np.cumsum((weights * along)[order])[:-1] ** 2 / (below * (weights.sum() - below))
    return np.split(order, [1 + int(gains.argmax())])
