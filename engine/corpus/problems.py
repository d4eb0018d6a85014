"""Reporting everything that is wrong with a file at once."""

from collections.abc import Sequence

from hearwood.engine.errors import InputError

MOST_LISTED = 20


def refuse_if_any(problems: Sequence[str]) -> None:
    """Raise one InputError that lists the first problems and counts the rest."""
    if len(problems) > MOST_LISTED:
        problems = [*problems[:MOST_LISTED], f"and {len(problems) - MOST_LISTED:,} more"]
    if problems:
        raise InputError("\n".join(problems))
