"""The one seam through which work is spread over cores, or over a cluster.

A task may be any closure, but it must return all that it finds: on a cluster it changes only a
copy of what it closes over.
"""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager
from itertools import islice
from typing import Any, TypeVar, cast

import scipy.linalg  # noqa: F401  Kernels call SciPy's BLAS, which must be loaded to be limited.
from threadpoolctl import threadpool_limits

from hearwood.engine.errors import InputError
from hearwood.engine.progress import Cancelled, Progress

T = TypeVar("T")
R = TypeVar("R")


def shared(kind: T) -> T:
    """Mark a function, or a class whose objects never change once a task has seen them.

    Such an object goes to a cluster's worker once, and stays there with its caches. All else goes
    anew with each `map`. Two shared objects must not refer to each other.
    """
    cast(Any, kind)._is_shared = True
    return kind


def is_shared(thing: object) -> bool:
    return not isinstance(thing, type) and getattr(thing, "_is_shared", None) is True


class Memo(dict[T, R]):
    """A cache that stays behind when its owner goes to another machine."""

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Memo, ()


class Workers:
    """Runs tasks on an executor, or with none in the caller's thread, and tells `progress`."""

    def __init__(self, executor: Executor | None, jobs: int, progress: Progress) -> None:
        self._executor, self.jobs, self.progress = executor, jobs, progress
        # For tasks too short, or too tied to this process's memory, to send to another machine.
        self.nearby: Workers = self
        self.scheduler: str | None = None
        self._closed = False

    def map(self, task: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        """Yield results in order, so that sums do not depend on the number of jobs.

        Only a few tasks run ahead of the reader, which bounds the memory that results hold.
        """
        executor = self._executor
        if executor is None:
            yield from map(task, self.progress.steps(items))
            return
        yield from self._in_order(items, (executor.submit(task, item) for item in items))

    def pulse(self) -> None:
        """Give a long task the chance to stop, if the job is cancelled or has failed."""
        if self._closed:
            raise Cancelled
        self.progress.pulse()

    def close(self) -> None:
        self._closed = True
        if self._executor:
            self._executor.shutdown(cancel_futures=True)

    def _in_order(self, items: Sequence[object], submitted: Iterator[Future[R]]) -> Iterator[R]:
        pending = deque(islice(submitted, 2 * self._threads))
        for _ in self.progress.steps(items):
            result = self._result(pending.popleft())
            pending.extend(islice(submitted, max(0, 2 * self._threads - len(pending))))
            yield result

    @property
    def _threads(self) -> int:
        return self.jobs

    def _result(self, future: Future[R]) -> R:
        return future.result()


@contextmanager
def local_workers(jobs: int | None = None, progress: Progress | None = None) -> Iterator[Workers]:
    """Open a pool of threads, by default one for each core that this process may use."""
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs: should be at least 1, not {jobs}")
    jobs = jobs or usable_cores()
    workers = Workers(ThreadPoolExecutor(jobs), jobs, progress or Progress())
    with pin_blas(), closing(workers):
        yield workers


def pin_blas() -> AbstractContextManager[object]:
    """Hold BLAS to one thread from now on, since its own would fight the tasks' for the cores."""
    return cast(AbstractContextManager[object], threadpool_limits(1))


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
