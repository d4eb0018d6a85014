"""A comparison as one HTML page, which needs no other file, no network and no script."""

from collections.abc import Iterator
from dataclasses import replace

from hearwood.engine.comparison import changes
from hearwood.engine.comparison.curves import Figure, View, figure_of
from hearwood.engine.comparison.differences import differing_settings
from hearwood.engine.comparison.drawing import Inks, draw
from hearwood.engine.comparison.overview import field_of
from hearwood.engine.comparison.sheets import Sheet, as_html, escaped
from hearwood.engine.comparison.study import Study, System
from hearwood.engine.comparison.tables import tables_of
from hearwood.engine.comparison.words import Grid, aligned

_MOST_ROWS, _MOST_UTTERANCES, _MOST_WORDS = 30, 10, 200
_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Hearwood comparison</title>
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1d2421; background: #fff;
  max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.2em; border-bottom: 2px solid #1f6f54 }
h3 { margin: 1.6em 0 .4em }
h4 { margin: 1em 0 .2em }
svg { max-width: 100%; height: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25em .8em; text-align: left; border-bottom: 1px solid #dfe2dd }
th, .note, .names { color: #505955 }
.number { text-align: right }
.wide { overflow-x: auto }
.note { font-size: 90% }
.words { display: flex; flex-wrap: wrap; gap: .6em 2px }
.words bdi, mark { display: block; padding: 0 .3em; margin-bottom: 1px; border-radius: 4px;
  white-space: pre }
mark { display: inline; color: inherit }
.S { background: #fbe3b0; text-decoration: underline }
.D { background: #f3d3e5 }
.I { background: #cde5f6; font-style: italic }
</style>
<h1>Hearwood comparison</h1>
"""
_KEY = (
    "<p class=note><mark class=S>substituted</mark> <mark class=D>– deleted</mark> "
    "<mark class=I>inserted</mark></p>"
)


def as_report(study: Study, view: View, pair: tuple[System, System] | None = None) -> str:
    """On its own test set, `pair` is what is compared word by word."""
    parts = [_HEAD, *(f"<p>{escaped(note)}</p>" for note in study.notes)]
    parts += [*_figure(figure_of(study, view)), *map(as_html, differing_settings(study))]
    for arena in study.arenas:
        parts += [f"<h2>{escaped(arena.title)}</h2>", *map(as_html, tables_of(arena))]
        field = field_of(arena)
        if pair and pair[0] in field.systems:
            parts += _in_detail(*pair)
        elif field.contender:
            parts += _in_detail(field.listed[0], field.contender)
    return "\n".join([*parts, "</html>\n"])


def _figure(figure: Figure) -> Iterator[str]:
    if figure.panels:
        yield draw(figure, 960, 460, Inks()).svg()
        yield f"<p class=note>{escaped(figure.note)}</p>"


def _in_detail(first: System, second: System) -> Iterator[str]:
    before, after = (f"<bdi>{escaped(each.label)}</bdi>" for each in (first, second))
    summary = changes.utterances(first, second, changes.Query()).summary
    yield f"<h3>Word by word</h3><p>Before: {before}. After: {after}. {summary}.</p>"
    sheets = changes.speakers(first, second), changes.confusions(first, second)
    yield from (as_html(_head(sheet)) for sheet in sheets if len(sheet))
    for order, column in {"fixed": "Fixed", "broken": "Broken", "errors": "Errors"}.items():
        found = changes.utterances(first, second, changes.Query(order))
        counts = next(each.values for each in found.sheet.columns if each.title == column)
        leading = zip(found.numbers[:_MOST_UTTERANCES].tolist(), counts, strict=False)
        if numbers := [number for number, count in leading if count]:
            yield f"<h3>{changes.ORDERS[order]}</h3>{_KEY}"
        for number in numbers:
            yield f"<h4><bdi>{escaped(second.outputs.listing.ids[number])}</bdi></h4>"
            yield _words(aligned(tuple(dict.fromkeys([first, second])), second, number))


def _head(sheet: Sheet) -> Sheet:
    if len(sheet) <= _MOST_ROWS:
        return sheet
    columns = [replace(each, values=each.values[:_MOST_ROWS]) for each in sheet.columns]
    return Sheet(sheet.title, columns, f"{sheet.note} Only the first {_MOST_ROWS} rows are shown.")


def _words(grid: Grid) -> str:
    names = ["Reference", "Before", "After"] if len(grid.titles) > 2 else ["Reference", "Heard"]
    columns = ["<div class=names>" + "".join(f"<bdi>{name}</bdi>" for name in names) + "</div>"]
    for column in grid.columns[:_MOST_WORDS]:
        cells = (
            f"<bdi class={c.kind}>{escaped(c.word) or ('–' if c.kind == 'D' else ' ')}</bdi>"
            for c in column
        )
        columns.append(f"<div>{''.join(cells)}</div>")
    columns += ["…"] * (len(grid.columns) > _MOST_WORDS)
    return f"<div class=words dir={'rtl' if grid.right_to_left else 'ltr'}>{''.join(columns)}</div>"
