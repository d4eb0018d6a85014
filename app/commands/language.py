"""Commands that train language models and put them to work."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from hearwood.commands.options import JobsOption, JsonOption, SchedulerOption, warn
from hearwood.engine.errors import InputError

commands = typer.Typer(
    name="lm", help="Train language models, and rescore with them.", no_args_is_help=True
)

_OTHER_FORMATS = {".ctm", ".trn", ".stm", ".srt", ".vtt", ".json", ".csv", ".gz", ".lm", ".arpa"}

ModelArgument = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A model from `lm train`, or an ARPA file.")
]
MemoryOption = Annotated[
    str | None,
    typer.Option(metavar="SIZE", help="A budget such as 512M. By default, half of what is free."),
]
ProseOption = Annotated[
    bool, typer.Option("--prose", help="Drop the text's punctuation, as from transcripts.")
]


@commands.command()
def train(
    text: Annotated[
        list[Path],
        typer.Argument(metavar="TEXT...", help="A sentence a line. Several are interpolated."),
    ],
    output: Annotated[
        Path,
        typer.Option(
            "-o", "--output", metavar="MODEL", help="With --trees 0, it may end in .arpa[.gz]."
        ),
    ],
    heldout: Annotated[
        Path | None,
        typer.Option(metavar="TEXT", help="Tunes the forest, and never enters its counts."),
    ] = None,
    order: Annotated[int | None, typer.Option(metavar="N", help="2 to 6. By default 5.")] = None,
    trees: Annotated[
        int | None, typer.Option(metavar="N", help="By default 48. 0 is Kneser-Ney alone.")
    ] = None,
    plain: Annotated[bool, typer.Option("--plain", help="The forest as published.")] = False,
    sample: Annotated[
        float | None, typer.Option(metavar="SHARE", help="Of the n-grams, for each tree.")
    ] = None,
    vocabulary: Annotated[
        int | None, typer.Option(metavar="N", help="Keep only the N commonest words.")
    ] = None,
    prose: ProseOption = False,
    memory: MemoryOption = None,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Of the trees' random choices.")] = 1,
    as_json: JsonOption = False,
) -> None:
    """Train a random forest language model. Run it again to resume, or to add trees."""
    from hearwood.language import train_language_model
    from hearwood.terminal import stage_bar

    given: dict[str, Any] = {"heldout": heldout, "order": order, "trees": trees, "plain": plain}
    given |= {"sample": sample, "vocabulary": vocabulary, "memory": memory, "prose": prose}
    settings = {name: value for name, value in given.items() if value is not None}
    with stage_bar() as report:
        done = train_language_model(
            text, output, seed=seed, jobs=jobs, scheduler=scheduler, report=report, **settings
        )
    warn(done.cautions)
    if as_json:
        print(json.dumps({"model": str(output)} | asdict(done), indent=1))
        return
    print(f"{done.words:,} words, {done.unknown:,} of them <unk>; {done.vocabulary:,} distinct.")
    if len(text) > 1:
        for path, share in zip(text, done.shares, strict=True):
            print(f"Weight {share:.3f}: {path}")
    if (last := done.last).heldout:
        forest = f"{last.heldout:.2f} with {last.trees} trees, " if last.trees else ""
        print(f"Held-out perplexity: {forest}{last.kneser_ney_heldout:.2f} with Kneser-Ney.")
    print(f"Saved {output} ({output.stat().st_size / 2**20:,.1f} MB).")


@commands.command()
def perplexity(
    model: ModelArgument,
    text: Annotated[Path, typer.Argument(metavar="TEXT", help="A sentence a line.")],
    prose: ProseOption = False,
    memory: MemoryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure how well a model predicts a text."""
    from hearwood import language

    found = language.perplexity(language.load_language_model(model, memory), text, prose)
    if as_json:
        print(json.dumps(asdict(found), indent=1))
        return
    print(f"Perplexity {found.perplexity:.2f} on {found.tokens:,} tokens.")
    if found.oov:
        share, without = found.oov / found.tokens, found.perplexity_without_oov
        print(f"Unknown words: {found.oov:,} ({share:.2%}). Without them it is {without:.2f}.")


@commands.command()
def rescore(
    model: ModelArgument,
    nbest: Annotated[
        Path, typer.Argument(metavar="NBEST", help="An ESPnet or Kaldi folder, or JSON lines.")
    ],
    output: Annotated[
        Path,
        typer.Option(
            "-o", "--output", metavar="OUT", help="`id words` lines, or whole lists in a .jsonl."
        ),
    ],
    tune: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Lists like the input, with a ref.txt, for weights."),
    ] = None,
    memory: MemoryOption = None,
    as_json: JsonOption = False,
) -> None:
    """Rescore another recogniser's N-best lists."""
    from hearwood import language
    from hearwood.engine.formats.nbest import as_json_lines, is_nbest, is_part_of
    from hearwood.storage.artefacts import written_whole

    beside = nbest.parent / "ref.txt"  # a .jsonl file's references
    if any(is_part_of(output, given) for given in (model, nbest, tune, beside) if given):
        raise InputError(f"{output}: this is an input, and the result would replace it")
    if output.is_dir() or output.suffix.lower() in _OTHER_FORMATS:
        raise InputError(f"{output}: give the result a file name that ends in .txt or .jsonl")
    done = language.rescore(language.load_language_model(model, memory), nbest, tune)
    unfit = [name for name in done.hypotheses if name.split() != [name]]
    if unfit and not is_nbest(output):
        raise InputError(f"{nbest}: `id words` lines cannot hold the id {unfit[0]!r}; write .jsonl")
    lines = (" ".join((name, *best.words)) + "\n" for name, best in done.hypotheses.items())
    with written_whole(output) as scratch:
        written = as_json_lines(done.hypotheses) if is_nbest(output) else "".join(lines)
        scratch.write_text(written, "utf-8")
    warn(done.cautions)
    if as_json:
        shown = {"utterances": len(done.hypotheses), "changed": done.changed}
        rates = done.tuning and {"before": done.tuning.before, "after": done.tuning.after}
        print(json.dumps(shown | {"weights": asdict(done.weights), "tuning": rates}, indent=1))
        return
    if done.tuning:
        print(f"Tuning set: WER from {done.tuning.before:.2f}% to {done.tuning.after:.2f}%.")
    print(f"Changed {done.changed:,} of {len(done.hypotheses):,} utterances. Saved {output}.")
