"""An acoustic model: all that the search needs to know of it."""

from dataclasses import dataclass
from typing import Protocol

from hearwood.engine.acoustic.mixtures import Mixtures
from hearwood.engine.arrays import Floats, Ints, Longs


class StateScorer(Protocol):
    """Any kind of model. `tying` gives each context's tied state; see `dictionary.context_shape`.

    Each phone is three states in a row, and each may last any number of frames at no cost.
    """

    @property
    def tying(self) -> Ints: ...

    def encode(self, features: Floats) -> Floats:
        """Turn a whole utterance's (frames, dimensions) features into a code for each frame."""

    def score(self, codes: Floats, states: Longs | None = None) -> Floats:
        """Turn any of those codes into (frames, states) log-likelihoods, by default for all."""


@dataclass(frozen=True)
class AcousticModel:
    """A `StateScorer` with a mixture of Gaussians for each state."""

    tying: Ints
    mixtures: Mixtures

    def encode(self, features: Floats) -> Floats:
        return features

    def score(self, codes: Floats, states: Longs | None = None) -> Floats:
        return self.mixtures.score(codes, states)

    def size(self) -> dict[str, int]:
        return {"states": self.mixtures.states, "gaussians": len(self.mixtures.weights)}

    def states_of(self, contexts: Ints) -> Ints:
        """Look up flat context indices. Frames that are not aligned stay at -1."""
        states: Ints = self.tying.ravel()[contexts]
        states[contexts < 0] = -1
        return states
