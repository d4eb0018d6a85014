"""What the commands for transcripts share."""

import gc
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from hearwood.outputs import Format

ReferenceArgument = Annotated[
    Path, typer.Argument(metavar="REF", help="The reference's file or folder.")
]
SystemsArgument = Annotated[
    list[Path], typer.Argument(metavar="HYP...", help="A file or folder for each system.")
]
OutOption = Annotated[
    Path | None,
    typer.Option("-o", "--out", help="A file, whose ending gives the format, or a folder."),
]
FormatOption = Annotated[Format | None, typer.Option("--format", case_sensitive=False)]
NormaliseOption = Annotated[
    list[str] | None,
    typer.Option(
        "--normalise",
        "--normalize",
        metavar="punctuation|numbers|all",
        help="Drop punctuation, spell out English numbers, or both.",
    ),
]
EquivalentsOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Spellings that count as one, a group a line: okay, ok"),
]
CaseOption = Annotated[
    bool, typer.Option("--case-sensitive", help="Tell capital letters from small ones.")
]
OptionalOption = Annotated[
    bool, typer.Option("--optional-words", help="Forgive the absence of a (word) in parentheses.")
]
FragmentsOption = Annotated[
    bool, typer.Option("--fragments", help="Let a frag- match the word that it begins or ends.")
]
CharactersOption = Annotated[
    bool, typer.Option("--characters", help="Count characters instead of words.")
]
SpeakersOption = Annotated[
    str,
    typer.Option(
        metavar="prefix|wsj|FILE", help="How ids name speakers, or a file of 'id speaker' lines."
    ),
]
SkipOption = Annotated[
    bool, typer.Option("--skip-missing", help="Leave out utterances that a system lacks.")
]
IdsOption = Annotated[
    bool | None,
    typer.Option(
        "--ids/--no-ids",
        help="Whether lines of plain text begin with an id. By default, the files tell.",
    ),
]
WholeOption = Annotated[
    bool, typer.Option("--whole", help="Take each input as one recording, whatever its ids.")
]


def warn(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"hearwood: warning: {note}", file=sys.stderr)


@contextmanager
def uncollected() -> Iterator[None]:
    """Pause the search for cycles. Transcripts are many small objects, and hold none."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
