"""Run records and their events, in SQLite. Several processes may use them at once."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from hearwood.storage.errors import WorkspaceError

FORMAT_VERSION = 1
_SCHEMA = (
    """CREATE TABLE runs (
        id TEXT PRIMARY KEY, name TEXT NOT NULL, settings TEXT NOT NULL, status TEXT NOT NULL,
        created REAL NOT NULL, queued REAL NOT NULL, seconds REAL NOT NULL DEFAULT 0,
        stage TEXT NOT NULL DEFAULT '', progress REAL NOT NULL DEFAULT 0,
        cancelling INTEGER NOT NULL DEFAULT 0, error TEXT NOT NULL DEFAULT '',
        rounds TEXT NOT NULL DEFAULT '[]', result TEXT NOT NULL DEFAULT 'null')""",
    "CREATE TABLE events (run TEXT NOT NULL, time REAL NOT NULL, text TEXT NOT NULL)",
    "CREATE INDEX events_by_run ON events (run)",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
_JSON_COLUMNS = ("settings", "rounds", "result")
# Whoever looks at a lock holds it for an instant, so whoever wants it must wait that out.
LOCK_PATIENCE_S = 1.0


class Status(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"
    FAILED = "failed"
    CANCELLED = "cancelled"
    INTERRUPTED = "interrupted"


@dataclass(frozen=True)
class Run:
    """A snapshot of one run. `progress` goes from 0 to 1; `seconds` is the time spent working."""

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


@dataclass(frozen=True)
class Event:
    time: float
    text: str


def is_held(lock: Path) -> bool:
    """Tell whether a living process holds a lock file."""
    try:
        with FileLock(lock, timeout=0):
            return False
    except Timeout:
        return True


class Runs:
    """The table of runs. A run counts as running only while a process holds its lock."""

    def __init__(self, database: Path, locks: Path) -> None:
        self._database, self._locks = database, locks
        with self._transaction() as db:
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise WorkspaceError(f"{database} was written by a newer Hearwood. Please upgrade.")
            if version == 0:
                for statement in _SCHEMA:
                    db.execute(statement)

    def add(self, run_id: str, name: str, settings: dict[str, Any], status: Status) -> None:
        """Record a run. One that is known already keeps its state and takes the new name."""
        now = time.time()
        with self._transaction() as db:
            db.execute(
                "INSERT INTO runs (id, name, settings, status, created, queued)"
                " VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id)"
                " DO UPDATE SET name = excluded.name, settings = excluded.settings",
                (run_id, name, json.dumps(settings), status, now, now),
            )

    def all(self) -> list[Run]:
        """Return every run, newest first."""
        return self._select("ORDER BY created DESC")

    def get(self, run_id: str) -> Run:
        for run in self._select("WHERE id = ?", run_id):
            return run
        raise WorkspaceError(f"There is no run {run_id!r} in {self._database.parent}.")

    def next_queued(self) -> Run | None:
        return next(iter(self._select("WHERE status = ? ORDER BY queued", Status.QUEUED)), None)

    def update(self, run_id: str, **columns: object) -> None:
        """Set some of the fields of `Run`."""
        values = [json.dumps(v) if name in _JSON_COLUMNS else v for name, v in columns.items()]
        assignments = ", ".join(f"{name} = ?" for name in columns)
        with self._transaction() as db:
            db.execute(f"UPDATE runs SET {assignments} WHERE id = ?", (*values, run_id))

    def enqueue(self, run_id: str) -> None:
        """Put a run at the end of the queue, unless it is there already, running or finished."""
        if self.get(run_id).status not in (Status.QUEUED, Status.RUNNING, Status.FINISHED):
            self.update(
                run_id, status=Status.QUEUED, queued=time.time(), cancelling=False, error=""
            )

    def cancel(self, run_id: str) -> None:
        """Take a run off the queue, or ask whoever works on it to stop."""
        with self._transaction() as db:
            db.execute(
                "UPDATE runs SET cancelling = 1, status = IIF(status = ?, ?, status)"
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
        with self._transaction() as db:
            db.execute("INSERT INTO events VALUES (?, ?, ?)", (run_id, time.time(), text))

    def events(self, run_id: str) -> list[Event]:
        with self._transaction("DEFERRED") as db:
            rows = db.execute(
                "SELECT time, text FROM events WHERE run = ? ORDER BY rowid", [run_id]
            )
            return [Event(*row) for row in rows]

    def _select(self, clause: str, *values: object) -> list[Run]:
        # The open transaction stops a run from finishing between the two looks at it.
        with self._transaction("DEFERRED") as db:
            rows = db.execute(f"SELECT * FROM runs {clause}", values).fetchall()
            return [self._checked_for_life(_run_from(row)) for row in rows]

    def _checked_for_life(self, run: Run) -> Run:
        dead = run.status is Status.RUNNING and not is_held(self._lock(run.id))
        return replace(run, status=Status.INTERRUPTED) if dead else run

    def _lock(self, run_id: str) -> Path:
        return self._locks / f"{run_id}.lock"

    @contextmanager
    def _transaction(self, mode: str = "IMMEDIATE") -> Iterator[sqlite3.Connection]:
        # The default rollback journal stays: WAL fails on network disks.
        try:
            with closing(sqlite3.connect(self._database, timeout=30, isolation_level=None)) as db:
                db.row_factory = sqlite3.Row
                db.execute(f"BEGIN {mode}")
                yield db
                db.commit()
        except sqlite3.DatabaseError as error:
            raise WorkspaceError(f"Cannot use {self._database}: {error}.") from None


def _run_from(row: sqlite3.Row) -> Run:
    fields = dict(row) | {name: json.loads(row[name]) for name in _JSON_COLUMNS}
    fields.update(status=Status(row["status"]), cancelling=bool(row["cancelling"]))
    return Run(**fields)
