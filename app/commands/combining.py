"""Commands that write transcripts: combine and convert."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer

from hearwood.commands.options import JsonOption, warn
from hearwood.commands.transcript_options import (
    CaseOption,
    EquivalentsOption,
    FormatOption,
    IdsOption,
    NormaliseOption,
    OutOption,
    SystemsArgument,
    WholeOption,
    normalisation_of,
)
from hearwood.engine.combination.members import Method, Pooling
from hearwood.engine.errors import InputError
from hearwood.engine.progress import Progress
from hearwood.outputs import Format, Output

commands = typer.Typer()


@commands.command()
def combine(
    systems: SystemsArgument,
    out: OutOption = None,
    method: Annotated[
        Method, typer.Option(case_sensitive=False, help="How to choose the words.")
    ] = Method.ROVER,
    tune: Annotated[
        Path | None,
        typer.Option(
            metavar="FOLDER", help="Fit the method on a folder with the same systems and a ref.txt."
        ),
    ] = None,
    lm: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="A language model, for the learned method.")
    ] = None,
    alpha: Annotated[
        float | None,
        typer.Option(min=0, max=1, help="ROVER's weight of frequency against confidence (0.3)."),
    ] = None,
    null_confidence: Annotated[
        float | None, typer.Option(min=0, max=1, help="ROVER's confidence in no word (0.7).")
    ] = None,
    confidence: Annotated[
        Pooling | None,
        typer.Option(case_sensitive=False, help="How ROVER pools confidences (sum)."),
    ] = None,
    scale: Annotated[
        float | None, typer.Option(help="The power to which MBR raises posteriors (1).")
    ] = None,
    normalise: NormaliseOption = None,
    equivalents: EquivalentsOption = None,
    case_sensitive: CaseOption = False,
    ids: IdsOption = None,
    whole: WholeOption = False,
    wanted: FormatOption = None,
    as_json: JsonOption = False,
) -> None:
    """Combine systems' outputs, of any formats, into a better one."""
    from hearwood import combining

    if as_json and not out:
        raise InputError("With --json, the words need a file: give -o OUT.")
    normalisation = normalisation_of(normalise, equivalents, case_sensitive)
    reference, dev = combining.dev_files(tune, systems) if tune else (None, [])
    inputs = filter(None, [*systems, reference, *dev, lm, equivalents])
    with Output(out, wanted, Format.TXT, [], inputs) as output, _progress(method) as progress:
        result = combining.combine(
            systems,
            method,
            tune=tune,
            lm=lm,
            normalisation=normalisation,
            alpha=alpha,
            null_confidence=null_confidence,
            confidence=confidence,
            scale=scale,
            ids=ids,
            whole=whole,
            lattices=output.format is Format.SLF,
            progress=progress,
        )
        cautions = output.add_transcript(result.transcript)
    warn([*result.transcript.notes, *cautions])
    if as_json:
        print(
            json.dumps(
                {"out": str(out), "method": method, "normalisation": asdict(normalisation)}
                | result.summary()
            )
        )
    elif result.dev_wer is not None:
        fitted = f", with {json.dumps(result.settings)}" if result.settings else ", cross-validated"
        print(f"WER on {tune}: {result.dev_wer:.2f}%{fitted}", file=sys.stderr)


@commands.command()
def convert(
    source: Annotated[Path, typer.Argument(metavar="IN", help="A file or folder of any format.")],
    out: OutOption = None,
    normalise: NormaliseOption = None,
    equivalents: EquivalentsOption = None,
    ids: IdsOption = None,
    wanted: FormatOption = None,
) -> None:
    """Write a transcript in another format."""
    from hearwood import scoring

    rewrite = normalisation_of(normalise, equivalents, False).apply
    with Output(out, wanted, Format.TXT, [], filter(None, [source, equivalents])) as output:
        transcript = scoring.read_transcript(source, ids=ids)
        segments = tuple(replace(each, heard=rewrite(each.heard)) for each in transcript.segments)
        warn([*transcript.notes, *output.add_transcript(replace(transcript, segments=segments))])


@contextmanager
def _progress(method: Method) -> Iterator[Progress | None]:
    """Only learning takes long enough to be worth loading a progress bar for."""
    if method is not Method.LEARNED:
        yield None
        return
    from hearwood.terminal import stage_bar

    with stage_bar() as report, (progress := Progress(report)).stage("learning", 1):
        yield progress
