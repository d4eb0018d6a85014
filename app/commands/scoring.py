"""Commands that judge any recogniser's output: score and compare."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hearwood.commands.options import JsonOption, warn
from hearwood.commands.scoring_options import takes_scoring_options
from hearwood.commands.transcript_options import IdsOption, SystemsArgument
from hearwood.engine.errors import InputError

if TYPE_CHECKING:
    from hearwood.engine.scoring.results import ScoringOptions

commands = typer.Typer()

ReferenceArgument = Annotated[
    Path, typer.Argument(metavar="REF", help="The reference's file or folder.")
]


@commands.command()
@takes_scoring_options
def score(
    reference: ReferenceArgument,
    system: Annotated[Path, typer.Argument(metavar="HYP", help="A system's file or folder.")],
    options: "ScoringOptions",
    cer: Annotated[bool, typer.Option("--cer", help="Add the character error rate.")] = False,
    by_speaker: Annotated[
        bool, typer.Option("--by-speaker", help="Add a table of speakers.")
    ] = False,
    confusions: Annotated[
        int, typer.Option(min=0, metavar="N", help="Add the N commonest errors of each kind.")
    ] = 0,
    alignments: Annotated[
        bool, typer.Option("--alignments", help="Add each utterance's alignment.")
    ] = False,
    ids: IdsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Count a system's errors against a reference, as NIST's sclite does."""
    from hearwood import reports
    from hearwood.engine.formats.reading import read_transcripts
    from hearwood.engine.scoring.scorer import score_transcript

    said, heard = read_transcripts([reference, system], ids, first_is_reference=True)
    found = score_transcript(said, heard, options)
    letters = (
        score_transcript(said, heard, replace(options, characters=True))
        if cer and not options.characters
        else None
    )
    warn(found.notes)
    if as_json:
        extras: dict[str, Any] = {"speakers": found.speakers()}
        if cer or options.characters:
            extras["cer"] = (letters or found).summary()["wer"]
        if confusions:
            extras["confusions"] = {
                kind: found.confusions(kind[0].upper())[:confusions]
                for kind in ("sub", "del", "ins")
            }
        if alignments:
            extras["alignments"] = {each.id: list(each.columns()) for each in found.utterances}
        print(json.dumps(found.summary() | extras))
        return
    parts = [
        reports.alignments(found) if alignments else (),
        reports.confusion_lists(found, confusions) if confusions else (),
        reports.speaker_table(found) if by_speaker else (),
        reports.headline(found, letters),
    ]
    print("\n\n".join(filter(None, ("\n".join(part).rstrip() for part in parts))))


@commands.command()
@takes_scoring_options
def compare(
    reference: ReferenceArgument,
    systems: SystemsArgument,
    options: "ScoringOptions",
    ids: IdsOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score two or more systems, and tell which differences are more than chance."""
    from hearwood import reports, scoring

    if len(systems) < 2:
        raise InputError("Give the reference and then at least two systems to compare.")
    scores = scoring.score_all(reference, systems, ids, options)
    comparisons = scoring.compare_all(scores)
    warn(dict.fromkeys(note for each in scores for note in each.notes))
    if as_json:
        pairs = [asdict(each) | {"significant": each.significant} for each in comparisons]
        print(
            json.dumps({"systems": {s.system: s.summary() for s in scores}, "comparisons": pairs})
        )
    else:
        print("\n".join(reports.comparison_report(scores, comparisons)))
