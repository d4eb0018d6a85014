"""What the window asks about a choice of runs. Each answer is small, whatever the test set."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hearwood.engine.comparison.curves import View, figure_of
from hearwood.engine.comparison.differences import differing_settings
from hearwood.engine.comparison.drawing import Drawing, Inks, draw
from hearwood.engine.comparison.sheets import Sheet
from hearwood.engine.comparison.study import Arena, System, study_of
from hearwood.engine.comparison.tables import entrants_of, tables_of
from hearwood.storage.runs import Run

# Runs with their folders.
Chosen = Sequence[tuple[Run, Path]]


@dataclass(frozen=True)
class Field:
    """One test set: all its systems, and those that its results list, the baseline first."""

    title: str
    systems: Sequence[System]
    listed: Sequence[System]
    contender: System | None


@dataclass(frozen=True)
class Overview:
    fields: Sequence[Field]
    settings: Sequence[Sheet]
    notes: Sequence[str]


def overview(runs: Chosen) -> Overview:
    study = study_of(runs)
    return Overview(list(map(field_of, study.arenas)), differing_settings(study), study.notes)


def field_of(arena: Arena) -> Field:
    listed = [each.systems[0] for each in entrants_of(arena)]
    results = [entry.systems[entry.result] for g in arena.groups if (entry := g.entries[0]).systems]
    # The last run's result is set against the baseline, unless that is the baseline itself.
    rivals = [each for each in (*listed, *results) if each != listed[0]]
    return Field(arena.title, arena.systems, listed, next(reversed(rivals or listed), None))


def tables(runs: Chosen, field: int, tested: bool) -> list[Sheet]:
    arenas = study_of(runs).arenas[field : field + 1]
    return [sheet for arena in arenas for sheet in tables_of(arena, tested)]


def drawing(
    runs: Chosen, view: View, width: int, height: int, inks: Inks
) -> tuple[Drawing | None, str]:
    """Return the figure, if there is anything to draw, and its caption."""
    figure = figure_of(study_of(runs), view)
    return draw(figure, width, height, inks) if figure.panels else None, figure.note
