"""The bars above and below the form."""

from collections.abc import Callable

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from hearwood.engine.corpus.problems import Severity
from hearwood.engine.experiment.kinds import AnyExperiment
from hearwood.engine.setup.estimate import roughly, seconds_for
from hearwood.engine.setup.outlook import Outlook
from hearwood.gui.widgets import (
    PAGE_MARGINS,
    Line,
    Message,
    Switch,
    button,
    column,
    label,
    panel,
    row,
)
from hearwood.storage.runs import Kind

_KINDS = {Kind.ACOUSTIC: "Recogniser", Kind.LANGUAGE: "Language model", Kind.IMPORTED: "Import"}
_LEFT, _TOP, _RIGHT, _ = PAGE_MARGINS

Action = Callable[[], None]


class Header(QWidget):
    def __init__(self, open_toml: Action, clear: Action) -> None:
        super().__init__()
        self.kinds = Switch({kind.value: title for kind, title in _KINDS.items()}, Kind.ACOUSTIC)
        self.alert, self.notice = Message("alert"), Message("notice")
        tools = button("Open TOML…", open_toml), button("Clear", clear)
        heading = row(label("New experiment", "title"), 16, self.kinds, None, *tools)
        layout = column(heading, self.alert, self.notice, spacing=12)
        layout.setContentsMargins(_LEFT, _TOP, _RIGHT, 12)
        self.setLayout(layout)


class Footer(QWidget):
    def __init__(self, start: Action, save: Action) -> None:
        super().__init__()
        self.state = Line(role="muted")
        self.start_button = button("Start", start, "primary")
        self.start_button.setMinimumWidth(130)
        self.save_button = button("Save TOML…", save)
        for keys, each in (("Ctrl+Return", self.start_button), ("Ctrl+S", self.save_button)):
            QShortcut(QKeySequence(keys), self).activated.connect(each.click)
        actions = row(self.state, self.save_button, self.start_button)
        self.setLayout(column(panel(actions, "footer", (_LEFT, 10, _RIGHT, 10))))

    def offer(self, runs: int, starting: bool) -> None:
        start = f"Queue {runs} runs" if runs > 1 else "Start"
        self.start_button.setText("Cancel" if starting else start)
        self.save_button.setEnabled(not starting)


def prospect(experiments: list[AnyExperiment], outlook: Outlook, faults: int, busy: bool) -> str:
    """Say what stands in the way, or how long it will take. `faults` counts faulty settings."""
    if faults:
        return f"{'One setting needs' if faults == 1 else f'{faults} settings need'} attention."
    if busy:
        return "Checking the files…"
    if outlook.report and outlook.report.count(Severity.ERROR):
        return "The corpus has problems that stop the run."
    if experiments and outlook.workload:
        time = roughly(seconds_for(experiments, outlook.workload))
        return f"Takes {time}. Stages that earlier runs have done are reused."
    return outlook.summary
