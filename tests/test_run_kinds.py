"""Language models and imported systems as runs, and what the queue does with any run."""

import json
import shutil
from pathlib import Path

import compared
import pytest
import tomli_w
from made_up import language_settings, write_lines, write_lists, write_systems
from travel import command, table, utterances

import hearwood
from hearwood.engine.comparison.outputs import Outputs
from hearwood.engine.experiment import daemon, recorder, requests
from hearwood.engine.experiment.kinds import kind_of, parse_settings
from hearwood.engine.forest import planting
from hearwood.storage.runs import Kind, Lane, Status


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    monkeypatch.setattr(requests, "wake_engine", lambda workspace: None)
    return hearwood.Workspace(tmp_path / "workspace")


@pytest.fixture
def grown(monkeypatch):
    """Count the trees that are grown."""
    calls, grow = [], planting.grow_tree
    monkeypatch.setattr(planting, "grow_tree", lambda *all: calls.append(1) or grow(*all))
    return calls


def test_the_kind_follows_from_the_keys():
    assert kind_of({"name": "", "corpus": {}}) is kind_of({}) is Kind.ACOUSTIC
    assert kind_of({"name": "", "seed": 1, "txet": "", "trees": 1}) is Kind.LANGUAGE
    assert kind_of({"name": "", "outputs": []}) is Kind.IMPORTED


def test_a_language_run_has_both_curves_and_its_models_perplexity(workspace, tmp_path):
    settings = language_settings(tmp_path)
    run = hearwood.run(settings, workspace.folder)
    trees, sizes = run.figures["trees"], run.figures["sizes"]
    assert [row["trees"] for row in trees] == [0, 1, 2, 3]
    assert [row["share"] for row in sizes] == [1 / 16, 1 / 8, 1 / 4, 1 / 2, 1]
    assert sizes[0]["perplexity"] > sizes[-1]["perplexity"] == trees[-1]["test"]
    measured = hearwood.perplexity(run.result["model"], settings["test"]).perplexity
    assert run.result["perplexity"] == pytest.approx(measured, rel=1e-4)
    assert run.result["perplexity"] < run.result["kneser_ney"]


def test_added_trees_give_the_forest_that_is_grown_at_once(workspace, tmp_path, grown):
    settings = language_settings(tmp_path, learning_curve=False)
    first = hearwood.run(settings, workspace.folder)
    model = Path(first.result["model"]).read_bytes()
    longer = requests.extend(workspace, first.id, 5)
    daemon.serve(workspace, Lane.TRAINING)
    assert len(grown) == 5
    assert Path(first.result["model"]).read_bytes() == model
    at_once = hearwood.run(settings | {"trees": 5}, tmp_path / "other")
    assert workspace.runs.get(longer).result["test"] == at_once.result["test"]
    Path(settings["test"]).write_text("another text")
    with pytest.raises(hearwood.InputError, match="have changed"):
        requests.extend(workspace, first.id, 6)


def test_a_pause_returns_the_run_to_the_queue_and_keeps_its_trees(
    workspace, tmp_path, monkeypatch, grown
):
    monkeypatch.setattr(recorder, "_REPORT_EVERY_S", 0)
    settings = language_settings(tmp_path, learning_curve=False, trees=12)
    run_id = requests.submit(workspace, parse_settings(settings))
    show = recorder.Recorder.show_figures

    def pause_at_four(self, figures):
        workspace.runs.set_paused(len(figures["trees"]) == 5)
        show(self, figures)

    with monkeypatch.context() as patch:
        patch.setattr(recorder.Recorder, "show_figures", pause_at_four)
        daemon.serve(workspace, Lane.TRAINING)
    assert workspace.runs.get(run_id).status is Status.QUEUED
    scored = requests.submit(workspace, parse_settings(write_systems(tmp_path)))
    daemon.serve(workspace, Lane.SCORING)
    assert workspace.runs.get(scored).status is Status.FINISHED

    grown.clear()
    requests.start_queue(workspace)
    daemon.serve(workspace, Lane.TRAINING)
    assert workspace.runs.get(run_id).status is Status.FINISHED
    assert 0 < len(grown) <= 8


