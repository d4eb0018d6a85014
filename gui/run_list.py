"""The list of runs at the side of the window."""

from typing import Any

from PySide6.QtCore import QAbstractListModel, QItemSelection, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

from hearwood.gui import theme, wording
from hearwood.gui.tables import Index
from hearwood.gui.widgets import paint_empty, plain_tooltip, styled
from hearwood.storage.runs import Run, Status


class RunList(QListView):
    """`chosen` carries the id of the run that the user picked."""

    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        styled(self, "list")
        self._model = _RunsModel(self)
        self.selected: str | None = None
        self.setAccessibleName("Runs")
        self.setModel(self._model)
        self.setItemDelegate(_RunDelegate(self, self._model))
        self.setUniformItemSizes(True)
        self.setMouseTracking(True)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.selectionModel().selectionChanged.connect(self._announce)

    def show_runs(self, runs: list[Run]) -> None:
        if [run.id for run in runs] == [run.id for run in self._model.runs]:
            self._model.runs = runs
            self.viewport().update()
            return
        self._model.beginResetModel()
        self._model.runs = runs
        self._model.endResetModel()
        self.select(self.selected)

    def select(self, run_id: str | None) -> None:
        """Mark a run, or none, without sending `chosen`."""
        self.selected = run_id
        ids = [run.id for run in self._model.runs]
        if run_id in ids:
            self.setCurrentIndex(self._model.index(ids.index(run_id)))
        else:
            self.clearSelection()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._model.runs:
            paint_empty(self.viewport(), "No runs yet.")

    def _announce(self, selection: QItemSelection) -> None:
        for index in selection.indexes():
            if (run_id := self._model.runs[index.row()].id) != self.selected:
                self.selected = run_id
                self.chosen.emit(run_id)


class _RunsModel(QAbstractListModel):
    def __init__(self, parent: RunList) -> None:
        super().__init__(parent)
        self.runs: list[Run] = []

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.runs)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        run = self.runs[index.row()]
        match role:
            case Qt.ItemDataRole.DisplayRole:
                return run.name
            case Qt.ItemDataRole.AccessibleTextRole:
                return f"{run.name}, {wording.standing(run)}"
            case Qt.ItemDataRole.ToolTipRole:
                return plain_tooltip(f"{run.name}\n{wording.moment(run.created)}")
        return None


class _RunDelegate(QStyledItemDelegate):
    """Draws a run's name, under it its standing, and under that its progress."""

    def __init__(self, parent: RunList, model: _RunsModel) -> None:
        super().__init__(parent)
        self._model = model

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, 2 * option.fontMetrics.height() + 26)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        run, colours = self._model.runs[index.row()], theme.current()
        box = QRectF(option.rect).adjusted(0, 1, 0, -1)
        line = QRectF(box.x() + 10, box.y() + 9, box.width() - 20, option.fontMetrics.height())
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if option.state & QStyle.StateFlag.State_Selected:
            _fill(painter, box, colours.selected, 6)
        elif option.state & QStyle.StateFlag.State_MouseOver:
            _fill(painter, box, colours.page, 6)

        strong = QFont(option.font)
        strong.setWeight(QFont.Weight.DemiBold)
        _write(painter, line, " ".join(run.name.splitlines()), strong, colours.text)
        line.translate(0, line.height() + 3)
        dot = QRectF(line.x(), line.center().y() - 4, 8, 8)
        _fill(painter, dot, colours.of_status(run.status), 4)
        words = line.adjusted(14, 0, 0, 0)
        _write(painter, words, wording.standing(run), option.font, colours.muted)
        if run.status is Status.RUNNING:
            bar = QRectF(line.x(), line.bottom() + 4, line.width(), 3)
            _fill(painter, bar, colours.outline, 1.5)
            bar.setWidth(bar.width() * min(run.progress, 1.0))
            _fill(painter, bar, colours.busy, 1.5)
        painter.restore()


def _fill(painter: QPainter, box: QRectF, colour: str, radius: float) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(colour))
    painter.drawRoundedRect(box, radius, radius)


def _write(painter: QPainter, box: QRectF, text: str, font: QFont, colour: str) -> None:
    painter.setFont(font)
    painter.setPen(QColor(colour))
    shown = QFontMetrics(font).elidedText(text, Qt.TextElideMode.ElideMiddle, int(box.width()))
    painter.drawText(box, Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter, shown)
