"""What the commands for transcripts share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hearwood.engine.errors import InputError
from hearwood.outputs import Format

if TYPE_CHECKING:
    from hearwood.engine.scoring.normalisation import Normalisation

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


def normalisation_of(
    steps: list[str] | None, equivalents: Path | None, keep_case: bool
) -> "Normalisation":
    from hearwood.engine.scoring.normalisation import Normalisation, read_equivalents

    chosen = {step.strip().lower() for given in steps or () for step in given.split(",")}
    for step in sorted(chosen - {"punctuation", "numbers", "all", "none"}):
        raise InputError(f"--normalise: should be punctuation, numbers or all, not '{step}'")
    return Normalisation(
        keep_case,
        punctuation=bool(chosen & {"punctuation", "all"}),
        numbers=bool(chosen & {"numbers", "all"}),
        equivalents=read_equivalents(equivalents) if equivalents else (),
    )
