"""Commands that look a corpus over, and write it for other toolkits."""

from pathlib import Path
from typing import Annotated

import typer

from hearwood.commands.options import JsonOption

commands = typer.Typer()


@commands.command()
def check(
    corpus: Annotated[
        Path, typer.Argument(metavar="CORPUS", help="A corpus in any layout, or a TOML file.")
    ],
    test: Annotated[
        Path | None, typer.Option(metavar="CORPUS", help="A test set, to find what leaks.")
    ] = None,
    lexicon: Annotated[Path | None, typer.Option(metavar="FILE", help="Pronunciations.")] = None,
    lm: Annotated[Path | None, typer.Option(metavar="ARPA", help="A language model.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Count a corpus's speech and list all its problems. It fails if any would stop a run."""
    from hearwood import checking, terminal
    from hearwood.engine.corpus.problems import Severity

    with terminal.stage_bar() as progress:
        report = checking.check(corpus, test=test, lexicon=lexicon, lm=lm, progress=progress)
    checking.print_report(report, as_json)
    raise typer.Exit(1 if report.count(Severity.ERROR) else 0)


@commands.command("to-kaldi")
def to_kaldi(
    corpus: Annotated[Path, typer.Argument(metavar="CORPUS")],
    out: Annotated[Path, typer.Option("-o", "--out", metavar="DIR", help="A new folder.")],
) -> None:
    """Write a corpus in any layout as a Kaldi data folder. The recordings stay where they are."""
    from hearwood.engine.corpus.layouts import read_corpus
    from hearwood.engine.corpus.to_kaldi import write_kaldi

    write_kaldi(utterances := read_corpus(corpus), out)
    print(f"Wrote {len(utterances):,} utterances to {out}.")
