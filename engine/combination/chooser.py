"""A small neural network that picks one candidate from each slot's few."""

from dataclasses import dataclass

import numpy as np

from hearwood.engine.arrays import Flags, Floats, Longs, chances, offsets_of, ranges

_HIDDEN = (64, 32)
_BATCH, _RATE, _DECAY = 128, 3e-3, 0.1
_SMOOTHING = 0.98  # of the running mean of the weights, which is what is kept
_STEPS_A_CHECK, _PATIENCE, _MOST_CHECKS = 40, 4, 60


@dataclass(frozen=True)
class Choices:
    """Slot s has the candidates from `offsets[s]` up to the next."""

    features: Floats  # (candidates, features), standardised
    prior: Floats  # (candidates,): the log odds that learning starts from
    offsets: Longs

    def rows_of(self, slots: Longs) -> tuple[Longs, Longs]:
        starts, ends = self.offsets[slots], self.offsets[slots + 1]
        return ranges(starts, ends)[1], offsets_of(ends - starts)

    def only(self, slots: Longs) -> "Choices":
        rows, offsets = self.rows_of(slots)
        return Choices(self.features[rows], self.prior[rows], offsets)


@dataclass(frozen=True)
class Chooser:
    layers: list[Floats]  # each with its biases as the last row

    def log_odds(self, choices: Choices) -> Floats:
        return choices.prior + self._activations(choices.features)[-1][:, 0]

    def _activations(self, features: Floats) -> list[Floats]:
        values = [features]
        for layer in self.layers:
            sums = values[-1] @ layer[:-1] + layer[-1]
            values.append(sums if layer is self.layers[-1] else np.maximum(sums, 0))
        return values

    def gradients(self, batch: Choices, right: Flags) -> list[Floats]:
        *inputs, output = self._activations(batch.features)
        errors = chances(batch.prior + output[:, 0], batch.offsets) - right
        slope, gradients = errors[:, None] / np.float32(len(batch.offsets) - 1), []
        for layer, values in zip(self.layers[::-1], inputs[::-1], strict=True):
            gradients.append(np.vstack([values.T @ slope, slope.sum(axis=0)]))
            if values is not batch.features:
                slope = (slope @ layer[:-1].T) * (values > 0)
        return gradients[::-1]


def fit_chooser(
    choices: Choices, right: Flags, taught: Longs, held_out: Longs, seed: int
) -> Chooser:
    """Learn from the `taught` slots with AdamW, for as long as the `held_out` ones gain by it.

    Each of those slots has one `right` candidate. With nothing to learn, the prior is kept.
    """
    random = np.random.default_rng(seed)
    sizes = [choices.features.shape[1], *_HIDDEN]
    layers = [random.normal(0, n**-0.5, (n + 1, m)) for n, m in zip(sizes, _HIDDEN, strict=False)]
    model = Chooser([each.astype(np.float32) for each in [*layers, np.zeros((sizes[-1] + 1, 1))]])
    best = Chooser([layer.copy() for layer in model.layers])
    if not len(taught) or not len(held_out):
        return best
    checks, answers = choices.only(held_out), right[choices.rows_of(held_out)[0]]

    def loss(chooser: Chooser) -> float:
        return -float(
            np.log(chances(chooser.log_odds(checks), checks.offsets)[answers] + 1e-6).mean()
        )

    means, squares = ([np.zeros_like(layer) for layer in model.layers] for _ in range(2))
    smooth, least, waited = Chooser([layer.copy() for layer in model.layers]), loss(best), 0
    epoch = -(-len(taught) // _BATCH)
    interval = max(_STEPS_A_CHECK, min(epoch // 2, 4 * _STEPS_A_CHECK))
    for step in range(1, interval * _MOST_CHECKS + 1):
        rows, offsets = choices.rows_of(random.choice(taught, _BATCH))
        batch = Choices(choices.features[rows], choices.prior[rows], offsets)
        gradients = model.gradients(batch, right[rows])
        rate = _RATE * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        for layer, average, gradient, mean, square in zip(
            model.layers, smooth.layers, gradients, means, squares, strict=True
        ):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            layer -= rate * mean / (np.sqrt(square) + 1e-8) + _RATE * _DECAY * layer
            average += (1 - _SMOOTHING) * (layer - average)
        if step % interval == 0:
            waited += 1
            if (now := loss(smooth)) < least:
                best, least, waited = Chooser([layer.copy() for layer in smooth.layers]), now, 0
            if waited == _PATIENCE:
                break
    return best
