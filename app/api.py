"""What `import hearwood` offers. The command line calls the same functions."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from hearwood.engine.errors import InputError
from hearwood.engine.experiment.inputs import read_inputs
from hearwood.engine.experiment.requests import register
from hearwood.engine.experiment.settings import Experiment, load_experiment, parse_experiment
from hearwood.engine.progress import Cancelled
from hearwood.resources import DEMO_EXPERIMENT
from hearwood.storage.errors import WorkspaceError
from hearwood.storage.runs import Run, Status
from hearwood.storage.workspace import Workspace

__all__ = [
    "DEMO_EXPERIMENT",
    "Cancelled",
    "InputError",
    "Run",
    "Workspace",
    "WorkspaceError",
    "run",
]


def run(
    experiment: str | Path | Mapping[str, Any],
    workspace: str | Path | None = None,
    jobs: int | None = None,
    watch: Callable[[Run], None] = lambda run: None,
) -> Run:
    """Run an experiment in the foreground, given its TOML file or the same settings as a dict.

    It picks up where the same experiment stopped. `watch` sees the record as it changes.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs: should be at least 1, not {jobs}")
    inputs = read_inputs(_experiment_from(experiment))
    opened = Workspace(workspace)
    run_id = register(opened, inputs, Status.INTERRUPTED)
    from hearwood.engine.experiment.runner import execute  # Numba loads only for real work.

    return execute(opened, run_id, lambda: inputs, jobs, watch)


def _experiment_from(source: str | Path | Mapping[str, Any]) -> Experiment:
    return parse_experiment(source) if isinstance(source, Mapping) else load_experiment(source)
