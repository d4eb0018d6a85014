"""Kills, full and read-only disks, things that move or change, damage, and rivals."""

import gzip
import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from corpora import write_noise
from made_up import language_settings, write_systems

import hearwood
from hearwood.engine import textfiles
from hearwood.engine.comparison.outputs import Outputs
from hearwood.engine.corpus.audio import read_utterance
from hearwood.engine.corpus.layouts import read_corpus
from hearwood.engine.experiment import language_run, requests
from hearwood.engine.experiment.kinds import parse_settings
from hearwood.engine.experiment.language_files import check_arpa, check_text
from hearwood.storage.artefacts import read_arrays, write_arrays
from hearwood.storage.blockfiles import provide_file, write_blocks
from hearwood.storage.hdf5 import Cushion
from hearwood.storage.runs import Status

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX's limits and signals")


@pytest.fixture(scope="module")
def kills():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
        return import_module("kills")


@pytest.fixture(scope="module")
def calm(kills, tmp_path_factory):
    """An undisturbed run with every stage: its experiment, workspace, outcome and moments."""
    folder = tmp_path_factory.mktemp("calm")
    experiment, began = kills.write_experiments(folder)[0], time.time()
    run = hearwood.run(experiment, workspace := folder / "workspace")
    moments = kills.moments_of(experiment, workspace, began)
    return experiment, workspace, kills.outcome(run, workspace), moments


def flip(path, share=0.5):
    data = bytearray(path.read_bytes())
    data[int(share * len(data))] ^= 0x14
    path.write_bytes(data)


@contextmanager
def files_limited_to(size):
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@posix
def test_kills_and_ctrl_c_lose_nothing(kills, calm, tmp_path):
    """benchmarks/kills.py does this a hundred times."""
    (experiment, _, expected, moments), kept = calm, {}
    stops = {"foundation": signal.SIGKILL, "forest": signal.SIGINT, "lattices": signal.SIGKILL}
    for stage, how in stops.items():
        moment = next(each for each in moments if each.stage == stage)
        # The undisturbed run may have spent its time compiling.
        share = random.Random(stage).random() * min(1, 0.1 / moment.seconds)
        kept = kills.kill(moment, share, tmp_path, stage == "lattices", how) | kept
        [run] = hearwood.Workspace(tmp_path).runs.all()
        assert run.status is (Status.CANCELLED if how == signal.SIGINT else Status.INTERRUPTED)
    assert kills.outcome(hearwood.run(experiment, tmp_path), tmp_path) == expected
    assert kept == {path: path.stat().st_mtime_ns for path in kept} != {}


def test_a_moved_workspace_works_and_mends_its_damaged_files(kills, calm, tmp_path):
    experiment, workspace, expected, _ = calm
    moved = shutil.copytree(workspace, tmp_path / "new place")
    [run] = hearwood.Workspace(moved).runs.all()
    assert Path(run.result["hypotheses"]) == moved / "runs" / run.id / "test.txt"
    assert hearwood.run(experiment, moved).seconds == run.seconds
    for kind in moved.glob("artefacts/*"):
        flip(min(kind.glob("*.h5")))
    (recogniser := moved / "runs" / run.id / "recogniser.hearwood").write_bytes(b"\x89HDF")
    assert kills.outcome(hearwood.run(experiment, moved), moved) == expected
    assert hearwood.Recogniser(recogniser)
    recogniser.unlink()
    with pytest.raises(hearwood.InputError, match="recogniser is missing; run the experiment"):
        hearwood.Recogniser(run.id, moved)


def test_a_moved_corpus_is_the_same_run_and_can_be_heard_again(kills, calm, tmp_path):
    experiment, workspace, expected, _ = calm
    home = shutil.copytree(experiment.parent, tmp_path / "home")
    recordings = hearwood.DEMO_EXPERIMENT.parent / "wav"
    shutil.rmtree(workspace := home / workspace.name / "runs")
    for place in "first", "second":
        (tmp_path / place).symlink_to(recordings)
        listed = experiment.with_name("test.tsv").read_text("utf-8")
        (home / "test.tsv").write_text(listed.replace(str(recordings), str(tmp_path / place)))
        run = hearwood.run(home / experiment.name, workspace.parent)
        assert kills.outcome(run, workspace.parent) == expected
        assert Outputs(workspace / run.id).listing.audio[0].startswith(str(tmp_path / place))
        (tmp_path / place).unlink()


