"""Telling speech from pauses by loudness alone, before there is any model."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from hearwood.engine.arrays import Flags, Floats

# In units of the first cepstrum, about 2 dB. Steady noise varies less, and any speech more.
_LEAST_RANGE = 2.5


def talking(loudness: Floats) -> Flags:
    """Guess which frames of a recording hold speech. In silence or steady noise none does."""
    if not len(loudness):
        return np.zeros(0, bool)
    smooth = uniform_filter1d(loudness, 5)
    ordered = np.sort(smooth)
    quiet, loud = ordered[len(ordered) // 20], ordered[-1 - min(20, len(ordered) // 50)]
    usual_peak = ordered[-1 - len(ordered) // 50]
    threshold = quiet + max(0.25 * (usual_peak - quiet), _LEAST_RANGE / 2)
    return np.asarray((smooth > threshold) & (loud - quiet > _LEAST_RANGE))
