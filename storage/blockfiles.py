"""Immutable HDF5 files of tables that are too large to write or read at once."""

import json
import os
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from filelock import FileLock, Timeout
from numpy.typing import NDArray

from hearwood.storage import hdf5
from hearwood.storage.artefacts import written_whole
from hearwood.storage.errors import WorkspaceError

_SIGNATURE = b"\x89HDF\r\n\x1a\n"


class Damaged(WorkspaceError):
    """A file cannot be read as it was written."""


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
    with written_whole(path) as scratch, hdf5.writing(scratch) as (file, check):
        hdf5.label(file, kind)
        text = json.dumps(facts).encode()
        file.attrs.update(facts=np.bytes_(text), facts_crc32=zlib.crc32(text))
        for name, blocks in tables.items():
            group = file.create_group(name)
            for number, block in enumerate(blocks):
                checked = {"chunks": block.shape, "fletcher32": True} if block.size else {}
                group.create_dataset(str(number), data=block, **checked)
                check()


def provide_file(path: Path, make: Callable[[], object], waiting: Callable[[], None]) -> None:
    """See that a large artefact is there and undamaged. If another run is at it, wait for that."""
    lock = FileLock(f"{path}.lock", timeout=0.2)
    while not lock.is_locked:
        waiting()
        with suppress(Timeout):
            lock.acquire()
    try:
        if not is_sound(path):
            path.unlink(missing_ok=True)
            try:
                make()
            except Exception:
                path.unlink(missing_ok=True)
                raise
    finally:
        lock.release()


def is_sound(path: Path) -> bool:
    """Tell whether one of Hearwood's HDF5 files is there and undamaged, by reading all of it."""
    try:
        with closing(BlockFile(path, None)) as file:
            file.verify()
    except Damaged:
        return False
    return True


class BlockFile:
    """Such a file, for any thread. Up to `cache` bytes that are read twice stay in memory."""

    def __init__(self, path: Path, kind: str | None, cache: int = 0) -> None:
        self.path, self._room, self._opening = path, cache, (path, kind, cache)
        self._cache: dict[str, NDArray[Any]] = {}
        self._seen: set[str] = set()
        self._lock = threading.Lock()
        self._file: Any = None
        with self._opened() as file:
            if not hdf5.holds(file, kind or np.bytes_(file.attrs["kind"]).decode(), path):
                raise WorkspaceError(f"{path}: this file holds no {kind}")
            text = bytes(np.bytes_(file.attrs.get("facts", "null")))
            if file.attrs.get("facts_crc32") not in (None, zlib.crc32(text)):
                raise ValueError(text)
            self.facts = json.loads(text)

    def __reduce__(self) -> tuple[type, tuple[Path, str | None, int]]:
        """Another process opens the file for itself."""
        return type(self), self._opening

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

    def verify(self) -> None:
        def read(name: str, item: Any) -> None:
            if isinstance(item, h5py.Dataset):
                read_dataset(file, name)

        with self._opened() as file:
            file.visititems(read)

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
        except FileNotFoundError:
            raise Damaged(f"{self.path}: the file is missing") from None
        except hdf5.DAMAGE as error:
            self.close()
            # The system's own errors say nothing about the contents.
            if isinstance(error, OSError) and error.errno:
                cause = os.strerror(error.errno)
                raise WorkspaceError(f"{self.path}: cannot be read: {cause}") from None
            raise Damaged(f"{self.path}: the file is damaged or cut short") from None


class StoredBlock:
    def __init__(self, file: BlockFile, name: str) -> None:
        self._file, self._name = file, name

    def __len__(self) -> int:
        return self._file.rows(self._name)

    def read(self) -> NDArray[Any]:
        return self._file.read(self._name)
