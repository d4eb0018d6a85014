"""The plot of word error rate per round, and its legend."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from PySide6.QtCore import QEvent, QPointF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen, QTransform
from PySide6.QtWidgets import QAbstractButton, QGridLayout, QSizePolicy, QWidget

# isort: split
# pyqtgraph takes whichever Qt binding is loaded already.
import pyqtgraph as pg
from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols

from hearwood.engine.experiment.report import COMBINATIONS, SPLITS
from hearwood.gui import theme
from hearwood.gui.widgets import Switch, label, row
from hearwood.storage.runs import Run

ROUND_ONE = "round_one"
# Hollow, and of different shapes and sizes, so that equal rates do not hide one another.
_MARKERS = (("o", 7), ("s", 11), ("t1", 12), ("d", 15), ("p", 12), ("x", 10))
_MOST_ROUND_TICKS = 12


def points(run: Run, split: str, combination: str) -> dict[int, float]:
    """Return a combination's WER by round, without the rounds that have none."""
    rates = {each["round"]: (each.get(split) or {}).get(combination) for each in run.rounds}
    return {number: wer for number, wer in rates.items() if wer is not None}


def wer_range(runs: Sequence[Run], split: str, shown: Collection[str]) -> tuple[float, float]:
    """Return a y range that holds every curve shown, and the line of round one."""
    rates = [wer for run in runs for key in shown for wer in points(run, split, key).values()]
    rates += [wer for run in runs if (wer := _round_one(run, split)) is not None]
    if not rates:
        return 0.0, 10.0
    margin = max(0.1 * (max(rates) - min(rates)), 0.3)
    return min(rates) - margin, max(rates) + margin


def split_switch() -> Switch:
    return Switch({split: split.capitalize() for split in SPLITS}, "test")


def _round_one(run: Run, split: str) -> float | None:
    return points(run, split, "member").get(1)


def _pen(key: str, width: float = 2.0) -> QPen:
    colours = theme.current()
    if key == ROUND_ONE:
        pen = QPen(QColor(colours.muted), 1.0, Qt.PenStyle.DashLine)
        pen.setDashPattern([5, 4])
    else:
        colour = colours.curves[list(COMBINATIONS).index(key) % len(colours.curves)]
        pen = QPen(QColor(colour), width)
    pen.setCosmetic(True)
    return pen


def _marker(key: str) -> tuple[str, int]:
    return _MARKERS[list(COMBINATIONS).index(key) % len(_MARKERS)]


class WerPlot(QWidget):
    """One run's curves. No text of the user's goes to pyqtgraph, which reads all text as HTML."""

    def __init__(self) -> None:
        super().__init__()
        self._view = pg.PlotWidget(background=None, enableMenu=False)
        self._view.setProperty("role", "plot")
        self._view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.plot = self._view.getPlotItem()
        self.plot.setMouseEnabled(x=False, y=False)
        self.plot.hideButtons()
        self.plot.showGrid(y=True, alpha=0.25)
        self.plot.getAxis("left").enableAutoSIPrefix(False)
        self.plot.getAxis("left").setStyle(maxTickLevel=0, tickTextOffset=6)
        self.plot.getAxis("left").setTickDensity(1.4)
        self.round_one = pg.InfiniteLine(angle=0)
        self.plot.addItem(self.round_one)
        self.curves = {key: self.plot.plot(antialias=True) for key in COMBINATIONS}
        self._empty = label("", "muted")
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._view, 0, 0)
        layout.addWidget(self._empty, 0, 0, Qt.AlignmentFlag.AlignCenter)
        self.setMinimumSize(260, 150)
        self._view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._drawn: object = None
        self._restyle()

    def show_run(
        self, run: Run, split: str, shown: Collection[str], y_range: tuple[float, float]
    ) -> None:
        # Progress changes far more often than the curves do.
        drawing = (run.id, run.rounds, split, shown, y_range)
        if drawing == self._drawn:
            return
        self._drawn = drawing
        for key, curve in self.curves.items():
            rates = points(run, split, key)
            curve.setData(list(rates), list(rates.values()))
            curve.setVisible(key in shown)
        first = _round_one(run, split)
        self.round_one.setVisible(first is not None and ROUND_ONE in shown)
        self.round_one.setValue(first or 0.0)
        self._empty.setText("" if run.rounds else "The curves appear after the first round.")
        self.plot.getAxis("left").setTicks(None if run.rounds else [[]])
        self._set_rounds(_last_round(run.settings, run.rounds))
        self.plot.setYRange(*y_range, padding=0)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.StyleChange:
            self._restyle()

    def _set_rounds(self, last: int) -> None:
        step = next(
            (each for each in (1, 2, 5, 10) if last <= each * _MOST_ROUND_TICKS),
            math.ceil(last / _MOST_ROUND_TICKS),
        )
        ticks = [(number, str(number)) for number in range(step, last + 1, step)]
        self.plot.getAxis("bottom").setTicks([ticks])
        margin = max(0.25, 0.03 * last)
        self.plot.setXRange(1 - margin, last + margin, padding=0)

    def _restyle(self) -> None:
        colours = theme.current()
        for side, title in (("left", "WER (%)"), ("bottom", "Round")):
            axis = self.plot.getAxis(side)
            axis.setPen(colours.outline)
            axis.setTextPen(colours.muted)
            axis.setLabel(title, color=colours.muted)
        self.round_one.setPen(_pen(ROUND_ONE))
        for key, curve in self.curves.items():
            symbol, size = _marker(key)
            curve.setPen(_pen(key))
            curve.setSymbol(symbol)
            curve.setSymbolSize(size)
            curve.setSymbolPen(_pen(key, 1.6))
            curve.setSymbolBrush(None)


def _last_round(settings: Mapping[str, Any], rounds: Sequence[Mapping[str, Any]]) -> int:
    planned: int = settings.get("ensemble", {}).get("rounds", 1)
    return max([planned, *(each["round"] for each in rounds)])


class Legend(QWidget):
    """The key to the curves. A click on an entry hides its curve or brings it back."""

    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        labels = {**COMBINATIONS, ROUND_ONE: "Round one"}
        self.entries = {key: _LegendEntry(key, text) for key, text in labels.items()}
        for entry in self.entries.values():
            entry.toggled.connect(self.changed)
        self.setLayout(row(*self.entries.values(), spacing=10))

    def shown(self) -> list[str]:
        return [key for key, entry in self.entries.items() if entry.isChecked()]


class _LegendEntry(QAbstractButton):
    _SAMPLE_WIDTH = 26

    def __init__(self, key: str, text: str) -> None:
        super().__init__(text=text, checkable=True, checked=True)
        self._key = key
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
            painter.setPen(_pen(self._key, 1.6))
            painter.drawLine(QPointF(0, centre.y()), QPointF(self._SAMPLE_WIDTH, centre.y()))
            if self._key != ROUND_ONE:
                symbol, size = _marker(self._key)
                painter.translate(centre)
                painter.setBrush(QColor(theme.current().card))
                painter.drawPath(QTransform.fromScale(size, size).map(Symbols[symbol]))
