"""The window: the list of runs at the side, and the page that is open."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QStackedWidget, QWidget

from hearwood.engine.experiment.kinds import AnyExperiment, load_settings
from hearwood.engine.experiment.requests import unused_name
from hearwood.gui import theme, wording
from hearwood.gui.background import Background
from hearwood.gui.compare.page import ComparePage
from hearwood.gui.drops import Drops
from hearwood.gui.layout import Layout
from hearwood.gui.monitor import Monitor
from hearwood.gui.setup.page import SetupPage
from hearwood.gui.setup.welcome import WelcomePage
from hearwood.gui.sidebar import Sidebar
from hearwood.gui.watch.dialogs import Closing
from hearwood.gui.watch.orders import IN_HAND, Orders
from hearwood.gui.watch.queue_page import QueuePage
from hearwood.gui.watch.run_page import RunPage
from hearwood.gui.watch.runs_page import RunsPage
from hearwood.gui.widgets import PAGE_MARGINS, Message, column, label, row
from hearwood.resources import DEMO_EXPERIMENT
from hearwood.storage.runs import Status
from hearwood.storage.workspace import Workspace

Page = TypeVar("Page", bound=QWidget)


class MainWindow(QWidget):
    """Opens on the run at work, or submits `start` and opens on that. Pages are made as needed."""

    def __init__(self, workspace: Workspace, start: AnyExperiment | None = None) -> None:
        super().__init__()
        self._workspace, self._layout = workspace, Layout(workspace)
        self._background = Background(self)
        self.monitor = Monitor(workspace, self._background)
        self.orders = Orders(self, workspace, self._background, self.monitor)
        self._submitting = self._compared = False
        # A run that was just submitted, to be shown when the monitor has seen it.
        self._awaited: str | None = None
        self._places = {
            "New experiment": ("Ctrl+N", lambda: self._turn_to(self.welcome_page)),
            "All runs": ("Ctrl+1", lambda: self._turn_to(self.runs_page, "All runs")),
            "Queue": ("Ctrl+2", lambda: self._turn_to(self.queue_page, "Queue")),
            "Compare": ("Ctrl+3", self.show_comparison),
        }
        self._lay_out()
        self._connect()
        self.monitor.start()
        if start:
            self._submit(start)

    @cached_property
    def welcome_page(self) -> WelcomePage:
        page = WelcomePage(self._workspace)
        page.demo_wanted.connect(lambda: self._submit(load_settings(DEMO_EXPERIMENT)))
        page.chosen.connect(self.set_up)
        page.path_chosen.connect(self.open_path)
        return self._added(page)

    @cached_property
    def setup_page(self) -> SetupPage:
        page = SetupPage(self._workspace, self._background)
        page.submitted.connect(self._await_run)
        page.refused.connect(lambda: self._turn_to(page))
        return self._added(page)

    @cached_property
    def run_page(self) -> RunPage:
        page = RunPage(self.orders)
        page.splitter.restoreState(self._layout.state("splitter"))
        page.splitter.splitterMoved.connect(
            lambda: self._layout.remember(splitter=page.splitter.saveState())
        )
        return self._added(page)

    @cached_property
    def runs_page(self) -> RunsPage:
        return self._added(RunsPage(self.orders, self._layout))

    @cached_property
    def queue_page(self) -> QueuePage:
        return self._added(QueuePage(self.orders))

    @cached_property
    def compare_page(self) -> ComparePage:
        return self._added(ComparePage(self._workspace, self._background, self.monitor))

    def set_up(self, kind: str, settings: dict[str, Any]) -> None:
        self.setup_page.fill(kind, settings)
        self._turn_to(self.setup_page)

    def open_path(self, path: Path) -> None:
        self.setup_page.open_path(path)
        self._turn_to(self.setup_page)

    def show_run(self, run_id: str) -> None:
        self.run_page.show_run(run_id)
        self._turn_to(self.run_page, run_id=run_id)

    def show_comparison(self, run_ids: list[str] | None = None) -> None:
        """Without runs, show the last comparison, or at first the newest finished run."""
        if run_ids or not self._compared:
            finished = (r.id for r in self.monitor.snapshot.runs.values() if r.result)
            chosen = run_ids or list(finished)[:1]
            self._compared = bool(chosen)
            self.compare_page.compare(chosen)
        self._turn_to(self.compare_page, "Compare")

    def has_work_in_hand(self) -> bool:
        return self.monitor.snapshot.any_run_is(*IN_HAND) and not self.monitor.snapshot.paused

    def ask_to_close(self) -> None:
        if not self._must_warn():
            self.close()
            return
        dialog = Closing(self)

        def close(answer: dict[str, bool]) -> None:
            self._layout.remember(warned="yes" if answer["enough"] else "")
            if answer["pause"]:
                self.orders.pause_queue()
                self.monitor.snapshot = replace(self.monitor.snapshot, paused=True)
            dialog.settle()
            self.close()

        dialog.answered.connect(close)
        dialog.open()

    def closeEvent(self, event: QCloseEvent) -> None:
        if event.spontaneous() and self._must_warn():
            event.ignore()
            self.ask_to_close()
            return
        self._layout.remember(geometry=self.saveGeometry())
        self.monitor.stop()
        # Hidden first, so that nobody watches the wait for the last jobs.
        self.hide()
        for number in range(self.pages.count()):
            cast(QWidget, self.pages.widget(number)).close()
        self.orders.close()
        self._background.close()
        super().closeEvent(event)

    def _must_warn(self) -> bool:
        return self.has_work_in_hand() and not self._layout.text("warned")

    def _lay_out(self) -> None:
        self.sidebar = Sidebar(self._workspace, self._layout.look, self._places)
        self._waiting = label("", "muted")
        self._waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.pages = QStackedWidget()
        self.pages.addWidget(self._waiting)
        self.trouble, self.alert = Message("alert"), Message("alert")
        alerts = column(self.trouble, self.alert)
        alerts.setContentsMargins(PAGE_MARGINS[0], 12, PAGE_MARGINS[2], 0)
        body = column(alerts, spacing=0)
        body.addWidget(self.pages, 1)
        self.setLayout(row(self.sidebar, body, spacing=0))
        self.setWindowTitle("Hearwood")
        self.resize(QSize(1280, 800).boundedTo(self.screen().availableSize()))
        self.restoreGeometry(self._layout.state("geometry"))
        self.sidebar.run_list.setFocus()

    def _connect(self) -> None:
        more = [("Ctrl+O", self._open_toml), ("Ctrl+Q", self.ask_to_close)]
        for keys, action in (*self._places.values(), *more):
            QShortcut(QKeySequence(keys), self).activated.connect(action)
        Drops(self).dropped.connect(self.open_path)
        self.sidebar.run_list.chosen.connect(self.show_run)
        self.sidebar.look_chosen.connect(self._choose_look)
        self.orders.said.connect(self.alert.say)
        self.orders.queued.connect(self._await_run)
        self.orders.run_wanted.connect(self.show_run)
        self.orders.copy_wanted.connect(self._copy_run)
        self.orders.comparison_wanted.connect(self.show_comparison)
        self.orders.errors_wanted.connect(self._show_errors)
        self.orders.rivals_wanted.connect(self._pick_rivals)
        self.orders.export_wanted.connect(self._offer_exports)
        self.monitor.changed.connect(self._follow_workspace)
        self.monitor.trouble.connect(self.trouble.say)

    def _added(self, page: Page) -> Page:
        self.pages.addWidget(page)
        return page

    def _turn_to(self, page: QWidget, place: str = "", run_id: str | None = None) -> None:
        self.alert.say("")
        # Hiding a page would pass its focus to the next button, ring and all.
        if page is not self.pages.currentWidget() and not self.sidebar.run_list.hasFocus():
            self.pages.setFocus()
        if isinstance(page, RunsPage | QueuePage):
            page.redraw()
            page.table.setFocus()
        self.pages.setCurrentWidget(page)
        self.sidebar.mark(place, run_id)

    def _follow_workspace(self) -> None:
        runs, page = self.monitor.snapshot.runs, self.pages.currentWidget()
        self.sidebar.show_snapshot(self.monitor.snapshot)
        if awaited := runs.get(self._awaited or ""):
            self._awaited, self._submitting = None, False
            self.show_run(awaited.id)
            if awaited.status is Status.FINISHED:
                self.run_page.notice.say(
                    "This experiment has been run before on the same files. Here is its result."
                )
        elif (page is self._waiting and not self._submitting) or (
            isinstance(page, RunPage) and page.run_id not in runs
        ):
            self._show_home()
        elif isinstance(page, RunPage | RunsPage | QueuePage):
            page.redraw()

    def _show_home(self) -> None:
        """Show the run that is at work, or else the newest."""
        runs = self.monitor.snapshot.runs.values()
        if runs:
            self.show_run(max(runs, key=lambda run: run.status is Status.RUNNING).id)
        else:
            self._turn_to(self.welcome_page)

    def _show_errors(self, run_id: str) -> None:
        self.show_comparison([run_id])
        self.compare_page.tabs.buttons["utterances"].click()

    def _pick_rivals(self, run_id: str) -> None:
        self.show_comparison([run_id])
        self.compare_page.pick()

    def _offer_exports(self, run_id: str) -> None:
        self.show_comparison([run_id])
        self.compare_page.tabs.buttons["curves"].click()
        # The menu opens under its button, which has yet to be laid out.
        QTimer.singleShot(0, self, self.compare_page.export_button.click)

    def _open_toml(self) -> None:
        self._turn_to(self.setup_page)
        self.setup_page.pick_toml()

    def _copy_run(self, run_id: str) -> None:
        runs = self.monitor.snapshot.runs
        run, taken = runs[run_id], {each.name for each in runs.values()}
        # An automatic name tells the method, which the copy may be about to change.
        name = unused_name(run.name, taken) if run.settings.get("name") else ""
        self.set_up(run.kind, run.settings | {"name": name})

    def _choose_look(self, look: str) -> None:
        self._layout.remember(look=look)
        theme.choose(cast(QApplication, QApplication.instance()), look)

    def _submit(self, experiment: AnyExperiment) -> None:
        def refused(error: Exception) -> None:
            self._submitting = False
            self._show_home()
            self.alert.say(wording.describe_error(error))

        self._submitting = True
        self._waiting.setText("Checking the files…")
        self._turn_to(self._waiting)
        self.orders.submit(experiment, refused)

    def _await_run(self, run_id: str) -> None:
        self._awaited = run_id
        self.monitor.refresh()
