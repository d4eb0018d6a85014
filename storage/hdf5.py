"""What all of Hearwood's HDF5 files share: safe writing, a kind and version, and checksums."""

import io
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from hearwood.storage.errors import too_new

FORMAT_VERSION = 1
# What h5py raises on a damaged file.
DAMAGE = (OSError, KeyError, RuntimeError, TypeError, ValueError)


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


@contextmanager
def uninterrupted() -> Iterator[Callable[[], None]]:
    """Hold Ctrl-C back until the block ends, or calls what is yielded.

    Raised inside one of a Cushion's methods, it would be swallowed, and spoil the file.
    """
    usual, waiting = signal.getsignal(signal.SIGINT), list[Any]()
    if threading.current_thread() is not threading.main_thread() or not callable(usual):
        yield lambda: None
        return

    def let_through() -> None:
        if waiting:
            usual(*waiting.pop())

    signal.signal(signal.SIGINT, lambda *arguments: waiting.append(arguments))
    try:
        yield let_through
    finally:
        signal.signal(signal.SIGINT, usual)
        let_through()


@contextmanager
def writing(path: Path) -> Iterator[tuple[Any, Callable[[], None]]]:
    """Make a file, or add to one. The function that comes with it raises what was held back."""
    mode = "r+" if path.exists() else "w"
    with uninterrupted() as let_through, Cushion(path, f"{mode[0]}+") as handle:

        def check() -> None:
            handle.check()
            let_through()

        try:
            # From this layout on, HDF5 checksums its own structures.
            with h5py.File(handle, mode, libver=("v110", "v110")) as file:
                yield file, check
        finally:
            handle.check()


def put_number(group: Any, name: str, number: NDArray[Any]) -> None:
    """A single number can have no checksum of its own, so it goes under its header's."""
    inline = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
    inline.set_layout(h5py.h5d.COMPACT)
    inline.set_obj_track_times(False)
    form = h5py.h5t.py_create(number.dtype, logical=True), h5py.h5s.create(h5py.h5s.SCALAR)
    dataset = h5py.h5d.create(group.id, name.encode(), *form, dcpl=inline)
    dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, np.asarray(number))


def label(group: Any, kind: str) -> None:
    # Text of fixed length lies under a checksum, and other text does not.
    group.attrs.update(kind=np.bytes_(kind), format_version=FORMAT_VERSION)


def holds(group: Any, kind: str, path: Path) -> bool:
    """Tell whether a file or group is of this kind. One of a newer version is refused."""
    if np.bytes_(group.attrs.get("kind", "")) != kind.encode():
        return False
    if group.attrs["format_version"] > FORMAT_VERSION:
        raise too_new(path)
    return True
