"""Run records, their events and the queue. Several processes may use them at once."""

import json
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from hearwood.storage.database import Database
from hearwood.storage.errors import WorkspaceError
from hearwood.storage.paths import anchored, portable

_JSON_COLUMNS = ("settings", "rounds", "figures", "result")
_COLUMNS_WITH_PATHS = ("settings", "result")
# Whoever looks at a lock holds it for an instant, so whoever wants it must wait that out.
LOCK_PATIENCE_S = 1.0


class Kind(StrEnum):
    ACOUSTIC = "acoustic"
    LANGUAGE = "language"
    IMPORTED = "imported"


class Lane(StrEnum):
    """Each lane has an engine, so that scoring never waits for hours of training."""

    TRAINING = "training"
    SCORING = "scoring"


class Status(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"
    FAILED = "failed"
    CANCELLED = "cancelled"
    INTERRUPTED = "interrupted"


@dataclass(frozen=True)
class Run:
    """A snapshot of one run. `progress` goes from 0 to 1; `seconds` is the time spent working.

    An acoustic run's curves are its `rounds`, and a language model's are its `figures`.
    """

    id: str
    name: str
    settings: dict[str, Any]
    status: Status
    created: float
    queued: float
    seconds: float
    stage: str
    progress: float
    cancelling: bool
    error: str
    rounds: list[dict[str, Any]]
    result: dict[str, Any] | None
    kind: Kind = Kind.ACOUSTIC
    figures: dict[str, Any] = field(default_factory=dict)
    notes: str = ""
    seconds_left: float | None = None
    memory: int = 0  # bytes, of the process that works on it
    revision: int = 0

    @property
    def lane(self) -> Lane:
        return Lane.SCORING if self.kind is Kind.IMPORTED else Lane.TRAINING


@dataclass(frozen=True)
class Event:
    time: float
    text: str


def is_held(lock: Path) -> bool:
    """Tell whether a living process holds a lock file. Where nobody may look, one might."""
    try:
        with FileLock(lock, timeout=0):
            return False
    except OSError:  # as Timeout is
        return True


class Runs:
    """The table of runs. A run counts as running only while a process holds its lock."""

    def __init__(self, database: Database, locks: Path) -> None:
        self.database, self._locks = database, locks

    def add(
        self,
        run_id: str,
        name: str,
        settings: dict[str, Any],
        status: Status,
        kind: Kind = Kind.ACOUSTIC,
    ) -> None:
        """Record a run. One that is known already keeps its state and its name."""
        now = time.time()
        with self.database.writing() as db:
            db.execute(
                "INSERT INTO runs (id, kind, name, settings, status, created, queued)"
                " VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id)"
                " DO UPDATE SET settings = excluded.settings",
                (run_id, kind, name, self._stored("settings", settings), status, now, now),
            )

    def all(self, known: Mapping[str, Run] | None = None) -> list[Run]:
        """Return every run, newest first. Of those `known`, only the changed are read again."""
        runs = []
        with self.database.reading() as db:
            stamps = db.execute("SELECT id, created, revision FROM runs ORDER BY created DESC")
            for run_id, *stamp in stamps.fetchall():
                run = (known or {}).get(run_id)
                locked = run and run.status in (Status.RUNNING, Status.INTERRUPTED)
                if not run or locked or [run.created, run.revision] != stamp:
                    [run] = self._rows(db, "WHERE id = ?", run_id)
                runs.append(run)
        return runs

    def ids(self) -> list[str]:
        with self.database.reading() as db:
            return [run_id for (run_id,) in db.execute("SELECT id FROM runs")]

    def remove(self, run_id: str) -> None:
        with self.database.writing() as db:
            db.execute("DELETE FROM runs WHERE id = ?", [run_id])
            db.execute("DELETE FROM events WHERE run = ?", [run_id])

    def get(self, run_id: str) -> Run:
        for run in self._select("WHERE id = ?", run_id):
            return run
        raise WorkspaceError(f"There is no run {run_id!r} in {self.database.path.parent}.")

    def next_queued(self, lane: Lane = Lane.TRAINING) -> Run | None:
        if lane is Lane.TRAINING and self.is_paused():
            return None
        first = "WHERE status = ? AND (kind = ?) = ? ORDER BY queued LIMIT 1"
        found = self._select(first, Status.QUEUED, Kind.IMPORTED, lane is Lane.SCORING)
        return found[0] if found else None

    def is_paused(self) -> bool:
        with self.database.reading() as db:
            return bool(db.execute("SELECT paused FROM queue").fetchone()[0])

    def set_paused(self, paused: bool) -> None:
        """Hold training, or let it go on. The run in hand returns to the head of the queue."""
        with self.database.writing() as db:
            db.execute("UPDATE queue SET paused = ?", [paused])

    def put_first(self, run_id: str) -> None:
        with self.database.writing() as db:
            first = "SELECT MIN(queued) - 1 FROM runs"
            db.execute(f"UPDATE runs SET queued = ({first}) WHERE id = ?", [run_id])

    def update(self, run_id: str, **columns: object) -> None:
        """Set some of the fields of `Run`."""
        values = [self._stored(name, value) for name, value in columns.items()]
        assignments = ", ".join(f"{name} = ?" for name in columns)
        with self.database.writing() as db:
            db.execute(f"UPDATE runs SET {assignments} WHERE id = ?", (*values, run_id))

    def enqueue(self, run_id: str) -> None:
        """Put a run at the end of the queue, unless it is there already, running or finished."""
        if self.get(run_id).status not in (Status.QUEUED, Status.RUNNING, Status.FINISHED):
            self.update(
                run_id, status=Status.QUEUED, queued=time.time(), cancelling=False, error=""
            )

    def cancel(self, run_id: str) -> None:
        """Take a run off the queue, or ask whoever works on it to stop."""
        with self.database.writing() as db:
            db.execute(
                "UPDATE runs SET cancelling = 1, status = CASE status WHEN ? THEN ? ELSE status END"
                " WHERE id = ? AND status IN (?, ?)",
                (Status.QUEUED, Status.CANCELLED, run_id, Status.QUEUED, Status.RUNNING),
            )

    @contextmanager
    def claimed(self, run_id: str) -> Iterator[None]:
        """Hold a run's lock, so that nobody else works on it."""
        try:
            held = FileLock(self._lock(run_id)).acquire(timeout=LOCK_PATIENCE_S)
        except Timeout:
            raise WorkspaceError(f"Run {run_id} is already running in another process.") from None
        with held:
            yield

    def log(self, run_id: str, text: str) -> None:
        with self.database.writing() as db:
            db.execute("INSERT INTO events VALUES (?, ?, ?)", (run_id, time.time(), text))

    def events(self, run_id: str) -> list[Event]:
        with self.database.reading() as db:
            rows = db.execute(
                "SELECT time, text FROM events WHERE run = ? ORDER BY rowid", [run_id]
            )
            return [Event(*row) for row in rows]

    def _stored(self, column: str, value: object) -> object:
        if column in _COLUMNS_WITH_PATHS:
            value = portable(value, self.database.path.parent)
        return json.dumps(value) if column in _JSON_COLUMNS else value

    def _select(self, clause: str, *values: object) -> list[Run]:
        with self.database.reading() as db:
            return self._rows(db, clause, *values)

    def _rows(self, db: sqlite3.Connection, clause: str, *values: object) -> list[Run]:
        # The open transaction stops a run from finishing between the two looks at it.
        rows = db.execute(f"SELECT * FROM runs {clause}", values).fetchall()
        return [self._checked_for_life(_run_from(row, self.database.path.parent)) for row in rows]

    def _checked_for_life(self, run: Run) -> Run:
        dead = run.status is Status.RUNNING and not is_held(self._lock(run.id))
        return replace(run, status=Status.INTERRUPTED) if dead else run

    def _lock(self, run_id: str) -> Path:
        return self._locks / f"{run_id}.lock"


def _run_from(row: sqlite3.Row, workspace: Path) -> Run:
    fields = dict(row) | {name: json.loads(row[name]) for name in _JSON_COLUMNS}
    fields.update({name: anchored(fields[name], workspace) for name in _COLUMNS_WITH_PATHS})
    fields.update(kind=Kind(row["kind"]), status=Status(row["status"]))
    fields.update(cancelling=bool(row["cancelling"]))
    return Run(**fields)
