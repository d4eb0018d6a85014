"""The engine's side: workers whose tasks go to a Dask scheduler."""

import asyncio
import logging
import pickle
import time
import uuid
from collections.abc import Callable, Coroutine, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

from distributed import Client, KilledWorker
from distributed.utils import silence_logging_cmgr

from hearwood.engine.cluster import visit
from hearwood.engine.cluster.depot import Depot
from hearwood.engine.cluster.parcels import Parcel
from hearwood.engine.errors import ClusterError
from hearwood.engine.workers import Workers

T = TypeVar("T")
R = TypeVar("R")

SCHEDULER_PATIENCE_S = 10.0
WORKER_PATIENCE_S = 30.0
_PULSE_S, _FAREWELL_S = 0.2, 3.0
_FILES_CHECKED = 100
_MOST_STRANDINGS = 3


class _Stranded(Exception):
    pass


class ClusterWorkers(Workers):
    """A task sees a copy of what it closes over. All talk with Dask is on the client's loop."""

    def __init__(self, client: Client, depot: Depot, nearby: Workers) -> None:
        super().__init__(None, nearby.jobs, nearby.progress)
        self.nearby, self.scheduler = nearby, depot.scheduler
        self._client, self._depot = client, depot
        self._keeping = self._start(depot.keep_stocked())

    def __str__(self) -> str:
        slots = self._depot.slots
        return f"{self.scheduler} (workers: {len(set(slots))}, threads: {len(slots)})"

    def map(self, task: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        parcels = self._depot.parcels
        packed = parcels.hold(task)
        submitted = (
            self._start(self._outcome(packed, parcels.pack(item), place))
            for place, item in enumerate(items)
        )
        yield from self._in_order(items, submitted)

    def await_workers(self) -> None:
        self._result(self._start(self._depot.slot(0)))

    def close(self) -> None:
        self._keeping.cancel()
        with suppress(Exception):  # Workers that miss this notice when their lease ends.
            self._start(self._depot.close()).result(_FAREWELL_S)

    @property
    def _threads(self) -> int:
        return max(1, len(self._depot.slots))

    def _result(self, future: Future[R]) -> R:
        deserted: float | None = None
        while True:
            wait([future], _PULSE_S)
            if self._client.status != "running":
                raise self._depot.lost()
            if self._keeping.done():
                self._keeping.result()
            if future.done():
                return future.result()
            if not self._depot.deserted:
                deserted = None
                self.progress.pulse()
                continue
            deserted = deserted or time.monotonic()
            with self.progress.stage("Waiting for workers", 0):
                if time.monotonic() > deserted + WORKER_PATIENCE_S:
                    raise ClusterError(
                        f"The scheduler at {self.scheduler} has no workers. Start some with "
                        f"`dask worker {self.scheduler}`, and run it again; finished work is kept."
                    )

    async def _outcome(self, task: Parcel, item: Parcel, place: int) -> Any:
        depot, strandings = self._depot, 0
        await depot.stock(max(each.number for each in (task, *item.parts)))
        while strandings < _MOST_STRANDINGS:
            try:
                # The same place goes to the same worker, whose caches hold that shard.
                data = await self._attempt(await depot.slot(place), task.number, item.data)
            except KilledWorker:
                break
            except _Stranded:
                strandings += 1
                continue
            if data is not None:
                return pickle.loads(data)
            await depot.stock()
        raise ClusterError(
            "Several workers died on one task, perhaps for lack of memory. Give each more "
            "with `dask worker --memory-limit`, or fewer threads; finished work is kept."
        )

    async def _attempt(self, worker: str, task: int, item: bytes) -> bytes | None:
        """Dask moves the task if its worker is busy or gone, but not to one that joins later."""
        where = {"workers": [worker], "allow_other_workers": True}
        sent = self._client.submit(
            visit.perform, self._depot.token, task, item, pure=False, **where
        )
        answer = asyncio.ensure_future(sent)
        try:
            while not (await asyncio.wait([answer], timeout=_PULSE_S))[0]:
                if await self._depot.is_stranded(sent.key, worker):
                    raise _Stranded
            return cast(bytes | None, answer.result())
        finally:
            answer.cancel()
            sent.release()

    def _start(self, work: Coroutine[Any, Any, R]) -> Future[R]:
        return asyncio.run_coroutine_threadsafe(work, cast(Any, self._client.loop).asyncio_loop)


@contextmanager
def cluster_workers(
    scheduler: str, nearby: Workers, folder: Path, files: Sequence[Path]
) -> Iterator[Workers]:
    """Connect, and wait for a worker. Each must see `folder`, and a sample of `files`."""
    with ExitStack() as stack:
        # Dask logs a traceback for troubles that get a message of their own here.
        stack.enter_context(silence_logging_cmgr(logging.CRITICAL))
        with nearby.progress.stage("Calling the scheduler", 0):
            client = _connect(scheduler)
        stack.callback(client.close)
        # A folder of the same name on a worker's own disk would lack this file.
        token = folder.absolute() / f"{uuid.uuid4().hex}.partial"
        folder.mkdir(parents=True, exist_ok=True)
        token.touch()
        stack.callback(token.unlink, missing_ok=True)
        sample = files[:: len(files) // _FILES_CHECKED + 1]
        workers = ClusterWorkers(client, Depot(client, scheduler, token, sample), nearby)
        stack.callback(workers.close)
        workers.await_workers()
        yield workers


class _TidyClient(Client):
    """One that fails to connect is closed at once. Left to the collector, that can deadlock."""

    def start(self, **options: Any) -> None:
        try:
            super().start(**options)
        except BaseException:
            self.close()
            raise


def _connect(scheduler: str) -> Client:
    example = "such as tcp://node1:8786, as `dask scheduler` prints it"
    try:
        return _TidyClient(scheduler, timeout=SCHEDULER_PATIENCE_S, set_as_default=False)
    except (ValueError, OverflowError):
        raise ClusterError(f"scheduler: expected an address {example}, not {scheduler!r}") from None
    except Exception as error:
        raise ClusterError(
            f"No Dask scheduler answers at {scheduler} ({error}). Start one, or check the address."
        ) from None
