"""A language model's views: its perplexity by trees and by words, and the memory that it takes."""

import math

from hearwood.gui import wording
from hearwood.gui.tables import NumberTable
from hearwood.gui.watch.plot import Axis, Plot, Points, Series
from hearwood.gui.watch.views import View
from hearwood.gui.widgets import Line, row
from hearwood.storage.runs import Run

_FOREST = Series("Forest", 2)
_MEGABYTE = 2**20


class _LanguageView(View):
    def __init__(self, plot: Plot, headers: list[str]) -> None:
        super().__init__()
        self.plot, self.table, self.hint = plot, NumberTable(headers), Line(role="muted")
        self.tools.setLayout(row(self.hint))
        self.setLayout(row(self.plot, 12, self.table))


class PerTree(_LanguageView):
    def __init__(self) -> None:
        series = {"forest": _FOREST, "kneser_ney": Series("Kneser-Ney")}
        super().__init__(Plot(series, "Trees", "Perplexity"), ["Trees", "Forest", "Against KN"])

    def show_run(self, run: Run) -> None:
        text, axis = "test" if run.settings.get("test") else "heldout", _trees_axis(run)
        reports = [each for each in run.figures.get("trees", []) if each[text]]
        forest = {each["trees"]: each[text] for each in reports if each["trees"]}
        line = reports[0][f"kneser_ney_{text}"] if reports else None
        level: Points = {-1.0: line, 2 * axis.last + 1: line} if line else {}
        self.plot.show_points(
            {"forest": forest, "kneser_ney": level}, axis, "The curve starts once text is counted."
        )
        rows = [
            [str(n), wording.rate(each), wording.change(each, line)] for n, each in forest.items()
        ]
        self.table.show_rows(run.id, rows)
        self.hint.setText(_memory(run) if run.memory else _measured_on(run))


class LearningCurve(_LanguageView):
    def __init__(self) -> None:
        series = {"perplexity": _FOREST, "kneser_ney": Series("Kneser-Ney", 0)}
        plot = Plot(series, "Words of training text", "Perplexity")
        super().__init__(plot, ["Words of text", "Kneser-Ney", "Forest", "Against KN"])

    def show_run(self, run: Run) -> None:
        sizes = [each for each in run.figures.get("sizes", []) if each["perplexity"]]
        places = {math.log2(max(each["words"], 1)): each for each in sizes}
        ticks = {x: wording.count(each["words"]) for x, each in places.items()}
        last = max(places, default=4.0)
        points: dict[str, Points] = {
            key: {x: each[key] for x, each in places.items()} for key in self.plot.curves
        }
        axis = Axis(min(places) if len(places) > 1 else last - 4, last, ticks)
        self.plot.show_points(points, axis, "The smaller forests follow the whole one.")
        rows = [
            [
                f"{each['words']:,}",
                *(wording.rate(each[key]) for key in ("kneser_ney", "perplexity")),
                wording.change(each["perplexity"], each["kneser_ney"]),
            ]
            for each in sizes
        ]
        self.table.show_rows(run.id, rows)
        wanted = run.settings["learning_curve"]
        self.hint.setText(_measured_on(run) if wanted else "The learning curve was switched off.")


class Memory(_LanguageView):
    def __init__(self) -> None:
        series = {"memory": Series("Memory", 2), "swap": Series("Swap on disk", 1)}
        plot = Plot(series | {"budget": Series("Budget")}, "Trees", "MB")
        super().__init__(plot, ["Trees", "Memory in use", "Swap on disk"])

    def show_run(self, run: Run) -> None:
        reports = run.figures.get("trees", [])
        # The default budget is so large that its line would flatten the others.
        keys = ("memory", "swap", "budget") if run.settings.get("memory") else ("memory", "swap")
        points: dict[str, Points] = {
            key: {each["trees"]: each[key] / _MEGABYTE for each in reports} for key in keys
        }
        self.plot.legend["budget"].setVisible("budget" in keys)
        axis = Axis.counting(0, run.settings["trees"])
        self.plot.show_points(points, axis, "The curves start once text is counted.")
        rows = [
            [str(r["trees"]), wording.size(r["memory"]), wording.size(r["swap"])] for r in reports
        ]
        self.table.show_rows(run.id, rows)
        self.hint.setText("The program itself takes up to 300 MB beside the budget.")


def _trees_axis(run: Run) -> Axis:
    return Axis.counting(1, max(run.settings["trees"], 1))


def _measured_on(run: Run) -> str:
    if run.settings.get("test"):
        return "On up to 80,000 tokens of the test text."
    return "On held-out text, which flatters the forest. A test text would not."


def _memory(run: Run) -> str:
    if not (reports := run.figures.get("trees")):
        return ""
    return f"Budget {wording.size(reports[-1]['budget'])}, swap {wording.size(reports[-1]['swap'])}"
