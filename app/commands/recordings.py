"""Commands that put a finished run to work on recordings."""

from pathlib import Path
from typing import Annotated

import typer

from hearwood.commands.options import JobsOption, WorkspaceOption
from hearwood.engine.errors import InputError
from hearwood.outputs import Format, Output

commands = typer.Typer()

RunArgument = Annotated[
    str, typer.Argument(metavar="RUN", help="A finished run's id or name, or an exported file.")
]
OutOption = Annotated[
    Path | None,
    typer.Option("-o", "--out", help="A file, whose ending gives the format, or a folder."),
]
FormatOption = Annotated[Format | None, typer.Option("--format", case_sensitive=False)]


@commands.command()
def transcribe(
    context: typer.Context,
    run: RunArgument,
    audio: Annotated[list[Path], typer.Argument(metavar="AUDIO...")],
    out: OutOption = None,
    wanted: FormatOption = None,
    lm: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="Rescore with this language model.")
    ] = None,
    acoustics: Annotated[
        str | None, typer.Option(metavar="RUN", help="Rescore with this run's acoustic model.")
    ] = None,
    workspace: WorkspaceOption = None,
    jobs: JobsOption = None,
) -> None:
    """Turn recordings of any length into text, CTM or subtitles, with a run's whole ensemble."""
    from hearwood import terminal
    from hearwood.engine.recognition.recordings import check_recording, name_of
    from hearwood.recogniser import Recogniser

    lengths = [check_recording(path)[0] for path in audio]
    names = [name_of(path) for path in audio]
    with Output(out, wanted, Format.TXT, names, audio) as output, terminal.stage_bar() as report:
        recogniser = Recogniser(
            run, workspace or context.obj, lm=lm, acoustics=acoustics, jobs=jobs, progress=report
        )
        for result in zip(names, recogniser.transcribe_all(audio), lengths, strict=True):
            output.add(*result)


@commands.command()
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
    with Output(out, wanted, Format.CTM, names, inputs) as output, terminal.stage_bar() as report:
        recogniser = Recogniser(run, workspace or context.obj, jobs=jobs, progress=report)
        for name, found in zip(names, recogniser.align_all(recordings.values()), strict=True):
            if isinstance(found, InputError):
                failures.append(str(found))
            else:
                output.add(name, found.words, found.seconds, found.phones)
    if failures:
        raise InputError("\n".join([f"{len(failures)} of {len(names)} not aligned:", *failures]))


@commands.command()
def export(
    context: typer.Context,
    run: RunArgument,
    out: Annotated[Path, typer.Option("-o", "--out", metavar="FILE", help="The file to write.")],
    workspace: WorkspaceOption = None,
) -> None:
    """Write a finished run as one file that transcribes and aligns on any machine."""
    from hearwood.recogniser import Recogniser

    Recogniser(run, workspace or context.obj).export(out)
