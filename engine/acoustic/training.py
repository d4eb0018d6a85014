"""Training a triphone model on weighted, aligned speech."""

from collections.abc import Callable, Container
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from hearwood.engine.acoustic.estimation import accumulate, estimate, split, sum_by_label
from hearwood.engine.acoustic.model import AcousticModel
from hearwood.engine.acoustic.transcribed import Aligned, Block
from hearwood.engine.acoustic.tree import grow_tree
from hearwood.engine.arrays import Doubles, Ints, Longs

_FRAMES_PER_STATE = 700
# Gaussians grow more slowly than the data: this many for an hour, times hours to a power.
_GAUSSIANS_FOR_AN_HOUR, _GROWTH = 5850, 0.8
_FRAMES_AN_HOUR = 360_000
# Past this much speech, larger models cost more in time and memory than they gain.
_FRAMES_FOR_FULL_SIZE = 4_000_000
# Mixtures grow during this share of the passes, and settle during the rest.
_GROWING_SHARE = 0.7


@dataclass(frozen=True)
class Size:
    """The most tied states and Gaussians of a model. None follows the amount of data."""

    states: int | None = None
    gaussians: int | None = None
    scale: float = 1.0

    def resolve(self, frames: float) -> tuple[int, int]:
        frames = min(frames, _FRAMES_FOR_FULL_SIZE)
        usual = _GAUSSIANS_FOR_AN_HOUR * (frames / _FRAMES_AN_HOUR) ** _GROWTH
        states = self.states or round(self.scale * frames / _FRAMES_PER_STATE)
        gaussians = self.gaussians or round(self.scale * usual)
        return min(states, gaussians), gaussians


@dataclass(frozen=True)
class Schedule:
    """How many passes to make, and before which of them to realign or to transform the features."""

    passes: int = 20
    realign_at: Container[int] = (8, 16)
    transform: Callable[[AcousticModel, Aligned], tuple[AcousticModel, Aligned]] | None = None
    transform_at: Container[int] = ()
    random_tree: bool = False


def train_triphones(
    data: Aligned, size: Size, schedule: Schedule, rng: Generator
) -> tuple[AcousticModel, Aligned]:
    """Grow a tree and its mixtures. Returns the model and the latest alignment."""
    data.require_frames()
    states, gaussians = size.resolve(float(data.usable() @ (data.weights > 0)))
    with data.workers.progress.stage("", 0.15):
        contexts, statistics = context_statistics(data)
        tying = grow_tree(
            len(data.transcripts.dictionary.phones),
            contexts,
            statistics,
            states,
            rng if schedule.random_tree else None,
        )
        by_state = np.zeros((tying.max() + 1, statistics.shape[1]))
        np.add.at(by_state, tying.ravel()[contexts], statistics)
    model = AcousticModel(tying, estimate(by_state))
    return refine(model, data, gaussians, schedule, rng)


def single_gaussians(data: Aligned, tying: Ints) -> AcousticModel:
    """Fit one Gaussian to each tied state."""
    states = tying.ravel()

    def gather(block: Block) -> Doubles:
        return sum_by_label(block.features, states[block.contexts], block.weights, states.max() + 1)

    return AcousticModel(tying, estimate(data.sum(gather)))


def refine(
    model: AcousticModel,
    data: Aligned,
    gaussians: int,
    schedule: Schedule,
    rng: Generator,
) -> tuple[AcousticModel, Aligned]:
    """Run passes of expectation-maximisation while the mixtures grow to `gaussians`."""
    start, passes = len(model.mixtures.weights), schedule.passes
    growing = max(1, round(_GROWING_SHARE * passes))
    for number in data.workers.progress.steps(range(1, passes + 1)):
        if number in schedule.realign_at:
            data = data.realigned(model)
            data.require_frames()
        if schedule.transform and number in schedule.transform_at:
            model, data = schedule.transform(model, data)
        model, frames = reestimate(model, data)
        if number <= growing and number < passes:
            total = round(start + (gaussians - start) * number / growing)
            model = replace(model, mixtures=split(model.mixtures, frames, total, rng))
    return model, data


def reestimate(model: AcousticModel, data: Aligned) -> tuple[AcousticModel, Doubles]:
    """Run one pass of expectation-maximisation. Also returns each state's weighted frames."""
    mixtures = model.mixtures
    statistics = data.sum(
        lambda block: accumulate(
            mixtures, block.features, model.states_of(block.contexts), block.weights
        )
    )
    frames = np.add.reduceat(statistics[:, -1], mixtures.first[:-1])
    return replace(model, mixtures=estimate(statistics, mixtures.first)), frames


def context_statistics(data: Aligned) -> tuple[Longs, Doubles]:
    """Return the contexts that were heard, and a row of statistics for each."""
    heard = np.flatnonzero(
        np.bincount(np.concatenate([np.unique(c[c >= 0]) for c in data.contexts]))
    )

    def gather(block: Block) -> tuple[Longs, Doubles]:
        used = block.weights > 0
        contexts, labels = np.unique(block.contexts[used], return_inverse=True)
        rows = sum_by_label(block.features[used], labels, block.weights[used], len(contexts))
        return np.searchsorted(heard, contexts), rows

    statistics = np.zeros((len(heard), 2 * data.features.dimensions + 1))
    for rows, part in data.map(gather):
        statistics[rows] += part
    return heard, statistics
