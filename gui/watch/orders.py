"""What users ask of runs, from whichever page: the questions to them, and the requests."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QObject, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QWidget

from hearwood.engine.child import Child
from hearwood.engine.cluster.preference import set_queue_scheduler
from hearwood.engine.experiment import requests
from hearwood.engine.experiment.kinds import AnyExperiment, parse_settings
from hearwood.engine.experiment.texts import LANGUAGE_MODEL
from hearwood.gui import wording
from hearwood.gui.background import Background
from hearwood.gui.compare.transcribe import TranscribeDialog
from hearwood.gui.monitor import Monitor
from hearwood.gui.watch import dialogs
from hearwood.storage.runs import Kind, Run, Status
from hearwood.storage.workspace import DiskUse, Workspace

RESUMABLE = (Status.CANCELLED, Status.INTERRUPTED, Status.FAILED)
IN_HAND = (Status.QUEUED, Status.RUNNING)


def has_transcripts(run: Run) -> bool:
    return run.status is Status.FINISHED and run.kind is not Kind.LANGUAGE


class Orders(QObject):
    """`said` carries a problem, or "" once a request has gone well. The others carry runs' ids."""

    said = Signal(str)
    queued = Signal(str)
    run_wanted = Signal(str)
    copy_wanted = Signal(str)
    errors_wanted = Signal(str)
    rivals_wanted = Signal(str)
    export_wanted = Signal(str)
    comparison_wanted = Signal(list)

    def __init__(
        self, window: QWidget, workspace: Workspace, background: Background, monitor: Monitor
    ) -> None:
        super().__init__(window)
        self.workspace, self.background, self.monitor = workspace, background, monitor
        self._window, self._child = window, Child()

    def close(self) -> None:
        self._child.stop()

    def submit(self, experiment: AnyExperiment, failed: Callable[[Exception], None]) -> None:
        self.background.run(lambda: self._queue("enqueue", experiment), self.queued.emit, failed)

    def cancel(self, runs: Sequence[Run]) -> None:
        def cancel_all() -> None:
            # Those that wait go first, or the engine would take one up as the running one stops.
            for run in sorted(runs, key=lambda run: run.status is Status.RUNNING):
                self.workspace.runs.cancel(run.id)

        self._ask(cancel_all)

    def resume(self, runs: Sequence[Run]) -> None:
        self._ask(lambda: requests.resume(self.workspace, *(run.id for run in runs)))

    def put_first(self, run: Run) -> None:
        self._ask(lambda: self.workspace.runs.put_first(run.id))

    def pause_queue(self) -> None:
        self._ask(lambda: self.workspace.runs.set_paused(True))

    def start_queue(self) -> None:
        self._ask(lambda: requests.start_queue(self.workspace))

    def use_scheduler(self, address: str) -> None:
        self._ask(lambda: set_queue_scheduler(self.workspace, address))

    def reveal(self, run: Run) -> None:
        folder = self.workspace.run_folder(run.id)
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(folder)):
            self.said.emit(f"No file manager answered. The folder is {folder}")

    def describe(self, run: Run) -> None:
        dialog = dialogs.Describe(self._window, run)
        self._pose(dialog, lambda answer: self.workspace.runs.update(run.id, **answer))

    def extend(self, run: Run) -> None:
        dialog = dialogs.Extend(self._window, run)
        self._pose(dialog, lambda answer: self._queue("extend", run.id, answer["total"]))

    def combine(self, runs: Sequence[Run]) -> None:
        self._pose(dialogs.Combine(self._window, runs), self._import)

    def rescore(self, run: Run) -> None:
        models = {
            str(self.workspace.run_folder(each.id) / LANGUAGE_MODEL): each.name
            for each in self.monitor.snapshot.runs.values()
            if each.kind is Kind.LANGUAGE and each.status is Status.FINISHED
        }
        self._pose(dialogs.Rescore(self._window, run, models), self._import)

    def delete(self, runs: Sequence[Run]) -> None:
        dialog, ids = dialogs.Delete(self._window, runs), {run.id for run in runs}
        self._pose(dialog, lambda _: requests.delete(self.workspace, ids))

    def transcribe(self, run: Run) -> None:
        TranscribeDialog(self.workspace, self.background, run, self._window).show()

    def measure_disk(self, done: Callable[[DiskUse | Exception], None]) -> None:
        self.background.run(self.workspace.disk_use, done, done)

    def _import(self, settings: dict[str, Any]) -> str:
        return self._queue("enqueue", parse_settings(settings, Kind.IMPORTED))

    def _queue(self, request: str, *arguments: object) -> str:
        # Reading a large corpus on a thread would keep the interpreter from the window.
        name = f"{requests.__name__}:{request}"
        run_id: str = self._child.call(name, self.workspace, *arguments)
        requests.wake_engine(self.workspace)
        return run_id

    def _pose(self, dialog: dialogs.Question, act: Callable[[Any], str | None]) -> None:
        """Act on the answer. The dialog stays, with the reason, if that fails."""

        def done(run_id: str | None) -> None:
            dialog.settle()
            self.monitor.refresh()
            if run_id:
                self.queued.emit(run_id)

        dialog.answered.connect(
            lambda answer: self.background.run(lambda: act(answer), done, dialog.refuse)
        )
        dialog.open()

    def _ask(self, request: Callable[[], object]) -> None:
        def answered(outcome: object) -> None:
            self.said.emit(
                wording.describe_error(outcome) if isinstance(outcome, Exception) else ""
            )
            self.monitor.refresh()

        self.background.run(request, answered, answered)
