"""Two runs' curves side by side on one scale, with the settings that differ."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QWidget

from hearwood.gui import wording
from hearwood.gui.monitor import Monitor
from hearwood.gui.schema import tabulate
from hearwood.gui.tables import SettingsTable
from hearwood.gui.wer_plot import Legend, WerPlot, split_switch, wer_range
from hearwood.gui.widgets import PAGE_MARGINS, Choice, Line, card, column, label, row
from hearwood.storage.runs import Run, Status


class Side(QWidget):
    """One half of the comparison: which run, how it did, and its curves."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.choice = Choice()
        self.choice.setAccessibleName(name)
        self.outcome = Line(role="muted")
        self.plot = WerPlot()
        self.setLayout(column(self.choice, self.outcome, self.plot, spacing=6))

    def offer(self, titles: dict[str, str]) -> None:
        chosen = self.choice.currentData()
        self.choice.clear()
        for run_id, title in titles.items():
            self.choice.addItem(title, run_id)
        self.choose(chosen)

    def choose(self, run_id: str) -> None:
        self.choice.setCurrentIndex(max(0, self.choice.findData(run_id)))


class ComparePage(QWidget):
    def __init__(self, monitor: Monitor) -> None:
        super().__init__()
        self._monitor = monitor
        self._titles: dict[str, str] = {}
        self.sides = (Side("Left run"), Side("Right run"))
        self.split = split_switch()
        self.legend = Legend()
        self.differences = SettingsTable(values=2)
        self.differences.setMinimumHeight(60)
        self._heading = label(role="heading")

        splitter = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=12)
        splitter.addWidget(card(column(row(*self.sides, spacing=24), row(None, self.legend, None))))
        splitter.addWidget(card(column(self._heading, self.differences, spacing=4)))
        splitter.setSizes([700, 290])
        layout = column(row(label("Compare runs", "title"), 16, self.split, None), spacing=12)
        layout.addWidget(splitter, 1)
        layout.setContentsMargins(*PAGE_MARGINS)
        self.setLayout(layout)

        for changed in (monitor.changed, self.split.changed, self.legend.changed):
            changed.connect(self._redraw)
        for side in self.sides:
            side.choice.activated.connect(self._redraw)

    def compare(self, run_id: str) -> None:
        """Set a run beside the newest other one, preferring one that has curves."""
        runs = self._monitor.snapshot.runs
        others = [run for run in runs.values() if run.id != run_id]
        self._offer_runs()
        self.sides[0].choose(run_id)
        self.sides[1].choose(max(others, key=lambda run: bool(run.rounds)).id)
        self._redraw()

    def _offer_runs(self) -> None:
        runs = self._monitor.snapshot.runs.values()
        titles = {run.id: f"{run.name}  ·  {wording.moment(run.created)}" for run in runs}
        # Refilling a list while it is open would move it under the pointer.
        if titles != self._titles:
            self._titles = titles
            for side in self.sides:
                side.offer(titles)

    def _redraw(self) -> None:
        self._offer_runs()
        if not self._titles:
            return
        runs = [self._monitor.snapshot.runs[side.choice.currentData()] for side in self.sides]
        split, shown = self.split.chosen(), self.legend.shown()
        y_range = wer_range(runs, split, shown)
        for side, run in zip(self.sides, runs, strict=True):
            side.outcome.setText(_outcome(run))
            side.plot.show_run(run, split, shown, y_range)
        rows = [each for each in tabulate(*(run.settings for run in runs)) if each[1] != each[2]]
        self._heading.setText("Settings that differ" if rows else "No settings differ")
        self.differences.horizontalHeader().setVisible(bool(rows))
        self.differences.fill(["Setting", *(run.name for run in runs)], rows)


def _outcome(run: Run) -> str:
    if run.status is Status.FINISHED and run.result:
        return f"{wording.rate(run.result['wer'])}% test WER  ·  {wording.winner(run)}"
    return wording.standing(run)
