"""The cells of tables as people and spreadsheets write them."""

import csv
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hearwood.engine.corpus.listing import LONGEST_LINE, Line
from hearwood.engine.formats.tables import MOST_TITLE_ROWS

SEPARATORS = "\t|;,"
csv.field_size_limit(max(LONGEST_LINE, csv.field_size_limit()))


class Header(NamedTuple):
    """`below` is the place of the first line after it."""

    separator: str
    names: list[str]
    below: int


def find_header(lines: Sequence[Line], fits: Callable[[list[str]], bool]) -> Header | None:
    for place, line in enumerate(lines[:MOST_TITLE_ROWS]):
        for separator in SEPARATORS:
            if fits(names := cells_of(line.text, separator)):
                return Header(separator, names, place + 1)
    return None


def cells_of(text: str, separator: str) -> list[str]:
    """Split a row. Quotation marks that do not enclose a cell are text."""
    try:
        (cells,) = csv.reader([text], delimiter=separator, skipinitialspace=True, strict=True)
    except csv.Error:
        cells = text.split(separator)
    return [cell.strip() for cell in cells]


def without_hint(lines: list[Line]) -> list[Line]:
    """Drop the first line if it only tells Excel the separator."""
    return lines[1:] if lines and lines[0].text.strip('"')[:-1] == "sep=" else lines
