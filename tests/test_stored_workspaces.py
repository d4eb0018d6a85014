"""Workspaces that releases wrote, which every later one must open. See stored/make.py."""

import json
import tarfile
from pathlib import Path

import pytest
from compared import study
from travel import table

import hearwood
from hearwood.engine.comparison.curves import View
from hearwood.engine.comparison.outputs import Outputs
from hearwood.engine.comparison.report import as_report
from hearwood.engine.experiment import requests
from hearwood.engine.experiment.keeping import is_intact
from hearwood.engine.experiment.kinds import parse_settings
from hearwood.storage.artefacts import read_arrays


@pytest.fixture(
    scope="module",
    params=sorted(Path(__file__).parent.glob("stored/*.tar.xz")),
    ids=lambda path: path.name,
)
def stored(request, tmp_path_factory):
    """The workspace, its runs by name, and what they showed when they were made."""
    folder = tmp_path_factory.mktemp("stored")
    with tarfile.open(request.param) as archive:
        archive.extractall(folder, filter="data")
    workspace = hearwood.Workspace(folder / "workspace")
    runs = {run.name: run for run in workspace.runs.all()}
    return workspace, runs, json.loads((folder / "shown.json").read_text())


def test_its_runs_are_listed_with_their_figures(stored):
    workspace, runs, shown = stored
    finished = dict.fromkeys(["trained", "language", "imported"], "finished")
    assert {name: run.status for name, run in runs.items()} == finished | {"stopped": "cancelled"}
    assert [row["test"] for row in runs["trained"].rounds] == shown["rounds"]
    assert runs["trained"].notes == "A note, 笔记"
    assert [row["trees"] for row in runs["language"].figures["trees"]] == [0, 1, 2]
    for run in map(runs.get, finished):
        assert parse_settings(run.settings, run.kind).name == run.name
        assert workspace.runs.events(run.id) or run.name == "imported"
        assert is_intact(run.kind, workspace.run_folder(run.id))
    artefacts = list(workspace.artefacts.folder.glob("*/*.h5"))
    assert artefacts
    assert all(read_arrays(path, path.parent.name) for path in artefacts)


def test_its_runs_are_compared(stored):
    workspace, runs, shown = stored
    compared = study(workspace, runs["trained"], runs["language"], runs["imported"])
    assert len(compared.arenas) == 3
    report = as_report(compared, View())
    for name, wer in shown["wer"].items():
        outputs = Outputs(workspace.run_folder(runs[name].id))
        assert outputs.score(outputs.result).wer == pytest.approx(wer, abs=0.01)
        assert f"{wer:.2f}" in report


def test_its_recogniser_transcribes(stored):
    workspace, runs, _ = stored
    listing = Outputs(workspace.run_folder(runs["trained"].id)).listing
    heard = hearwood.Recogniser("trained", workspace.folder).transcribe_all(listing.audio)
    before = table(Path(runs["trained"].result["hypotheses"]).read_text("utf-8"))
    then = {name: " ".join(words) for name, words in before.items()}
    # It groups the recordings by voice, where the run knew their speakers.
    assert hearwood.score(then, dict(zip(listing.ids, heard, strict=True))).wer < 30


def test_its_language_model_gives_the_same_perplexity(stored):
    _, runs, shown = stored
    measured = hearwood.perplexity(
        runs["language"].result["model"], runs["language"].settings["test"]
    )
    assert measured.perplexity == pytest.approx(shown["perplexity"], rel=1e-5)


def test_new_runs_build_on_it(stored):
    workspace, runs, shown = stored
    for name, wer in shown["wer"].items():
        again = hearwood.run({"runs": [runs[name].id]}, workspace.folder)
        assert again.result["wer"] == pytest.approx(wer, abs=0.01)
        requests.delete(workspace, [again.id])
