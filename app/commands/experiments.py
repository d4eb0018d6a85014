"""Commands that run experiments, in the window or in the foreground."""

from pathlib import Path
from typing import Annotated

import typer

from hearwood.commands.options import JobsOption, JsonOption, SchedulerOption, WorkspaceOption
from hearwood.resources import DEMO_EXPERIMENT

commands = typer.Typer()


def window(context: typer.Context, workspace: WorkspaceOption = None) -> None:
    """A workbench for ensembles in speech recognition. Without a command, it opens the window."""
    context.obj = workspace
    if context.invoked_subcommand is None:
        _open_window(workspace, None)


@commands.command()
def demo(
    context: typer.Context,
    headless: Annotated[
        bool, typer.Option("--headless", help="Print the result instead of opening the window.")
    ] = False,
    workspace: WorkspaceOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Train and test five Boosting rounds on the built-in synthetic corpus."""
    if headless or as_json or jobs or scheduler:
        run(context, DEMO_EXPERIMENT, workspace, jobs, scheduler, as_json)
    else:
        _open_window(workspace or context.obj, DEMO_EXPERIMENT)


@commands.command()
def run(
    context: typer.Context,
    experiment: Annotated[Path, typer.Argument(metavar="EXPERIMENT.toml")],
    workspace: WorkspaceOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run an experiment of any kind in the foreground, or pick it up where it stopped."""
    from hearwood import experiments, terminal

    with terminal.live_progress() as watch:
        finished = experiments.run_all(experiment, workspace or context.obj, jobs, watch, scheduler)
    terminal.print_runs(finished, as_json)


def _open_window(workspace: Path | None, experiment: Path | None) -> None:
    from hearwood.engine.experiment.kinds import load_settings
    from hearwood.gui.launch import open_window
    from hearwood.storage.workspace import Workspace

    start = load_settings(experiment) if experiment else None
    raise typer.Exit(open_window(Workspace(workspace), start))
