"""Hearwood: a workbench for ensembles in speech recognition. See docs/api.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hearwood.checking import check as check
    from hearwood.combining import combine as combine
    from hearwood.engine.errors import ClusterError as ClusterError
    from hearwood.engine.errors import InputError as InputError
    from hearwood.engine.progress import Cancelled as Cancelled
    from hearwood.engine.scoring.normalisation import Normalisation as Normalisation
    from hearwood.experiments import run as run
    from hearwood.language import load_language_model as load_language_model
    from hearwood.language import perplexity as perplexity
    from hearwood.language import rescore as rescore
    from hearwood.language import train_language_model as train_language_model
    from hearwood.recogniser import Recogniser as Recogniser
    from hearwood.resources import DEMO_EXPERIMENT as DEMO_EXPERIMENT
    from hearwood.scoring import compare as compare
    from hearwood.scoring import read_transcript as read_transcript
    from hearwood.scoring import score as score
    from hearwood.scoring import write_transcript as write_transcript
    from hearwood.storage.errors import WorkspaceError as WorkspaceError
    from hearwood.storage.workspace import Workspace as Workspace

# Each name loads on first use, so that importing a part of the package does not load it all.
_HOMES = {
    "Cancelled": "engine.progress",
    "ClusterError": "engine.errors",
    "DEMO_EXPERIMENT": "resources",
    "InputError": "engine.errors",
    "Normalisation": "engine.scoring.normalisation",
    "Recogniser": "recogniser",
    "Workspace": "storage.workspace",
    "WorkspaceError": "storage.errors",
    "check": "checking",
    "combine": "combining",
    "compare": "scoring",
    "load_language_model": "language",
    "perplexity": "language",
    "read_transcript": "scoring",
    "rescore": "language",
    "run": "experiments",
    "score": "scoring",
    "train_language_model": "language",
    "write_transcript": "scoring",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hearwood' has no attribute {name!r}")
    return getattr(import_module(f"hearwood.{_HOMES[name]}"), name)
