from collections import defaultdict

import exhaustive
import numpy as np
import pytest
from exhaustive import Case, lattice_paths

from hearwood.engine.acoustic.dictionary import PAUSE
from hearwood.engine.decoding import branches, decoder
from hearwood.engine.decoding.decoder import Limits
from hearwood.engine.decoding.lattice import Weights
from hearwood.engine.decoding.paths import arc_scores, best_words, read_hypothesis


@pytest.mark.parametrize("seed", range(60))
def test_best_path_is_that_of_exhaustive_search(seed):
    case = Case(seed)
    everything, best = case.everything(), case.hypothesis().nbest[0]
    total, acoustic = everything[best.words]
    assert total == pytest.approx(max(everything.values())[0], abs=1e-3)
    assert best.acoustic == pytest.approx(acoustic, abs=1e-2)
    assert best.language == pytest.approx(case.lm.score_sentences([best.words])[0], abs=1e-3)


def test_lattices_hold_nearly_all_close_rivals_and_never_overrate_one():
    close = held = 0
    for seed in range(60):
        case = Case(seed)
        everything, lattice = case.everything(), case.lattice()
        scores, found = arc_scores(lattice, case.weights), defaultdict(lambda: -np.inf)
        for path in map(list, lattice_paths(lattice)):
            words = exhaustive.words_of(lattice["pron"][path], case.dictionary)
            found[words] = max(found[words], scores[path].sum())
        assert all(score <= everything[words][0] + 1e-3 for words, score in found.items())
        rivals = [w for w, (s, _) in everything.items() if s > max(found.values()) - 3]
        close, held = close + len(rivals), held + len(found.keys() & rivals)
    assert close > 200
    assert held > 0.9 * close


@pytest.mark.parametrize("seed", range(20))
def test_nbest_times_and_posteriors_follow_from_listing_the_lattice(seed):
    case = Case(seed)
    lattice, hypothesis = case.lattice(), case.hypothesis()
    scores = arc_scores(lattice, case.weights)
    paths = sorted(map(list, lattice_paths(lattice)), key=lambda path: -scores[path].sum())
    totals = np.array([scores[path].sum() for path in paths])
    shares = np.exp(0.7 * (totals - totals[0]))
    best_share = {}
    for path, share in zip(paths, shares, strict=True):
        best_share.setdefault(exhaustive.words_of(lattice["pron"][path], case.dictionary), share)
    top = np.array(list(best_share.values())[:5])
    assert [each.posterior for each in hypothesis.nbest] == pytest.approx(top / top.sum())
    assert [best_share[each.words] for each in hypothesis.nbest] == pytest.approx(top)

    for word, (start, end), confidence in zip(
        hypothesis.words, hypothesis.times, hypothesis.confidences, strict=True
    ):
        middle = (round(100 * start) + round(100 * end)) // 2
        says = lattice["word"] == case.dictionary.word_ids[word]
        says &= (lattice["start"] <= middle) & (middle < lattice["end"])
        assert confidence == pytest.approx(shares @ [says[p].any() for p in paths] / shares.sum())
    for path in paths:
        assert [0, *lattice["end"][path]] == [*lattice["start"][path], len(case.scores)]


def test_words_are_timed_where_their_states_score():
    case = Case(3)
    prons = [PAUSE, case.dictionary.first_pron[1], PAUSE]
    states = np.repeat(exhaustive.states_of(prons, case.dictionary, case.tying), 4)
    case.scores = np.where(np.arange(exhaustive.STATES) == states[:, None], 0, -90).astype("f4")
    assert case.hypothesis().times == ((0.12, (len(states) - 12) / 100),)


def test_a_grid_of_weights_gives_each_point_its_own_best_words():
    case = Case(5, frames=60)
    lattice, grid = case.lattice(), np.array([[1.0, -3], [3, 0], [9, 4]])
    expected = [read_hypothesis(lattice, Weights(*point), range(99)).words for point in grid]
    assert list(map(tuple, best_words(lattice, grid))) == expected
    assert len(set(expected)) > 1


def test_forgetting_links_and_branches_changes_nothing(monkeypatch):
    limits = Limits(beam=60, max_active=200, lattice_beam=3)
    roomy = Case(7, frames=3000, limits=limits).lattice()
    monkeypatch.setattr(decoder, "_LINKS", 0)
    monkeypatch.setattr(branches, "_ROWS", 50)
    np.testing.assert_array_equal(Case(7, frames=3000, limits=limits).lattice(), roomy)


@pytest.mark.parametrize("frames", [0, 1, 2])
def test_too_few_frames_give_no_words(frames):
    case = Case(1)
    case.scores = case.scores[:frames]
    assert case.hypothesis().words == ()
