"""A CSV or TSV file of recordings and transcripts, such as Common Voice's."""

import csv
from collections.abc import Iterator
from pathlib import Path

from hearwood.engine.corpus.discovery import SPREADSHEETS
from hearwood.engine.corpus.listing import LONGEST_LINE, Line, Listing, filled_lines
from hearwood.engine.corpus.rows import list_rows, names_a_corpus
from hearwood.engine.errors import InputError
from hearwood.engine.formats.names import ending

_SEPARATORS = "\t|;,"
_MOST_TITLE_ROWS = 10


def list_spreadsheet(path: Path) -> Listing | None:
    """List a table, whose columns are found by name. Returns None for any other layout."""
    if ending(path) not in (*SPREADSHEETS, "txt") or path.is_dir():
        return None
    csv.field_size_limit(max(LONGEST_LINE, csv.field_size_limit()))
    listing, lines = Listing("table of recordings"), list(filled_lines(path, " "))
    for place, line in enumerate(lines[:_MOST_TITLE_ROWS]):
        for separator in _SEPARATORS:
            if names_a_corpus(names := _cells(line.text, separator)):
                return list_rows(listing, _rows(lines[place + 1 :], separator, names, listing))
    for separator in _SEPARATORS:
        tops = [_cells(line.text, separator) for line in lines[:_MOST_TITLE_ROWS]]
        files = (listing.locate(cells[0], path.parent) for cells in tops if len(cells) > 1)
        if any(map(listing.finder.find, files)):
            # LJSpeech gives the text twice, the second time with its numbers written out.
            width = min(len(cells) for cells in tops if len(cells) > 1)
            if width == 2 or (width == 3 and separator == "|"):
                names = ["path", *[""] * (width - 2), "text"]
                return list_rows(listing, _rows(lines, separator, names, listing))
    raise InputError(f"{path}: a table needs a row that names its columns, such as path and text")


def _rows(
    lines: list[Line], separator: str, names: list[str], listing: Listing
) -> Iterator[tuple[Line, dict[str, str]]]:
    for line, text in _whole_rows(lines, separator):
        cells = _cells(text, separator)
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
        texts = [line.text for line in lines[place : place + _MOST_TITLE_ROWS]]
        reader, length = csv.reader(texts, delimiter=separator, strict=True), 1
        try:
            cells = next(reader) if '"' in texts[0] else []
            if separator in ",;" or not any(separator in cell for cell in cells):
                length = max(1, reader.line_num)
        except csv.Error:
            pass
        yield lines[place], " ".join(texts[:length])
        place += length


def _cells(text: str, separator: str) -> list[str]:
    try:
        (cells,) = csv.reader([text], delimiter=separator, skipinitialspace=True, strict=True)
    except csv.Error:
        cells = text.split(separator)
    return [cell.strip() for cell in cells]
