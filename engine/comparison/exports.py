"""Writing a comparison to a file."""

from dataclasses import replace
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from hearwood.engine.comparison import changes
from hearwood.engine.comparison.curves import View, figure_of
from hearwood.engine.comparison.differences import differing_settings
from hearwood.engine.comparison.drawing import Drawing, Inks, draw
from hearwood.engine.comparison.overview import Chosen
from hearwood.engine.comparison.report import as_report
from hearwood.engine.comparison.sheets import Sheet, as_csv, as_latex
from hearwood.engine.comparison.study import Study, System, study_of
from hearwood.engine.comparison.tables import tables_of
from hearwood.engine.errors import InputError
from hearwood.storage.artefacts import written_whole


class Export(Enum):
    """Each has its title, and the usual name of its file."""

    REPORT = "Whole report as HTML", "comparison.html"
    PNG = "Figure as PNG", "curves.png"
    SVG = "Figure as SVG", "curves.svg"
    PDF = "Figure as PDF", "curves.pdf"
    CURVES = "Figure’s numbers as CSV", "curves.csv"
    LATEX = "Tables as LaTeX", "tables.tex"
    TABLES = "Tables as CSV", "tables.csv"
    UTTERANCES = "Listed utterances as CSV", "utterances.csv"
    ERRORS = "Speakers and confusions as CSV", "errors.csv"


class Shown(NamedTuple):
    """What the user is looking at."""

    runs: Chosen
    view: View = View()
    pair: tuple[System, System] | None = None
    query: changes.Query = changes.Query()


def for_paper(shown: Shown) -> Drawing:
    figure = figure_of(study_of(shown.runs), shown.view)
    if not figure.panels:
        raise InputError("There are no curves to export yet.")
    return draw(figure, 640 if len(figure.panels) == 1 else 1000, 420, Inks())


def export(shown: Shown, what: Export, path: Path) -> None:
    """Write anything but PNG and PDF, which the window paints from `for_paper`."""
    save(path, _text(shown, what).encode())


def save(path: Path, contents: bytes) -> None:
    try:
        with written_whole(path) as scratch:
            scratch.write_bytes(contents)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None


def _text(shown: Shown, what: Export) -> str:
    study = study_of(shown.runs)
    match what, shown.pair:
        case Export.REPORT, pair:
            return as_report(study, shown.view, pair)
        case Export.SVG, _:
            return for_paper(shown).svg()
        case Export.CURVES, _:
            return as_csv([figure_of(study, shown.view).sheet()])
        case Export.LATEX, _:
            return as_latex(_all_tables(study))
        case Export.TABLES, _:
            return as_csv([*_all_tables(study), *differing_settings(study)])
        case Export.UTTERANCES, (first, second):
            return as_csv([changes.utterances(first, second, shown.query, whole=True).sheet])
        case Export.ERRORS, (first, second):
            sheets = changes.speakers(first, second), changes.confusions(first, second)
            about = f"(before: {first.label}; after: {second.label})"
            return as_csv([replace(each, title=f"{each.title} {about}") for each in sheets])
    raise InputError("None of these runs has transcripts to export.")


def _all_tables(study: Study) -> list[Sheet]:
    return [
        replace(sheet, title=f"{sheet.title}. {arena.title}") if len(study.arenas) > 1 else sheet
        for arena in study.arenas
        for sheet in tables_of(arena)
    ]
