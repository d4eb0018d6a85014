"""The one seam through which work is spread over cores."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

import scipy.linalg  # noqa: F401  Kernels call SciPy's BLAS, which must be loaded to be limited.
from threadpoolctl import threadpool_limits

from hearwood.engine.errors import InputError
from hearwood.engine.progress import Progress

T = TypeVar("T")
R = TypeVar("R")


class Workers:
    """Runs tasks on an executor, or with none in the caller's thread, and tells `progress`."""

    def __init__(self, executor: Executor | None, jobs: int, progress: Progress) -> None:
        self._executor, self.jobs, self.progress = executor, jobs, progress
        # For tasks too short, or too tied to this process's memory, to send to another machine.
        self.nearby: Workers = self

    def map(self, task: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        """Yield results in order, so that sums do not depend on the number of jobs.

        Only a few tasks run ahead of the reader, which bounds the memory that results hold.
        """
        executor = self._executor
        if executor is None:
            yield from map(task, self.progress.steps(items))
            return
        submitted = (executor.submit(task, item) for item in items)
        pending = deque(islice(submitted, 2 * self.jobs))
        for _ in self.progress.steps(items):
            result = pending.popleft().result()
            pending.extend(islice(submitted, 1))
            yield result


@contextmanager
def local_workers(jobs: int | None = None, progress: Progress | None = None) -> Iterator[Workers]:
    """Open a pool of threads, by default one for each core that this process may use."""
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs: should be at least 1, not {jobs}")
    jobs = jobs or usable_cores()
    pool = ThreadPoolExecutor(jobs)
    # BLAS's own threads would fight the pool's for the cores.
    with threadpool_limits(1):
        try:
            yield Workers(pool, jobs, progress or Progress())
        finally:
            pool.shutdown(cancel_futures=True)


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
