"""Read-only tables: of anything, and of a run's rounds."""

from collections.abc import Collection, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QHeaderView, QTableWidget, QTableWidgetItem

from hearwood.engine.experiment.report import COMBINATIONS
from hearwood.gui import wording
from hearwood.gui.widgets import plain_tooltip, styled
from hearwood.storage.runs import Run


class Table(QTableWidget):
    """Rows of text, which copy with tabs between the cells."""

    ALIGNMENT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter

    def __init__(self) -> None:
        super().__init__()
        styled(self, "table")
        self._contents: object = None
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QTableWidget.SelectionMode.ContiguousSelection)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 12)
        self.horizontalHeader().setDefaultAlignment(self.ALIGNMENT)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)

    def fill(
        self,
        headers: Sequence[str],
        rows: Sequence[Sequence[str]],
        bold: Collection[tuple[int, int]] = (),
    ) -> None:
        # Left alone when nothing is new, so that a selection outlives the next poll.
        if (headers, rows, bold) == self._contents:
            return
        self._contents = (headers, rows, bold)
        self.setColumnCount(len(headers))
        self.setHorizontalHeaderLabels(headers)
        self.setRowCount(len(rows))
        strong = self.font()
        strong.setBold(True)
        for y, cells in enumerate(rows):
            for x, text in enumerate(cells):
                item = QTableWidgetItem(text)
                item.setTextAlignment(self.ALIGNMENT)
                item.setToolTip(plain_tooltip(text))
                if (y, x) in bold:
                    item.setFont(strong)
                self.setItem(y, x, item)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not event.matches(QKeySequence.StandardKey.Copy):
            super().keyPressEvent(event)
            return
        lines: dict[int, list[str]] = {}
        for item in sorted(self.selectedItems(), key=lambda each: (each.row(), each.column())):
            lines.setdefault(item.row(), []).append(item.text())
        QApplication.clipboard().setText("\n".join(map("\t".join, lines.values())))


class SettingsTable(Table):
    """Settings' titles, and the rest of the room for their values, which may be long paths."""

    def __init__(self, values: int) -> None:
        super().__init__()
        self.setColumnCount(1 + values)
        self.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        self.horizontalHeader().setMinimumSectionSize(220)


class RoundsTable(Table):
    """The plot's numbers. The combination that won on dev is in bold."""

    ALIGNMENT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter

    def __init__(self) -> None:
        super().__init__()
        self._headers = ["Round", *COMBINATIONS.values()]
        self._scrolled_for: object = None
        self.fill(self._headers, [])
        header = self.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setMinimumSectionSize(self.fontMetrics().horizontalAdvance("100.0") + 22)
        header.ensurePolished()
        widths = map(header.sectionSizeHint, range(len(self._headers)))
        self.setFixedWidth(sum(widths) + self.verticalScrollBar().sizeHint().width())

    def show_run(self, run: Run, split: str) -> None:
        won = run.result and (run.result["round"], run.result["combination"])
        rows, bold = [], []
        for y, each in enumerate(run.rounds):
            rates = each.get(split) or {}
            rows.append([str(each["round"]), *(wording.rate(rates.get(k)) for k in COMBINATIONS)])
            bold += [(y, x) for x, k in enumerate(COMBINATIONS, 1) if (each["round"], k) == won]
        self.fill(self._headers, rows, bold)
        # The winner, or else the newest round, comes into view once; then the reader may scroll.
        if rows and (news := (run.id, len(rows), won)) != self._scrolled_for:
            self._scrolled_for = news
            self.scrollTo(self.model().index(bold[0][0] if bold else len(rows) - 1, 0))
