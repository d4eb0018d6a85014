"""Immutable HDF5 files, each named by a hash of everything that went into it."""

import hashlib
import json
import os
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from hearwood.storage.errors import WorkspaceError

FORMAT_VERSION = 1
Arrays = Mapping[str, NDArray[Any]]


def fingerprint(*parts: object) -> str:
    """Hash arrays, and anything that JSON can hold, into a name."""
    text = json.dumps(parts, sort_keys=True, default=_digest)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _digest(array: NDArray[Any]) -> list[object]:
    return [array.dtype.str, array.shape, hashlib.sha256(array.tobytes()).hexdigest()]


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yield a scratch name that becomes `path` once it is complete and on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f"{uuid.uuid4().hex}.partial")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


class Artefacts:
    """A folder of artefacts. Resuming a run and sharing work are both a look-up here."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, kind: str, key: str) -> Path:
        return self.folder / kind / f"{key}.h5"

    def obtain(self, kind: str, key: str, make: Callable[[], Arrays]) -> Arrays:
        """Return the stored arrays; make and store them first if they are absent or damaged."""
        with suppress(OSError):
            return self.load(kind, key)
        arrays = make()
        self.save(kind, key, arrays)
        return arrays

    def save(self, kind: str, key: str, arrays: Arrays) -> None:
        with (
            written_whole(self.path(kind, key)) as scratch,
            h5py.File(scratch, "w", locking=False) as file,
        ):
            file.attrs.update(kind=kind, format_version=FORMAT_VERSION)
            for name, array in arrays.items():
                if array.ndim and array.size:
                    rows = max(1, min(len(array), 2**20 // array[:1].nbytes))
                    chunks = (rows, *array.shape[1:])
                    file.create_dataset(name, data=array, chunks=chunks, fletcher32=True)
                else:
                    file.create_dataset(name, data=array)

    def load(self, kind: str, key: str) -> Arrays:
        """Read an artefact whole. Raises OSError if it is absent or damaged."""
        path = self.path(kind, key)
        try:
            with h5py.File(path, "r", locking=False) as file:
                if file.attrs["format_version"] > FORMAT_VERSION:
                    raise WorkspaceError(f"{path} was written by a newer Hearwood. Please upgrade.")
                return {name: np.asarray(dataset[()]) for name, dataset in file.items()}
        except (KeyError, RuntimeError, TypeError, ValueError) as error:
            raise OSError(f"{path} is damaged: {error}") from None
