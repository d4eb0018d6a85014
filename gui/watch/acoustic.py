"""An ensemble's views: its error rates round by round, and how its weights spread."""

from PySide6.QtWidgets import QHeaderView

from hearwood.engine.experiment.report import COMBINATIONS, SPLITS
from hearwood.gui import wording
from hearwood.gui.tables import NumberTable, Table
from hearwood.gui.watch.plot import Axis, Plot, Points, Series
from hearwood.gui.watch.views import View
from hearwood.gui.widgets import Choice, Line, Switch, label, row
from hearwood.storage.runs import Run

_DECILES = {"Heaviest": (10, 3), "Top tenth": (9, 1), "Median": (5, 2), "Lightest": (0, 0)}


class ErrorRates(View):
    """The combination that won on dev is in bold."""

    def __init__(self) -> None:
        super().__init__()
        series = {key: Series(title, n) for n, (key, title) in enumerate(COMBINATIONS.items())}
        series["round_one"] = Series("Round one")
        self.table = NumberTable(["Round", *COMBINATIONS.values()])
        self.plot = Plot(series, "Round", "WER (%)", beside=self.table)
        self.split = Switch({split: split.capitalize() for split in SPLITS}, "test")
        self.split.changed.connect(lambda: self.show_run(self._run))
        self.tools.setLayout(row(None, self.split))
        self.setLayout(row(self.plot))

    def show_run(self, run: Run) -> None:
        self._run, axis = run, _rounds_axis(run)
        rates = {each["round"]: each.get(self.split.chosen()) or {} for each in run.rounds}
        points: dict[str, Points] = {
            key: {n: own[key] for n, own in rates.items() if own.get(key) is not None}
            for key in COMBINATIONS
        }
        if (first := points["member"].get(1)) is not None:
            points["round_one"] = {0: first, 2 * axis.last: first}
        self.plot.show_points(points, axis, "The curves appear after the first round.")
        won = run.result and (run.result["round"], run.result["combination"])
        rows = [
            [str(n), *(wording.rate(own.get(k)) for k in COMBINATIONS)] for n, own in rates.items()
        ]
        cells = ((y, x, n, k) for y, n in enumerate(rates) for x, k in enumerate(COMBINATIONS, 1))
        self.table.show_rows(run.id, rows, [(y, x) for y, x, *cell in cells if tuple(cell) == won])
        self.table.show_column(len(COMBINATIONS), bool(points["last_pass"]))


class Weights(View):
    """The weights that each round leaves for the next, as multiples of their mean."""

    def __init__(self) -> None:
        super().__init__()
        series = {title: Series(title, look) for title, (_, look) in _DECILES.items()}
        self.plot = Plot(series, "After round", "Weight (mean = 1)")
        self.plot.setFixedWidth(self.plot.layout().sizeHint().width())  # type: ignore[union-attr]
        self.table = Table()
        self.table.setColumnCount(4)
        for number in (0, 1):
            self.table.horizontalHeader().setSectionResizeMode(
                number, QHeaderView.ResizeMode.ResizeToContents
            )
        self.table.horizontalHeader().setMaximumSectionSize(260)
        self.round = Choice()
        self.round.setAccessibleName("Round")
        self.round.setMinimumContentsLength(3)
        self.round.activated.connect(lambda: self.show_run(self._run))
        hint = Line("The heaviest utterances are often mislabelled.", "muted")
        self.tools.setLayout(row(hint, label("After round", "muted"), self.round))
        self.setLayout(row(self.plot, 12, self.table))

    def show_run(self, run: Run) -> None:
        self._run = run
        details = ((each["round"], each.get("details", {})) for each in run.rounds)
        weights = {number: own["weights"] for number, own in details if own.get("weights")}
        points: dict[str, Points] = {
            title: {number: own["deciles"][decile] for number, own in weights.items()}
            for title, (decile, _) in _DECILES.items()
        }
        absent = "All utterances weigh the same." if run.rounds else "Weights follow round one."
        self.plot.show_points(points, _rounds_axis(run), absent)
        # The newest round shows, unless the reader has gone back to an earlier one.
        if self.round.count() != len(weights):
            place, last = self.round.currentIndex(), self.round.count() - 1
            self.round.clear()
            self.round.addItems(list(map(str, weights)))
            newest = len(weights) - 1
            self.round.setCurrentIndex(newest if place == last else min(place, newest))
        heaviest = list(weights.values())[self.round.currentIndex()]["heaviest"] if weights else []
        rows = [(u["id"], f"{u['weight']:.2f}", u["said"], u["heard"] or "") for u in heaviest]
        self.table.fill(["Utterance", "Weight", "Transcript", "Heard"], rows)


def _rounds_axis(run: Run) -> Axis:
    return Axis.counting(1, max(run.settings["ensemble"]["rounds"], len(run.rounds)))