def test_no_damaged_byte_goes_unnoticed(tmp_path):
    arrays = {"values": np.arange(6.0), "number": np.array(7), "none": np.empty((0, 3))}
    write_arrays(whole := tmp_path / "whole", "kind", arrays)
    size, noticed = whole.stat().st_size, 0
    for place in range(0, size, 3):
        flip(path := shutil.copy(whole, tmp_path / "copy"), (place + 0.5) / size)
        try:
            np.testing.assert_equal(read_arrays(path, "kind"), arrays)
        except OSError:
            noticed += 1
    assert noticed > 100


def test_ctrl_c_waits_for_a_safe_place_in_a_write(tmp_path, monkeypatch):
    def write(self, data, write=Cushion.write):
        signal.raise_signal(signal.SIGINT)
        return write(self, data)

    monkeypatch.setattr(Cushion, "write", write)
    with pytest.raises(KeyboardInterrupt):
        write_arrays(tmp_path / "file", "kind", {"values": np.arange(6.0)})
    assert not list(tmp_path.iterdir())


def test_what_is_edited_under_a_run_is_not_stored(tmp_path, monkeypatch):
    write_noise(tmp_path / "a.wav").with_suffix(".txt").write_text("a")
    [utterance] = read_corpus(tmp_path)
    write_noise(tmp_path / "a.wav", seconds=0.2)
    with pytest.raises(hearwood.InputError, match=r"a\.wav: it changed"):
        read_utterance(utterance, 8000)

    settings = language_settings(tmp_path, learning_curve=False)
    text, train = Path(settings["text"]), language_run.train_forest
    original = text.read_text()

    def edit_first(*arguments, **options):
        text.write_text(original[: len(original) // 2])
        return train(*arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(hearwood.InputError, match="it changed"):
        patch.setattr(language_run, "train_forest", edit_first)
        hearwood.run(settings, tmp_path / "workspace")
    text.write_text(original)
    assert hearwood.run(settings, tmp_path / "workspace").result["words"] == len(original.split())


@posix
def test_a_full_disk_is_named_and_the_run_goes_on_later(tmp_path):
    workspace, settings = hearwood.Workspace(tmp_path / "workspace"), language_settings(tmp_path)
    settings["learning_curve"] = False
    full = pytest.raises(hearwood.WorkspaceError, match="the disk is full")
    for size in 0, 1000, 50_000:
        with full, files_limited_to(size):
            write_arrays(tmp_path / "arrays/a.h5", "kind", {"values": np.arange(10**5)})
    assert not list(tmp_path.glob("arrays/*"))
    workspace.runs.database.reserve_room()
    with full, files_limited_to(60_000):
        hearwood.run(settings, workspace.folder)
    [run] = workspace.runs.all()
    assert (run.status, "the disk is full" in run.error) == (Status.FAILED, True)
    assert not (workspace.folder / "reserve").exists()
    with full, files_limited_to(0):
        workspace.runs.update(run.id, name="another")
    assert hearwood.run(settings, workspace.folder).status is Status.FINISHED


@posix
def test_a_read_only_workspace_can_be_read_and_says_why_no_more(calm, tmp_path):
    experiment, workspace, _, _ = calm
    # Root may write anywhere until it gives that right up.
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    if unprivileged and not shutil.which("setpriv"):
        pytest.skip("root needs setpriv to be refused")
    frozen = shutil.copytree(workspace, tmp_path / "frozen")
    for path in frozen, *frozen.rglob("*"):
        path.chmod(0o555)
    script = (
        "import hearwood, sys; from hearwood.engine.comparison.outputs import Outputs\n"
        "workspace = hearwood.Workspace(sys.argv[1]); [run] = workspace.runs.all()\n"
        "print(run.status, Outputs(workspace.run_folder(run.id)).members[0])\n"
        "hearwood.run(sys.argv[2], sys.argv[1])"
    )
    words = [*unprivileged, sys.executable, "-P", "-c", script, frozen, experiment]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    for path in frozen, *frozen.rglob("*"):
        path.chmod(0o755)
    assert done.stdout == "finished Member 1\n"
    assert f"The workspace {frozen} is read-only" in done.stderr


def test_a_database_that_is_gone_newer_or_damaged_is_named_and_left_alone(tmp_path):
    workspace, file = hearwood.Workspace(tmp_path / "a"), tmp_path / "a/hearwood.sqlite"
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(hearwood.WorkspaceError, match="newer Hearwood"):
        workspace.runs.set_paused(True)
    file.write_text("no database" * 100)
    with pytest.raises(hearwood.WorkspaceError, match="is damaged"):
        hearwood.Workspace(file.parent)
    assert file.read_text() == "no database" * 100
    file.parent.rename(tmp_path / "b")
    with pytest.raises(hearwood.WorkspaceError, match="If it was moved"):
        workspace.runs.all()


def test_rivals_share_a_new_workspace_and_make_a_large_artefact_once(tmp_path):
    made = []

    def make(path):
        time.sleep(0.05)
        made.append(write_blocks(path, "kind", {}, {}))

    def rival(name):
        workspace = hearwood.Workspace(tmp_path)
        workspace.runs.add(name, name, {}, Status.FINISHED)
        path = workspace.used_by(name).artefacts.path_of("kind", "key")
        provide_file(path, lambda: make(path), lambda: None)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(rival, "abcd"))
    workspace = hearwood.Workspace(tmp_path)
    assert (sorted(workspace.runs.ids()), len(made)) == ([*"abcd"], 1)
    for name in "fresh", "stale":
        (tmp_path / f"artefacts/kind/{name}.partial").touch()
    os.utime(tmp_path / "artefacts/kind/stale.partial", (0, 0))
    workspace.delete_runs([*"abcd"])
    assert [path.name for path in tmp_path.glob("artefacts/*/*")] == ["fresh.partial"]


def test_a_run_is_kept_for_a_stopped_one_that_reads_its_files(tmp_path):
    workspace, settings = hearwood.Workspace(tmp_path / "workspace"), write_systems(tmp_path)
    first = hearwood.run(settings | {"combination": {}}, workspace.folder)
    with pytest.raises(hearwood.InputError, match="only a run that was trained on speech"):
        hearwood.Recogniser(first)
    reader = parse_settings(settings | {"outputs": first.result["hypotheses"]})
    workspace.runs.cancel(stopped := requests.enqueue(workspace, reader))
    with pytest.raises(hearwood.WorkspaceError, match="still needs"):
        requests.delete(workspace, [first.id])
    requests.delete(workspace, [first.id, stopped])
    assert workspace.runs.all() == []


def test_what_is_past_a_limit_is_refused(tmp_path, monkeypatch):
    (path := tmp_path / "x.gz").write_bytes(gzip.compress(b"a" * 2**21))
    with pytest.raises(hearwood.InputError, match="without a space or a line end"):
        check_text(path)
    with pytest.raises(hearwood.InputError, match="line 1: longer than"):
        read_corpus(shutil.copy(path, tmp_path / "x.csv.gz"))
    monkeypatch.setattr(textfiles, "LARGEST_FILE", 2**20)
    with pytest.raises(hearwood.InputError, match="past the limit of 1 MB"):
        textfiles.read_text(path)
    (path := tmp_path / "x.arpa").write_text("\\data\\\nngram 1=2000001\n")
    with pytest.raises(hearwood.InputError, match="2,000,001 different words"):
        check_arpa(path)
    write_noise(tmp_path / "corpus/a.wav").with_suffix(".txt").write_text("a")
    (path := tmp_path / "x.dic").write_text("a " + " ".join(f"p{n}" for n in range(200)))
    report = hearwood.check(tmp_path / "corpus", lexicon=path)
    assert "200 different phones" in report.findings[0].problems[0].text
    write_noise(tmp_path / "corpus/a.wav", seconds=601, rate=100)
    with pytest.raises(hearwood.InputError, match="past the limit of 10"):
        read_corpus(tmp_path / "corpus")
