"""Running one experiment, and keeping its record up to date while it runs."""

import threading
import time
from collections.abc import Callable
from typing import Any

from hearwood.engine.errors import USER_ERRORS
from hearwood.engine.experiment.conduct import conduct
from hearwood.engine.experiment.inputs import Inputs
from hearwood.engine.kernels import watch_compilation
from hearwood.engine.progress import Cancelled, Progress
from hearwood.engine.workers import local_workers
from hearwood.storage.runs import Run, Status
from hearwood.storage.workspace import Workspace

_REPORT_EVERY_S = 0.25


def execute(
    workspace: Workspace,
    run_id: str,
    read: Callable[[], Inputs],
    jobs: int | None = None,
    watch: Callable[[Run], None] = lambda run: None,
) -> Run:
    """Take a recorded run to its end, showing `watch` its record as it changes.

    Whatever stops the run is recorded, and then raised.
    """
    runs = workspace.runs
    with runs.claimed(run_id):
        recorder = _Recorder(workspace, run_id, watch)
        try:
            inputs = read()
            with (
                watch_compilation(recorder.compiling),
                local_workers(jobs, Progress(recorder.report)) as workers,
                recorder,
            ):
                result = conduct(workspace, inputs, workers, recorder)
        except (Cancelled, KeyboardInterrupt):
            recorder.close(status=Status.CANCELLED)
            raise
        except Exception as error:
            known = isinstance(error, USER_ERRORS)
            text = str(error) if known else f"A fault in Hearwood: {error!r}"
            recorder.close(status=Status.FAILED, error=text)
            raise
        recorder.close(status=Status.FINISHED, result=result, progress=1.0)
    return runs.get(run_id)


class _Recorder:
    """Writes progress to the run's record a few times a second, and notices a wish to cancel.

    As a context, it stops the tasks that still run when the block is left.
    """

    def __init__(self, workspace: Workspace, run_id: str, watch: Callable[[Run], None]) -> None:
        self._runs, self._id, self._watch = workspace.runs, run_id, watch
        earlier = self._runs.get(run_id)
        self._began = time.monotonic() - earlier.seconds
        self._rounds = len(earlier.rounds)
        self._lock = threading.Lock()
        self._due, self._stopping = 0.0, False
        self._title, self._done, self._kernel, self._compiled = "Reading the corpus", 0.0, "", 0
        self._save(status=Status.RUNNING, error="")

    def __enter__(self) -> None:
        pass

    def __exit__(self, *failure: object) -> None:
        self._stopping = True

    def report(self, title: str, done: float) -> None:
        self._title, self._done = title or self._title, done
        self._save_if_due()
        if self._stopping:
            raise Cancelled

    def compiling(self, kernel: str) -> None:
        self._kernel, self._compiled = kernel, self._compiled + bool(kernel)
        self._save_if_due()

    def log(self, text: str) -> None:
        self._runs.log(self._id, text)

    def show_rounds(self, rounds: list[dict[str, Any]]) -> None:
        # A resumed run passes through its finished rounds again, and the plot must not shrink.
        if len(rounds) >= self._rounds:
            self._save(rounds=rounds)

    def close(self, **columns: object) -> None:
        self._save(stage="", cancelling=False, **columns)

    def _save_if_due(self) -> None:
        if time.monotonic() > self._due:
            self._save()

    def _save(self, **columns: object) -> None:
        with self._lock:
            self._due = time.monotonic() + _REPORT_EVERY_S
            compiling = f"Compiling (first run only): {self._kernel}, routine {self._compiled}"
            stage, seconds = (
                compiling if self._kernel else self._title,
                time.monotonic() - self._began,
            )
            state = {"stage": stage, "progress": self._done, "seconds": seconds}
            self._runs.update(self._id, **state | columns)
            run = self._runs.get(self._id)
            self._stopping |= run.cancelling
            self._watch(run)
