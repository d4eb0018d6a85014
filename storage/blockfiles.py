"""Immutable HDF5 files of tables that are too large to write or read at once."""

import errno
import io
import json
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from hearwood.storage.artefacts import written_whole
from hearwood.storage.errors import WorkspaceError

FORMAT_VERSION = 1
_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_NO_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}


@contextmanager
def disk_errors_explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        raise WorkspaceError(
            f"{folder.resolve()}: the disk is full. "
            "Make room and start again; finished work is kept."
        ) from None


class Cushion(io.FileIO):
    """A file that hides a failed write until `check`, since HDF5 crashes if it meets one."""

    _failure: OSError | None = None

    def write(self, data: Any) -> int:
        rest = whole = memoryview(data).cast("B")
        with self._hiding():
            while rest and not self._failure:
                rest = rest[super().write(rest) :]
        return len(whole)

    def truncate(self, size: int | None = None) -> int:
        with self._hiding():
            super().truncate(size)
        return size or 0

    def check(self) -> None:
        if self._failure:
            raise OSError(self._failure.errno, self._failure.strerror)

    @contextmanager
    def _hiding(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._failure = error


def read_dataset(file: Any, name: str) -> NDArray[Any]:
    """Read a dataset whole, without the objects that would cost as much as a block's data."""
    dataset = h5py.h5d.open(file.id, name.encode())
    array = np.empty(dataset.shape, dataset.dtype)
    dataset.read(h5py.h5s.ALL, h5py.h5s.ALL, array)
    return array


def is_block_file(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_SIGNATURE)) == _SIGNATURE


def write_blocks(
    path: Path, kind: str, facts: object, tables: Mapping[str, Iterable[NDArray[Any]]]
) -> None:
    """Write a file that is whole or absent: `facts` as JSON, and a checksummed dataset a block."""
    with (
        disk_errors_explained(path.parent),
        written_whole(path) as scratch,
        Cushion(scratch, "w+") as handle,
    ):
        with h5py.File(handle, "w", libver=("v110", "v110")) as file:
            file.attrs.update(kind=kind, format_version=FORMAT_VERSION, facts=json.dumps(facts))
            for name, blocks in tables.items():
                group = file.create_group(name)
                for number, block in enumerate(blocks):
                    checked = {"chunks": block.shape, "fletcher32": True} if block.size else {}
                    group.create_dataset(str(number), data=block, **checked)
                    handle.check()
        handle.check()


class BlockFile:
    """Such a file, for any thread. Up to `cache` bytes that are read twice stay in memory."""

    def __init__(self, path: Path, kind: str, cache: int = 0) -> None:
        self.path, self._room = path, cache
        self._cache: dict[str, NDArray[Any]] = {}
        self._seen: set[str] = set()
        self._lock = threading.Lock()
        self._file: Any = None
        with self._opened() as file:
            if file.attrs.get("kind") != kind:
                raise WorkspaceError(f"{path}: this file holds no {kind}")
            if file.attrs["format_version"] > FORMAT_VERSION:
                raise WorkspaceError(f"{path} was written by a newer Hearwood. Please upgrade.")
            self.facts = json.loads(file.attrs["facts"])

    def blocks(self, table: str) -> list["StoredBlock"]:
        with self._opened() as file:
            return [StoredBlock(self, f"{table}/{i}") for i in range(len(file[table]))]

    def read(self, name: str) -> NDArray[Any]:
        with self._opened() as file:
            if (array := self._cache.get(name)) is None:
                array = read_dataset(file, name)
                if name in self._seen and array.nbytes <= self._room:
                    self._cache[name] = array
                    self._room -= array.nbytes
                self._seen.add(name)
            return array

    def rows(self, name: str) -> int:
        with self._opened() as file:
            return len(file[name])

    def close(self) -> None:
        """Let go of the file until it is next read."""
        with self._lock:
            if self._file is not None:
                self._file.close()
            self._file = None

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        try:
            with self._lock:
                if self._file is None:
                    self._file = h5py.File(self.path, "r", locking=False, rdcc_nbytes=0)
                yield self._file
        except (OSError, KeyError, RuntimeError, TypeError, ValueError):
            raise WorkspaceError(f"{self.path}: the file is damaged or cut short") from None


class StoredBlock:
    def __init__(self, file: BlockFile, name: str) -> None:
        self._file, self._name = file, name

    def __len__(self) -> int:
        return self._file.rows(self._name)

    def read(self) -> NDArray[Any]:
        return self._file.read(self._name)
