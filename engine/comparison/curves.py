"""The lines of a comparison's figure, with bands over seeds."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from statistics import fmean
from typing import Any, NamedTuple

from hearwood.engine.comparison.outputs import Outputs
from hearwood.engine.comparison.sheets import COUNT, RATE, TEXT, Sheet
from hearwood.engine.comparison.study import Arena, Group, Study, curve_of
from hearwood.engine.experiment.report import COMBINATIONS
from hearwood.storage.runs import Kind

ALL = "all"
WORDS = "Words of training text"  # the one axis that is logarithmic
_MODELS = {"perplexity": "Forest", "kneser_ney": "Kneser-Ney"}


class View(NamedTuple):
    """Which curves are drawn. With `apart`, each run has a panel of its own.

    With `by_size`, perplexity goes by the size of the training text instead of by trees.
    """

    split: str = "test"
    combination: str = ALL
    apart: bool = False
    by_size: bool = False


class Point(NamedTuple):
    """The mean over seeds, and the least and the most. A level has no `x`."""

    x: int | None
    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Series:
    label: str
    points: Sequence[Point]
    colour: int = 0
    dash: int = 0

    @property
    def level(self) -> bool:
        return self.points[0].x is None


@dataclass(frozen=True)
class Panel:
    """`extent` holds the values of every panel on the same test set."""

    title: str
    x_title: str
    y_title: str
    series: Sequence[Series]
    extent: tuple[float, float]


@dataclass(frozen=True)
class Figure:
    panels: Sequence[Panel]
    note: str

    def sheet(self) -> Sheet:
        heads = [("Panel", TEXT), ("Measure", TEXT), ("Line", TEXT)]
        heads += [("Round, trees or words", COUNT), ("Mean", RATE), ("Least", RATE), ("Most", RATE)]
        rows = [
            (panel.title, panel.y_title, series.label, *point)
            for panel in self.panels
            for series in panel.series
            for point in series.points
        ]
        return Sheet.of("Curves", heads, rows)


def figure_of(study: Study, view: View) -> Figure:
    panels, notes = list[Panel](), list[str]()
    for arena in study.arenas:
        if any(len(group.entries) > 1 for group in arena.groups):
            notes.append("A line is the mean over seeds, and its band runs from least to most.")
        for title, groups in _on_like_data(arena, view.split, notes):
            panels += _panels(title, groups, view)
    return Figure(panels, " ".join(dict.fromkeys(notes)))


def over_seeds(group: Group, step: str, value: Callable[[Mapping[str, Any]], Any]) -> list[Point]:
    """Return a point for each `step` at which every seed has a value."""
    curves = [{row.get(step): value(row) for row in curve_of(each.run)} for each in group.entries]
    found = {x: [own.get(x) for own in curves] for x in curves[0] if x is not None}
    known = {x: [v for v in values if v is not None] for x, values in found.items()}
    return [Point(x, fmean(v), min(v), max(v)) for x, v in known.items() if len(v) == len(curves)]


def rates(group: Group, split: str, combination: str) -> list[Point]:
    return over_seeds(group, "round", lambda row: (row.get(split) or {}).get(combination))


def perplexities(group: Group, model: str = "") -> list[Point]:
    """Return the forest's by its number of trees, or with "kneser_ney_" that model's."""
    return over_seeds(group, "trees", lambda r: r.get(f"{model}test") or r.get(f"{model}heldout"))


def learning_curve(group: Group, model: str) -> list[Point]:
    """Return the "perplexity" of the forest, or that of "kneser_ney", by words of text."""
    rows = (row for each in group.entries for row in each.run.figures.get("sizes", ()))
    shares: dict[float, list[Mapping[str, Any]]] = {}
    for row in filter(itemgetter(model), rows):
        shares.setdefault(row["share"], []).append(row)
    whole = (own for own in shares.values() if len(own) == len(group.entries))
    found = ((own[0]["words"], [row[model] for row in own]) for own in whole)
    return [Point(words, fmean(v), min(v), max(v)) for words, v in found]


def error_rate(outputs: Outputs, title: str) -> float:
    own = outputs.aligned(title)
    return 100 * int(own.errors.sum()) / max(1, int(own.words.sum()))


def _on_like_data(
    arena: Arena, split: str, notes: list[str]
) -> Iterator[tuple[str, Sequence[Group]]]:
    if split == "test" or arena.language:
        yield arena.title, arena.groups
        return
    alike: dict[str, list[Group]] = {}
    for group in arena.groups:
        if group.run.kind is Kind.ACOUSTIC:
            alike.setdefault(group.entries[0].sets.get("data", group.run.id), []).append(group)
        else:
            notes.append("Imported systems have only a test set.")
    for groups in alike.values():
        if len({each.sets.get(split) for group in groups for each in group.entries}) > 1:
            notes.append(f"The runs drew different {split} utterances from one corpus.")
        yield "Training set" if split == "train" else "Dev set", groups


def _panels(title: str, groups: Sequence[Group], view: View) -> list[Panel]:
    apart = view.apart or len(groups) == 1
    lines = [list(_lines(group, view, apart)) for group in groups]
    values = [value for own in lines for each in own for p in each.points for value in p[2:]]
    if not values:
        return []
    axes, extent = _axes(groups[0], view), (min(values), max(values))
    if apart:
        return [
            Panel(f"{group.label} · {title}", *axes, own, extent)
            for group, own in zip(groups, lines, strict=True)
            if own
        ]
    series = []
    for colour, (group, own) in enumerate(zip(groups, lines, strict=True)):
        for each in own:
            kind = f": {each.label}" * (group.run.kind is not Kind.IMPORTED)
            series.append(replace(each, label=group.label + kind, colour=colour))
    return [Panel(title, *axes, series, extent)]


def _axes(group: Group, view: View) -> tuple[str, str]:
    if group.run.kind is Kind.LANGUAGE:
        return WORDS if view.by_size else "Trees", "Perplexity"
    in_characters = any(s.outputs.characters for s in group.entries[0].systems.values())
    return "Round", "CER (%)" if in_characters else "WER (%)"


def _lines(group: Group, view: View, apart: bool) -> Iterator[Series]:
    if group.run.kind is Kind.IMPORTED:
        entry = group.entries[0]
        for number, title in enumerate(entry.systems if apart else [entry.result]):
            rate = error_rate(entry.systems[title].outputs, title)
            yield Series(title, [Point(None, rate, rate, rate)], number, 1)
    elif group.run.kind is Kind.LANGUAGE and view.by_size:
        for number, (key, title) in enumerate(_MODELS.items()):
            if points := learning_curve(group, key):
                yield Series(title, points, number, number)
    elif group.run.kind is Kind.LANGUAGE:
        if grown := [point for point in perplexities(group) if point.x]:
            yield Series("Forest", grown)
        if plain := perplexities(group, "kneser_ney_"):
            yield Series("Kneser-Ney", [plain[-1]._replace(x=None)], 1, 1)
    else:
        for number, (key, title) in enumerate(reversed(COMBINATIONS.items())):
            # The last pass is where the joint curve leads.
            views = ALL, key, "joint" if key == "last_pass" else key
            if view.combination in views and (points := rates(group, view.split, key)):
                # The last pass is a single point, so the solid line goes to the next.
                yield Series(title, points, number, max(0, number - 1) * (view.combination == ALL))
