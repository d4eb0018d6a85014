"""The page where an experiment is set up and started."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import QPoint, QTimer, Signal
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QFileDialog, QFrame, QScrollArea, QWidget

from hearwood.engine.experiment import requests
from hearwood.engine.experiment.settings import Experiment, load_experiment, parse_experiment
from hearwood.gui.background import Background
from hearwood.gui.settings_form import SettingsForm
from hearwood.gui.widgets import PAGE_MARGINS, Line, Message, button, column, label, panel, row
from hearwood.gui.wording import describe_error
from hearwood.storage.workspace import Workspace

_WIDEST_FORM = 980
# Wrapped text finds its height, and the form its length, only after a few turns of the event loop.
_LAYOUT_SETTLES_MS = 50


class SetupPage(QWidget):
    """`submitted` carries the id of the queued run; `refused` means that problems are showing."""

    submitted = Signal(str)
    refused = Signal()

    def __init__(self, workspace: Workspace, background: Background) -> None:
        super().__init__()
        self._workspace, self._background = workspace, background
        self.form = SettingsForm(Experiment)
        self.form.setMaximumWidth(_WIDEST_FORM)
        self.form.edited.connect(self._count_problems)
        self.form.unfolded.connect(self._scroll_to)
        self.alert = Message("alert")
        self.state = Line(role="muted")
        self.start_button = button("Start", self._start, "primary")
        self.start_button.setShortcut(QKeySequence("Ctrl+Return"))
        self.start_button.setMinimumWidth(110)
        self._tools = panel(
            row(button("Open TOML…", self.pick_toml), button("Clear", lambda: self.fill("acoustic", {})))
        )

        left, top, right, bottom = PAGE_MARGINS
        self._scroll = QScrollArea(widgetResizable=True)
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        self._scroll.setWidget(panel(column(self.form), margins=(left, 0, right, bottom)))
        heading = row(label("New experiment", "title"), None, self._tools)
        header = panel(column(heading, self.alert, spacing=12), margins=(left, top, right, 12))
        footer = panel(row(self.state, self.start_button), "footer", (left, 10, right, 10))
        self.setLayout(column(header, self._scroll, footer, spacing=0))

    def fill(self, kind: str, values: Mapping[str, Any]) -> None:
        self.form.set_values(values)
        self.alert.say("")
        self._count_problems()
        self._scroll.verticalScrollBar().setValue(0)

    def pick_toml(self) -> None:
        kinds = "Experiments (*.toml);;All files (*)"
        path, _ = QFileDialog.getOpenFileName(self, "Open an experiment", "", kinds)
        if path:
            self.open_path(Path(path))

    def open_path(self, path: Path) -> None:
        self._background.run(
            lambda: load_experiment(path).as_dict(),
            lambda values: self.fill("acoustic", values),
            lambda error: self.alert.say(describe_error(error)),
        )

    def _start(self) -> None:
        workspace, values = self._workspace, self.form.values()
        self.form.show_problems([])
        self.alert.say("")
        self._set_busy(True)
        self._background.run(
            lambda: requests.submit(workspace, parse_experiment(values)), self._accept, self._refuse
        )

    def _accept(self, run_id: str) -> None:
        self._set_busy(False)
        self.submitted.emit(run_id)

    def _refuse(self, error: Exception) -> None:
        self._set_busy(False)
        self.alert.say("\n".join(self.form.show_problems(describe_error(error).splitlines())))
        self._count_problems()
        self.refused.emit()
        QTimer.singleShot(_LAYOUT_SETTLES_MS, self, self._scroll_to_first_problem)

    def _set_busy(self, busy: bool) -> None:
        # Without this the focus would wander to whatever is still enabled.
        self._scroll.setFocus()
        for widget in (self.form, self._tools, self.start_button):
            widget.setEnabled(not busy)
        self.state.setText("Checking the files…" if busy else "")

    def _count_problems(self) -> None:
        count = len(self.form.problems())
        counted = "One setting needs" if count == 1 else f"{count} settings need"
        self.state.setText(f"{counted} attention." if count else "")

    def _scroll_to(self, y: int) -> None:
        bar = self._scroll.verticalScrollBar()
        QTimer.singleShot(_LAYOUT_SETTLES_MS, self, lambda: bar.setValue(y))

    def _scroll_to_first_problem(self) -> None:
        if tops := [each.mapTo(self.form, QPoint()).y() for each in self.form.problems()]:
            self._scroll.ensureVisible(0, min(tops), 0, self._scroll.height() // 3)
