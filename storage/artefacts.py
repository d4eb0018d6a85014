"""Immutable HDF5 files, each named by a hash of everything that went into it."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from hearwood.storage import hdf5
from hearwood.storage.errors import disk_errors_explained

SCRATCH = ".partial"
_CARRIED = "carried"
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
    scratch = path.with_name(uuid.uuid4().hex + SCRATCH)
    with disk_errors_explained(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
            scratch.replace(path)
        except OSError as error:
            if str(error.filename) != str(scratch):
                raise
            raise OSError(error.errno, error.strerror, str(path)) from None
        finally:
            with suppress(OSError):
                scratch.unlink()


def write_arrays(path: Path, kind: str, arrays: Arrays, carrier: Path | None = None) -> None:
    """Write an HDF5 file that is either whole or absent, with a checksum on every array.

    With a `carrier`, the file is a copy of that HDF5 file, and the arrays are a group in it.
    """
    with written_whole(path) as scratch:
        if carrier:
            shutil.copyfile(carrier, scratch)
        with hdf5.writing(scratch) as (file, check):
            group = file.create_group(_CARRIED) if carrier else file
            hdf5.label(group, kind)
            for name, array in arrays.items():
                if array.ndim:
                    group.create_dataset(name, data=array, **_layout(array))
                else:
                    hdf5.put_number(group, name, array)
                check()


def read_arrays(path: Path, kind: str) -> Arrays:
    """Read such a file whole. Raises OSError if it is absent, damaged or of another kind."""
    try:
        with h5py.File(path, "r", locking=False) as file:
            group = file.get(_CARRIED, file)
            if not hdf5.holds(group, kind, path):
                raise OSError(f"{path} holds no {kind}")
            return {name: np.asarray(group[name][()]) for name in group}
    except (KeyError, RuntimeError, TypeError, ValueError) as error:
        raise OSError(f"{path} is damaged: {error}") from None


def _layout(array: NDArray[Any]) -> dict[str, object]:
    if not array.size:
        return {}
    rows = max(1, min(len(array), 2**20 // array[:1].nbytes))
    # Tables over several axes repeat themselves. Other arrays are not worth the time.
    compression = "gzip" if array.ndim > 3 else None
    return {"chunks": (rows, *array.shape[1:]), "fletcher32": True, "compression": compression}


class Artefacts:
    """A folder of artefacts. Resuming a run and sharing work are both a look-up here.

    `on_use` hears each artefact's name within the folder, before it is read or made.
    """

    def __init__(self, folder: Path, on_use: Callable[[str], None] = lambda name: None) -> None:
        self.folder, self._on_use = folder, on_use

    def path_of(self, kind: str, key: str) -> Path:
        """Return an artefact's place, for one that is too large to pass through `obtain`."""
        self._on_use(name := f"{kind}/{key}.h5")
        return self.folder / name

    def obtain(self, kind: str, key: str, make: Callable[[], Arrays]) -> Arrays:
        """Return the stored arrays; make and store them first if they are absent or damaged."""
        path = self.path_of(kind, key)
        with suppress(OSError):
            return read_arrays(path, kind)
        arrays = make()
        write_arrays(path, kind, arrays)
        return arrays
