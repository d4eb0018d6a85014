"""The folder that holds a user's runs and everything computed for them."""

import re
import shutil
import time
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from filelock import FileLock
from platformdirs import user_data_path

from hearwood.storage.artefacts import SCRATCH, Artefacts
from hearwood.storage.database import Database
from hearwood.storage.errors import WorkspaceError, disk_errors_explained
from hearwood.storage.runs import Lane, Runs

_USES = "artefacts.txt"  # in a run's folder
_ARTEFACT = re.compile(r"^[\w-]+/[\w-]+\.h5$", re.MULTILINE)
_ABANDONED_S = 3600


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
            self.folder.mkdir(parents=True, exist_ok=True)
            self.runs = Runs(Database(self.folder / "hearwood.sqlite"), locks)
        except OSError as error:
            raise WorkspaceError(
                f"Cannot use {self.folder} as a workspace: {error.strerror}."
            ) from None
        self._uses_lock = locks / "artefacts.lock"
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
        view, noted = type(self)(self.folder), self._uses_of(run_id)

        def note(name: str) -> None:
            if name not in noted:
                self._note_uses(run_id, [name])
                noted.add(name)

        view.artefacts = Artefacts(self.artefacts.folder, note)
        return view

    def share_artefacts(self, giver: str, taker: str) -> None:
        """Keep one run's artefacts for another, which has yet to ask for them."""
        self._note_uses(taker, self._uses_of(giver))

    def delete_runs(self, run_ids: Collection[str]) -> None:
        """Remove runs that nobody works on, their files, and the artefacts that only they use."""
        self.runs.database.release_room()
        self.sweep()
        # A run notes a use before it reads, so it waits for this lock and loses nothing.
        with FileLock(self._uses_lock):
            known = set(self.runs.ids())
            needed = set[str]().union(*map(self._uses_of, known.difference(run_ids)))
            for run_id in known.intersection(run_ids):
                with self.runs.claimed(run_id):
                    # The record goes first: a run must never outlive its files.
                    self.runs.remove(run_id)
                    for name in self._uses_of(run_id) - needed:
                        for path in self._parts_of(name):
                            _remove(path)
                    _remove(self.run_folder(run_id))

    def sweep(self) -> None:
        """Remove the half-written files that killed processes left long ago."""
        for home in self.artefacts.folder, self.folder / "runs":
            for path in home.glob(f"*/*{SCRATCH}"):
                with suppress(OSError):
                    if time.time() - path.stat().st_mtime > _ABANDONED_S:
                        path.unlink()

    def disk_use(self) -> DiskUse:
        uses = {run_id: self._uses_of(run_id) for run_id in self.runs.ids()}
        users = Counter[str]()
        for names in uses.values():
            users.update(names)
        sizes = {name: sum(map(_size, self._parts_of(name))) for name in users}
        own = {run_id: _size(self.run_folder(run_id)) for run_id in uses}
        total, shared = sum(own.values()) + sum(sizes.values()), dict.fromkeys(uses, 0)
        for run_id, names in uses.items():
            for name in names:
                (own if users[name] == 1 else shared)[run_id] += sizes[name]
        return DiskUse(own, shared, total)

    def _note_uses(self, run_id: str, names: Iterable[str]) -> None:
        # A plain file, because a run has hundreds and each commit would wait for the disk.
        with disk_errors_explained(self.folder), FileLock(self._uses_lock):
            (folder := self.run_folder(run_id)).mkdir(parents=True, exist_ok=True)
            with (folder / _USES).open("a", encoding="utf-8") as file:
                file.writelines(f"\n{name}" for name in names)

    def _uses_of(self, run_id: str) -> set[str]:
        try:
            return set(_ARTEFACT.findall((self.run_folder(run_id) / _USES).read_text("latin-1")))
        except FileNotFoundError:
            return set()

    def _parts_of(self, name: str) -> list[Path]:
        """Return an artefact's file, and the folder and lock of a large one in the making."""
        return [self.artefacts.folder / f"{name}{end}" for end in ("", ".unfinished", ".lock")]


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
