"""The workspace's SQLite file: its tables, and the one way to open a transaction on it."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from hearwood.storage.errors import WorkspaceError

FORMAT_VERSION = 1
_SCHEMA = (
    """CREATE TABLE runs (
        id TEXT PRIMARY KEY, revision INTEGER NOT NULL DEFAULT 0, created REAL NOT NULL,
        kind TEXT NOT NULL, status TEXT NOT NULL, queued REAL NOT NULL,
        name TEXT NOT NULL, notes TEXT NOT NULL DEFAULT '', settings TEXT NOT NULL,
        seconds REAL NOT NULL DEFAULT 0, seconds_left REAL, memory INTEGER NOT NULL DEFAULT 0,
        stage TEXT NOT NULL DEFAULT '', progress REAL NOT NULL DEFAULT 0,
        cancelling INTEGER NOT NULL DEFAULT 0, error TEXT NOT NULL DEFAULT '',
        rounds TEXT NOT NULL DEFAULT '[]', figures TEXT NOT NULL DEFAULT '{}',
        result TEXT NOT NULL DEFAULT 'null')""",
    """CREATE TRIGGER revise AFTER UPDATE ON runs
        BEGIN UPDATE runs SET revision = old.revision + 1 WHERE id = old.id; END""",
    "CREATE TABLE events (run TEXT NOT NULL, time REAL NOT NULL, text TEXT NOT NULL)",
    "CREATE INDEX events_by_run ON events (run)",
    "CREATE TABLE queue (paused INTEGER NOT NULL)",
    "INSERT INTO queue VALUES (0)",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        with self.writing() as db:
            (version,) = db.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise WorkspaceError(f"{path} was written by a newer Hearwood. Please upgrade.")
            if version == 0:
                for statement in _SCHEMA:
                    db.execute(statement)

    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._transaction("DEFERRED")

    def writing(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._transaction("IMMEDIATE")

    @contextmanager
    def _transaction(self, mode: str) -> Iterator[sqlite3.Connection]:
        # The default rollback journal stays: WAL fails on network disks.
        try:
            with closing(sqlite3.connect(self.path, timeout=30, isolation_level=None)) as db:
                db.row_factory = sqlite3.Row
                db.execute(f"BEGIN {mode}")
                yield db
                db.commit()
        except sqlite3.DatabaseError as error:
            raise WorkspaceError(f"Cannot use {self.path}: {error}.") from None
