"""The `hearwood` command. Each command loads only what it needs."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from hearwood.engine.errors import USER_ERRORS, InputError
from hearwood.engine.progress import Cancelled
from hearwood.outputs import Format, Output
from hearwood.resources import DEMO_EXPERIMENT

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

WorkspaceOption = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Where runs are kept. By default, your user data folder."),
]
JobsOption = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Threads to use. By default, every core.")
]
RunArgument = Annotated[
    str, typer.Argument(metavar="RUN", help="A finished run's id or name, or an exported file.")
]
OutOption = Annotated[
    Path | None,
    typer.Option("-o", "--out", help="A file, whose ending gives the format, or a folder."),
]
FormatOption = Annotated[Format | None, typer.Option("--format", case_sensitive=False)]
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
    from hearwood import experiments, terminal

    with terminal.live_progress() as watch:
        finished = experiments.run(experiment, workspace or context.obj, jobs, watch)
    terminal.print_run(finished, as_json)


@app.command()
def transcribe(
    context: typer.Context,
    run: RunArgument,
    audio: Annotated[list[Path], typer.Argument(metavar="AUDIO...")],
    out: OutOption = None,
    wanted: FormatOption = None,
    lm: Annotated[
        Path | None, typer.Option(metavar="ARPA", help="Rescore with this language model.")
    ] = None,
    workspace: WorkspaceOption = None,
    jobs: JobsOption = None,
) -> None:
    """Turn recordings of any length into text, CTM or subtitles, with a run's whole ensemble."""
    from hearwood import terminal
    from hearwood.engine.recognition.recordings import check_recording, name_of
    from hearwood.recogniser import Recogniser

    lengths = [check_recording(path) for path in audio]
    names = [name_of(path) for path in audio]
    with Output(out, wanted, Format.TXT, names, audio) as output, terminal.Batch(names) as batch:
        recogniser = Recogniser(
            run, workspace or context.obj, lm=lm, jobs=jobs, progress=batch.report
        )
        for name, path, seconds in zip(batch, audio, lengths, strict=True):
            output.add(name, recogniser.transcribe(path), seconds)


@app.command()
def align(
    context: typer.Context,
    run: RunArgument,
    source: Annotated[Path, typer.Argument(metavar="AUDIO|CORPUS")],
    transcript: Annotated[
        Path | None, typer.Argument(metavar="[TEXT]", help="A file with the recording's words.")
    ] = None,
    out: OutOption = None,
    wanted: FormatOption = None,
    workspace: WorkspaceOption = None,
    jobs: JobsOption = None,
) -> None:
    """Time the words of a recording's transcript, or of a whole corpus, as CTM or TextGrid."""
    from hearwood import terminal
    from hearwood.engine.recognition.forced import transcribed_recordings
    from hearwood.recogniser import Recogniser

    recordings, failures = transcribed_recordings(source, transcript), []
    names, inputs = list(recordings), [source, transcript or source]
    with Output(out, wanted, Format.CTM, names, inputs) as output, terminal.Batch(names) as batch:
        recogniser = Recogniser(run, workspace or context.obj, jobs=jobs, progress=batch.report)
        for name in batch:
            try:
                found = recogniser.align(*recordings[name])
            except InputError as error:
                failures.append(str(error))
            else:
                output.add(name, found.words, found.seconds, found.phones)
    if failures:
        raise InputError("\n".join([f"{len(failures)} of {len(names)} not aligned:", *failures]))


@app.command()
def export(
    context: typer.Context,
    run: RunArgument,
    out: Annotated[Path, typer.Option("-o", "--out", metavar="FILE", help="The file to write.")],
    workspace: WorkspaceOption = None,
) -> None:
    """Write a finished run as one file that transcribes and aligns on any machine."""
    from hearwood.recogniser import Recogniser

    Recogniser(run, workspace or context.obj).export(out)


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
