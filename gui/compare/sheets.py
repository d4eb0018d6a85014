"""The engine's sheets as tables, of any length."""

from collections.abc import Iterator, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QResizeEvent
from PySide6.QtWidgets import QApplication, QFrame, QHeaderView, QScrollArea, QTableView, QWidget

from hearwood.engine.comparison.sheets import Sheet, Value, for_spreadsheet
from hearwood.gui.tables import LEFT, RIGHT, Index, set_up_table
from hearwood.gui.widgets import Line, column, label, panel, plain_tooltip, styled

_ROLE = Qt.ItemDataRole
_ROWS_MEASURED, _PADDING, _NARROWEST_TEXT = 30, 20, 110


class _Model(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.sheet = Sheet("", [])
        self.order: Sequence[int] = ()

    def show(self, sheet: Sheet, order: Sequence[int]) -> None:
        self.beginResetModel()
        self.sheet, self.order = sheet, order
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.order)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.sheet.columns)

    def data(self, index: Index, role: int = _ROLE.DisplayRole) -> Any:
        if role not in _ANSWERED:
            return None
        own = self.sheet.columns[index.column()]
        return _answer(own.shown(self.order[index.row()]), own.style, role)

    def headerData(self, section: int, way: Qt.Orientation, role: int = _ROLE.DisplayRole) -> Any:
        if role not in _ANSWERED or way is Qt.Orientation.Vertical or section >= self.columnCount():
            return None
        return _answer(self.sheet.columns[section].title, self.sheet.columns[section].style, role)


_ANSWERED = {int(each) for each in (_ROLE.DisplayRole, _ROLE.ToolTipRole, _ROLE.TextAlignmentRole)}


def _answer(text: str, style: str, role: int) -> Any:
    if role == _ROLE.TextAlignmentRole:
        return RIGHT if style else LEFT
    return plain_tooltip(text) if role == _ROLE.ToolTipRole else text


class SheetView(QTableView):
    """The signals carry rows of the sheet. Ctrl+C copies the row in hand, or else all rows."""

    chosen = Signal(int)
    opened = Signal(int)

    def __init__(self, name: str, sortable: bool = False) -> None:
        super().__init__()
        set_up_table(self)
        self.setAccessibleName(name)
        self._model = _Model(self)
        self._widths: list[int] = []
        self.setModel(self._model)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 10)
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Interactive)
        header.setSectionsClickable(sortable)
        header.setSortIndicatorShown(sortable)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        if sortable:
            header.sortIndicatorChanged.connect(self._sort)
        self.selectionModel().currentRowChanged.connect(self._moved)
        self.activated.connect(lambda index: self.opened.emit(self._model.order[index.row()]))

    @property
    def sheet(self) -> Sheet:
        return self._model.sheet

    def show_sheet(self, sheet: Sheet) -> None:
        self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self._widths = []  # The reset resizes the view, which must not use the old ones.
        self._model.show(sheet, range(len(sheet)))
        measure, rows = self.fontMetrics().horizontalAdvance, range(min(len(sheet), _ROWS_MEASURED))
        longest = (sorted(map(each.shown, rows), key=len)[-3:] for each in sheet.columns)
        self._widths = [
            _PADDING + max(map(measure, [each.title, *texts]))
            for each, texts in zip(sheet.columns, longest, strict=True)
        ]
        self._fit()

    def full_height(self) -> int:
        rows = len(self.sheet) * self.verticalHeader().defaultSectionSize()
        bar = self.horizontalScrollBar().sizeHint().height()
        return self.horizontalHeader().sizeHint().height() + rows + bar

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not event.matches(QKeySequence.StandardKey.Copy):
            super().keyPressEvent(event)
            return
        columns = self.sheet.columns
        picked = [self._model.order[index.row()] for index in self.selectedIndexes()[:1]]
        rows = ([each.values[row] for each in columns] for row in picked or self._model.order)
        lines: list[Sequence[Value]] = [[each.title for each in columns], *rows]
        cells = (("" if v is None else str(for_spreadsheet(v)) for v in line) for line in lines)
        QApplication.clipboard().setText("\n".join(map("\t".join, cells)))

    def _fit(self) -> None:
        """Text gives way where room is short, and numbers spread where there is plenty."""
        widths, columns = list(self._widths), self.sheet.columns
        texts = [x for x in range(len(widths)) if not columns[x].style]
        room = self.viewport().width() - sum(w for x, w in enumerate(widths) if columns[x].style)
        for left, x in enumerate(sorted(texts, key=widths.__getitem__)):
            # The first column says what a row is about.
            narrowest = _NARROWEST_TEXT * (2 if x == 0 else 1)
            widths[x] = min(widths[x], max(narrowest, room // (len(texts) - left)))
            room -= widths[x]
        spare = min(40, max(0, room) // max(1, len(widths)))
        for x, width in enumerate(widths):
            self.setColumnWidth(x, width + spare)

    def _moved(self, index: QModelIndex) -> None:
        if index.isValid():
            self.chosen.emit(self._model.order[index.row()])

    def _sort(self, x: int, way: Qt.SortOrder) -> None:
        if 0 <= x < len(self.sheet.columns):
            values: Sequence[Any] = self.sheet.columns[x].values
            order = [row for row, value in enumerate(values) if value is not None]
            order.sort(key=values.__getitem__, reverse=way is Qt.SortOrder.DescendingOrder)
            self._model.show(self.sheet, order + [r for r, v in enumerate(values) if v is None])


class SheetCard(QFrame):
    def __init__(self, name: str, sortable: bool = False) -> None:
        super().__init__()
        styled(self, "card")
        self._title, self._note = Line(name, "heading"), label(role="help", wrap=True)
        self.view = SheetView(name, sortable)
        layout = column(self._title, self.view, self._note, spacing=2)
        layout.setContentsMargins(16, 12, 16, 12)
        self.setLayout(layout)

    def show_sheet(self, sheet: Sheet, hint: str = "") -> None:
        self._title.setText(sheet.title)
        self._note.setText(f"{sheet.note} {hint}".strip())
        self._note.setVisible(bool(self._note.text()))
        self.view.setAccessibleName(sheet.title)
        self.view.show_sheet(sheet)


class SheetStack(QScrollArea):
    """Short sheets, each whole, one below another."""

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        styled(self, "page")
        self._cards: list[SheetCard] = []
        self._empty = label(role="muted", wrap=True)
        self._layout = column(self._empty, None, spacing=12)
        self.setWidget(panel(self._layout))
        self.sheets: Sequence[Sheet] = ()
        self._places: Iterator[int] = iter(())
        # A sheet at a time, since all at once would stall the window.
        self.filling = QTimer(self, interval=5)
        self.filling.timeout.connect(self._fill_next)

    def show_sheets(self, sheets: Sequence[Sheet], otherwise: str) -> None:
        self.sheets = sheets
        self._empty.setText(otherwise)
        self._empty.setVisible(not sheets)
        for each in self._cards[len(sheets) :]:
            each.hide()
        self._places = iter(range(len(sheets)))
        self.filling.start()

    def _fill_next(self) -> None:
        if (place := next(self._places, None)) is None:
            self.filling.stop()
            return
        if place == len(self._cards):
            self._cards.append(SheetCard(""))
            self._layout.insertWidget(len(self._cards), self._cards[-1])
        card = self._cards[place]
        if card.view.sheet != self.sheets[place]:
            card.show_sheet(self.sheets[place])
            card.view.setFixedHeight(card.view.full_height())
        card.show()
