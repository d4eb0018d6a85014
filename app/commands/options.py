"""What all the commands share."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

WorkspaceOption = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Where runs are kept. By default, your user data folder."),
]
JobsOption = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Threads to use. By default, every core.")
]
SchedulerOption = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="A Dask scheduler, whose workers share this file system."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]


def warn(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"hearwood: warning: {note}", file=sys.stderr)
