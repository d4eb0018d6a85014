"""Aligned speech as a network learns from it: runs of frames, and the slopes that they give."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from hearwood.engine.arrays import Floats, Ints
from hearwood.engine.neural.model import NeuralModel
from hearwood.engine.neural.network import STRIDE, WINDOW, Backward, backward, windows_at

STEPS = 48
FRAMES_A_RUN = STEPS * STRIDE


class Stretch(NamedTuple):
    """(frames, dimensions) features, and each frame's context, or -1 if it teaches nothing."""

    features: Floats
    contexts: Ints


@dataclass(frozen=True)
class Run:
    """STEPS frames of a stretch, `stride` apart."""

    stretch: Stretch
    start: int
    stride: float

    def lesson(self) -> tuple[Floats, Ints]:
        frames = (self.start + self.stride * np.arange(STEPS)).astype(np.int64)
        features, contexts = self.stretch
        inside = (frames >= 0) & (frames < len(contexts))
        labels = np.where(inside, contexts.take(frames, mode="clip"), -1)
        return windows_at(features, frames), labels


def shuffled_runs(stretches: Sequence[Stretch], tempo: float, rng: Generator) -> list[Run]:
    """Cover the stretches once. Each run is faster or slower by up to the share `tempo`."""
    runs = [
        Run(stretch, start, STRIDE * np.exp(rng.uniform(-tempo, tempo)))
        for stretch in stretches
        if len(stretch.contexts)
        for start in range(-rng.integers(FRAMES_A_RUN), len(stretch.contexts), FRAMES_A_RUN)
    ]
    return [runs[i] for i in rng.permutation(len(runs))]


def slopes(model: NeuralModel, runs: Sequence[Run]) -> list[Floats]:
    """Return the slopes of the states' cross-entropy by `Network.weights`, and by the outputs."""
    windows, contexts = map(np.stack, zip(*(run.lesson() for run in runs), strict=True))
    windows -= np.tile(model.means, len(WINDOW))
    windows /= np.tile(model.deviations, len(WINDOW))
    tape: list[Backward] = []
    codes = model.network.forward(windows, tape)
    known = contexts >= 0
    errors = codes[known] @ model.outputs.T
    errors += model.log_priors
    errors -= errors.max(axis=1, keepdims=True)
    np.exp(errors, out=errors)
    errors *= 1 / errors.sum(axis=1, keepdims=True)
    errors[np.arange(len(errors)), model.tying.ravel()[contexts[known]]] -= 1
    by_codes = np.zeros_like(codes)
    by_codes[known] = errors @ model.outputs
    return [*backward(tape, by_codes), errors.T @ codes[known]]
