"""Members that score one lattice together, and the last pass that follows."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from exhaustive import Case, lattice_paths
from rapidfuzz.distance import Levenshtein
from travel import small_experiment, utterances

import hearwood
from hearwood.engine.acoustic.speech import Cepstra, shard_speech
from hearwood.engine.comparison.outputs import Outputs
from hearwood.engine.decoding.joint import Joint, contenders, fit_shares
from hearwood.engine.decoding.lattice import Weights
from hearwood.engine.experiment.report import COMBINATIONS, RECOGNISER
from hearwood.engine.progress import Progress
from hearwood.engine.recognition.recogniser import Recogniser
from hearwood.engine.workers import Workers


@pytest.mark.parametrize("seed", range(8))
def test_contenders_are_the_best_word_sequences_under_the_mixed_scores(seed):
    case, rng = Case(seed), np.random.default_rng(seed)
    lattice, joint = case.lattice(), Joint(np.array([0.3, 0.7]), Weights(4.0, 0.5))
    scores, said = rng.normal(0, 5, (2, len(lattice))).astype("f4"), [1, 2]
    best = {}
    for path in map(list, lattice_paths(lattice)):
        arcs = lattice[path]
        words = tuple(word for word in arcs["word"].tolist() if word)
        total = joint.shares @ scores[:, path].sum(axis=1) / 4 - 0.5 * len(words)
        total += (arcs["language"].clip(-1e3) + arcs["lexical"]).sum()
        best[words] = max(total, best.get(words, -np.inf))
    ranked = [(best[w], Levenshtein.distance(said, w)) for w in sorted(best, key=best.get)[::-1]]
    rows = contenders(lattice, scores, said, joint)
    found = np.column_stack([rows[:, :2] @ joint.shares + rows[:, 2], rows[:, 3]])
    assert len(rows) == min(50, len(best))
    assert found == pytest.approx(np.subtract(ranked, ranked[0])[: len(rows)], abs=1e-3)


@pytest.mark.parametrize(("count", "least", "most"), [(1, 0.25, 0.36), (3000, 0, 0)])
def test_a_member_that_guesses_loses_its_share_once_dev_shows_it(count, least, most):
    rng = np.random.default_rng(1)
    errors = rng.integers(3, size=(count, 10, 1))
    scores = rng.normal(errors * [-3, -3, 0], [3, 3, 9])
    shares = fit_shares(list(np.dstack([scores, 0 * errors, errors])), np.full(3, 1 / 3))
    assert least <= shares[2] <= most
    assert shares[:2] == pytest.approx([(1 - shares[2]) / 2] * 2, abs=0.06)


@pytest.mark.parametrize("seed", range(5))
def test_new_shards_keep_the_frames_and_part_only_long_speakers(seed):
    rng = np.random.default_rng(seed)
    speakers = np.unique(np.sort(rng.integers(8, size=60)), return_inverse=True)[1]
    parts = [rng.normal(size=(n, 13)).astype("f4") for n in rng.integers(0, 3000, 60)]
    seconds, workers = [len(part) / 100 for part in parts], Workers(None, 1, Progress())
    speech = shard_speech(speakers, seconds, lambda at: Cepstra.of([parts[i] for i in at]), workers)
    shards = speech.by_speaker(150).shards
    assert len(shards) > 1
    assert np.concatenate([each.places for each in shards]).tolist() == list(range(60))
    for shard in shards:
        own, start = [parts[place] for place in shard.places], shard.places[0]
        assert np.array_equal(shard.load().values, np.concatenate(own))
        assert np.diff(shard.first).tolist() == [*map(len, own)]
        earlier = (speakers[:start] == speakers[start]) @ np.array(seconds[:start])
        whole = (speakers == speakers[start]) @ np.array(seconds)
        assert earlier == 0 or (whole > 150 and min(earlier, whole - earlier) > 75 - 30)


def test_best_beats_its_first_member_and_every_combination_transcribes_as_in_the_run(tmp_path):
    # Without speakers' names, the run groups voices by ear, as transcribing does.
    train, ensemble = utterances("train")[::2], {"rounds": 2}
    run = hearwood.run(small_experiment(tmp_path, train, lambda u: "", ensemble=ensemble), tmp_path)
    assert run.rounds[1]["test"]["last_pass"] < 0.9 * run.rounds[0]["test"]["member"]
    assert "parameters" in run.rounds[1]["details"]

    folder, said = Path(run.result["hypotheses"]).parent, utterances("test")[::4]
    parts, outputs = Recogniser.load(folder / RECOGNISER), Outputs(folder)
    for name, title in list(COMBINATIONS.items())[1:]:
        combination = replace(parts.combination, name=name)
        replace(parts, combination=combination).save(tmp_path / name, None)
        heard = hearwood.Recogniser(tmp_path / name).transcribe_all(each.audio for each in said)
        expected = {each.id: each.hypothesis for each in outputs.score(title).utterances}
        assert {u.id: each.words for u, each in zip(said, heard, strict=True)} == expected, name
