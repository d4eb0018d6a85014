"""Keeping a run's record up to date while it runs."""

import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from hearwood.engine.progress import Cancelled
from hearwood.storage.runs import Run, Runs, Status
from hearwood.storage.swap import memory_in_use

_REPORT_EVERY_S = 0.5


class Pace:
    """Estimates the time left from the later part of the work so far.

    The first part tells little: a resumed run passes its finished stages in an instant.
    """

    _SETTLES_S, _FORGOTTEN_SHARE = 3.0, 0.2

    def __init__(self) -> None:
        self._marks: deque[tuple[float, float]] = deque()

    def seconds_left(self, seconds: float, done: float) -> float | None:
        marks = self._marks
        if seconds >= self._SETTLES_S and (not marks or done > marks[-1][1]):
            marks.append((seconds, done))
        while len(marks) > 2 and marks[0][0] < self._FORGOTTEN_SHARE * seconds:
            marks.popleft()
        if len(marks) < 2 or seconds - marks[0][0] < self._SETTLES_S:
            return None
        return (1 - done) * (seconds - marks[0][0]) / (done - marks[0][1])


class Recorder:
    """Writes progress twice a second, and stops the run if it is cancelled or `held`.

    As a context, it stops the tasks that still run when the block is left.
    """

    def __init__(
        self, runs: Runs, run_id: str, watch: Callable[[Run], None], held: Callable[[], bool]
    ) -> None:
        self._runs, self._id, self._watch, self._held = runs, run_id, watch, held
        earlier = runs.get(run_id)
        self._last = self._due = time.monotonic()
        self._seconds, self._working, self._rounds = earlier.seconds, 0.0, len(earlier.rounds)
        self._lock, self._pace = threading.Lock(), Pace()
        self._unsaved: dict[str, object] = {}
        self._stopping = self.was_held = False
        self._title, self._done, self._kernel, self._compiled = "Reading the files", 0.0, "", 0
        self._save(status=Status.RUNNING, error="")

    def __enter__(self) -> None:
        self._runs.database.reserve_room()

    def __exit__(self, *failure: object) -> None:
        self._stopping = True

    def report(self, title: str, done: float) -> None:
        self._title, self._done = title or self._title, done
        self._save_if_due()
        if self._stopping:
            raise Cancelled

    def compiling(self, kernel: str) -> None:
        with self._lock:
            self._tick()
            self._kernel, self._compiled = kernel, self._compiled + bool(kernel)
        self._save_if_due()

    def log(self, text: str) -> None:
        self._runs.log(self._id, text)

    def show_rounds(self, rounds: list[dict[str, Any]]) -> None:
        # A resumed run passes through its finished rounds again, and the plot must not shrink.
        if len(rounds) >= self._rounds:
            self._save(rounds=rounds)

    def show_figures(self, figures: dict[str, Any]) -> None:
        with self._lock:
            self._unsaved["figures"] = figures
        self._save_if_due()

    def fail(self, cause: str) -> None:
        self._runs.database.release_room()
        cause = cause.encode(errors="backslashreplace").decode()  # as a file's name may need
        self.log(f"Failed. {cause}")
        self.close(status=Status.FAILED, error=cause)

    def close(self, **columns: object) -> None:
        self._save(stage="", cancelling=False, seconds_left=None, memory=0, **columns)

    def _save_if_due(self) -> None:
        if time.monotonic() > self._due:
            self._save()

    def _tick(self) -> None:
        passed = time.monotonic() - self._last
        self._last += passed
        self._seconds += passed
        self._working += 0 if self._kernel else passed

    def _save(self, **columns: object) -> None:
        with self._lock:
            self._tick()
            self._due = self._last + _REPORT_EVERY_S
            compiling = f"Compiling (first run only): {self._kernel}, routine {self._compiled}"
            state = {
                "stage": compiling if self._kernel else self._title,
                "progress": self._done,
                "seconds": self._seconds,
                "seconds_left": self._pace.seconds_left(self._working, self._done),
                "memory": memory_in_use(),
            }
            self._runs.update(self._id, **state | self._unsaved | columns)
            self._unsaved = {}
            run = self._runs.get(self._id)
            self.was_held |= self._held()
            self._stopping |= run.cancelling or self.was_held
            self._watch(run)
