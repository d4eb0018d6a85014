"""Running an experiment of any kind in the foreground."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from hearwood.engine.experiment.kinds import load_settings, parse_settings
from hearwood.engine.experiment.requests import Checked, check_runs, register
from hearwood.storage.runs import Run, Status
from hearwood.storage.workspace import Workspace


def run(
    experiment: str | Path | Mapping[str, Any],
    workspace: str | Path | None = None,
    jobs: int | None = None,
    watch: Callable[[Run], None] = lambda run: None,
    scheduler: str | None = None,
) -> Run:
    """Run an experiment, given its TOML file or the same settings as a dict.

    It picks up where the same experiment stopped. `watch` sees the record as it changes. Imported
    systems that are not combined make a run each, and the first is returned. With the address of
    a Dask `scheduler`, its workers do the heavy work.
    """
    return run_all(experiment, workspace, jobs, watch, scheduler)[0]


def run_all(
    experiment: str | Path | Mapping[str, Any],
    workspace: str | Path | None,
    jobs: int | None,
    watch: Callable[[Run], None],
    scheduler: str | None,
) -> list[Run]:
    settings = (
        parse_settings(experiment) if isinstance(experiment, Mapping) else load_settings(experiment)
    )
    opened = Workspace(workspace)
    runs = check_runs(opened, settings)
    return [_finish(opened, inputs, jobs, watch, scheduler) for inputs in runs]


def _finish(
    workspace: Workspace,
    inputs: Checked,
    jobs: int | None,
    watch: Callable[[Run], None],
    scheduler: str | None,
) -> Run:
    run_id = register(workspace, inputs, Status.INTERRUPTED)
    if name := inputs.experiment.name:
        workspace.runs.update(run_id, name=name)
    record = workspace.runs.get(run_id)
    if record.status is Status.FINISHED:
        return record
    from hearwood.engine.experiment.runner import execute  # Numba loads only for real work.

    workspace.runs.update(record.id, cancelling=False)
    return execute(workspace, record.id, lambda: inputs, jobs, watch, scheduler=scheduler)
