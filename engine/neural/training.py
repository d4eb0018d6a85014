"""Training a network on aligned speech, and adapting it to one speaker."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from itertools import islice

import numpy as np
from numpy.random import Generator
from scipy.sparse import coo_array

from hearwood.engine.acoustic.estimation import moments
from hearwood.engine.acoustic.mfcc import FRAMES_PER_SECOND
from hearwood.engine.acoustic.training import Size, context_statistics
from hearwood.engine.acoustic.transcribed import Aligned
from hearwood.engine.acoustic.tree import grow_tree
from hearwood.engine.arrays import Floats
from hearwood.engine.neural.lessons import FRAMES_A_RUN, Run, Stretch, shuffled_runs, slopes
from hearwood.engine.neural.model import NeuralModel
from hearwood.engine.neural.network import Network
from hearwood.engine.neural.optimiser import Adam, Muon, optimisers_for
from hearwood.engine.workers import Workers

# For five hours of speech. More speech gets a wider network and fewer passes, so that the time
# grows as the speech does.
_HOURS, _WIDTH, _PASSES = 5.0, 128, 1.6
_BLOCKS = 8
_STATES_BESIDE_MIXTURES = 0.55
_FIRST_RATE, _LATER_RATE, _ADAPTING_RATE = 0.02, 0.012, 0.003
_DECAY, _TEMPO = 0.1, 0.15
_WARMING_STEPS, _COOLING_SHARE = 20, 0.7
# A batch is always cut into the same parts, so that any number of jobs adds up the same sums.
_PARTS, _RUNS_A_PART, _ADAPTING_RUNS = 4, 6, 12
_SHARDS_IN_MEMORY = 40


def train_network(
    data: Aligned, size: Size, earlier: NeuralModel | None, rng: Generator
) -> NeuralModel:
    """Grow a random phonetic tree and teach a network its states, going on from `earlier`."""
    frames, workers = float(data.usable().sum()), data.workers.nearby
    plenty = frames / FRAMES_PER_SECOND / 3600 / _HOURS
    with workers.progress.stage("", 0.03):
        width = 32 * round(np.clip(_WIDTH * plenty**0.25, 64, 256) / 32)
        states, _ = replace(size, scale=_STATES_BESIDE_MIXTURES).resolve(frames)
        model = _untrained(data, states, width, earlier, rng)
    passes = np.clip(_PASSES * plenty**-0.5, 0.4, 8)
    steps = int(np.ceil(passes * frames / (FRAMES_A_RUN * _PARTS * _RUNS_A_PART)))
    rate = _LATER_RATE if earlier else _FIRST_RATE
    optimisers = optimisers_for(model.network, rate, _DECAY)
    optimisers.append(Adam(model.outputs, rate, _DECAY))
    runs = _endless_runs(data, rng)
    for step in workers.progress.steps(range(steps)):
        parts = [list(islice(runs, _RUNS_A_PART)) for _ in range(_PARTS)]
        by_weights = zip(*workers.map(partial(slopes, model), parts), strict=True)
        pace = min((step + 1) / _WARMING_STEPS, 1, (1 - step / steps) / _COOLING_SHARE)
        _step(list(zip(optimisers, by_weights, strict=True)), pace, workers)
    return model


def adapt_network(model: NeuralModel, speaker: Stretch, workers: Workers) -> NeuralModel:
    """Return a copy that has gone once through a speaker's speech, in small steps."""
    model = replace(model, network=deepcopy(model.network))
    optimisers = optimisers_for(model.network, _ADAPTING_RATE, decay=0)
    runs = shuffled_runs([speaker], 0, np.random.default_rng(0))
    steps = len(runs) // _ADAPTING_RUNS
    for step in range(steps):
        workers.pulse()
        # The outputs stay as they are, since one speaker says few of the states.
        for optimiser, slope in zip(optimisers, slopes(model, runs[step::steps])[:-1], strict=True):
            optimiser.step(slope, 1 - step / steps)
    return model


def _untrained(
    data: Aligned, states: int, width: int, start: NeuralModel | None, rng: Generator
) -> NeuralModel:
    """Put a new tree on a copy of a network, or else on a random one."""
    contexts, statistics = context_statistics(data)
    tying = grow_tree(len(data.transcripts.dictionary.phones), contexts, statistics, states, rng)
    own, frames = tying.ravel()[contexts], statistics[:, -1]
    counts = np.bincount(own, frames, tying.max() + 1) + 1
    log_priors = np.log(counts / counts.sum()).astype(np.float32)
    if start is None:
        _, means, variances = moments(statistics.sum(axis=0))
        spread = means.astype(np.float32), np.sqrt(np.maximum(variances, 1e-8), dtype=np.float32)
        network = Network.random(len(means), width, _BLOCKS, rng)
        outputs = np.zeros((len(counts), width), np.float32)
        return NeuralModel(tying, *spread, network, outputs, log_priors)
    # Each new state starts as the mean of the old states of its frames.
    shape = len(counts), len(start.outputs)
    overlap = coo_array((frames / counts[own], (own, start.tying.ravel()[contexts])), shape)
    outputs = (overlap @ start.outputs).astype(np.float32)
    network = deepcopy(start.network)
    return NeuralModel(tying, start.means, start.deviations, network, outputs, log_priors)


def _endless_runs(data: Aligned, rng: Generator) -> Iterator[Run]:
    shards = data.features.speech.shards

    def load(number: int) -> Stretch:
        return Stretch(data.features.read(shards[number]), data.contexts[number])

    while True:
        pools = -(-len(shards) // _SHARDS_IN_MEMORY)
        for pool in np.array_split(rng.permutation(len(shards)), pools):
            yield from shuffled_runs([*map(load, pool)], _TEMPO, rng)


def _step(
    moves: Sequence[tuple[Adam | Muon, Sequence[Floats]]], pace: float, workers: Workers
) -> None:
    def move(part: int) -> None:
        for optimiser, (first, *others) in moves[part::_PARTS]:
            optimiser.step(sum(others, first), pace)

    for _ in workers.map(move, range(_PARTS)):
        pass
