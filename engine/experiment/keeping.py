"""Whether a finished run still has all that it made."""

import json
from pathlib import Path

from hearwood.engine.comparison.outputs import OUTPUTS, Outputs
from hearwood.engine.experiment.report import HYPOTHESES, RECOGNISER
from hearwood.engine.experiment.texts import LANGUAGE_MODEL
from hearwood.engine.imported.stored import REFERENCE, SCORE, SYSTEM
from hearwood.storage.blockfiles import is_sound
from hearwood.storage.runs import Kind


def is_intact(kind: Kind, folder: Path) -> bool:
    """Read a run's files. A trained run must also still find its recordings, to play them."""
    if kind is Kind.LANGUAGE:
        return is_sound(folder / LANGUAGE_MODEL)
    if not ((folder / HYPOTHESES).is_file() and is_sound(folder / OUTPUTS)):
        return False
    if kind is Kind.IMPORTED:
        return all(_is_json(folder / name) for name in (REFERENCE, SYSTEM, SCORE))
    listing = Outputs(folder).listing
    return (
        (folder / HYPOTHESES).read_bytes().count(b"\n") == len(listing.ids)
        and all(Path(each).exists() for each in set(listing.audio) if each)
        and is_sound(folder / RECOGNISER)
    )


def _is_json(path: Path) -> bool:
    try:
        json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return False
    return True
