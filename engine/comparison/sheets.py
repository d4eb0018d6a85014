"""Tables whose numbers stay numbers and whose text stays text, in CSV, LaTeX and HTML."""

import csv
import html
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

Value = str | float | None
TEXT, COUNT, RATE, POINTS, PERPLEXITY, CHANCE = "", ",", ".2f", "+.2f", ".1f", ".4f"

_CONTROLS = re.compile("[\x00-\x1f\x7f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_IN_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "#$%&_{}"}
    | {mark: f"{{{mark}}}" for mark in "[]*-`'"}  # else options of \\, or halves of ligatures
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r'\texttt{"}'}
    | {"−": "$-$", "λ": r"$\lambda$"}
)


@dataclass(frozen=True)
class Column:
    """`style` is the format of its numbers."""

    title: str
    values: Sequence[Value]
    style: str = TEXT

    def shown(self, row: int) -> str:
        value = self.values[row]
        if value is None or isinstance(value, str):
            return "–" if value is None else value
        if self.style == CHANCE and value < 0.0001:
            return "<0.0001"
        return format(value, self.style if value else self.style.lstrip("+")).replace("-", "−")


@dataclass(frozen=True)
class Sheet:
    title: str
    columns: Sequence[Column]
    note: str = ""

    @classmethod
    def of(
        cls,
        title: str,
        heads: Sequence[tuple[str, str]],
        rows: Sequence[Sequence[Value]],
        note: str = "",
    ) -> "Sheet":
        """Take each column's title and style, and the values by rows."""
        columns = [Column(n, [row[x] for row in rows], style) for x, (n, style) in enumerate(heads)]
        return cls(title, columns, note)

    def __len__(self) -> int:
        return len(self.columns[0].values) if self.columns else 0

    def shown(self) -> Iterator[list[str]]:
        return ([column.shown(row) for column in self.columns] for row in range(len(self)))


def printable(text: str) -> str:
    """Blank out what XML forbids, and what would turn the text around it back to front."""
    return _CONTROLS.sub(" ", text)


def escaped(text: str) -> str:
    return html.escape(printable(text))


def as_csv(sheets: Sequence[Sheet]) -> str:
    """Write one sheet bare, or several under their titles. The byte-order mark is for Excel."""
    out = io.StringIO()
    writer = csv.writer(out)
    for sheet in sheets:
        rows: list[Sequence[Value]] = [[column.title for column in sheet.columns]]
        rows += zip(*(column.values for column in sheet.columns), strict=True)
        framed = [[sheet.title], *rows, []] if len(sheets) > 1 else rows
        writer.writerows(map(for_spreadsheet, row) for row in framed)
    return "\ufeff" + out.getvalue()


def as_latex(sheets: Iterable[Sheet]) -> str:
    lines = ["% Needs no packages. Scripts other than Latin need XeLaTeX or LuaLaTeX, and a font."]
    for sheet in sheets:
        sides = "".join("r" if column.style else "l" for column in sheet.columns)
        rows = [[column.title for column in sheet.columns], *sheet.shown()]
        head, *body = (" & ".join(map(_for_latex, row)) + r" \\" for row in rows)
        # LaTeX numbers the tables itself.
        caption = ". ".join(filter(None, [re.sub(r"^Table \d\. ", "", sheet.title), sheet.note]))
        lines += ["", r"\begin{table}[htbp]", r"\centering\small"]
        lines += [rf"\caption{{{_for_latex(caption)}}}", rf"\begin{{tabular}}{{{sides}}}"]
        lines += [r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}", r"\end{table}"]
    return "\n".join(lines) + "\n"


def as_html(sheet: Sheet) -> str:
    def line(tag: str, texts: Iterable[str]) -> str:
        cells = (
            f"<{tag}{' class=number' if column.style else ''}><bdi>{escaped(text)}</bdi></{tag}>"
            for column, text in zip(sheet.columns, texts, strict=True)
        )
        return f"<tr>{''.join(cells)}</tr>\n"

    rows = line("th", (column.title for column in sheet.columns))
    rows += "".join(line("td", texts) for texts in sheet.shown())
    note = f"<p class=note>{escaped(sheet.note)}</p>" if sheet.note else ""
    return f"<h3>{escaped(sheet.title)}</h3>\n<div class=wide><table>\n{rows}</table></div>{note}"


def for_spreadsheet(value: Value) -> Value:
    if not isinstance(value, str):
        return None if value is None else round(value, 6)
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _for_latex(text: str) -> str:
    return printable(text).translate(_IN_LATEX)
