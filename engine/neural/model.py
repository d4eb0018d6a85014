"""A network with a last layer for the states of one phonetic tree."""

from dataclasses import dataclass

from hearwood.engine.arrays import Floats, Ints, Longs
from hearwood.engine.neural.network import Network

# Mixtures count the same evidence many times over. Scaled by this, a network's scores suit the
# same LM weights and beams.
_SHARPNESS = 1.75


@dataclass(frozen=True)
class NeuralModel:
    """A `StateScorer`. Features lose their `means` and are divided by their `deviations`.

    A state's log-posterior is its entry in `log_priors` plus the product of a frame's code with its
    row of `outputs`. So that product is a log-likelihood, but for a term that all paths share.
    """

    tying: Ints
    means: Floats
    deviations: Floats
    network: Network
    outputs: Floats
    log_priors: Floats

    def encode(self, features: Floats) -> Floats:
        return self.network.encode((features - self.means) / self.deviations) * _SHARPNESS

    def score(self, codes: Floats, states: Longs | None = None) -> Floats:
        return codes @ (self.outputs if states is None else self.outputs[states]).T

    def size(self) -> dict[str, int]:
        weights = [*self.network.weights(), self.outputs]
        return {"states": len(self.outputs), "parameters": sum(each.size for each in weights)}
