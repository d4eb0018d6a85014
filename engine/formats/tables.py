"""Reading CSV and TSV."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

from hearwood.engine.errors import InputError
from hearwood.engine.formats.names import is_like_an_id
from hearwood.engine.formats.records import field_name, is_header, read_records, text_field
from hearwood.engine.formats.transcript import Segment

_SEPARATORS = "\t,;|"
MOST_TITLE_ROWS = 10
_WHISPER_COLUMNS = ["start", "end", "text"]  # in whole milliseconds
_TIME = re.compile(r"\s*\d[\d:.,]*\s*")
# An id and a separator, unlike "2020, he said" and "1,000 times".
_SEPARATED_ID = re.compile(r'"?([^\s,;|]*[^\W\d][^\s,;|]*|\d+(?![,;][\s\d]))"?(?:[,;]|\s*\|)')

_Row = tuple[int, list[str]]


def is_table(text: str) -> bool:
    """Tell whether what passes for plain text has columns, as when a spreadsheet saves it."""
    tops = _tops(text)
    if any(is_header(cells) for top in tops.values() for cells in top):
        return True
    if len(lines := tops["\t"]) < 2:
        return False
    ids = [_SEPARATED_ID.match(cells[0]) for cells in lines]
    filled = [[cell for cell in cells if cell.strip()] for cells in lines]
    return all(found and is_like_an_id(found[1]) for found in ids) or (
        2 * sum(len(cells) > 2 for cells in filled) > len(filled)
        and any(" " in cells[-1].strip() for cells in filled)
    )


def read_table(path: Path, text: str, reference: bool) -> list[Segment]:
    """Find the columns by their names. A table without a header has ids and then words."""
    if not text.strip():
        return []
    separator, names, skipped = _layout(path, text, reference)
    try:
        rows = list(_rows(text, separator))[skipped:]
    except csv.Error as error:
        if separator != "\t":
            raise InputError(f"{path}, {error}; a quotation mark may be unpaired") from None
        # Many programs write TSV with no quoting at all.
        rows = list(_rows(text, separator, quoted=False))[skipped:]
    for number, cells in rows:
        if any(cell.strip() for cell in cells[len(names) :]):
            raise InputError(
                f"{path}, line {number}: more than the {len(names)} columns expected. "
                f"Put quotation marks around text that contains {separator!r}."
            )
    rows = [(number, cells) for number, cells in rows if list(map(field_name, cells)) != names]
    records = [(n, dict(zip(names, cells + [""] * len(names), strict=False))) for n, cells in rows]
    segments = read_records(path, records, reference)
    times = (record[edge].strip() for _, record in records for edge in ("start", "end"))
    if list(filter(None, names)) == _WHISPER_COLUMNS and all(map(str.isdecimal, times)):
        return [replace(s, span=s.span and (s.span[0] / 1000, s.span[1] / 1000)) for s in segments]
    return segments


def _layout(path: Path, text: str, reference: bool) -> tuple[str, list[str], int]:
    """Return the separator, the columns' names and the number of rows before the data."""
    tops = _tops(text)
    headers = [
        (sum(map(bool, names)), -place, separator, names)
        for separator, top in tops.items()
        for place, cells in enumerate(top)
        if text_field(names := list(map(field_name, cells)), reference)
        # Further down, a short utterance could pass for a header.
        and not any(
            len(each) > 1 and all(map(str.strip, each)) and len(each) >= len(cells)
            for each in top[:place]
        )
    ]
    if headers:
        _, place, separator, names = max(headers)
        return separator, names, 1 - place
    for separator, (first, *rest) in ((each, top) for each, top in tops.items() if top):
        rows = [first, *rest]
        if len(first) in (3, 4) and all(
            len(cells) == len(first) and all(map(_TIME.fullmatch, cells[-3:-1])) for cells in rows
        ):
            return separator, ["id", *_WHISPER_COLUMNS][-len(first) :], 0
        if len(first) == 2 and all(len(cells) > 1 and len(cells[0].split()) == 1 for cells in rows):
            named = field_name(first[0]).endswith(("id", "file", "name", "path"))
            # A header in any language stands out above rows with ids.
            odd = not is_like_an_id(first[0]) and all(is_like_an_id(cells[0]) for cells in rest)
            if not (named or (odd and rest and len(first[1].split()) == 1)):
                return separator, ["id", "text"], 0
            if any(len(cells[1].split()) > 1 for cells in rest):
                return separator, ["id", "text"], 1
    raise InputError(
        f"{path}: no column is called text, transcript, hypothesis or reference. "
        "Name the columns in a first row, such as id, speaker and text."
    )


def _tops(text: str) -> dict[str, list[list[str]]]:
    """Return the first rows, as each separator would split them."""
    return {
        separator: [cells for _, cells in islice(_rows(text, separator, False), MOST_TITLE_ROWS)]
        for separator in _SEPARATORS
    }


def _rows(text: str, separator: str, quoted: bool = True) -> Iterator[_Row]:
    csv.field_size_limit(2**31 - 1)
    reader = csv.reader(
        io.StringIO(text),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    line = 1
    try:
        for cells in reader:
            if separator == "\t" and any("\t" in cell and "\n" in cell for cell in cells):
                raise csv.Error("a quotation runs over whole rows")
            if any(map(str.strip, cells)):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"line {line}: {error}") from None
