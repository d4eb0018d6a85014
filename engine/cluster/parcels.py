"""Pickling tasks, so that any closure can cross the wire and what is `shared` crosses it once."""

import io
import pkgutil
import threading
import weakref
from dataclasses import dataclass
from functools import cache
from itertools import count
from queue import SimpleQueue
from typing import Any

import cloudpickle
from numba.extending import is_jitted

from hearwood.engine.cluster import visit
from hearwood.engine.progress import Progress
from hearwood.engine.workers import Workers, is_shared
from hearwood.storage.artefacts import Artefacts
from hearwood.storage.blockfiles import BlockFile
from hearwood.storage.swap import Swap

_ONE_FOR_A_WORKER = Artefacts, BlockFile, Swap
_LOCK, _CACHED = type(threading.Lock()), type(cache(id))


@dataclass(frozen=True, eq=False)
class Parcel:
    """A pickle. It names the `parts` that it needs by their numbers, and keeps them alive."""

    number: int
    data: bytes
    parts: list["Parcel"]


class Parcels:
    """Packs parcels on one thread, and tells another which of them workers must hold."""

    def __init__(self) -> None:
        self._numbers, self._lock = count(1), threading.Lock()
        self._held = weakref.WeakValueDictionary[int, Parcel]()
        self._shared: dict[int, Parcel] = {}

    def pack(self, thing: object, whole: bool = False) -> Parcel:
        """Pack an object as it is now. What is shared becomes a part, bar a `whole` object."""
        with io.BytesIO() as file:
            packer = _Packer(file, self, thing if whole else None)
            packer.dump(thing)
            return Parcel(next(self._numbers), file.getvalue(), packer.parts)

    def hold(self, thing: object, whole: bool = False) -> Parcel:
        """Pack an object that workers are to hold for as long as the parcel lives."""
        parcel = self.pack(thing, whole)
        with self._lock:
            self._held[parcel.number] = parcel
        return parcel

    def part(self, thing: object) -> Parcel:
        """Return a shared object's one parcel, which lives as long as the object does."""
        if id(thing) not in self._shared:
            self._shared[id(thing)] = self.hold(thing, whole=True)
            weakref.finalize(thing, self._shared.pop, id(thing), None).atexit = False
        return self._shared[id(thing)]

    def held(self) -> dict[int, bytes]:
        with self._lock:
            return {number: parcel.data for number, parcel in self._held.items()}

    def clear(self) -> None:
        self._shared.clear()


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO, parcels: Parcels, whole: object) -> None:
        super().__init__(file)
        self.parts: list[Parcel] = []
        self._parcels, self._whole = parcels, whole

    def reducer_override(self, thing: Any) -> Any:
        if thing is not self._whole and _travels_once(thing):
            self.parts.append(self._parcels.part(thing))
            return visit.part, (self.parts[-1].number,)
        return _stand_in(thing) or super().reducer_override(thing)


def _travels_once(thing: object) -> bool:
    return is_shared(thing) or isinstance(thing, _ONE_FOR_A_WORKER)


def _stand_in(thing: Any) -> tuple[object, tuple[object, ...]] | None:
    """Say how a worker makes its own of something that belongs to this process."""
    if isinstance(thing, Workers):
        return Workers, (None, 1, thing.progress)
    if isinstance(thing, Progress):
        return visit.progress, ()
    if isinstance(thing, Swap):
        return visit.swap, (thing.budget,)
    if isinstance(thing, SimpleQueue):
        return SimpleQueue, ()
    if isinstance(thing, _LOCK):
        return threading.Lock, ()
    if isinstance(thing, _CACHED) and "<" in getattr(thing, "__qualname__", "<"):
        return cache, (thing.__wrapped__,)
    # Numba would send a kernel's bytecode, to be compiled with no cache.
    if is_jitted(thing):
        return pkgutil.resolve_name, (f"{thing.__module__}:{thing.__qualname__}",)
    return None
