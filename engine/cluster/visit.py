"""The worker's side: what it holds for each engine that it works for, and how it runs a task.

Parts are held here, not as Dask's data, because Dask drops a worker's copy between tasks.
"""

import asyncio
import hashlib
import os
import pickle
import sys
import threading
import weakref
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack
from contextvars import ContextVar
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cloudpickle
from distributed import Worker, get_worker

from hearwood import engine, storage
from hearwood.engine.errors import ClusterError
from hearwood.engine.progress import Cancelled, Progress
from hearwood.engine.workers import pin_blas
from hearwood.storage.swap import Swap, default_budget

# An engine that is not heard from for this long has died, and its tasks and memory are given up.
LEASE_S = 60.0


def _edition() -> str:
    """Name this code. Two checkouts may differ under one version, and closures are bytecode."""
    folders = [Path(folder) for each in (engine, storage) for folder in each.__path__]
    sources = (path.read_bytes() for folder in folders for path in sorted(folder.rglob("*.py")))
    digest = hashlib.sha256(b"".join(sources)).hexdigest()[:8]
    python = "{}.{}".format(*sys.version_info)
    return f"Hearwood {version('hearwood')} (source {digest}) on Python {python}"


EDITION = _edition()


class _Part:
    """Unpacked by the first task that needs it. Its caches then serve the later ones."""

    def __init__(self, data: bytes) -> None:
        self._data, self._lock = data, threading.Lock()
        self._thing: Any = None

    def unpacked(self) -> Any:
        with self._lock:
            if self._data:
                self._thing, self._data = pickle.loads(self._data), b""
            return self._thing


class _Visit:
    def __init__(self) -> None:
        self.parts: dict[int, _Part] = {}
        self.lease: asyncio.TimerHandle | None = None
        self.over = False

    def report(self, title: str, done: float) -> None:
        if self.over:
            raise Cancelled


_visits: dict[str, _Visit] = {}
_current = ContextVar[_Visit]("visit")


def stock(
    edition: str,
    token: str,
    files: Sequence[str],
    held: Collection[int],
    given: Mapping[int, bytes],
    dask_worker: Worker,
) -> tuple[int, list[int]]:
    """Begin or renew the visit that `token` names, and keep the `held` parts alone.

    Returns the number of threads here, and the parts that are still lacking.
    """
    if token not in _visits:
        _check(edition, Path(token), files)
        pin_blas()
        _visits[token] = _Visit()
    visit = _visits[token]
    if visit.lease:
        visit.lease.cancel()
    visit.lease = asyncio.get_running_loop().call_later(LEASE_S, leave, token)
    parts = {number: _Part(data) for number, data in given.items()} | visit.parts
    visit.parts = {number: parts[number] for number in held if number in parts}
    return dask_worker.state.nthreads, [number for number in held if number not in parts]


def leave(token: str) -> None:
    """Free a visit's memory. Its tasks give up at their next pulse."""
    if visit := _visits.pop(token, None):
        visit.over, visit.parts = True, {}


def perform(token: str, task: int, item: bytes) -> bytes | None:
    """Return a task's pickled result, or None if this worker has to be stocked first."""
    if not (visit := _visits.get(token)):
        return None
    before = _current.set(visit)
    try:
        # Dask's own format for arrays could make them read-only, which is another type to Numba.
        return bytes(cloudpickle.dumps(part(task)(pickle.loads(item))))
    except _Lacking:
        return None
    except Cancelled:
        if visit.over:
            return None
        raise
    finally:
        _current.reset(before)


class _Lacking(Exception):
    pass


def part(number: int) -> Any:
    if not (found := _current.get().parts.get(number)):
        raise _Lacking
    return found.unpacked()


def progress() -> Progress:
    return Progress(_current.get().report)


def swap(budget: int) -> Swap:
    """Open a swap on this worker's own disk, within the engine's budget and the worker's memory."""
    worker, files = get_worker(), ExitStack()
    budget = min(budget, default_budget(), (worker.memory_manager.memory_limit or 2 * budget) // 2)
    opened = Swap(budget, worker.state.nthreads, Path(worker.local_directory), files)
    weakref.finalize(opened, files.close)
    return opened


def _check(edition: str, token: Path, files: Sequence[str]) -> None:
    """Raise what is wrong, as the rest of a sentence that begins with the worker."""
    if edition != EDITION:
        raise ClusterError(
            f"has {EDITION}, but this is {edition}. Install the same on both, and start the "
            "workers again."
        )
    advice = "Every machine needs it under the same path, on a shared file system."
    if not os.access(token, os.F_OK):
        raise ClusterError(f"cannot see the folder {token.parent}. {advice}")
    if not os.access(token.parent, os.W_OK):
        raise ClusterError(f"may not write in {token.parent}. Start the workers as yourself.")
    for file in files:
        if not os.access(file, os.R_OK):
            raise ClusterError(f"cannot read the corpus, such as {file}. {advice}")
