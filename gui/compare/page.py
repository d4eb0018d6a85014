"""The page that compares runs."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QStackedWidget, QWidget

from hearwood.engine.comparison import overview
from hearwood.engine.comparison.changes import Query
from hearwood.engine.comparison.exports import Shown
from hearwood.engine.comparison.sheets import Sheet
from hearwood.engine.comparison.study import curve_of, isolated
from hearwood.gui.background import Background
from hearwood.gui.compare.desk import Desk
from hearwood.gui.compare.exporting import ExportButton
from hearwood.gui.compare.figures import CurvesTab
from hearwood.gui.compare.picker import RunPicker
from hearwood.gui.compare.sheets import SheetStack
from hearwood.gui.compare.utterances import ErrorsTab, PairChoice, UtterancesTab
from hearwood.gui.layout import Layout
from hearwood.gui.monitor import Monitor
from hearwood.gui.widgets import (
    PAGE_MARGINS,
    Choice,
    Line,
    Message,
    Switch,
    button,
    column,
    label,
    row,
)
from hearwood.storage.runs import Status
from hearwood.storage.workspace import Workspace

_TABS = {
    "curves": "Curves",
    "tables": "Tables",
    "settings": "Settings",
    "utterances": "Utterances",
    "errors": "Speakers and confusions",
}


class ComparePage(QWidget):
    """It follows its runs while they train. A tab asks for nothing until it is looked at."""

    def __init__(self, workspace: Workspace, background: Background, monitor: Monitor) -> None:
        super().__init__()
        self._workspace, self._monitor = workspace, monitor
        self.run_ids: list[str] = []
        self._runs: overview.Chosen = ()
        self._state: object = None
        self._tabled: object = None
        self._fields: Sequence[overview.Field] = ()
        # Tests of significance take seconds on a large set, so they have a process of their own.
        self._desk, self._tester = Desk(self, background), Desk(self, background)

        self._title, self._names = label("Compare", "title"), Line(role="muted")
        self.pick_button = button("Choose runs…", self.pick)
        self.export_button = ExportButton(background, self._shown)
        self.notice, self.alert, self.news = Message("notice"), Message("alert"), Line(role="help")
        self.tabs, self.field, self.pair = Switch(_TABS, "curves"), Choice(), PairChoice()
        self.field.setAccessibleName("Test set")
        self.field.setMinimumWidth(250)
        self.curves = CurvesTab(self._desk)
        self.tables, self.settings = SheetStack(), SheetStack()
        self.utterances = UtterancesTab(self._desk, background, Layout(workspace))
        self.errors = ErrorsTab(self._desk)
        self._pages = QStackedWidget()
        for page in (self.curves, self.tables, self.settings, self.utterances, self.errors):
            self._pages.addWidget(page)
        top = row(self._title, 8, self._names, self.pick_button, self.export_button)
        tabs = row(self.tabs, 8, self.news, self.field)
        layout = column(top, self.alert, self.notice, tabs, self.pair, spacing=10)
        layout.addWidget(self._pages, 1)
        layout.setContentsMargins(*PAGE_MARGINS)
        self.setLayout(layout)

        monitor.changed.connect(self._follow)
        self.tabs.changed.connect(self._turn)
        self.field.activated.connect(self._show_field)
        self.pair.changed.connect(self._show_pair)
        self.errors.wanted.connect(self._show_utterances)
        self.export_button.news.connect(self.news.setText)
        for each in (self._desk, self._tester, self.export_button):
            each.failed.connect(self.alert.say)
        keys = {f"Alt+{n}": each.click for n, each in enumerate(self.tabs.buttons.values(), 1)}
        for key, action in (
            keys | {"Ctrl+E": self.export_button.click, "Ctrl+F": self._find}
        ).items():
            QShortcut(QKeySequence(key), self).activated.connect(action)
        self._turn()

    @property
    def idle(self) -> bool:
        desks = self._desk, self._tester, self.export_button.desk
        timers = self.curves.picture.painting, self.tables.filling, self.settings.filling
        return all(desk.idle for desk in desks) and not any(each.isActive() for each in timers)

    def compare(self, run_ids: Sequence[str]) -> None:
        """Show these runs. The first on each test set is its baseline."""
        self.run_ids = list(dict.fromkeys(run_ids))
        self.news.setText("")
        self.pair.forget()
        self.field.setCurrentIndex(0)
        self._state = self._tabled = None
        self._follow()

    def showEvent(self, event: QEvent) -> None:
        self._follow()

    def closeEvent(self, event: QEvent) -> None:
        for desk in (self._desk, self._tester, self.export_button.desk):
            desk.stop()

    def _follow(self) -> None:
        known = self._monitor.snapshot.runs
        runs = [known[each] for each in self.run_ids if each in known]
        # Progress changes far more often than anything that is shown here.
        state = [(r.id, r.name, r.status is Status.FINISHED, len(curve_of(r))) for r in runs]
        if not self.isVisible() or state == self._state:
            return
        self._state = state
        self._runs = [(run, self._workspace.run_folder(run.id)) for run in runs]
        names = ", ".join(isolated(run.name) for run in runs)
        self._names.setText(f"\u200e{names}")
        self.export_button.setEnabled(bool(runs))
        self.alert.say("")
        self._desk.ask(partial(overview.overview, self._runs), self._show, self._refuse)
        self.curves.show_runs(self._runs)

    def _show(self, found: overview.Overview) -> None:
        self._fields, place = found.fields, self.field.currentIndex()
        self.notice.say(" ".join(found.notes) if self._runs else "Choose the runs to compare.")
        self.field.clear()
        self.field.addItems([each.title for each in found.fields])
        self.field.setCurrentIndex(place if 0 <= place < len(found.fields) else 0)
        alike = "No settings differ, other than seeds, among runs of one kind."
        self.settings.show_sheets(found.settings, alike)
        self._show_field()

    def _refuse(self, why: str) -> None:
        self._runs = ()
        self.curves.show_runs(())
        self._show(overview.Overview((), (), ()))
        self.alert.say(why)

    def _field(self) -> overview.Field | None:
        return self._fields[self.field.currentIndex()] if self._fields else None

    def _show_field(self) -> None:
        self.pair.offer(self._field())
        self._show_pair()
        self._turn()

    def _show_pair(self) -> None:
        field = self._field()
        self.utterances.show_pair(self.pair.pair(), field.listed if field else ())
        self.errors.show_pair(self.pair.pair())

    def _turn(self) -> None:
        tab = self.tabs.chosen()
        self._pages.setCurrentIndex(list(_TABS).index(tab))
        self.field.setVisible(len(self._fields) > 1 and tab not in ("curves", "settings"))
        self.pair.setVisible(tab in ("utterances", "errors") and self.pair.pair() is not None)
        wanted = self._state, self.field.currentIndex(), len(self._fields)
        if tab == "tables" and wanted != self._tabled:
            self._tabled = wanted
            if not self._tester.idle:
                self._tester.stop()
            self._desk.ask(self._tables_question(tested=False), self._show_untested)

    def _tables_question(self, tested: bool) -> partial[list[Sheet]]:
        return partial(overview.tables, self._runs, max(0, self.field.currentIndex()), tested)

    def _show_untested(self, sheets: list[Sheet]) -> None:
        self._show_tables(sheets)
        self._tester.ask(self._tables_question(tested=True), self._show_tables)

    def _show_tables(self, sheets: list[Sheet]) -> None:
        self.tables.show_sheets(sheets, "The tables appear with the first results.")

    def _show_utterances(self, query: Query, description: str) -> None:
        self.utterances.narrow(query, description)
        self.tabs.buttons["utterances"].click()

    def _find(self) -> None:
        self.tabs.buttons["utterances"].click()
        self.utterances.search.setFocus(Qt.FocusReason.ShortcutFocusReason)

    def pick(self) -> None:
        picker = RunPicker(self._monitor.snapshot.runs, self.run_ids, self)
        picker.accepted.connect(lambda: self.compare(picker.chosen))
        picker.open()

    def _shown(self) -> Shown:
        return Shown(self._runs, self.curves.view(), self.pair.pair(), self.utterances.query())
