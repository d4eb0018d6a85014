"""A live plot of a few curves, with a legend that hides and shows them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, cast

from PySide6.QtCore import QEvent, QPointF, QSize, Qt
from PySide6.QtGui import QColor, QGuiApplication, QPainter, QPaintEvent, QPen, QTransform
from PySide6.QtWidgets import QAbstractButton, QGridLayout, QSizePolicy, QWidget

# isort: split
# pyqtgraph takes whichever Qt binding is loaded already.
import pyqtgraph as pg
from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols

from hearwood.gui import theme
from hearwood.gui.widgets import label, row

# Hollow, and of different shapes and sizes, so that equal values do not hide one another.
_MARKERS = (("o", 7), ("s", 11), ("t1", 12), ("d", 15), ("p", 12), ("x", 10))
_MOST_MARKERS = 20
Points = Mapping[float, float]


@dataclass(frozen=True)
class Series:
    """`look` picks a colour and a marker. Without one, it is a dashed line to measure against."""

    title: str
    look: int | None = None

    def pen(self, width: float = 2.0) -> QPen:
        colours = theme.current()
        if self.look is None:
            pen = QPen(QColor(colours.muted), 1.0, Qt.PenStyle.DashLine)
            pen.setDashPattern([5, 4])
        else:
            pen = QPen(QColor(colours.curves[self.look]), width)
        # A cosmetic pen keeps its width in a plot's scale, but counts the screen's own pixels.
        pen.setCosmetic(True)
        pen.setWidthF(pen.widthF() * QGuiApplication.primaryScreen().devicePixelRatio())
        return pen


@dataclass(frozen=True)
class Axis:
    first: float
    last: float
    ticks: Mapping[float, str]

    @classmethod
    def counting(cls, first: int, last: int, most: int = 10) -> "Axis":
        steps = (each * 10**power for power in range(9) for each in (1, 2, 5))
        step = next(each for each in steps if last <= each * most)
        ticks = range(step * math.ceil(first / step), last + 1, step)
        return cls(first, last, {number: str(number) for number in ticks})


class Plot(QWidget):
    """No text of the user's goes to pyqtgraph, which reads all text as HTML.

    The legend runs on under whatever stands `beside` the curves.
    """

    def __init__(
        self,
        series: Mapping[str, Series],
        x_title: str,
        y_title: str,
        beside: QWidget | None = None,
    ) -> None:
        super().__init__()
        self._series, self._titles = series, {"bottom": x_title, "left": y_title}
        self._points: Mapping[str, Points] = {}
        self._axis = Axis.counting(1, 1)
        self._colours: theme.Colours | None = None
        view = self._make_view()
        self.curves = {key: pg.PlotDataItem(antialias=True) for key in series}
        for curve in self.curves.values():
            self.box.addItem(curve)
        self.legend = {key: _LegendEntry(each) for key, each in series.items()}
        for entry in self.legend.values():
            entry.toggled.connect(self._draw)
        self.empty = label("", "muted")
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(view, 0, 0)
        layout.addWidget(self.empty, 0, 0, Qt.AlignmentFlag.AlignCenter)
        layout.addLayout(row(None, *self.legend.values(), None, spacing=10), 1, 0, 1, -1)
        if beside:
            layout.addWidget(beside, 0, 1)
            layout.setHorizontalSpacing(12)
        layout.setRowStretch(0, 1)
        self.setAccessibleName(f"{y_title} by {x_title}")
        self.setMinimumSize(260 + (beside.width() if beside else 0), 150)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._restyle()

    def show_points(self, points: Mapping[str, Points], axis: Axis, if_empty: str) -> None:
        self.empty.setText("" if any(points.values()) else if_empty)
        # Progress changes far more often than the curves do.
        if (points, axis) != (self._points, self._axis):
            self._points, self._axis = points, axis
            self._draw()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange and self.isVisible():
            self._restyle()

    def showEvent(self, event: QEvent) -> None:
        self._restyle()

    def _make_view(self) -> QWidget:
        # A PlotItem would take three times as long to make, with menus that are never shown.
        view: Any = pg.GraphicsLayoutWidget()
        view.setBackground(None)
        view.setProperty("role", "plot")
        view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        view.ci.setContentsMargins(1, 4, 1, 1)
        view.ci.setSpacing(0)
        self.box = view.addViewBox(0, 1, enableMouse=False, enableMenu=False)
        self.box.disableAutoRange()
        self._axes = {side: pg.AxisItem(side, linkView=self.box) for side in self._titles}
        view.addItem(left := self._axes["left"], 0, 0)
        view.addItem(self._axes["bottom"], 1, 1)
        for axis in self._axes.values():
            axis.enableAutoSIPrefix(False)
            axis.setZValue(self.box.zValue() - 1)
        left.setGrid(64)
        left.setStyle(maxTickLevel=0, tickTextOffset=6)
        left.setTickDensity(1.4)
        return cast(QWidget, view)

    def _restyle(self) -> None:
        if (colours := theme.current()) is self._colours:
            return
        self._colours = colours
        for side, title in self._titles.items():
            axis = self._axes[side]
            axis.setPen(colours.outline)
            axis.setTextPen(colours.muted)
            axis.setLabel(title, color=colours.muted)
        if self._points:
            self._draw()

    def _draw(self) -> None:
        values: list[float] = []
        for key, series in self._series.items():
            points, shown = self._points.get(key, {}), self.legend[key].isChecked()
            marked = series.look is not None and len(points) <= _MOST_MARKERS
            symbol, size = _MARKERS[series.look or 0]
            self.curves[key].setData(
                list(points), list(points.values()), pen=series.pen(), symbolSize=size,
                symbol=symbol if marked else None, symbolPen=series.pen(1.6), symbolBrush=None,
            )  # fmt: skip
            self.curves[key].setVisible(shown)
            self.legend[key].setHidden(any(self._points.values()) and not points)
            values += points.values() if shown else ()
        low, high = (min(values), max(values)) if values else (0.0, 1.0)
        margin = max(0.1 * (high - low), 0.02 * high) or 1.0
        self.box.setYRange(low - margin, high + margin, padding=0)
        self._axes["left"].setTicks(None if values else [[]])
        axis = self._axis
        self._axes["bottom"].setTicks([list(axis.ticks.items())])
        margin = max(0.25, 0.03 * (axis.last - axis.first))
        self.box.setXRange(axis.first - margin, axis.last + margin, padding=0)


class _LegendEntry(QAbstractButton):
    _SAMPLE_WIDTH = 26

    def __init__(self, series: Series) -> None:
        super().__init__(text=series.title, checkable=True, checked=True)
        self._series = series
        self.setToolTip("Show or hide this line")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return self.fontMetrics().size(0, self.text()) + QSize(self._SAMPLE_WIDTH + 8, 8)

    def paintEvent(self, event: QPaintEvent) -> None:
        centre = QPointF(self._SAMPLE_WIDTH / 2, self.height() / 2)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(1.0 if self.isChecked() else 0.35)
            font = self.font()
            font.setUnderline(self.hasFocus())
            painter.setFont(font)
            words = self.rect().adjusted(self._SAMPLE_WIDTH + 6, 0, 0, 0)
            painter.drawText(words, Qt.AlignmentFlag.AlignVCenter, self.text())
            painter.setPen(self._series.pen(1.6))
            painter.drawLine(QPointF(0, centre.y()), QPointF(self._SAMPLE_WIDTH, centre.y()))
            if self._series.look is not None:
                symbol, size = _MARKERS[self._series.look]
                painter.translate(centre)
                painter.setBrush(QColor(theme.current().card))
                painter.drawPath(QTransform.fromScale(size, size).map(Symbols[symbol]))
