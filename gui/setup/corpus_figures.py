"""A corpus in numbers: its totals, its sets and its utterances' lengths."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QGridLayout, QLayout, QWidget

from hearwood.engine.setup.report import Lengths, Report, amount_of_speech, percentage
from hearwood.gui import theme
from hearwood.gui.widgets import card, column, label, plain_tooltip, row

_COLUMNS = {
    "Speech": "",
    "Speakers": "",
    "Utterances": "",
    "Unknown": "The share of running words that the language model lacks.",
    "Guessed": "The share of running words that the lexicon lacks.",
}


class Histogram(QWidget):
    def __init__(self, lengths: Lengths) -> None:
        super().__init__()
        self._lengths = lengths
        self.setFixedHeight(34 + self.fontMetrics().height())
        self.setAccessibleName("Utterances by length")

    def paintEvent(self, event: QPaintEvent) -> None:
        counts, colours = self._lengths.counts, theme.current()
        width, floor = self.width() / len(counts), self.height() - self.fontMetrics().height()
        with QPainter(self) as painter:
            painter.fillRect(QRectF(0, floor, self.width(), 1), QColor(colours.outline))
            for place, count in enumerate(counts):
                height = max(1, floor * count / max(counts)) if count else 0
                bar = QRectF(place * width, floor - height, width - 1, height)
                painter.fillRect(bar, QColor(colours.accent))
            painter.setPen(QColor(colours.muted))
            end, bottom = len(counts) * self._lengths.step, Qt.AlignmentFlag.AlignBottom
            painter.drawText(self.rect(), bottom | Qt.AlignmentFlag.AlignLeft, "0")
            painter.drawText(self.rect(), bottom | Qt.AlignmentFlag.AlignHCenter, f"{end / 2:g}")
            last = f"{end:g}{'+' * (self._lengths.longest > end)} s"
            painter.drawText(self.rect(), bottom | Qt.AlignmentFlag.AlignRight, last)


def figures_card(report: Report) -> QWidget:
    totals = {
        "of speech": amount_of_speech(report.seconds),
        "speakers": f"{report.speakers:,}",
        "utterances": f"{report.utterances:,}",
        "words": f"{report.words:,}",
    }
    tiles = (column(label(x, "heading"), label(y, "help"), spacing=0) for y, x in totals.items())
    lengths = report.lengths
    spread = (
        f"Utterances last {lengths.shortest:.1f} to {lengths.longest:.1f} s, "
        f"{lengths.median:.1f} s at the median."
    )
    origins = label(_origins(report), "help", wrap=True)
    histogram = column(Histogram(lengths), label(spread, "help", wrap=True), spacing=0)
    return card(column(row(*tiles), _table(report), origins, histogram, spacing=10))


def _table(report: Report) -> QLayout:
    grid = QGridLayout()
    grid.setVerticalSpacing(3)
    rows = [
        [
            amount_of_speech(each.seconds),
            *(f"{count:,}" for count in (each.speakers, each.utterances)),
            *map(percentage, (each.unknown, each.guessed)),
        ]
        for each in report.sets
    ]
    for y, each in enumerate(report.sets, 1):
        grid.addWidget(label(each.name.capitalize()), y, 0)
    for x, (title, meaning) in enumerate(_COLUMNS.items()):
        if any(cells[x] != percentage(None) for cells in rows):
            header = label(title, "help")
            header.setToolTip(plain_tooltip(meaning))
            for y, cell in enumerate([header, *(label(cells[x]) for cells in rows)]):
                grid.addWidget(cell, y, x + 1, Qt.AlignmentFlag.AlignRight)
    return grid


def _origins(report: Report) -> str:
    layouts = dict.fromkeys(each.layout for each in report.sets if each.layout)
    origins = f"Read as: {'; '.join(layouts)}."
    if held := [each.name for each in report.sets if not each.layout]:
        # A speaker who is in two sets counts in each of them.
        by_speaker = report.utterances > report.speakers == sum(x.speakers for x in report.sets)
        manner = ", by speaker" if by_speaker else ""
        origins += f" Held out of training{manner}: {' and '.join(held)}."
    return origins
