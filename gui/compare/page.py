"""The page that compares runs."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from hearwood.gui import compare_page
from hearwood.gui.background import Background
from hearwood.gui.monitor import Monitor
from hearwood.gui.widgets import column
from hearwood.storage.workspace import Workspace


class ComparePage(QWidget):
    def __init__(self, workspace: Workspace, background: Background, monitor: Monitor) -> None:
        super().__init__()
        self._curves = compare_page.ComparePage(monitor)
        self.setLayout(column(self._curves))

    def compare(self, run_ids: Sequence[str]) -> None:
        self._curves.compare(run_ids[0])
