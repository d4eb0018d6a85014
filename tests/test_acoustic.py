import exhaustive
import kaldi_native_fbank as knf
import numpy as np
import pytest
from exhaustive import Case, random_mixtures
from scipy.special import logsumexp, softmax
from scipy.stats import norm

from hearwood.engine.acoustic import mfcc
from hearwood.engine.acoustic.alignment import align
from hearwood.engine.acoustic.dictionary import PAUSE, context_of, number_words
from hearwood.engine.acoustic.estimation import accumulate, estimate, split, sum_by_label
from hearwood.engine.acoustic.model import AcousticModel
from hearwood.engine.acoustic.transcript_graph import transcript_graph
from hearwood.engine.acoustic.tree import grow_tree
from hearwood.engine.errors import InputError


def gaussian_scores(mixtures, features):
    densities = norm.logpdf(features[:, None], mixtures.means, np.sqrt(mixtures.variances))
    return densities.sum(axis=2) + np.log(mixtures.weights)


@pytest.mark.parametrize("rate", [8000, 16000])
def test_cepstra_match_kaldi(rate):
    rng = np.random.default_rng(0)
    samples = np.convolve(rng.normal(0, 0.05, 3 * rate), rng.normal(size=9), "same").astype("f4")
    options = knf.MfccOptions()
    options.frame_opts.samp_freq, options.frame_opts.dither = rate, 0
    options.frame_opts.remove_dc_offset = options.use_energy = False
    options.mel_opts.num_bins, options.num_ceps, options.cepstral_lifter = (
        mfcc.BANDS,
        mfcc.CEPSTRA,
        0,
    )
    kaldi = knf.OnlineMfcc(options)
    kaldi.accept_waveform(rate, (samples - samples.mean()).tolist())
    expected = [kaldi.get_frame(frame) for frame in range(kaldi.num_frames_ready)]
    np.testing.assert_allclose(mfcc.mfcc(samples, rate), expected, atol=0.01)


def test_silent_and_tiny_recordings_have_finite_cepstra():
    assert np.isfinite(mfcc.mfcc(np.zeros(4000, "f4"), 8000)).all()
    assert mfcc.mfcc(np.zeros(10, "f4"), 8000).shape == (0, mfcc.CEPSTRA)


@pytest.mark.parametrize(("states", "most"), [(1, 1), (7, 4), (200, 6), (3, 400)])
def test_likelihoods_match_scipy(states, most):
    rng = np.random.default_rng(states)
    mixtures, features = random_mixtures(rng, states, most=most), rng.normal(size=(300, 5))
    each = np.split(gaussian_scores(mixtures, features), mixtures.first[1:-1], axis=1)
    expected = np.transpose([logsumexp(scores, axis=1) for scores in each])
    np.testing.assert_allclose(mixtures.score(features.astype("f4")), expected, atol=0.02)


def test_statistics_are_weighted_posterior_sums():
    rng = np.random.default_rng(1)
    mixtures, features = random_mixtures(rng, 6), rng.normal(size=(400, 5)).astype("f4")
    states, weights = rng.integers(-1, 6, 400, "i4"), rng.exponential(size=400).astype("f4")
    mine = mixtures.owners == states[:, None]
    posteriors = softmax(np.where(mine, gaussian_scores(mixtures, features), -1e9), axis=1) * mine
    expected = (posteriors.T * weights) @ np.hstack([features, features**2, np.ones((400, 1))])
    np.testing.assert_allclose(accumulate(mixtures, features, states, weights), expected, atol=0.1)


def test_splitting_and_reestimating_finds_the_clusters_that_have_weight():
    rng = np.random.default_rng(2)
    features = (np.repeat([-4, 4, 30], 1000) + rng.normal(size=3000))[:, None].astype("f4")
    states, weights = np.zeros(3000, "i4"), np.repeat([1, 3, 0], 1000).astype("f4")
    mixtures = split(estimate(sum_by_label(features, states, weights, 1)), np.array([4e3]), 2, rng)
    for _ in range(200):
        mixtures = estimate(
            accumulate(mixtures, features, states, weights).astype(float), mixtures.first
        )
    order = np.argsort(mixtures.means[:, 0])
    assert mixtures.means[order, 0] == pytest.approx([-4, 4], abs=0.1)
    assert mixtures.weights[order] == pytest.approx([0.25, 0.75], abs=0.01)


