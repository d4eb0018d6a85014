"""The window: the list of runs at the side, and the page that is open."""

from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QStackedWidget, QWidget

from hearwood.engine.experiment import requests
from hearwood.engine.experiment.settings import Experiment, load_experiment
from hearwood.gui import wording
from hearwood.gui.background import Background
from hearwood.gui.compare_page import ComparePage
from hearwood.gui.monitor import Monitor
from hearwood.gui.run_list import RunList
from hearwood.gui.run_page import RunPage
from hearwood.gui.setup_page import SetupPage
from hearwood.gui.welcome_page import logo, welcome_page
from hearwood.gui.widgets import PAGE_MARGINS, Line, Message, button, column, label, panel, row
from hearwood.resources import DEMO_EXPERIMENT
from hearwood.storage.runs import Status
from hearwood.storage.workspace import Workspace

Page = TypeVar("Page", bound=QWidget)


class MainWindow(QWidget):
    """Opens on the newest run, or submits `start` and opens on that. Pages are made when needed."""

    def __init__(self, workspace: Workspace, start: Experiment | None = None) -> None:
        super().__init__()
        self._workspace = workspace
        self._background = Background(self)
        self.monitor = Monitor(workspace, self._background)
        self._submitting = False
        # A run that was just submitted, to be shown when the monitor has seen it.
        self._awaited: str | None = None

        self._waiting = label("", "muted")
        self._waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.pages = QStackedWidget()
        self.pages.addWidget(self._waiting)
        self.trouble = Message("alert")
        self.alert = Message("alert")
        left, _, right, _ = PAGE_MARGINS
        alerts = column(self.trouble, self.alert)
        alerts.setContentsMargins(left, 12, right, 0)
        body = column(alerts, spacing=0)
        body.addWidget(self.pages, 1)
        self.setLayout(row(self._make_sidebar(), body, spacing=0))
        self.setWindowTitle("Hearwood")
        self.resize(QSize(1280, 800).boundedTo(self.screen().availableSize()))
        self.run_list.setFocus()

        for keys, action in (
            ("Ctrl+N", self.show_setup),
            ("Ctrl+O", self._open_toml),
            ("Ctrl+Q", self.close),
        ):
            QShortcut(QKeySequence(keys), self).activated.connect(action)
        self.monitor.changed.connect(self._follow_workspace)
        self.monitor.trouble.connect(self.trouble.say)
        self.monitor.start()
        if start:
            self._submit(lambda: start)

    @cached_property
    def welcome_page(self) -> QWidget:
        return self._added(welcome_page(self._run_demo, self.show_setup, self._open_toml))

    @cached_property
    def setup_page(self) -> SetupPage:
        page = SetupPage(self._workspace, self._background)
        page.submitted.connect(self._await_run)
        page.refused.connect(self.show_setup)
        return self._added(page)

    @cached_property
    def run_page(self) -> RunPage:
        page = RunPage(self._workspace, self._background, self.monitor)
        page.copy_wanted.connect(self._copy_run)
        page.comparison_wanted.connect(self.show_comparison)
        return self._added(page)

    @cached_property
    def compare_page(self) -> ComparePage:
        return self._added(ComparePage(self.monitor))

    def show_setup(self) -> None:
        self._turn_to(self.setup_page)

    def show_run(self, run_id: str) -> None:
        self.run_page.show_run(run_id)
        self._turn_to(self.run_page, run_id)

    def show_comparison(self, run_id: str | None = None) -> None:
        self.compare_page.compare(run_id or next(iter(self.monitor.snapshot.runs)))
        self._turn_to(self.compare_page)

    def has_work_in_hand(self) -> bool:
        return self.monitor.snapshot.any_run_is(Status.QUEUED, Status.RUNNING)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.monitor.stop()
        # Hidden first, so that nobody watches the wait for the last jobs.
        self.hide()
        self._background.close()
        super().closeEvent(event)

    def _make_sidebar(self) -> QWidget:
        self.new_button = button("New experiment", self.show_setup, "primary")
        self.demo_button = button("Run the demo", self._run_demo)
        self.compare_button = button("Compare two runs", self._compare_selected)
        self.compare_button.setEnabled(False)
        self.run_list = RunList()
        self.run_list.chosen.connect(self.show_run)
        self._reassurance = label("Runs go on when the window is closed.", "help", wrap=True)
        self._reassurance.hide()
        layout = column(
            row(logo(26), label("Hearwood", "heading"), None),
            8,
            self.new_button,
            self.demo_button,
            12,
            label("Runs", "muted"),
            self.run_list,
            self.compare_button,
            self._reassurance,
            Line(f"Workspace: {self._workspace.folder}", "help"),
        )
        sidebar = panel(layout, "sidebar", (14, 18, 14, 12))
        sidebar.setFixedWidth(max(250, 34 * self.fontMetrics().averageCharWidth()))
        return sidebar

    def _added(self, page: Page) -> Page:
        self.pages.addWidget(page)
        return page

    def _turn_to(self, page: QWidget, run_id: str | None = None) -> None:
        self.alert.say("")
        # Hiding a page would pass its focus to the next button, ring and all.
        if page is not self.pages.currentWidget() and not self.run_list.hasFocus():
            self.pages.setFocus()
        self.pages.setCurrentWidget(page)
        self.run_list.select(run_id)

    def _follow_workspace(self) -> None:
        runs = self.monitor.snapshot.runs
        self.run_list.show_runs(list(runs.values()))
        self.compare_button.setEnabled(len(runs) > 1)
        self._reassurance.setVisible(self.has_work_in_hand())
        if awaited := runs.get(self._awaited or ""):
            self._awaited = None
            self.show_run(awaited.id)
            if awaited.status is Status.FINISHED:
                self.run_page.notice.say(
                    "This experiment has been run before on the same files. Here is its result."
                )
        elif self.pages.currentWidget() is self._waiting and not self._submitting:
            self._show_home()

    def _show_home(self) -> None:
        if newest := next(iter(self.monitor.snapshot.runs), None):
            self.show_run(newest)
        else:
            self._turn_to(self.welcome_page)

    def _open_toml(self) -> None:
        self.show_setup()
        self.setup_page.pick_toml()

    def _copy_run(self, run_id: str) -> None:
        runs = self.monitor.snapshot.runs
        name = wording.unused_name(runs[run_id].name, {run.name for run in runs.values()})
        self.setup_page.fill(runs[run_id].settings | {"name": name})
        self.show_setup()

    def _compare_selected(self) -> None:
        self.show_comparison(self.run_list.selected)

    def _run_demo(self) -> None:
        self._submit(lambda: load_experiment(DEMO_EXPERIMENT))

    def _submit(self, experiment: Callable[[], Experiment]) -> None:
        def settle() -> None:
            self._submitting = False
            self.demo_button.setEnabled(True)

        def accepted(run_id: str) -> None:
            settle()
            self._await_run(run_id)

        def refused(error: Exception) -> None:
            settle()
            self._show_home()
            self.alert.say(wording.describe_error(error))

        self._submitting = True
        self._waiting.setText("Checking the files…")
        self._turn_to(self._waiting)
        self.demo_button.setEnabled(False)
        workspace = self._workspace
        self._background.run(lambda: requests.submit(workspace, experiment()), accepted, refused)

    def _await_run(self, run_id: str) -> None:
        self._awaited = run_id
        self.monitor.refresh()
