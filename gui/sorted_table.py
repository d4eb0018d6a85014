"""A table of any length that sorts at a click. It asks for text only as rows come into view."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QAbstractTableModel, QItemSelection, QItemSelectionModel, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from hearwood.gui.tables import LEFT, RIGHT, Index, copy_rows, set_up_table
from hearwood.gui.widgets import paint_empty, plain_tooltip

T = TypeVar("T")
# Looked up once: a view asks for seven roles a cell, and Qt's enums are slow to reach.
_TEXT, _TIP = Qt.ItemDataRole.DisplayRole.value, Qt.ItemDataRole.ToolTipRole.value
_ALIGNMENT, _INK = Qt.ItemDataRole.TextAlignmentRole.value, Qt.ItemDataRole.ForegroundRole.value


@dataclass(frozen=True)
class Column(Generic[T]):
    """Sorts by `order`, or else by text. It has the width of `sample`, unless it is `wide`."""

    title: str
    text: Callable[[T], str]
    order: Callable[[T], Any] | None = None
    numeric: bool = False
    wide: bool = False
    sample: str = "000,000"
    colour: Callable[[T], str] | None = None
    tip: Callable[[T], str] | None = None


class SortedTable(QTableView, Generic[T]):
    """Rows with the same `identity` stay selected when they change or move."""

    selection_changed = Signal()

    def __init__(
        self, columns: Sequence[Column[T]], identity: Callable[[T], Hashable] = id
    ) -> None:
        super().__init__()
        set_up_table(self)
        self._model, self._identity = _Rows(self, columns), identity
        self._given: Sequence[T] = ()
        self._if_empty = ""
        self.setModel(self._model)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        header = self.horizontalHeader()
        for number, each in enumerate(columns):
            if not each.wide:
                header.setSectionResizeMode(number, QHeaderView.ResizeMode.Fixed)
                widths = map(self.fontMetrics().horizontalAdvance, (each.title, each.sample))
                header.resizeSection(number, max(widths) + 34)
        header.setSectionsClickable(True)
        header.setSortIndicatorClearable(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(self._arrange)
        self.selectionModel().selectionChanged.connect(self.selection_changed)

    @property
    def rows(self) -> Sequence[T]:
        return self._model.rows

    def show_rows(self, rows: Sequence[T], if_empty: str = "") -> None:
        self._given, self._if_empty = rows, if_empty
        self._arrange()

    def selected(self) -> list[T]:
        spans = self.selectionModel().selection()
        places = {y for n in range(spans.count()) for y in _rows_of(spans, n)}
        return [self.rows[y] for y in sorted(places)]

    def select(self, identities: set[Any]) -> None:
        selection = QItemSelection()
        chosen = [self._identity(each) in identities for each in self.rows]
        edges = [y for y, now in enumerate([*chosen, False]) if now != (y > 0 and chosen[y - 1])]
        for first, end in zip(edges[::2], edges[1::2], strict=True):
            last = self._model.index(end - 1, self._model.columnCount() - 1)
            selection.select(self._model.index(first, 0), last)
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            copy_rows([c.text(each) for c in self._model.columns] for each in self.selected())
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.rows:
            paint_empty(self.viewport(), self._if_empty)

    def _arrange(self) -> None:
        header, rows = self.horizontalHeader(), list(self._given)
        self._model.arrows = {}
        if 0 <= (number := header.sortIndicatorSection()) < len(self._model.columns):
            by = self._model.columns[number]
            falling = header.sortIndicatorOrder() is Qt.SortOrder.DescendingOrder
            self._model.arrows = {number: " ↓" if falling else " ↑"}
            rows.sort(key=by.order or (lambda each: by.text(each).casefold()), reverse=falling)
        if list(map(self._identity, rows)) == list(map(self._identity, self.rows)):
            self._model.rows = rows
        else:
            selected = set(map(self._identity, self.selected()))
            self._model.beginResetModel()
            self._model.rows = rows
            self._model.endResetModel()
            self.select(selected)
        self.viewport().update()
        header.viewport().update()


def _rows_of(selection: QItemSelection, number: int) -> range:
    return range(selection.at(number).top(), selection.at(number).bottom() + 1)


class _Rows(QAbstractTableModel, Generic[T]):
    def __init__(self, parent: QTableView, columns: Sequence[Column[T]]) -> None:
        super().__init__(parent)
        self.columns = columns
        self.rows: Sequence[T] = ()
        self.arrows: dict[int, str] = {}

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _TEXT) -> Any:
        if role not in (_TEXT, _ALIGNMENT) or orientation is Qt.Orientation.Vertical:
            return None
        own = self.columns[section]
        if role == _ALIGNMENT:
            return RIGHT if own.numeric else LEFT
        # Qt's own arrow would be drawn over a title that is aligned right.
        return own.title + self.arrows.get(section, "")

    def data(self, index: Index, role: int = _TEXT) -> Any:
        if role not in (_TEXT, _TIP, _ALIGNMENT, _INK):
            return None
        own, each = self.columns[index.column()], self.rows[index.row()]
        if role == _TEXT:
            return " ".join(own.text(each).splitlines())
        if role == _TIP:
            return plain_tooltip((own.tip or own.text)(each))
        if role == _INK:
            return QColor(own.colour(each)) if own.colour else None
        return RIGHT if own.numeric else LEFT
