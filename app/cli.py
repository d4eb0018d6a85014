"""The `hearwood` command. Each command loads only what it needs."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from hearwood.engine.errors import USER_ERRORS
from hearwood.engine.progress import Cancelled
from hearwood.resources import DEMO_EXPERIMENT

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

WorkspaceOption = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Where runs are kept. By default, your user data folder."),
]
JobsOption = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Threads to use. By default, every core.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]


@app.callback(invoke_without_command=True)
def window(context: typer.Context, workspace: WorkspaceOption = None) -> None:
    """A workbench for ensembles in speech recognition. Without a command, it opens the window."""
    context.obj = workspace
    if context.invoked_subcommand is None:
        _open_window(workspace, None)


@app.command()
def demo(
    context: typer.Context,
    headless: Annotated[
        bool, typer.Option("--headless", help="Print the result instead of opening the window.")
    ] = False,
    workspace: WorkspaceOption = None,
    jobs: JobsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Train and test five Boosting rounds on the built-in synthetic corpus."""
    if headless or as_json or jobs:
        run(context, DEMO_EXPERIMENT, workspace, jobs, as_json)
    else:
        _open_window(workspace or context.obj, DEMO_EXPERIMENT)


@app.command()
def run(
    context: typer.Context,
    experiment: Annotated[Path, typer.Argument(metavar="EXPERIMENT.toml")],
    workspace: WorkspaceOption = None,
    jobs: JobsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run an experiment in the foreground, or pick it up where it stopped."""
    from hearwood import api, terminal

    with terminal.live_progress() as watch:
        finished = api.run(experiment, workspace or context.obj, jobs, watch)
    terminal.print_run(finished, as_json)


def _open_window(workspace: Path | None, experiment: Path | None) -> None:
    from hearwood.engine.experiment.settings import load_experiment
    from hearwood.gui.launch import open_window
    from hearwood.storage.workspace import Workspace

    start = load_experiment(experiment) if experiment else None
    raise typer.Exit(open_window(Workspace(workspace), start))


def main() -> None:
    try:
        app(prog_name="hearwood")
    except USER_ERRORS as error:
        sys.exit(f"hearwood: {error}")
    except Cancelled:
        sys.exit("hearwood: the run was cancelled. Run it again to pick it up where it stopped.")