@pytest.mark.parametrize("trees", [0, 2])
def test_a_few_lines_are_text_enough(workspace, tmp_path, trees):
    (text := tmp_path / "few.txt").write_text("a b c\nb c a\na b\n")
    run = hearwood.run({"text": text, "trees": trees}, workspace.folder)
    assert run.result["words"] == 8


def test_bad_texts_are_named_at_their_settings(workspace, tmp_path):
    settings = language_settings(tmp_path, heldout="absent.txt")
    settings["test"] = shutil.copy(settings["text"], tmp_path / "copy.txt")
    with pytest.raises(hearwood.InputError, match=r"heldout: .*no such file\ntest: .*training"):
        hearwood.run(settings, workspace.folder)


def test_imported_systems_make_a_run_each_which_outlives_its_file(workspace, tmp_path):
    requests.submit(workspace, parse_settings(write_systems(tmp_path / "test")))
    daemon.serve(workspace, Lane.SCORING)
    runs = workspace.runs.all()
    assert {run.name: run.result["wer"] for run in runs} == dict.fromkeys("abc", 20)
    score = json.loads((workspace.run_folder(runs[0].id) / "score.json").read_text())
    assert {name: each["sub"] for name, each in score["speakers"].items()} == {
        f"s{n}": 10 for n in range(3)
    }

    shutil.rmtree(tmp_path / "test")
    write_systems(tmp_path / "dev", seed=4)
    ids = [run.id for run in runs]
    combined = hearwood.run(
        {"runs": ids, "combination": {"dev": tmp_path / "dev"}}, workspace.folder
    )
    assert combined.result["wer"] == 0
    assert combined.result["dev_wer"] < 2
    assert sorted(Outputs(workspace.run_folder(combined.id)).members) == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("name", "said", "heard", "words", "errors"),
    [
        ("two channels.ctm", "t A 0 1 a\nt B 1 1 b\nt A 2 1 c\n", "t a b x\n", 3, 1),
        ("blank line.txt", "a b\n\na d\n", "a b\na x\n", 4, 1),
    ],
)
def test_a_reference_that_matching_recuts_is_stored_as_scored(
    workspace, tmp_path, name, said, heard, words, errors
):
    settings = {"reference": tmp_path / name, "outputs": tmp_path / "heard.txt"}
    for path, text in zip(settings.values(), (said, heard), strict=True):
        path.write_text(text)
    run = hearwood.run(settings, workspace.folder)
    stored = Outputs(workspace.run_folder(run.id)).score("heard").counts
    assert (run.result["words"], run.result["errors"]) == (words, errors)
    assert (stored.words, stored.errors) == (words, errors)


def test_a_trained_run_combines_with_imported_ones(tmp_path_factory, tmp_path):
    shared, (trained, other) = compared.trained(tmp_path_factory)
    workspace = hearwood.Workspace(shutil.copytree(shared.folder, tmp_path / "copy"))
    requests.delete(workspace, [other.id])
    alone = hearwood.run({"runs": [trained.id]}, workspace.folder)
    assert alone.result["wer"] == trained.result["wer"] > 0

    said = {each.id: each.words for each in utterances("test")[::4]}
    right = [write_lines(tmp_path / f"{name}.txt", said) for name in "ab"]
    settings = {"runs": [trained.id], "outputs": right, "combination": {"method": "vote"}}
    combined = hearwood.run(settings, workspace.folder)
    assert table(Path(combined.result["hypotheses"]).read_text()) == said
    assert all(Outputs(workspace.run_folder(combined.id)).listing.audio)

    longer = requests.extend(workspace, trained.id, 3)
    artefacts = set(workspace.artefacts.folder.rglob("*.h5"))
    requests.delete(workspace, [trained.id])
    assert set(workspace.artefacts.folder.rglob("*.h5")) == artefacts != set()
    requests.delete(workspace, [longer])
    assert not list(workspace.artefacts.folder.rglob("*.h5"))


