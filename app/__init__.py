"""Hearwood: a workbench for ensembles in speech recognition.

>>> import hearwood
>>> run = hearwood.run("experiment.toml")  # doctest: +SKIP
>>> run.result["wer"]  # doctest: +SKIP
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hearwood.api import *  # noqa: F403


def __getattr__(name: str) -> Any:
    # The API loads on first use, so that importing a part of the package does not load it all.
    if name in {"api", "cli", "engine", "gui", "resources", "storage", "terminal"}:
        return import_module(f"hearwood.{name}")
    return getattr(import_module("hearwood.api"), name)
