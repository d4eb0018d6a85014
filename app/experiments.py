"""Running an experiment in the foreground."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from hearwood.engine.experiment.inputs import read_inputs
from hearwood.engine.experiment.report import HYPOTHESES, RECOGNISER
from hearwood.engine.experiment.requests import register
from hearwood.engine.experiment.settings import load_experiment, parse_experiment
from hearwood.storage.runs import Run, Status
from hearwood.storage.workspace import Workspace


def run(
    experiment: str | Path | Mapping[str, Any],
    workspace: str | Path | None = None,
    jobs: int | None = None,
    watch: Callable[[Run], None] = lambda run: None,
) -> Run:
    """Run an experiment, given its TOML file or the same settings as a dict.

    It picks up where the same experiment stopped. `watch` sees the record as it changes.
    """
    if isinstance(experiment, Mapping):
        inputs = read_inputs(parse_experiment(experiment))
    else:
        inputs = read_inputs(load_experiment(experiment))
    opened = Workspace(workspace)
    record = opened.runs.get(register(opened, inputs, Status.INTERRUPTED))
    if _is_complete(record, opened.run_folder(record.id)):
        return record
    from hearwood.engine.experiment.runner import execute  # Numba loads only for real work.

    opened.runs.update(record.id, cancelling=False)
    return execute(opened, record.id, lambda: inputs, jobs, watch)


def _is_complete(record: Run, folder: Path) -> bool:
    here = record.result is not None and record.result["hypotheses"] == str(folder / HYPOTHESES)
    whole = (folder / HYPOTHESES).is_file() and (folder / RECOGNISER).is_file()
    return record.status is Status.FINISHED and here and whole
