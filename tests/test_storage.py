import sqlite3
from contextlib import closing
from dataclasses import dataclass

import h5py
import numpy as np
import pytest

from hearwood.engine.packing import pack, unpack
from hearwood.storage.artefacts import Artefacts, fingerprint, written_whole
from hearwood.storage.errors import WorkspaceError
from hearwood.storage.runs import Status
from hearwood.storage.workspace import Workspace

ARRAYS = {"values": np.arange(5000.0).reshape(-1, 5), "none": np.empty((0, 3)), "one": np.array(7)}


def test_an_artefact_is_made_once(tmp_path):
    Artefacts(tmp_path).obtain("kind", "key", lambda: ARRAYS)
    np.testing.assert_equal(Artefacts(tmp_path).obtain("kind", "key", pytest.fail), ARRAYS)


@pytest.mark.parametrize("seed", range(20))
def test_a_damaged_artefact_is_made_again(tmp_path, seed):
    Artefacts(tmp_path).obtain("kind", "key", lambda: ARRAYS)
    path = tmp_path / "kind/key.h5"
    data = bytearray(path.read_bytes())
    place = data.index(ARRAYS["values"][1].tobytes()) + 1000 * seed
    data[place] ^= 0x55
    path.write_bytes(data[:place] if seed % 2 else data)
    np.testing.assert_equal(Artefacts(tmp_path).obtain("kind", "key", lambda: ARRAYS), ARRAYS)


def test_a_failed_write_leaves_the_old_file_and_no_other(tmp_path):
    path = tmp_path / "file"
    path.write_text("old")
    with pytest.raises(OSError, match="full"), written_whole(path) as scratch:
        scratch.write_text("ne")
        raise OSError("full")
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


def test_what_a_newer_version_wrote_is_refused_and_kept(tmp_path):
    workspace = Workspace(tmp_path)
    workspace.artefacts.obtain("kind", "key", lambda: ARRAYS)
    with h5py.File(tmp_path / "artefacts/kind/key.h5", "r+") as file:
        file.attrs["format_version"] = 99
    with pytest.raises(WorkspaceError, match="newer Hearwood"):
        workspace.artefacts.obtain("kind", "key", pytest.fail)
    with closing(sqlite3.connect(tmp_path / "hearwood.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(WorkspaceError, match="newer Hearwood"):
        Workspace(tmp_path)


def test_fingerprints_tell_values_shapes_and_types_apart():
    zeros = np.zeros(4, "i4")
    things = [zeros, zeros + 1, zeros.reshape(2, 2), zeros.view("f4"), ["a", "b"], ["ab"], None]
    assert len({fingerprint(thing) for thing in things}) == len(things)
    assert fingerprint(zeros) == fingerprint(zeros.copy())


@dataclass
class Inner:
    words: tuple[str, ...]


@dataclass
class Outer:
    name: str
    part: Inner | None
    parts: list[Inner]
    scale: float


@pytest.mark.parametrize(
    "value", [Outer("", None, [Inner(())], 1.5), Outer("naïve", Inner(("言", "a\rb")), [], 2.0)]
)
def test_dataclasses_come_back_from_a_file(tmp_path, value):
    Artefacts(tmp_path).obtain("kind", "key", lambda: pack(value))
    assert unpack(Outer, Artefacts(tmp_path).obtain("kind", "key", pytest.fail)) == value


def test_a_run_is_running_only_while_someone_holds_it(tmp_path):
    runs = Workspace(tmp_path).runs
    runs.add("a", "name", {}, Status.RUNNING)
    with runs.claimed("a"):
        assert runs.get("a").status is Status.RUNNING
        with pytest.raises(WorkspaceError, match="already running"), runs.claimed("a"):
            pass
    assert runs.get("a").status is Status.INTERRUPTED


def test_the_queue_is_first_come_first_served(tmp_path):
    runs = Workspace(tmp_path).runs
    for name in "ab":
        runs.add(name, "'; DROP TABLE runs; --", {}, Status.QUEUED)
    assert runs.next_queued().id == "a"
    runs.cancel("a")
    assert runs.get("a").status is Status.CANCELLED
    runs.enqueue("a")
    assert (runs.next_queued().id, runs.get("a").cancelling) == ("b", False)


def test_a_run_can_be_put_first_and_a_pause_holds_the_queue(tmp_path):
    runs = Workspace(tmp_path).runs
    for name in "ab":
        runs.add(name, name, {}, Status.QUEUED)
    runs.put_first("b")
    runs.set_paused(True)
    assert runs.next_queued() is None
    runs.set_paused(False)
    assert runs.next_queued().id == "b"


def test_only_changed_runs_are_read_again(tmp_path):
    runs = Workspace(tmp_path).runs
    for name in "ab":
        runs.add(name, name, {}, Status.FINISHED)
    known = {run.id: run for run in runs.all()}
    runs.update("a", name="renamed")
    b, a = runs.all(known)
    assert b is known["b"]
    assert a.name == "renamed"


def test_deleting_frees_what_no_other_run_uses(tmp_path):
    workspace = Workspace(tmp_path)
    for name in "ab":
        workspace.runs.add(name, name, {}, Status.FINISHED)
        workspace.run_folder(name).mkdir(parents=True)
        (workspace.run_folder(name) / "test.txt").write_text(name * 100)
        for key in (name, "both"):
            workspace.used_by(name).artefacts.obtain("kind", key, lambda: ARRAYS)

    def files():
        found = [*tmp_path.glob("artefacts/*/*"), *tmp_path.glob("runs/*/*")]
        return {str(path.relative_to(tmp_path)): path.stat().st_size for path in found}

    before, use = files(), workspace.disk_use()
    assert (use.total, use.shared["a"]) == (sum(before.values()), before["artefacts/kind/both.h5"])
    with pytest.raises(WorkspaceError, match="running"), workspace.runs.claimed("a"):
        workspace.delete_runs(["a"])
    workspace.delete_runs([".."])
    workspace.delete_runs(["a"])
    assert set(before) - set(files()) == {
        "artefacts/kind/a.h5",
        "runs/a/test.txt",
        "runs/a/artefacts.txt",
    }
    assert use.total - sum(files().values()) == use.own["a"]
    workspace.delete_runs(["b"])
    assert (files(), workspace.runs.all()) == ({}, [])
