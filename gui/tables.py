"""Small read-only tables: of anything, of settings, and of a plot's numbers."""

import re
from collections.abc import Collection, Iterable, Sequence

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QHeaderView, QTableView, QTableWidget, QTableWidgetItem

from hearwood.gui.widgets import plain_tooltip, styled

Index = QModelIndex | QPersistentModelIndex
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_FORMULA = re.compile(r'\s*(?:[=@"]|[-+](?![\d.,]+%?$))')


def set_up_table(table: QTableView) -> None:
    styled(table, "table")
    table.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
    table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.setTabKeyNavigation(False)
    table.verticalHeader().hide()
    table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + 12)
    table.horizontalHeader().setHighlightSections(False)
    table.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideMiddle)
    table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)


def copy_rows(rows: Iterable[Iterable[str]]) -> None:
    """Copy with tabs between the cells. None of them pastes into a spreadsheet as a formula."""

    def cell(text: str) -> str:
        return "'" * bool(_FORMULA.match(text)) + " ".join(text.split())

    QApplication.clipboard().setText("\n".join("\t".join(map(cell, each)) for each in rows))


class Table(QTableWidget):
    """Rows of text."""

    ALIGNMENT = LEFT

    def __init__(self) -> None:
        super().__init__()
        set_up_table(self)
        self._contents: tuple[Sequence[str], list[tuple[Sequence[str], list[int]]]] = ((), [])
        self.setSelectionMode(QTableWidget.SelectionMode.ContiguousSelection)
        self.horizontalHeader().setDefaultAlignment(self.ALIGNMENT)

    def fill(
        self,
        headers: Sequence[str],
        rows: Sequence[Sequence[str]],
        bold: Collection[tuple[int, int]] = (),
    ) -> None:
        # Rows that have not changed are left alone, so that a selection outlives the next poll.
        marked = [(each, [x for at, x in bold if at == y]) for y, each in enumerate(rows)]
        before = self._contents[1] if headers == self._contents[0] else []
        self._contents = (headers, marked)
        if not before:
            self.setColumnCount(len(headers))
            self.setHorizontalHeaderLabels(headers)
        self.setRowCount(len(rows))
        strong = self.font()
        strong.setBold(True)
        for y, (cells, stressed) in enumerate(marked):
            if before[y : y + 1] == [marked[y]]:
                continue
            for x, text in enumerate(cells):
                item = QTableWidgetItem(text)
                item.setTextAlignment(self.ALIGNMENT)
                item.setToolTip(plain_tooltip(text))
                if x in stressed:
                    item.setFont(strong)
                self.setItem(y, x, item)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not event.matches(QKeySequence.StandardKey.Copy):
            super().keyPressEvent(event)
            return
        lines: dict[int, list[str]] = {}
        for item in sorted(self.selectedItems(), key=lambda each: (each.row(), each.column())):
            lines.setdefault(item.row(), []).append(item.text())
        copy_rows(lines.values())


class SettingsTable(Table):
    """Settings' titles, and the rest of the room for their values, which may be long paths."""

    def __init__(self, values: int) -> None:
        super().__init__()
        self.setColumnCount(1 + values)
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Fixed)
        self.horizontalHeader().resizeSection(0, 46 * self.fontMetrics().averageCharWidth())


class NumberTable(Table):
    """A plot's numbers, in as little room as their headers need."""

    ALIGNMENT = RIGHT

    def __init__(self, headers: Sequence[str]) -> None:
        super().__init__()
        self._headers = headers
        self._scrolled_for: object = None
        self.fill(headers, [])
        width = self.fontMetrics().horizontalAdvance
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        for number, each in enumerate(headers):
            self.setColumnWidth(number, max(width(each), width("1000.0")) + 22)
        self._fit()

    def show_column(self, number: int, shown: bool) -> None:
        self.setColumnHidden(number, not shown)
        self._fit()

    def _fit(self) -> None:
        self.setFixedWidth(self.horizontalHeader().length() + 14)

    def show_rows(
        self, run_id: str, rows: Sequence[Sequence[str]], bold: Sequence[tuple[int, int]] = ()
    ) -> None:
        self.fill(self._headers, rows, bold)
        # The bold cell, or else the newest row, comes into view once; then the reader may scroll.
        if rows and (news := (run_id, len(rows), bold)) != self._scrolled_for:
            self._scrolled_for = news
            cell = self.model().index(bold[0][0] if bold else len(rows) - 1, 0)
            # A table that has just been made has no height yet.
            QTimer.singleShot(0, self, lambda: self.scrollTo(cell))