def test_a_state_without_frames_still_scores():
    features = np.random.default_rng(0).normal(size=(50, 2)).astype("f4")
    mixtures = estimate(sum_by_label(features, np.zeros(50, "i4"), np.ones(50, "f4"), 2))
    assert np.isfinite(mixtures.score(features)).all()


@pytest.mark.parametrize("stressed", ["left", "right"])
def test_the_tree_asks_about_the_context_that_has_the_weight(stressed):
    rng = np.random.default_rng(3)
    left, right = rng.integers(2, 4, (2, 4000))
    # Half of the frames depend on their left neighbour, and half on their right.
    follows_left = np.arange(4000) % 2 == 0
    features = 3 * np.where(follows_left, left, right)[:, None] + rng.normal(size=(4000, 2))
    weights = np.where(follows_left == (stressed == "left"), 1, 0.1).astype("f4")
    contexts, labels = np.unique(context_of(4, 1, 0, left, right), return_inverse=True)
    statistics = sum_by_label(features.astype("f4"), labels, weights, len(contexts))
    tying = grow_tree(4, contexts, statistics, leaves=13)
    by_left_and_right = tying[1, 0, 2:, 2:, 0]
    apart = by_left_and_right if stressed == "left" else by_left_and_right.T
    assert apart[0, 0] == apart[0, 1] != apart[1, 0] == apart[1, 1]
    assert np.unique(tying).tolist() == list(range(13))


@pytest.mark.parametrize("seed", range(30))
def test_alignment_is_that_of_exhaustive_search(seed):
    rng = np.random.default_rng(seed)
    dictionary = exhaustive.random_dictionary(rng, size=3)
    model = AcousticModel(exhaustive.random_tying(rng), random_mixtures(rng, exhaustive.STATES))
    features = rng.normal(size=(rng.integers(6, 20), 5)).astype("f4")
    words, scores = rng.integers(1, 4, seed % 3).tolist(), model.score(features)
    totals = [
        exhaustive.best_segmentation(exhaustive.states_of(prons, dictionary, model.tying), scores)
        for prons in exhaustive.pron_sequences(dictionary, len(features))
        if [dictionary.pron_words[pron] for pron in prons if pron != PAUSE] == words
    ]
    found = align(model, transcript_graph(words, dictionary), features)
    assert (found is not None) == bool(totals)
    if found:
        total = scores[np.arange(len(features)), model.states_of(found.contexts)].sum()
        assert total == pytest.approx(max(totals), abs=0.02)


def test_too_many_phones_are_refused():
    with pytest.raises(InputError, match="300 different phones"):
        number_words({"word": [[f"p{i}" for i in range(300)]]})


def test_forgetting_dead_steps_changes_no_alignment(monkeypatch):
    rng = np.random.default_rng(3)
    dictionary = Case(3).dictionary
    model = AcousticModel(exhaustive.random_tying(rng), random_mixtures(rng, exhaustive.STATES))
    graph = transcript_graph(rng.integers(1, len(dictionary.words), 40).tolist(), dictionary)
    features = rng.normal(size=(1500, 5)).astype("f4")
    roomy = align(model, graph, features, (np.inf,))
    monkeypatch.setattr("hearwood.engine.acoustic.alignment._USUAL_ROOM", 0)
    cramped = align(model, graph, features, (np.inf,))
    states = model.states_of(cramped.contexts)
    assert np.array_equal(cramped.contexts, roomy.contexts)
    assert model.mixtures.score_each(features, states).sum() == pytest.approx(
        cramped.likelihood, 1e-4
    )
