"""The page of one run: where it stands, its curves, its numbers and its log."""

import time
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QPlainTextEdit, QSplitter, QStackedWidget, QWidget

from hearwood.gui import wording
from hearwood.gui.monitor import Monitor
from hearwood.gui.schema import tabulate
from hearwood.gui.tables import SettingsTable
from hearwood.gui.watch import acoustic, imported, language
from hearwood.gui.watch.orders import Orders, has_transcripts
from hearwood.gui.watch.standing import Standing
from hearwood.gui.watch.views import View, Views
from hearwood.gui.widgets import PAGE_MARGINS, Line, Message, button, column, row, styled
from hearwood.storage.runs import Kind, Run, Status


class RunPage(QWidget):
    def __init__(self, orders: Orders) -> None:
        super().__init__()
        self._orders, self._monitor = orders, orders.monitor
        self.run_id = ""
        self._views: dict[Kind, Views] = {}
        self._stack = QStackedWidget()
        self.notice, self.failure = Message("notice"), Message("alert")
        self.standing = Standing(orders)
        self.details = Views({"Log": partial(_Log, self._monitor), "Settings": _Settings})
        self.splitter = QSplitter(
            Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=12
        )
        self.splitter.addWidget(self._stack)
        self.splitter.addWidget(self.details)
        self.splitter.setSizes([740, 260])
        layout = column(self._make_header(), self.notice, self.standing, self.failure, spacing=12)
        layout.addWidget(self.splitter, 1)
        layout.setContentsMargins(*PAGE_MARGINS)
        self.setLayout(layout)

    @property
    def run(self) -> Run:
        return self._monitor.snapshot.runs[self.run_id]

    @property
    def views(self) -> Views:
        kind = self.run.kind
        if kind not in self._views:
            self._views[kind] = self._make_views(kind)
            self._stack.addWidget(self._views[kind])
        return self._views[kind]

    def show_run(self, run_id: str) -> None:
        self.run_id = run_id
        self.notice.say("")
        self._monitor.watch(run_id)
        self.redraw()

    def redraw(self) -> None:
        run = self.run
        self.title.setText(run.name)
        self.subtitle.setText(_summary(run))
        self.failure.say(run.error if run.status is Status.FAILED else "")
        self.extend_button.setVisible(run.kind is not Kind.IMPORTED)
        self.extend_button.setText(f"Add {wording.planned(run)[1]}…")
        self.extend_button.setEnabled(run.status is not Status.FAILED)
        self.actions_by_name["transcribe"].setVisible(run.kind is Kind.ACOUSTIC)
        self.actions_by_name["rescore"].setVisible(run.kind is Kind.IMPORTED)
        for name in ("transcribe", "rescore"):
            self.actions_by_name[name].setEnabled(has_transcripts(run))
        self.actions_by_name["reveal"].setEnabled(run.status is Status.FINISHED)
        self.standing.show_run(run)
        self._stack.setCurrentWidget(self.views)
        self.views.show_run(run)
        self.details.show_run(run)

    def _make_header(self) -> QWidget:
        orders = self._orders
        self.title, self.subtitle = Line(role="title"), Line(role="muted")
        self.extend_button = button("", lambda: orders.extend(self.run))
        self.copy_button = button("New from this run", lambda: orders.copy_wanted.emit(self.run_id))
        menu = QMenu(self)
        offers = {
            "compare": ("Compare with…", "", lambda run: orders.rivals_wanted.emit(run.id)),
            "transcribe": ("Transcribe new audio…", "", orders.transcribe),
            "rescore": ("Rescore…", "", orders.rescore),
            "describe": ("Name and notes…", "F2", orders.describe),
            "reveal": ("Open its folder", "", orders.reveal),
            "delete": ("Delete…", "Delete", lambda run: orders.delete([run])),
        }
        self.actions_by_name = {}
        for name, (text, keys, act) in offers.items():
            self.actions_by_name[name] = action = menu.addAction(text)
            action.setShortcut(keys)
            self.addAction(action)
            action.triggered.connect(lambda _=False, act=act: act(self.run))
        more = button("More", lambda: None)
        more.setMenu(menu)
        header = QWidget()
        names = column(self.title, self.subtitle, spacing=2)
        header.setLayout(row(names, self.extend_button, self.copy_button, more))
        return header

    def _make_views(self, kind: Kind) -> Views:
        if kind is Kind.ACOUSTIC:
            return Views({"Error rate": acoustic.ErrorRates, "Weights": acoustic.Weights})
        if kind is Kind.LANGUAGE:
            curves = {"Per tree": language.PerTree, "Learning curve": language.LearningCurve}
            return Views({**curves, "Memory and swap": language.Memory})
        scores = partial(imported.Scores, self._orders.workspace, self._orders.background)
        return Views({each: partial(scores, each.lower()) for each in ("Speakers", "Systems")})


class _Log(View):
    def __init__(self, monitor: Monitor) -> None:
        super().__init__()
        self._monitor, self._run, self._count = monitor, ("", 0.0), 0
        self.text = styled(QPlainTextEdit(readOnly=True, placeholderText="Nothing yet."), "log")
        self.text.setMinimumHeight(40)
        self.setLayout(column(self.text))

    def show_run(self, run: Run) -> None:
        if (run.id, run.created) != self._run:
            self._run, self._count = (run.id, run.created), 0
            self.text.clear()
        # Appending keeps the reader's place and selection.
        if new := self._monitor.snapshot.logs.get(run.id, [])[self._count :]:
            self._count += len(new)
            lines = (f"{time.strftime('%H:%M:%S', time.localtime(e.time))}   {e.text}" for e in new)
            self.text.appendPlainText("\n".join(lines))


class _Settings(View):
    def __init__(self) -> None:
        super().__init__()
        self.table = SettingsTable(values=1)
        self.table.horizontalHeader().hide()
        self.table.setMinimumHeight(40)
        self.setLayout(column(self.table))

    def show_run(self, run: Run) -> None:
        self.table.fill(["Setting", "Value"], [*tabulate(run.settings), ("Run id", run.id)])


def _summary(run: Run) -> str:
    finished = run.status is Status.FINISHED
    state = (
        f"Finished in {wording.duration(max(1, run.seconds))}" if finished else wording.status(run)
    )
    parts = [state, wording.design(run), f"created {wording.moment(run.created)}", run.notes]
    return "  ·  ".join(filter(None, parts))
