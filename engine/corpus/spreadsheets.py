"""A CSV or TSV file of recordings and transcripts, such as Common Voice's."""

import csv
from collections.abc import Iterator
from pathlib import Path

from hearwood.engine.corpus.cells import SEPARATORS, Header, cells_of, find_header, without_hint
from hearwood.engine.corpus.discovery import SPREADSHEETS
from hearwood.engine.corpus.listing import Line, Listing, filled_lines
from hearwood.engine.corpus.rows import list_rows, names_a_corpus
from hearwood.engine.errors import InputError
from hearwood.engine.formats.names import ending
from hearwood.engine.formats.tables import MOST_TITLE_ROWS

_MOST_LINES_IN_A_ROW = 10


def list_spreadsheet(path: Path) -> Listing | None:
    """List a table, whose columns are found by name. Returns None for any other layout."""
    if ending(path) not in (*SPREADSHEETS, "txt") or path.is_dir():
        return None
    listing, lines = Listing("table of recordings"), without_hint(list(filled_lines(path, " ")))
    header = find_header(lines, names_a_corpus) or _implied_header(lines, listing)
    if not header:
        raise InputError(
            f"{path}: a table needs a row that names its columns, such as path and text"
        )
    return list_rows(listing, _rows(lines[header.below :], header.separator, header.names, listing))


def _implied_header(lines: list[Line], listing: Listing) -> Header | None:
    """Name the columns of a table that has only recordings and their words."""
    for separator in SEPARATORS:
        split = (cells_of(line.text, separator) for line in lines[:MOST_TITLE_ROWS])
        tops = [cells for cells in split if len(cells) > 1]
        files = (listing.locate(cells[0], lines[0].path.parent) for cells in tops)
        if any(map(listing.finder.find, files)):
            width = min(map(len, tops))
            while width > 2 and not any(cells[width - 1] for cells in tops):
                width -= 1
            # LJSpeech gives the text twice, the second time with its numbers written out.
            if width == 2 or (width == 3 and separator == "|"):
                return Header(separator, ["path", *[""] * (width - 2), "text"], 0)
    return None


def _rows(
    lines: list[Line], separator: str, names: list[str], listing: Listing
) -> Iterator[tuple[Line, dict[str, str]]]:
    for line, text in _whole_rows(lines, separator):
        cells = cells_of(text, separator)
        if any(cells[len(names) :]):
            listing.complain(
                f"{line}: more than the {len(names)} columns expected; "
                f"put quotation marks around text that contains {separator!r}"
            )
        elif any(cells) and cells != names:
            yield line, dict(zip(names, cells + [""] * len(names), strict=False))


def _whole_rows(lines: list[Line], separator: str) -> Iterator[tuple[Line, str]]:
    """Join the lines of a cell with line breaks. Common Voice's stray quotes join nothing."""
    place = 0
    while place < len(lines):
        texts = [line.text for line in lines[place : place + _MOST_LINES_IN_A_ROW]]
        reader, length = csv.reader(texts, delimiter=separator, strict=True), 1
        try:
            cells = next(reader) if '"' in texts[0] else []
            if separator in ",;" or not any(separator in cell for cell in cells):
                length = max(1, reader.line_num)
        except csv.Error:
            pass
        yield lines[place], " ".join(texts[:length])
        place += length
