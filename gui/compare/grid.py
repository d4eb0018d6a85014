"""Words in aligned columns, which wrap like text and run in their script's direction."""

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
)
from PySide6.QtWidgets import QToolTip, QWidget

from hearwood.engine.comparison.words import GAP, LOST, SAID, WON, Cell, Grid
from hearwood.engine.scoring.alignment import DELETED, INSERTED, SUBSTITUTED
from hearwood.gui import theme
from hearwood.gui.widgets import plain_tooltip

# Places in the theme's colour-blind-safe curves. Each kind also has a mark that needs no colour.
_TINTS = {SUBSTITUTED: 1, DELETED: 3, INSERTED: 2, WON: 4}
MEANINGS = {SUBSTITUTED: "substituted", DELETED: "deleted", INSERTED: "inserted"}
MEANINGS |= {WON: "won the vote", LOST: "outvoted"}
_PADDING, _BETWEEN_LINES = 12, 12
_CENTRED = Qt.AlignmentFlag.AlignCenter


class WordGrid(QWidget):
    """`picked` carries the cell that was clicked, or reached by the arrow keys."""

    picked = Signal(object)

    def __init__(self, name: str, confidences: bool = False) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.grid = Grid([], [], False)
        self._confidences = confidences
        self._widths: list[int] = []
        self._boxes: list[QRectF] = []
        self._names = self._row = 0
        self._current: int | None = None

    def show_grid(self, grid: Grid) -> None:
        self.grid, self._current = grid, None
        measure = self.fontMetrics().horizontalAdvance
        texts = ({_text(cell) for cell in column} for column in grid.columns)
        self._widths = [_PADDING + round(1.08 * max(map(measure, own))) for own in texts]
        self._arrange()

    def box_of(self, column: int, row: int) -> QRectF:
        box = self._boxes[column]
        return QRectF(box.x(), box.y() + row * self._row, box.width(), self._row)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if found := self._at(event.position()):
            self._pick(*found)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        onward = -1 if self.grid.right_to_left else 1
        moves: dict[int, int] = {Qt.Key.Key_Right: onward, Qt.Key.Key_Left: -onward}
        if event.key() not in moves or not self._boxes:
            super().keyPressEvent(event)
            return
        column = 0 if self._current is None else self._current + moves[event.key()]
        self._pick(min(max(column, 0), len(self._boxes) - 1), 0)

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QHelpEvent):
            return super().event(event)
        line, text = len(self.grid.titles) * self._row + _BETWEEN_LINES, ""
        if found := self._at(QPointF(event.pos())):
            text = _described(self.grid.titles[found[1]], self.grid.columns[found[0]][found[1]])
        elif (row := event.y() % line // max(1, self._row)) < len(self.grid.titles):
            text = self.grid.titles[row]
        QToolTip.showText(event.globalPos(), plain_tooltip(text), self)
        return True

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, seen, metrics = theme.current(), QRectF(event.rect()), self.fontMetrics()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(colours.muted))
            for top in {box.y() for box in self._boxes} or {0}:
                for row, title in enumerate(self.grid.titles):
                    box = QRectF(0, top + row * self._row, self._names, self._row)
                    if box.intersects(seen):
                        name = metrics.elidedText(
                            title, Qt.TextElideMode.ElideMiddle, self._names - 8
                        )
                        painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, name)
            for column, whole in enumerate(self._boxes):
                for row, cell in enumerate(
                    self.grid.columns[column] if whole.intersects(seen) else ()
                ):
                    if (box := self.box_of(column, row)).intersects(seen):
                        self._paint_cell(painter, box.adjusted(1, 1, -1, -1), cell)
            if self._current is not None:
                painter.setPen(QColor(colours.accent))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawRoundedRect(
                    self._boxes[self._current].adjusted(0.5, 0.5, -0.5, -0.5), 5, 5
                )

    def _paint_cell(self, painter: QPainter, box: QRectF, cell: Cell) -> None:
        colours, font = theme.current(), QFont(self.font())
        painter.setPen(Qt.PenStyle.NoPen)
        if cell.kind in _TINTS:
            tint = QColor(colours.curves[_TINTS[cell.kind]])
            tint.setAlphaF(0.14 if cell.kind == WON else 0.3)
            painter.setBrush(tint)
            painter.drawRoundedRect(box, 4, 4)
        if self._confidences and cell.confidence is not None:
            bar = QRectF(box.x() + 4, box.bottom() - 2.5, (box.width() - 8) * cell.confidence, 2)
            painter.fillRect(bar, QColor(colours.outline if cell.kind == LOST else colours.accent))
        font.setWeight(QFont.Weight.DemiBold if cell.kind == SAID else QFont.Weight.Normal)
        font.setUnderline(cell.kind == SUBSTITUTED)
        font.setItalic(cell.kind == INSERTED)
        font.setStrikeOut(cell.kind == LOST and bool(cell.word))
        painter.setFont(font)
        painter.setPen(QColor(colours.muted if cell.kind == LOST else colours.text))
        painter.drawText(box, _CENTRED, _text(cell))

    def _arrange(self) -> None:
        metrics, titles = self.fontMetrics(), self.grid.titles
        self._row = metrics.height() + 7
        longest = max(map(metrics.horizontalAdvance, filter(None, titles)), default=-12)
        self._names = min(longest + 12, self.width() * 3 // 8)
        room, tall = self.width() - self._names, len(titles) * self._row
        self._boxes, x, y = [], 0, 0
        for wanted in self._widths:
            width = min(wanted, room)
            if x + width > room:
                x, y = 0, y + tall + (_BETWEEN_LINES if len(titles) > 1 else 2)
            left = room - x - width if self.grid.right_to_left else x
            self._boxes.append(QRectF(self._names + left, y, width, tall))
            x += width
        self.setFixedHeight(y + tall)
        self.update()

    def _at(self, point: QPointF) -> tuple[int, int] | None:
        for column, box in enumerate(self._boxes):
            if box.contains(point):
                return column, min(int(point.y() - box.y()) // self._row, len(self.grid.titles) - 1)
        return None

    def _pick(self, column: int, row: int) -> None:
        self._current = column
        self.update()
        self.picked.emit(self.grid.columns[column][row])


def _text(cell: Cell) -> str:
    return cell.word or ("" if cell.kind == GAP else "–")


def _described(title: str, cell: Cell) -> str:
    lines = [title, cell.word or "no word", MEANINGS.get(cell.kind, "")]
    lines += [f"{cell.span[0]:.2f} to {cell.span[1]:.2f} s"] if cell.span else []
    lines += [] if cell.confidence is None else [f"confidence {cell.confidence:.2f}"]
    return "\n".join(filter(None, lines))
