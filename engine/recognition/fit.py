"""How well an alignment explains a recording, on a scale that holds in clean and noisy speech.

In each frame, the state that does best over a few frames has a strain of 0, and the average of all
states a strain of 1.
"""

import numpy as np
from scipy.ndimage import uniform_filter1d

from hearwood.engine.acoustic.alignment import Alignment
from hearwood.engine.acoustic.dictionary import PAUSE
from hearwood.engine.acoustic.model import AcousticModel
from hearwood.engine.arrays import Floats

_FEW_FRAMES = 5
# Speech that the transcript leaves out is passed over at this strain.
_UNTRANSCRIBED = 0.14
# Words do not fit if their mean strain over a stretch passes this by more than chance explains.
_MISFIT, _CHANCE, _STRETCH = 0.1, 0.6, 1000
_FRAMES_AT_ONCE = 512


class Fit:
    """`anything` is the log-likelihood of each frame as speech that the transcript lacks."""

    def __init__(self, model: AcousticModel, features: Floats) -> None:
        self._model, self._features = model, features
        blocks = np.split(features, range(_FRAMES_AT_ONCE, len(features), _FRAMES_AT_ONCE))
        self._best, average = np.hstack([_levels(model.score(block)) for block in blocks])
        self._range = np.maximum(self._best - average, 1)
        self.anything: Floats = self._best - np.float32(_UNTRANSCRIBED) * self._range

    def first_misfit(self, found: Alignment) -> int | None:
        """Return a frame near which the words stop fitting, if they do."""
        model = self._model
        scores = model.mixtures.score_each(self._features, model.states_of(found.contexts))
        spoken = np.repeat(found.phones["pron"] != PAUSE, found.durations.sum(axis=1))
        sums = np.cumsum(np.append(0, ((self._best - scores) / self._range)[spoken]))
        size = min(_STRETCH, len(sums) - 1)
        astray = sums[size:] - sums[: len(sums) - size] > _MISFIT * size + _CHANCE * np.sqrt(size)
        return int(np.flatnonzero(spoken)[astray.argmax()]) if astray.any() else None


def _levels(scores: Floats) -> Floats:
    return np.stack(
        [uniform_filter1d(scores, _FEW_FRAMES, axis=0).max(axis=1), scores.mean(axis=1)]
    )
