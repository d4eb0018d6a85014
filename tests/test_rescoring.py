import exhaustive
import numpy as np
import pytest
from exhaustive import Case, lattice_paths, random_mixtures

from hearwood.engine.acoustic.model import AcousticModel
from hearwood.engine.decoding.lattice import Weights
from hearwood.engine.decoding.paths import arc_scores
from hearwood.engine.decoding.rescoring import LanguageRescorer
from hearwood.engine.decoding.segments import acoustic_scores, between_phones
from hearwood.engine.language.kneser_ney import train_kneser_ney


def timed_paths(lattice):
    paths = (lattice[list(path)] for path in lattice_paths(lattice))
    return {
        tuple(zip(path["pron"].tolist(), path["end"].tolist(), strict=True)): path for path in paths
    }


@pytest.mark.parametrize("seed", range(12))
def test_every_path_gets_the_other_language_models_score(seed):
    case, rng = Case(seed), np.random.default_rng(seed)
    # The other model lacks a word, which it scores as unknown.
    other = train_kneser_ney([list(rng.choice(case.dictionary.words[2:], 6)) for _ in range(9)], 4)
    before = timed_paths(case.lattice())
    after = timed_paths(
        LanguageRescorer(other, case.dictionary.words, None, np.inf, 999)(case.lattice())
    )
    assert after.keys() == before.keys()
    for key, path in after.items():
        words = exhaustive.words_of(path["pron"], case.dictionary)
        assert path["language"].sum() == pytest.approx(other.score_sentences([words])[0], abs=1e-3)
        assert (path["acoustic"] == before[key]["acoustic"]).all()


@pytest.mark.parametrize("seed", range(12))
def test_a_bounded_expansion_loses_no_path_and_is_exact_for_the_best(seed):
    case, rng = Case(seed), np.random.default_rng(seed)
    other = train_kneser_ney([list(rng.choice(case.dictionary.words[1:], 6)) for _ in range(9)], 4)
    lattice = case.lattice()
    rescorer = LanguageRescorer(other, case.dictionary.words, histories=1)
    empty, rescored = rescorer.rescore_all([lattice[:0], lattice])
    before, after = timed_paths(lattice), timed_paths(rescored)
    assert after.keys() == before.keys() and len(rescored) == len(lattice) and not len(empty)
    best = after[max(before, key=lambda key: arc_scores(before[key], Weights()).sum())]
    words = exhaustive.words_of(best["pron"], case.dictionary)
    assert best["language"].sum() == pytest.approx(other.score_sentences([words])[0], abs=1e-3)


@pytest.mark.parametrize("seed", range(12))
def test_every_path_gets_the_other_acoustic_models_score(seed):
    case, rng = Case(seed), np.random.default_rng(100 + seed)
    other = AcousticModel(exhaustive.random_tying(rng), random_mixtures(rng, exhaustive.STATES))
    features = rng.normal(size=(len(case.scores), 5)).astype("f4")
    scores, dictionary = other.score(features), case.dictionary
    before = timed_paths(case.lattice())
    lattice = between_phones(case.lattice(), dictionary)
    [lattice["acoustic"]] = acoustic_scores(lattice, [other], features, dictionary)
    after = timed_paths(lattice)
    assert after.keys() == before.keys()
    for key, path in after.items():
        states = exhaustive.states_of(path["pron"][:-1], dictionary, other.tying)
        for arc in path[:-1]:
            count = 3 * len(dictionary.prons[arc["pron"]])
            mine, states = states[:count], states[count:]
            expected = exhaustive.best_segmentation(mine, scores[arc["start"] : arc["end"]])
            assert arc["acoustic"] == pytest.approx(expected, abs=0.02)
        assert (path["language"] == before[key]["language"]).all()
