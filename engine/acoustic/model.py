"""An acoustic model: all that the search needs to know of it."""

from dataclasses import dataclass

from hearwood.engine.acoustic.mixtures import Mixtures
from hearwood.engine.arrays import Floats, Ints


@dataclass(frozen=True)
class AcousticModel:
    """Each phone is three states in a row, and each may last any number of frames at no cost.

    `tying` gives the tied state for every context; see `dictionary.context_shape`.
    """

    tying: Ints
    mixtures: Mixtures

    def score(self, features: Floats) -> Floats:
        """Turn (frames, dimensions) features into (frames, tied states) log-likelihoods."""
        return self.mixtures.score(features)

    def states_of(self, contexts: Ints) -> Ints:
        """Look up flat context indices. Frames that are not aligned stay at -1."""
        states: Ints = self.tying.ravel()[contexts]
        states[contexts < 0] = -1
        return states
