"""The curves: on the screen, and as PNG and PDF."""

import math
from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import QBuffer, QEvent, QMarginsF, QRectF, QSize, QSizeF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QHelpEvent,
    QImage,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPaintEvent,
    QPdfWriter,
    QResizeEvent,
)
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QScrollArea, QToolTip, QWidget

from hearwood.engine.comparison import overview
from hearwood.engine.comparison.curves import ALL, View
from hearwood.engine.comparison.drawing import Drawing, Inks
from hearwood.engine.experiment.report import COMBINATIONS, SPLITS
from hearwood.gui import theme
from hearwood.gui.compare.desk import Desk
from hearwood.gui.widgets import Choice, Switch, card, column, label, plain_tooltip, row, styled
from hearwood.storage.runs import Kind

_PNG_SCALE, _PIXELS_PER_INCH, _REACH, _PARTS_AT_ONCE = 3, 96, 14, 10


def as_png(drawing: Drawing) -> bytes:
    image, buffer = _blank(drawing, _PNG_SCALE), QBuffer()
    list(_painting(drawing, image))
    dots = round(_PNG_SCALE * _PIXELS_PER_INCH / 0.0254)
    image.setDotsPerMeterX(dots)
    image.setDotsPerMeterY(dots)
    image.save(buffer, "PNG")  # type: ignore[call-overload]  # The stubs ask for bytes.
    return bytes(buffer.data().data())


def as_pdf(drawing: Drawing) -> bytes:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    size = QSizeF(drawing.width, drawing.height) / _PIXELS_PER_INCH
    writer.setPageSize(
        QPageSize(size, QPageSize.Unit.Inch, "", QPageSize.SizeMatchPolicy.ExactMatch)
    )
    writer.setPageMargins(QMarginsF())
    writer.setCreator("Hearwood")
    list(_painting(drawing, writer))
    return bytes(buffer.data().data())


def _blank(drawing: Drawing, scale: float) -> QImage:
    return QImage(QSize(drawing.width, drawing.height) * scale, QImage.Format.Format_RGB32)


def _painting(drawing: Drawing, device: QPaintDevice) -> Iterator[bool]:
    """Paint a little at each step, since Qt holds the interpreter lock while it paints."""
    with QPainter(device) as painter:
        for start in range(0, len(drawing.parts), _PARTS_AT_ONCE):
            layer = QSvgRenderer(drawing.svg(slice(start, start + _PARTS_AT_ONCE)).encode())
            layer.render(painter, QRectF(0, 0, device.width(), device.height()))
            yield True


class _Picture(QWidget):
    """Shows a drawing, and the values of the points under the pointer."""

    def __init__(self) -> None:
        super().__init__()
        self.drawing: Drawing | None = None
        self._image = QImage()
        self._steps: Iterator[bool] = iter(())
        self.painting = QTimer(self, interval=0)
        self.painting.timeout.connect(self._step)

    def show_drawing(self, drawing: Drawing | None) -> None:
        """The old picture stays until the new one is whole."""
        if drawing != self.drawing:
            self.drawing = drawing
            self._steps = self._replace_image(drawing)
            self.painting.start()

    def _step(self) -> None:
        if not next(self._steps, False):
            self.painting.stop()

    def _replace_image(self, drawing: Drawing | None) -> Iterator[bool]:
        scale = self.devicePixelRatioF()
        image = _blank(drawing, scale) if drawing else QImage()
        yield from _painting(drawing, image) if drawing else ()
        image.setDevicePixelRatio(scale)
        self._image = image
        self.setMinimumHeight(drawing.height if drawing else 0)
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawImage(0, 0, self._image)

    def event(self, event: QEvent) -> bool:
        if not (isinstance(event, QHelpEvent) and self.drawing):
            return super().event(event)
        here = event.x(), event.y()
        near = [text for x, y, text in self.drawing.marks if math.dist((x, y), here) < _REACH]
        QToolTip.showText(event.globalPos(), plain_tooltip("\n".join(near)), self)
        return True


class _Frame(QScrollArea):
    changed = Signal()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.changed.emit()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange:
            self.changed.emit()


class CurvesTab(QWidget):
    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self._runs: overview.Chosen = ()
        self.split = Switch({split: split.capitalize() for split in SPLITS}, "test")
        self.layout_switch = Switch({"overlaid": "Overlaid", "apart": "Side by side"}, "overlaid")
        self.axis = Switch({"trees": "Per tree", "size": "Learning curve"}, "trees")
        self.combination = Choice()
        self.combination.setAccessibleName("Which curves")
        self.combination.setMinimumWidth(160)
        for key, title in {ALL: "All curves", **COMBINATIONS}.items():
            self.combination.addItem(title, key)
        self.picture, self.caption = _Picture(), label(role="help", wrap=True)
        self._frame = styled(_Frame(widgetResizable=True), "plot")
        self._frame.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._frame.setWidget(self.picture)
        self.picture.setAutoFillBackground(False)
        controls = row(self.split, 12, self.combination, self.axis, None, self.layout_switch)
        self.setLayout(column(card(column(controls, self._frame, self.caption, spacing=4))))

        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._redraw)
        for each in (self.split, self.axis, self.layout_switch, self._frame):
            each.changed.connect(self._soon.start)
        self.combination.currentIndexChanged.connect(lambda: self._soon.start())

    def view(self) -> View:
        apart = self.layout_switch.chosen() == "apart"
        by_size = self.axis.chosen() == "size"
        return View(self.split.chosen(), self.combination.currentData(), apart, by_size)

    def show_runs(self, runs: overview.Chosen) -> None:
        trained = sum(run.kind is Kind.ACOUSTIC for run, _ in runs)
        if [run.id for run, _ in runs] != [run.id for run, _ in self._runs]:
            # Every curve of several runs would be a thicket.
            methods = (run.settings.get("ensemble", {}).get("method") for run, _ in runs)
            strongest = "joint" if "best" in methods else "rover"
            self.combination.setCurrentIndex(self.combination.findData(strongest) * (trained > 1))
        if not trained:
            self.split.buttons["test"].setChecked(True)
        if not (sized := any(len(run.figures.get("sizes", ())) > 1 for run, _ in runs)):
            self.axis.buttons["trees"].setChecked(True)
        self._runs = runs
        self.axis.setVisible(sized)
        self.split.setVisible(bool(trained))
        self.combination.setVisible(bool(trained))
        self.layout_switch.setVisible(len(runs) > 1)
        self._soon.start()

    def _redraw(self) -> None:
        if not self.isVisible():
            return
        colours = theme.current()
        # The theme's first curve is grey, and its blue reads best.
        curves = [colours.curves[number] for number in (2, 1, 4, 3, 5, 0)]
        inks = Inks(
            colours.card, colours.text, colours.muted, colours.line, curves, self.font().family()
        )
        width = self._frame.width() - self._frame.verticalScrollBar().sizeHint().width()
        size = max(width, 200), self._frame.viewport().height()
        self._desk.ask(partial(overview.drawing, self._runs, self.view(), *size, inks), self._show)

    def showEvent(self, event: QEvent) -> None:
        self._soon.start()

    def _show(self, answer: tuple[Drawing | None, str]) -> None:
        drawing, caption = answer
        self.caption.setText(caption if drawing else caption or "There are no curves yet.")
        self.picture.show_drawing(drawing)
