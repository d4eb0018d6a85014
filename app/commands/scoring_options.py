"""The options that say how errors are counted."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hearwood.commands.transcript_options import (
    CaseOption,
    EquivalentsOption,
    NormaliseOption,
    WholeOption,
    normalisation_of,
)
from hearwood.engine.errors import InputError

if TYPE_CHECKING:
    from hearwood.engine.scoring.results import ScoringOptions


def takes_scoring_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the parameters of `_options` in place of the command's own `options`."""
    shared = inspect.signature(_options).parameters

    @wraps(command)
    def wrapped(**given: Any) -> None:
        command(options=_options(**{name: given.pop(name) for name in shared}), **given)

    parameters = [
        each
        for own in inspect.signature(command).parameters.values()
        for each in (shared.values() if own.name == "options" else [own])
    ]
    wrapped.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapped.__annotations__ = {each.name: each.annotation for each in parameters}
    return wrapped


def _options(
    normalise: NormaliseOption = None,
    equivalents: EquivalentsOption = None,
    case_sensitive: CaseOption = False,
    optional_words: Annotated[
        bool,
        typer.Option("--optional-words", help="Forgive the absence of a (word) in parentheses."),
    ] = False,
    fragments: Annotated[
        bool, typer.Option("--fragments", help="Let a frag- match the word that it begins or ends.")
    ] = False,
    characters: Annotated[
        bool, typer.Option("--characters", help="Count characters instead of words.")
    ] = False,
    speakers: Annotated[
        str,
        typer.Option(
            metavar="prefix|wsj|FILE",
            help="How ids name speakers, or a file of 'id speaker' lines.",
        ),
    ] = "prefix",
    skip_missing: Annotated[
        bool, typer.Option("--skip-missing", help="Leave out utterances that a system lacks.")
    ] = False,
    whole: WholeOption = False,
) -> "ScoringOptions":
    from hearwood.engine.scoring.results import ScoringOptions

    normalisation, rule = normalisation_of(normalise, equivalents, case_sensitive), _rule(speakers)
    return ScoringOptions(
        normalisation, optional_words, fragments, characters, skip_missing, whole, rule
    )


def _rule(speakers: str) -> str | Mapping[str, str]:
    """Return the name of a rule as it is, or else read a file of `id speaker` lines."""
    from hearwood.scoring import read_transcript

    if speakers in ("prefix", "wsj"):
        return speakers
    if not Path(speakers).exists():
        raise InputError(
            f"--speakers: should be prefix, wsj or a file of 'id speaker' lines, not '{speakers}'"
        )
    return read_transcript(speakers, ids=True).texts()
