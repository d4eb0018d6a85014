"""The workspace's SQLite file: its tables, and the one way to open a transaction on it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from hearwood.storage.errors import WorkspaceError, disk_errors_explained, disk_is_full, too_new

FORMAT_VERSION = 1
_RESERVE_BYTES = 2**20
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
    """Opening one that exists writes nothing, so it may lie on a read-only disk."""

    def __init__(self, path: Path) -> None:
        self.path, self._reserve = path, path.with_name("reserve")
        if not path.exists():
            path.touch()
        with self.reading() as db:
            is_new = not _version(db)
        if is_new:
            with self.writing() as db:
                for statement in () if _version(db) else _SCHEMA:
                    db.execute(statement)

    def reading(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._transaction("DEFERRED")

    def writing(self) -> AbstractContextManager[sqlite3.Connection]:
        return self._transaction("IMMEDIATE")

    def reserve_room(self) -> None:
        """Set room aside. On a full disk, even recording a failure or a deletion needs some."""
        with disk_errors_explained(self.path.parent), self._reserve.open("ab") as file:
            file.write(os.urandom(max(0, _RESERVE_BYTES - file.tell())))

    def release_room(self) -> None:
        self._reserve.unlink(missing_ok=True)

    @contextmanager
    def _transaction(self, mode: str) -> Iterator[sqlite3.Connection]:
        if not self.path.exists():
            raise WorkspaceError(
                f"The workspace {self.path.parent} is gone. If it was moved, open it where it is."
            )
        # The default rollback journal stays: WAL fails on network disks.
        try:
            with closing(sqlite3.connect(self.path, timeout=30, isolation_level=None)) as db:
                db.row_factory = sqlite3.Row
                db.execute(f"BEGIN {mode}")
                if _version(db) > FORMAT_VERSION:
                    raise too_new(self.path)
                yield db
                db.commit()
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from None

    def _explained(self, error: sqlite3.DatabaseError) -> WorkspaceError:
        folder, code = self.path.parent, getattr(error, "sqlite_errorcode", 0)
        # SQLite reports a quota that is used up only as a failed write.
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE):
            return disk_is_full(folder)
        match code & 0xFF:
            case sqlite3.SQLITE_READONLY:
                return WorkspaceError(
                    f"The workspace {folder} is read-only. "
                    "To start or change runs, copy it or choose another."
                )
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                return WorkspaceError(
                    f"{self.path} is damaged. Restore it from a backup, or move it away and run "
                    "your experiments again; their finished stages will be reused."
                )
        return WorkspaceError(f"Cannot use {self.path}: {error}.")


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])
