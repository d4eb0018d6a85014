"""Ready choices of method and effort, which leave the data alone."""

import tomllib
from dataclasses import dataclass
from functools import cache
from typing import Any

from hearwood.engine.setup.nesting import leaves
from hearwood.engine.setup.sweeps import Sweep
from hearwood.resources import FOLDER


@dataclass(frozen=True)
class Preset:
    """`settings` and `sweep` go by dotted keys."""

    title: str
    description: str
    settings: dict[str, Any]
    sweep: Sweep


@cache
def presets(kind: str) -> tuple[Preset, ...]:
    """Return a kind's presets. Each names all that any of them sets; None is the default."""
    file = FOLDER / "presets" / f"{kind}.toml"
    tables = tomllib.loads(file.read_text("utf-8"))["preset"] if file.exists() else []
    settings = [leaves(table.get("settings", {})) for table in tables]
    defaults = dict.fromkeys(key for own in settings for key in own)
    return tuple(
        Preset(table["title"], table["description"], defaults | own, leaves(table.get("sweep", {})))
        for table, own in zip(tables, settings, strict=True)
    )
