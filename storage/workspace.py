"""The folder that holds a user's runs and everything computed for them."""

import shutil
from collections import Counter
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple, Self

from platformdirs import user_data_path

from hearwood.storage.artefacts import Artefacts
from hearwood.storage.database import Database
from hearwood.storage.errors import WorkspaceError
from hearwood.storage.runs import Lane, Runs

_UNSHARED = "SELECT artefact FROM uses GROUP BY artefact HAVING COUNT(*) = 1 AND MIN(run) = ?"


class DiskUse(NamedTuple):
    """Bytes for each run: those that deleting it would free, and those that others use too."""

    own: dict[str, int]
    shared: dict[str, int]
    total: int


class Workspace:
    """Opens a workspace, and creates it if need be. By default it is in the user's data folder."""

    def __init__(self, folder: str | Path | None = None) -> None:
        self.folder = Path(folder or user_data_path("hearwood")).expanduser().resolve()
        locks = self.folder / "locks"
        try:
            locks.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise WorkspaceError(
                f"Cannot use {self.folder} as a workspace: {error.strerror}."
            ) from None
        self._database = Database(self.folder / "hearwood.sqlite")
        self.runs = Runs(self._database, locks)
        self.artefacts = Artefacts(self.folder / "artefacts")
        self.engine_locks = {lane: locks / f"{lane}-engine.lock" for lane in Lane}
        self.engine_log = self.folder / "engine.log"

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        """Another process opens the folder for itself."""
        return type(self), (self.folder,)

    def run_folder(self, run_id: str) -> Path:
        """Return the folder of a run's own files, such as its hypotheses."""
        return self.folder / "runs" / run_id

    def used_by(self, run_id: str) -> Self:
        """Return this workspace, with artefacts that record the run as one of their users."""
        view = type(self)(self.folder)
        view.artefacts = Artefacts(self.artefacts.folder, cache(partial(self._note_use, run_id)))
        return view

    def share_artefacts(self, giver: str, taker: str) -> None:
        """Keep one run's artefacts for another, which has yet to ask for them."""
        with self._database.writing() as db:
            given = "SELECT ?, artefact FROM uses WHERE run = ?"
            db.execute(f"INSERT OR IGNORE INTO uses {given}", (taker, giver))

    def delete_run(self, run_id: str) -> None:
        """Remove a run that nobody works on, with its files and the artefacts that only it uses."""
        # A run records a use before it reads, so it waits for this transaction and loses nothing.
        with self.runs.claimed(run_id), self._database.writing() as db:
            if not db.execute("DELETE FROM runs WHERE id = ?", [run_id]).rowcount:
                return
            for (name,) in db.execute(_UNSHARED, [run_id]).fetchall():
                for path in self._parts_of(name):
                    _remove(path)
            _remove(self.run_folder(run_id))
            for table in ("uses", "events"):
                db.execute(f"DELETE FROM {table} WHERE run = ?", [run_id])

    def disk_use(self) -> DiskUse:
        with self._database.reading() as db:
            ids = [run_id for (run_id,) in db.execute("SELECT id FROM runs")]
            uses = db.execute("SELECT run, artefact FROM uses JOIN runs ON id = run").fetchall()
        users = Counter(name for _, name in uses)
        sizes = {name: sum(map(_size, self._parts_of(name))) for name in users}
        own = {run_id: _size(self.run_folder(run_id)) for run_id in ids}
        total, shared = sum(own.values()) + sum(sizes.values()), dict.fromkeys(ids, 0)
        for run_id, name in uses:
            (own if users[name] == 1 else shared)[run_id] += sizes[name]
        return DiskUse(own, shared, total)

    def _note_use(self, run_id: str, name: str) -> None:
        with self._database.writing() as db:
            db.execute("INSERT OR IGNORE INTO uses VALUES (?, ?)", (run_id, name))

    def _parts_of(self, name: str) -> tuple[Path, Path]:
        """Return an artefact's file, and the folder where a large one is put together."""
        return self.artefacts.folder / name, self.artefacts.folder / f"{name}.unfinished"


def _size(path: Path) -> int:
    try:
        return sum(map(_size, path.iterdir())) if path.is_dir() else path.stat().st_size
    except FileNotFoundError:
        return 0


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
