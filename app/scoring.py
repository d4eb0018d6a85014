"""Reading, scoring and comparing any recogniser's output."""

from collections.abc import Sequence
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hearwood.engine.errors import InputError
from hearwood.engine.formats.reading import Source, read_transcripts
from hearwood.engine.formats.transcript import Transcript
from hearwood.engine.scoring.results import Score, ScoringOptions
from hearwood.engine.scoring.scorer import score_transcript
from hearwood.outputs import Format, Output

if TYPE_CHECKING:
    from hearwood.engine.scoring.significance import Comparison


def read_transcript(source: Source, *, ids: bool | None = None) -> Transcript:
    """Read a file or folder of any format. `ids` says whether plain text has them."""
    return read_transcripts([source], ids)[0]


def write_transcript(
    transcript: Transcript, target: str | PathLike[str], format: str | None = None
) -> None:
    """Write a file in the format that its name ends in, or a folder with one for each recording."""
    wanted = next((each for each in Format if each.lower() == (format or "").lower()), None)
    if format and not wanted:
        raise InputError(f"format: should be one of {', '.join(Format)}, not {format}")
    with Output(Path(target), wanted, Format.TXT, [], []) as output:
        output.add_transcript(transcript)


def score(reference: Source, system: Source, *, ids: bool | None = None, **options: Any) -> Score:
    """Count a system's errors as sclite does. `options` are the fields of `ScoringOptions`."""
    return score_all(reference, [system], ids, ScoringOptions(**options))[0]


def compare(
    reference: Source, first: Source, second: Source, *, ids: bool | None = None, **options: Any
) -> "Comparison":
    """Tell whether two systems differ by more than chance. `options` are as for `score`."""
    return compare_all(score_all(reference, [first, second], ids, ScoringOptions(**options)))[0]


def score_all(
    reference: Source, systems: Sequence[Source], ids: bool | None, options: ScoringOptions
) -> list[Score]:
    said, *heard = read_transcripts([reference, *systems], ids, first_is_reference=True)
    return [score_transcript(said, system, options) for system in heard]


def compare_all(scores: Sequence[Score]) -> list["Comparison"]:
    from hearwood.engine.scoring.significance import compare_scores

    return [compare_scores(*pair) for pair in combinations(scores, 2)]