def test_an_imported_run_is_rescored_by_a_language_run(workspace, tmp_path):
    model = hearwood.run(language_settings(tmp_path, learning_curve=False), workspace.folder)
    plain = hearwood.run(write_lists(tmp_path / "lists", 5), workspace.folder)
    write_lists(tmp_path / "dev", 6)
    rescoring = {"model": model.result["model"], "dev": tmp_path / "dev"}
    better = hearwood.run({"runs": [plain.id], "rescoring": rescoring}, workspace.folder)
    assert plain.result["wer"] > 40 > 10 > better.result["wer"]
    assert better.name == "lists, rescored"
    rescoring["dev"] = tmp_path / "lists"
    with pytest.raises(hearwood.InputError, match="this is the test set"):
        hearwood.run({"runs": [plain.id], "rescoring": rescoring}, workspace.folder)


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"reference": None}, "reference: this setting is required"),
        ({"reference": "absent.txt"}, "reference: .*no such file"),
        ({"outputs": "absent.ctm"}, "outputs: .*no such file"),
        ({"runs": ["gone"]}, "runs: there is no run gone"),
        ({"audio": "absent"}, "audio: .*no such folder"),
        ({"combination": {"method": "learned"}}, "combination: .*needs a dev folder"),
        ({"combination": {"dev": "absent"}}, "combination.dev: "),
        ({"rescoring": {"model": "any"}}, "rescoring.model: a has no N-best lists"),
    ],
)
def test_bad_imports_are_named_at_their_settings(workspace, tmp_path, change, problem):
    with pytest.raises(hearwood.InputError, match=f"^{problem}"):
        requests.submit(workspace, parse_settings(write_systems(tmp_path) | change))
    assert workspace.runs.all() == []


def test_queueing_a_known_run_keeps_its_name_and_automatic_names_differ(workspace, tmp_path):
    settings = language_settings(tmp_path)
    first = requests.submit(workspace, parse_settings(settings))
    requests.submit(workspace, parse_settings(settings | {"trees": 4}))
    assert [run.name for run in workspace.runs.all()] == ["text, order 3 (2)", "text, order 3"]
    workspace.runs.update(first, name="mine")
    for again in (settings, settings | {"name": "mine (2)"}):
        assert requests.submit(workspace, parse_settings(again)) == first
        assert workspace.runs.get(first).name == "mine"


def test_a_run_that_waits_to_be_combined_is_not_deleted(workspace, tmp_path):
    hearwood.run(write_systems(tmp_path), workspace.folder)
    ids = [run.id for run in workspace.runs.all()]
    requests.submit(workspace, parse_settings({"runs": ids, "combination": {}}))
    with pytest.raises(hearwood.WorkspaceError, match="still needs"):
        requests.delete(workspace, ids)
    assert len(workspace.runs.all()) == 4


def test_the_command_line_takes_any_kind(workspace, tmp_path):
    path = tmp_path / "any.toml"
    path.write_text(tomli_w.dumps(write_systems(tmp_path)))
    printed = json.loads(command("run", path, "--workspace", workspace.folder, "--json").stdout)
    assert [run["result"]["wer"] for run in printed["runs"]] == [20] * 3
    assert "any: b" in command("run", path, "--workspace", workspace.folder).stdout
    path.write_text(tomli_w.dumps(language_settings(tmp_path, learning_curve=False)))
    assert "whole test text" in command("run", path, "--workspace", workspace.folder).stdout


def test_the_time_left_ignores_stages_that_were_done_before():
    pace = recorder.Pace()
    assert pace.seconds_left(0.1, 0.0) is None
    estimates = [pace.seconds_left(seconds, 0.5 + seconds / 200) for seconds in range(1, 41)]
    assert estimates[0] is None
    assert estimates[-1] == pytest.approx(60)
