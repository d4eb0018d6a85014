"""Arrays that stay in memory while a budget allows, and move to an HDF5 file when it does not."""

import mmap
import tempfile
import threading
import weakref
from collections import OrderedDict, deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, Protocol

import h5py
import numpy as np
import psutil
from numpy.typing import NDArray

from hearwood.storage.blockfiles import read_dataset
from hearwood.storage.errors import disk_errors_explained
from hearwood.storage.hdf5 import Cushion, uninterrupted

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
_LARGEST_CHUNK = 32 << 20  # larger ones only miss the processor's cache
_BLOCKS_IN_A_CHUNK = 32
_RESIDENT_SHARE = 0.4
_LEAST_MAPPED = 32 << 10


class Block(Protocol):
    """An array that may have to be fetched. Readers must not change it."""

    def __len__(self) -> int: ...

    def read(self) -> NDArray[Any]: ...


@dataclass
class SwapUse:
    """Bytes in the swap file now and at most, and bytes that have gone to it and come from it."""

    size: int = 0
    peak: int = 0
    written: int = 0
    read: int = 0


def default_budget() -> int:
    """Return half of the memory that is free for this process."""
    free = int(psutil.virtual_memory().available)
    with suppress(OSError, ValueError):
        free = min(free, int(_CONTAINER_LIMIT.read_text()))
    return free // 2


def memory_in_use() -> int:
    return int(psutil.Process().memory_info().rss)


class Swap:
    """Shares out a budget: part holds blocks, and the rest is working room for `jobs` threads.

    A thread may work on `chunk_bytes` of data at once, with six times that in temporaries. The
    oldest blocks go to disk first, and a block's space is freed when its last reference goes.
    """

    def __init__(self, budget: int, jobs: int, folder: Path | None, files: ExitStack) -> None:
        self.budget, self.use = budget, SwapUse()
        self.chunk_bytes = min(budget // (24 * jobs), _LARGEST_CHUNK)
        self.block_bytes = max(self.chunk_bytes // _BLOCKS_IN_A_CHUNK, 4096)
        self._folder, self._files = folder or Path(tempfile.gettempdir()), files
        self._file: Any = None
        self._handle: Cushion
        self._lock, self._numbers = threading.Lock(), count()
        self._resident = OrderedDict[int, NDArray[Any]]()
        self._resident_bytes = 0
        self._dropped = deque[tuple[int, int]]()

    def put(self, array: NDArray[Any]) -> Block:
        """Keep a copy of an array."""
        array = _in_own_pages(array)
        with self._lock, disk_errors_explained(self._folder), uninterrupted():
            self._forget_dropped()
            number = next(self._numbers)
            self._resident[number] = array
            self._resident_bytes += array.nbytes
            while self._resident_bytes > _RESIDENT_SHARE * self.budget:
                self._evict()
        block = _Swapped(self, number, len(array))
        # A finaliser can run anywhere, even inside the lock, so it only leaves a note.
        weakref.finalize(block, self._dropped.append, (number, array.nbytes)).atexit = False
        return block

    def fetch(self, number: int) -> NDArray[Any]:
        with self._lock, disk_errors_explained(self._folder):
            if (array := self._resident.get(number)) is None:
                self._handle.check()
                with uninterrupted():
                    array = read_dataset(self._file, str(number))
                self.use.read += array.nbytes
            return array

    def _evict(self) -> None:
        if self._file is None:
            # The file has no name, so it goes with the process however that ends.
            nameless = self._files.enter_context(tempfile.TemporaryFile(dir=self._folder))  # noqa: SIM115
            self._handle = self._files.enter_context(Cushion(nameless.fileno(), "r+", False))
            self._file = h5py.File(self._handle, "w", libver="latest")
            self._files.callback(uninterrupted()(self._file.close))
        number, array = next(iter(self._resident.items()))
        self._handle.check()
        self._file[str(number)] = array
        self._handle.check()
        del self._resident[number]
        self._resident_bytes -= array.nbytes
        self.use.written += array.nbytes
        self.use.size += array.nbytes
        self.use.peak = max(self.use.peak, self.use.size)

    def _forget_dropped(self) -> None:
        while self._dropped:
            number, size = self._dropped.popleft()
            if self._resident.pop(number, None) is None:
                del self._file[str(number)]
                self.use.size -= size
            else:
                self._resident_bytes -= size


@contextmanager
def open_swap(
    budget: int | None = None, jobs: int = 1, folder: Path | None = None
) -> Iterator[Swap]:
    """Open a swap whose file, if it ever needs one, lies in `folder`."""
    with ExitStack() as files:
        yield Swap(budget or default_budget(), jobs, folder, files)


class _Swapped:
    def __init__(self, swap: Swap, number: int, rows: int) -> None:
        self._swap, self._number, self._rows = swap, number, rows

    def __len__(self) -> int:
        return self._rows

    def read(self) -> NDArray[Any]:
        return self._swap.fetch(self._number)


def _in_own_pages(array: NDArray[Any]) -> NDArray[Any]:
    """Copy to pages that go back to the system when freed. A heap keeps them for its thread."""
    if array.nbytes < _LEAST_MAPPED:
        return array.copy()
    pages = mmap.mmap(-1, array.nbytes, access=mmap.ACCESS_COPY)
    copy = np.frombuffer(pages, array.dtype).reshape(array.shape)
    copy[:] = array
    return copy
