"""The corpus page: what the recordings hold, and every problem with what to do about it."""

from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QProgressBar, QScrollArea, QWidget

from hearwood.engine.corpus.problems import SKIPPABLE, Severity
from hearwood.engine.setup.report import Finding, Report
from hearwood.gui import theme
from hearwood.gui.setup.corpus_figures import figures_card
from hearwood.gui.widgets import (
    PAGE_MARGINS,
    Line,
    Message,
    button,
    card,
    column,
    label,
    panel,
    row,
)

_GLIMPSED = 2
_EXAMPLE = """my recordings/
    anna/
        take1.wav
        take1.txt
        take2.wav
        take2.txt
    ben/
        …"""


class _Mark(QWidget):
    """A round sign whose character tells the severity as well as its colour does."""

    def __init__(self, severity: Severity) -> None:
        super().__init__()
        self._severity = severity
        self.setFixedSize(18, 18)
        self.setAccessibleName(severity)
        self.setToolTip(severity.capitalize())

    def paintEvent(self, event: QPaintEvent) -> None:
        colours = theme.current()
        colour, sign = {
            Severity.ERROR: (colours.error, "×"),
            Severity.WARNING: (colours.warning, "!"),
            Severity.NOTE: (colours.muted, "i"),
        }[self._severity]
        font = self.font()
        font.setBold(True)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colour))
            painter.drawEllipse(self.rect())
            painter.setPen(QColor(colours.card))
            painter.setFont(font)
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, sign)


class FindingCard(QWidget):
    """One kind of problem. `home` is a folder that all paths share, and is left out of them."""

    def __init__(self, finding: Finding, home: str) -> None:
        super().__init__()
        self.finding = finding
        self.texts = [each.text.replace(home, "") for each in finding.problems]
        heading = row(_Mark(finding.severity), label(finding.fault.title, wrap=True))
        heading.setStretch(1, 1)
        self._list: Message | None = None
        self._fold = button(f"Show {finding.count:,}", self._toggle, "quiet")
        heading.addWidget(self._fold)
        self._body = column(heading, label(finding.advice, "help", wrap=True), spacing=4)
        glimpsed = self.texts[:_GLIMPSED] if finding.severity is not Severity.NOTE else []
        self._glimpses = [Line(text) for text in glimpsed]
        for each in self._glimpses:
            self._body.addWidget(each)
        self.setLayout(column(card(self._body)))
        if finding.severity is Severity.ERROR and finding.count <= _GLIMPSED:
            self._toggle()

    def _toggle(self) -> None:
        if not self._list:
            self._list = Message("alert" if self.finding.severity is Severity.ERROR else "notice")
            self._body.addWidget(self._list)
        unfolded, rest = not self._list.toPlainText(), self.finding.count - len(self.texts)
        more = [f"and {rest:,} more, which hearwood check --json lists"] if rest else []
        self._list.say("\n".join([*self.texts, *more]) if unfolded else "")
        self._fold.setText("Hide" if unfolded else f"Show {self.finding.count:,}")
        for each in self._glimpses:
            each.setVisible(not unfolded)


class CorpusPage(QScrollArea):
    skip_wanted = Signal()

    def __init__(self, look_again: Callable[[], None], choose: Callable[[], None]) -> None:
        super().__init__(widgetResizable=True)
        self._look_again, self._choose = look_again, choose
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.report: Report | None = None
        self.findings: list[FindingCard] = []
        self._progress: tuple[Line, QProgressBar] | None = None
        self.show_nothing()

    def show_nothing(self) -> None:
        how = (
            "Drop a folder of recordings here. Each needs a text file of the same name that holds "
            "its words. A folder for each speaker lets Hearwood test on voices it has not heard."
        )
        others = (
            "Also read as they are: TextGrids, CSV or TSV lists, Common Voice, Kaldi, SphinxTrain, "
            "LibriSpeech, NeMo and Lhotse."
        )
        layout = column(
            *(label("No corpus yet", "heading"), label(how, wrap=True), label(_EXAMPLE, "muted")),
            *(
                label(others, "help", wrap=True),
                row(button("Choose a folder…", self._choose), None),
            ),
            spacing=10,
        )
        self._show([card(layout)])

    def show_progress(self, stage: str, share: float) -> None:
        if not self._progress:
            line, bar = Line(role="muted"), QProgressBar(textVisible=False)
            self._show([card(column(label("Checking the corpus", "heading"), line, bar))])
            self._progress = line, bar
        self._progress[0].setText(stage)
        self._progress[1].setValue(round(100 * share))

    def show_failure(self, cause: str) -> None:
        message = Message("alert")
        self._show([message, card(self._verdict("The check did not finish."))])
        message.say(cause)

    def show_report(self, report: Report, home: str) -> None:
        errors = [each for each in report.findings if each.severity is Severity.ERROR]
        verdict = self._verdict(_in_a_word(report))
        if report.sets and any(each.fault in SKIPPABLE for each in errors):
            verdict.addLayout(
                row(button("Leave out faulty utterances", self.skip_wanted.emit), None)
            )
        findings = [FindingCard(each, home) for each in report.findings]
        figures = [figures_card(report)] if report.sets else []
        # What stops the run comes before the figures, so that it is never out of sight.
        self._show([card(verdict), *findings[: len(errors)], *figures, *findings[len(errors) :]])
        self.report, self.findings = report, findings

    def _verdict(self, text: str) -> QBoxLayout:
        again = button("Check again", self._look_again, "quiet")
        heading = row(label(text, "heading", wrap=True), again)
        heading.setStretch(0, 1)
        return column(heading)

    def _show(self, parts: list[QWidget]) -> None:
        self.report, self.findings, self._progress = None, [], None
        _, _, right, bottom = PAGE_MARGINS
        # The old page may hold the very button that was pressed.
        if old := self.takeWidget():
            old.hide()
            old.setParent(self)
            old.deleteLater()
        self.setWidget(panel(column(*parts, None), margins=(6, 0, right - 10, bottom)))


def _in_a_word(report: Report) -> str:
    if errors := report.count(Severity.ERROR):
        return "One problem stops the run" if errors == 1 else f"{errors:,} problems stop the run"
    if warnings := report.count(Severity.WARNING):
        return f"Ready, with {'one warning' if warnings == 1 else f'{warnings:,} warnings'}"
    return "Ready to run"
