"""Keeps the window's picture of the workspace fresh, and the engine awake while runs wait."""

import time
from dataclasses import dataclass, field

from PySide6.QtCore import QObject, QTimer, Signal

from hearwood.engine.cluster.preference import queue_scheduler
from hearwood.engine.experiment import requests
from hearwood.gui.background import Background
from hearwood.gui.wording import describe_error
from hearwood.storage.runs import Event, Lane, Run, Status
from hearwood.storage.workspace import Workspace

POLL_INTERVAL_MS = 300
WAKE_INTERVAL_S = 5.0
_WAKES_BEFORE_ALARM = 4


@dataclass(frozen=True)
class Snapshot:
    """Every run by its id, newest first, and the log of the run that is watched."""

    runs: dict[str, Run] = field(default_factory=dict)
    logs: dict[str, list[Event]] = field(default_factory=dict)
    paused: bool = False
    scheduler: str = ""

    def any_run_is(self, *statuses: Status) -> bool:
        return any(run.status in statuses for run in self.runs.values())

    def awaits_engine(self) -> bool:
        """Tell whether runs wait in a lane that is neither paused nor at work."""
        runs = self.runs.values()
        waiting = {run.lane for run in runs if run.status is Status.QUEUED}
        working = {run.lane for run in runs if run.status is Status.RUNNING}
        return bool(waiting - working - ({Lane.TRAINING} if self.paused else set()))


class Monitor(QObject):
    """Polls the workspace. `trouble` carries what is wrong with it, or "" when all is well."""

    changed = Signal()
    trouble = Signal(str)

    def __init__(self, workspace: Workspace, background: Background) -> None:
        super().__init__(background)
        self.snapshot = Snapshot()
        self._workspace, self._background = workspace, background
        self._watched: str | None = None
        self._polling = self._outdated = False
        self._announce = True
        self._next_wake = 0.0
        self._unanswered_wakes = 0
        self._timer = QTimer(self, interval=POLL_INTERVAL_MS)
        self._timer.timeout.connect(self._poll)

    def start(self) -> None:
        self._timer.start()
        self._poll()

    def stop(self) -> None:
        self._timer.stop()

    def watch(self, run_id: str) -> None:
        """Fetch this run's log from now on."""
        self._watched = run_id
        self.refresh()

    def refresh(self) -> None:
        """Look again now. The next `changed` is sure to come, and to postdate this call."""
        self._outdated, self._announce = self._polling, True
        self._poll()

    def _poll(self) -> None:
        if self._polling:
            return
        self._polling = True
        workspace, watched, known = self._workspace, self._watched, self.snapshot.runs
        wake = time.monotonic() >= self._next_wake
        if wake:
            self._next_wake = time.monotonic() + WAKE_INTERVAL_S
            self._unanswered_wakes += 1

        def look() -> Snapshot:
            runs = {run.id: run for run in workspace.runs.all(known)}
            logs = {watched: workspace.runs.events(watched)} if watched else {}
            snapshot = Snapshot(runs, logs, workspace.runs.is_paused(), queue_scheduler(workspace))
            if wake and snapshot.any_run_is(Status.QUEUED):
                requests.wake_engine(workspace)
            return snapshot

        self._background.run(look, self._receive, self._fail)

    def _receive(self, snapshot: Snapshot) -> None:
        self._polling = False
        if self._outdated:
            self.refresh()
            return
        if not snapshot.awaits_engine():
            self._unanswered_wakes = 0
        self.trouble.emit(
            f"The engine is not taking up the queue. {self._workspace.engine_log} may say why."
            if self._unanswered_wakes >= _WAKES_BEFORE_ALARM
            else ""
        )
        if self._announce or snapshot != self.snapshot:
            self.snapshot, self._announce = snapshot, False
            self.changed.emit()

    def _fail(self, error: Exception) -> None:
        self._polling = self._outdated = False
        self.trouble.emit(describe_error(error))
