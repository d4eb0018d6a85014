"""The network's slopes against finite differences, and its learning on made-up speech."""

from dataclasses import astuple, replace

import numpy as np
import pytest
from scipy.special import log_softmax

from hearwood.engine.neural.lessons import Run, Stretch, shuffled_runs, slopes
from hearwood.engine.neural.model import NeuralModel
from hearwood.engine.neural.network import STRIDE, Network, windows_at
from hearwood.engine.neural.optimiser import orthogonalised
from hearwood.engine.neural.training import adapt_network
from hearwood.engine.progress import Progress
from hearwood.engine.workers import Workers

STATES, DIMENSIONS, WIDTH = 5, 3, 16


def random_model(rng):
    network = Network.random(DIMENSIONS, WIDTH, 2, rng)
    network.narrowing[:] = rng.normal(0, 0.1, network.narrowing.shape)
    means, deviations = rng.uniform(0.5, 2, (2, DIMENSIONS)).astype("f4")
    outputs = rng.normal(0, 0.3, (STATES, WIDTH)).astype("f4")
    priors = log_softmax(rng.normal(size=STATES)).astype("f4")
    return NeuralModel(np.arange(STATES, dtype="i4"), means, deviations, network, outputs, priors)


def made_up_speech(rng, frames):
    contexts = np.repeat(rng.integers(STATES, size=frames // 10), 10).astype("i4")
    centres = np.random.default_rng(0).normal(0, 2, (STATES, DIMENSIONS))
    return Stretch(rng.normal(centres[contexts]).astype("f4"), contexts)


@pytest.mark.parametrize("seed", range(3))
def test_slopes_are_those_of_the_cross_entropy(seed):
    rng = np.random.default_rng(seed)
    model, speech = random_model(rng), made_up_speech(rng, 200)
    speech.contexts[30:50] = -1
    precise = Network(*(each.astype(float) for each in astuple(model.network)))
    model = replace(model, network=precise, outputs=model.outputs.astype(float))
    runs = [Run(speech, -20, 3.0), Run(speech, 90, 3.4)]

    def loss():
        total = 0
        for windows, contexts in (run.lesson() for run in runs):
            standard = (windows.reshape(-1, DIMENSIONS) - model.means) / model.deviations
            [codes] = model.network.forward(standard.reshape(1, len(windows), -1))
            logp = log_softmax(codes @ model.outputs.T + model.log_priors, axis=1)
            total -= logp[contexts >= 0, contexts[contexts >= 0]].sum()
        return total

    everything = [*model.network.weights(), model.outputs]
    for weights, slope in zip(everything, slopes(model, runs), strict=True):
        direction, before = rng.normal(0, 1e-8, weights.shape), loss()
        weights += direction
        assert loss() - before == pytest.approx((slope * direction).sum(), rel=1e-3)


@pytest.mark.parametrize("frames", [0, 1, 3, 60])
def test_a_frames_code_comes_from_the_steps_that_pass_through_it(frames):
    rng = np.random.default_rng(frames)
    network = random_model(rng).network
    features = rng.normal(size=(frames, DIMENSIONS)).astype("f4")
    codes = network.encode(features)
    assert codes.shape == (frames, WIDTH)
    for phase in range(min(frames, STRIDE)):
        [expected] = network.forward(windows_at(features, np.arange(phase, frames, STRIDE)[None]))
        assert codes[phase::STRIDE] == pytest.approx(expected, abs=1e-4)


def test_runs_cover_a_third_of_the_frames_once():
    rng = np.random.default_rng(1)
    numbered = Stretch(np.zeros((1000, 1), "f4"), np.arange(1000, dtype="i4"))
    empty = Stretch(numbered.features[:0], numbered.contexts[:0])
    taught = np.concatenate([run.lesson()[1] for run in shuffled_runs([empty, numbered], 0, rng)])
    taught = np.sort(taught[taught >= 0])
    assert list(taught) == list(range(taught[0] % STRIDE, 1000, STRIDE))


@pytest.mark.parametrize("shape", [(8, 30), (30, 8)])
def test_orthogonalising_keeps_the_directions_and_levels_their_lengths(shape):
    matrix = np.random.default_rng(1).normal(size=shape).astype("f4")
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    assert left.T @ orthogonalised(matrix) @ right.T == pytest.approx(np.eye(8), abs=0.35)


def test_adapting_teaches_a_copy_and_needs_some_speech():
    rng, workers = np.random.default_rng(1), Workers(None, 1, Progress())
    model, unseen = random_model(rng), made_up_speech(rng, 2000)

    def right(model):
        return np.mean(model.score(model.encode(unseen.features)).argmax(axis=1) == unseen.contexts)

    before = right(model)
    assert right(adapt_network(model, made_up_speech(rng, 200_000), workers)) > 1.5 * before
    assert right(adapt_network(model, made_up_speech(rng, 500), workers)) == before == right(model)
