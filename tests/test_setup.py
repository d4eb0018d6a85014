"""Sweeps, presets, estimates, saving, and telling what a path is for."""

import shutil

import pytest
from corpora import write_noise
from made_up import language_settings, write_lists, write_systems
from travel import ETC

from hearwood.engine.errors import InputError
from hearwood.engine.experiment.kinds import load_settings, parse_settings
from hearwood.engine.setup.estimate import Workload, roughly, seconds_for
from hearwood.engine.setup.guessing import guess
from hearwood.engine.setup.nesting import changed
from hearwood.engine.setup.presets import presets
from hearwood.engine.setup.saving import save_experiments
from hearwood.engine.setup.sweeps import expand, values_in

BASE = {"corpus": {"train": "/data/calls"}}


def test_values_of_a_sweep():
    assert values_in("1 - 3, 7;2 0.5") == ["1", "2", "3", "7", "0.5"]
    assert values_in("boosting,non-boosting 1e-3") == ["boosting", "non-boosting", "1e-3"]


def test_a_sweep_tries_every_combination():
    runs = expand("acoustic", BASE, {"ensemble.method": ["bagging", "best"], "seed": ["4", "5"]})
    assert [(each.ensemble.method, each.seed) for each in runs] == [
        *(("bagging", 4), ("bagging", 5), ("best", 4), ("best", 5))
    ]
    assert runs[1].name == "calls, bagging, seed 5"


@pytest.mark.parametrize(("text", "cause"), [("1-9999999999", "100 runs at most"), ("1 x", "'x'")])
def test_bad_sweeps_are_refused(text, cause):
    with pytest.raises(InputError, match=f"^sweep: .*{cause}"):
        expand("acoustic", BASE, {"seed": values_in(text)})


@pytest.mark.parametrize(("kind", "base"), [("acoustic", BASE), ("language", {"text": "/a"})])
def test_presets_are_sound_and_distinct(kind, base):
    runs = [tuple(expand(kind, changed(base, x.settings), x.sweep)) for x in presets(kind)]
    assert len(set(runs)) == 4
    assert (parse_settings(base, kind),) in runs


def test_an_estimate_counts_shared_stages_once():
    load = Workload(cores=2, train=10, dev_and_test=1, vocabulary=5000)
    best, boosting = expand("acoustic", BASE, {"ensemble.method": ["best", "boosting"]})
    apart = [seconds_for([each], load) for each in (best, boosting)]
    assert max(apart) < seconds_for([best, boosting], load) < sum(apart)
    assert list(map(roughly, (20, 170, 2000, 9100))) == [
        *("under a minute", "about 3 min", "about 35 min", "about 2.5 h")
    ]


def test_every_kind_is_saved_as_it_is_loaded_and_moves_with_its_files(tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    speech = {"train": home / "språk", "test": home / "~t", "lexicon": "/data/x.dic"}
    for values in (
        write_systems(home) | {"combination": {}},
        language_settings(home),
        {"corpus": speech, "ensemble": {"lambda": 3}, "forest": {"text": home / "t"}},
    ):
        experiment = parse_settings(values | {"name": 'a "b"\\ 好'})
        assert save_experiments([experiment], home / "x.toml") == [home / "x.toml"]
        assert load_settings(home / "x.toml") == experiment
    copy = shutil.copytree(home, tmp_path / "copy")
    assert load_settings(copy / "x.toml").corpus.train == copy / "språk"


def test_a_sweep_is_saved_as_new_files(tmp_path):
    runs = expand("acoustic", BASE, {"seed": [1, 2]})
    assert list(map(load_settings, save_experiments(runs, tmp_path / "x.toml"))) == runs
    with pytest.raises(InputError, match=r"x-1\.toml: it exists already"):
        save_experiments(runs, tmp_path / "x.toml")


def test_a_corpus_brings_its_sets_and_lexicon():
    for path in (ETC.parent, ETC, ETC / "travel_train.fileids"):
        found = guess(path).settings
        assert found["corpus.dev"] == str(ETC / "travel_dev.fileids")
        assert (found["corpus.lexicon"], found["name"]) == (str(ETC / "travel.dic"), "demo")
    test = ETC / "travel_test.fileids"
    assert guess(test).as_part == {"corpus.test": str(test)}


def test_other_paths_find_their_form(tmp_path):
    systems, lists = write_systems(tmp_path / "systems"), write_lists(tmp_path / "lists", 1)
    assert guess(tmp_path / "systems").settings == systems
    assert guess(tmp_path / "systems/a.txt").settings == {"outputs": systems["outputs"][:1]}
    assert guess(tmp_path / "lists/lists.jsonl").settings == {"outputs": [lists["outputs"]]}
    (tmp_path / "novel.txt").write_text("it was a dark night\nit rained\n")
    assert guess(tmp_path / "novel.txt").kind == "language"
    audio = write_noise(tmp_path / "takes/a.wav")
    assert guess(audio).settings == {"corpus.train": str(audio.parent)}
    (tmp_path / "list.csv").write_text("path,text\ntakes/a.wav,yes\n")
    assert guess(tmp_path / "list.csv").kind == "acoustic"
    (tmp_path / "photo.png").write_bytes(b"\x89PNG\0\0")
    with pytest.raises(InputError, match="not a corpus, a lexicon"):
        guess(tmp_path / "photo.png")
