"""The page of one run: where it stands, its curves, its numbers and its log."""

import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QPlainTextEdit, QProgressBar, QSplitter, QStackedWidget, QWidget

from hearwood.engine.experiment import requests
from hearwood.gui import wording
from hearwood.gui.background import Background
from hearwood.gui.monitor import Monitor
from hearwood.gui.schema import tabulate
from hearwood.gui.tables import RoundsTable, SettingsTable
from hearwood.gui.wer_plot import Legend, WerPlot, split_switch, wer_range
from hearwood.gui.widgets import (
    PAGE_MARGINS,
    Line,
    Message,
    Switch,
    button,
    card,
    column,
    label,
    row,
    styled,
)
from hearwood.storage.runs import Event, Run, Status
from hearwood.storage.workspace import Workspace

_RESUMABLE = (Status.CANCELLED, Status.INTERRUPTED, Status.FAILED)


class RunPage(QWidget):
    copy_wanted = Signal(str)
    comparison_wanted = Signal(str)

    def __init__(self, workspace: Workspace, background: Background, monitor: Monitor) -> None:
        super().__init__()
        self._workspace, self._background, self._monitor = workspace, background, monitor
        self.run_id = ""
        self._logged: list[Event] = []
        self._asking = False
        self.alert = Message("alert")
        self.notice = Message("notice")
        self.failure = Message("alert")
        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=12)
        top = [self._make_header(), self.alert, self.notice, *self._make_standing(), self.failure]
        splitter.addWidget(self._make_curves())
        splitter.addWidget(self._make_details())
        splitter.setSizes([700, 290])
        layout = column(*top, spacing=12)
        layout.addWidget(splitter, 1)
        layout.setContentsMargins(*PAGE_MARGINS)
        self.setLayout(layout)
        monitor.changed.connect(self._redraw)

    def show_run(self, run_id: str) -> None:
        self.run_id = run_id
        self._logged = []
        self.log.clear()
        self.alert.say("")
        self.notice.say("")
        self._monitor.watch(run_id)
        self._redraw()

    def _make_header(self) -> QWidget:
        self.title = Line(role="title")
        self.subtitle = Line(role="muted")
        self.cancel_button = button("Cancel", lambda: self._ask(self._workspace.runs.cancel))
        self.resume_button = button(
            "Resume",
            lambda: self._ask(lambda run_id: requests.resume(self._workspace, run_id)),
            "primary",
        )
        self.compare_button = button(
            "Compare with…", lambda: self.comparison_wanted.emit(self.run_id)
        )
        self.copy_button = button("New from this run", lambda: self.copy_wanted.emit(self.run_id))
        header = QWidget()
        names = column(self.title, self.subtitle, spacing=2)
        header.setLayout(row(names, self.compare_button, self.copy_button))
        return header

    def _make_standing(self) -> tuple[QWidget, QWidget]:
        self.stage = Line()
        self.elapsed = label(role="muted")
        self.progress = QProgressBar(maximum=1000, textVisible=False)
        self.progress.setAccessibleName("Progress")
        doing = column(row(self.stage, self.elapsed), self.progress)
        self._progress_card = card(row(doing, 8, self.cancel_button, self.resume_button))

        self.figure = label(role="figure")
        self.verdict = Line()
        self.hypotheses = Line(role="help")
        words = column(self.verdict, self.hypotheses, spacing=2)
        self._result_card = card(row(self.figure, 8, words, button("Open folder", self._reveal)))
        # One takes the other's place, and the plot should not jump when it does.
        for each in (self._progress_card, self._result_card):
            each.setMinimumHeight(3 * self.fontMetrics().height() + 20)
        return self._progress_card, self._result_card

    def _make_curves(self) -> QWidget:
        self.split = split_switch()
        self.legend = Legend()
        self.plot = WerPlot()
        self.table = RoundsTable()
        self.split.changed.connect(self._redraw)
        self.legend.changed.connect(self._redraw)
        heading = row(label("Word error rate per round", "heading"), 8, self.split, None)
        return card(
            column(heading, row(self.plot, 12, self.table), row(44, self.legend, None), spacing=6)
        )

    def _make_details(self) -> QWidget:
        self.log = styled(QPlainTextEdit(readOnly=True, placeholderText="Nothing yet."), "log")
        self.settings = SettingsTable(values=1)
        self.settings.horizontalHeader().hide()
        views = {"log": self.log, "settings": self.settings}
        stack = QStackedWidget()
        stack.setMinimumHeight(50)
        for view in views.values():
            stack.addWidget(view)
        switch = Switch({key: key.capitalize() for key in views}, "log")
        switch.changed.connect(lambda: stack.setCurrentWidget(views[switch.chosen()]))
        return card(column(row(switch, None), stack, spacing=4))

    def _redraw(self) -> None:
        snapshot = self._monitor.snapshot
        if not (run := snapshot.runs.get(self.run_id)):
            return
        self.title.setText(run.name)
        self.subtitle.setText(_summary(run))
        self.compare_button.setVisible(len(snapshot.runs) > 1)
        self._show_standing(run)
        split, shown = self.split.chosen(), self.legend.shown()
        self.plot.show_run(run, split, shown, wer_range([run], split, shown))
        self.table.show_run(run, split)
        self.settings.fill(["Setting", "Value"], tabulate(run.settings))
        self._extend_log(snapshot.logs.get(run.id, []))

    def _show_standing(self, run: Run) -> None:
        result = run.result if run.status is Status.FINISHED else None
        self._progress_card.setVisible(not result)
        self._result_card.setVisible(bool(result))
        if result:
            self.figure.setText(f"{wording.rate(result['wer'])}%")
            self.verdict.setText(f"WER on the test set. {wording.winner(run)} did best on dev.")
            self.hypotheses.setText(f"Hypotheses: {result['hypotheses']}")
        self.stage.setText(wording.activity(run))
        self.elapsed.setText(wording.duration(run.seconds) if run.seconds else "")
        self.progress.setValue(round(run.progress * self.progress.maximum()))
        self.progress.setEnabled(run.status is Status.RUNNING)
        self.failure.say(run.error if run.status is Status.FAILED else "")
        self.cancel_button.setVisible(run.status in (Status.QUEUED, Status.RUNNING))
        self.cancel_button.setEnabled(not (self._asking or run.cancelling))
        self.resume_button.setVisible(run.status in _RESUMABLE)
        self.resume_button.setEnabled(not self._asking)

    def _extend_log(self, events: list[Event]) -> None:
        # Appending keeps the reader's place and selection.
        if new := events[len(self._logged) :]:
            self._logged = events
            self.log.appendPlainText("\n".join(map(_log_line, new)))

    def _ask(self, request: Callable[[str], None]) -> None:
        def answered(error: Exception | None) -> None:
            self._asking = False
            self.alert.say(wording.describe_error(error) if error else "")
            self._monitor.refresh()

        run_id, self._asking = self.run_id, True
        self._redraw()
        self._background.run(lambda: request(run_id), answered, answered)

    def _reveal(self) -> None:
        if result := self._monitor.snapshot.runs[self.run_id].result:
            folder = str(Path(result["hypotheses"]).parent)
            if not QDesktopServices.openUrl(QUrl.fromLocalFile(folder)):
                self.notice.say(f"No file manager answered. The folder is {folder}")


def _summary(run: Run) -> str:
    parts = [wording.status(run)]
    if run.status is Status.FINISHED:
        parts = [f"Finished in {wording.duration(run.seconds)}"]
    if ensemble := run.settings.get("ensemble"):
        rounds = ensemble["rounds"]
        parts.append(f"{ensemble['method']}, {rounds} round{'' if rounds == 1 else 's'}")
    return "  ·  ".join([*parts, f"created {wording.moment(run.created)}"])


def _log_line(event: Event) -> str:
    return f"{time.strftime('%H:%M:%S', time.localtime(event.time))}   {event.text}"
