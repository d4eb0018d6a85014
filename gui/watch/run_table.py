"""A table whose rows are runs."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent

from hearwood.gui import theme, wording
from hearwood.gui.sorted_table import Column, SortedTable
from hearwood.gui.watch.orders import Orders
from hearwood.storage.runs import Run

NAME = Column[Run]("Name", lambda run: run.name, wide=True)
STATUS = Column[Run](
    "Status",
    wording.state,
    sample="Running · 100%",
    colour=lambda run: theme.current().of_status(run.status),
)


class RunTable(SortedTable[Run]):
    """Enter or a double click opens a run, F2 names it, and Delete deletes those selected."""

    def __init__(self, orders: Orders, columns: Sequence[Column[Run]]) -> None:
        super().__init__(columns, lambda run: run.id)
        self._orders = orders
        self.setAccessibleName("Runs")
        self.doubleClicked.connect(lambda index: orders.run_wanted.emit(self.rows[index.row()].id))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        match event.key(), self.selected():
            case Qt.Key.Key_Return | Qt.Key.Key_Enter, [run]:
                self._orders.run_wanted.emit(run.id)
            case Qt.Key.Key_F2, [run]:
                self._orders.describe(run)
            case Qt.Key.Key_Delete, [_, *_] as runs:
                self._orders.delete(runs)
            case _:
                super().keyPressEvent(event)
