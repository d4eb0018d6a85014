"""What the window asks of the engine. Nothing here loads Numba."""

import re
import subprocess
import sys
from collections.abc import Collection, Sequence
from itertools import chain, count
from pathlib import Path

from hearwood.engine.child import ON_ITS_OWN
from hearwood.engine.errors import InputError
from hearwood.engine.experiment.inputs import Inputs, read_inputs
from hearwood.engine.experiment.keeping import is_intact
from hearwood.engine.experiment.kinds import (
    AnyExperiment,
    LanguageExperiment,
    as_settings,
    kind_of,
    parse_settings,
)
from hearwood.engine.experiment.texts import Texts, read_texts
from hearwood.engine.imported.settings import ImportedSystems
from hearwood.engine.imported.systems import Systems, read_systems
from hearwood.storage.errors import WorkspaceError
from hearwood.storage.paths import texts_in
from hearwood.storage.runs import Kind, Lane, Run, Status, is_held
from hearwood.storage.workspace import Workspace

Checked = Inputs | Texts | Systems


def check(workspace: Workspace, experiment: AnyExperiment) -> Checked:
    """Read one run's files. An InputError lists all problems, each line led by its setting."""
    if isinstance(experiment, ImportedSystems):
        return read_systems(workspace, experiment)
    if isinstance(experiment, LanguageExperiment):
        return read_texts(experiment)
    return read_inputs(experiment)


def check_runs(workspace: Workspace, experiment: AnyExperiment) -> Sequence[Checked]:
    """Check every run that an experiment makes: imported systems may make one each."""
    inputs = check(workspace, experiment)
    parts = inputs.apart() if isinstance(inputs, Systems) else []
    return [check(workspace, each) for each in parts] or [inputs]


def register(workspace: Workspace, inputs: Checked, status: Status) -> str:
    """Record a run, unless the same experiment on the same data is there. Returns its id.

    A finished run whose files are lost or damaged takes `status`, so that they are made again.
    """
    experiment = inputs.experiment
    name = _name_of(inputs) if isinstance(inputs, Inputs) else inputs.name
    if not experiment.name:
        name = unused_name(name, {run.name for run in workspace.runs.all()})
    workspace.runs.add(inputs.run_id, name, as_settings(experiment), status, kind_of(experiment))
    run = workspace.runs.get(inputs.run_id)
    if run.status is Status.FINISHED and not is_intact(run.kind, workspace.run_folder(run.id)):
        workspace.runs.update(run.id, status=status)
    return run.id


def submit(workspace: Workspace, experiment: AnyExperiment) -> str:
    """Queue an experiment and see that the engine runs. Returns its first run."""
    run_id = enqueue(workspace, experiment)
    wake_engine(workspace)
    return run_id


def enqueue(workspace: Workspace, experiment: AnyExperiment) -> str:
    """Check an experiment and queue its runs. It opens every file, which can take long."""
    ids = [register(workspace, each, Status.QUEUED) for each in check_runs(workspace, experiment)]
    for run_id in ids:
        workspace.runs.enqueue(run_id)
    return ids[0]


def resume(workspace: Workspace, *run_ids: str) -> None:
    """Queue runs that stopped short. Each goes on from its last finished stage."""
    for run_id in run_ids:
        workspace.runs.enqueue(run_id)
    wake_engine(workspace)


def extend(workspace: Workspace, run_id: str, total: int) -> str:
    """Queue a run with `total` rounds or trees that goes on from this one, which stays as it is."""
    run = workspace.runs.get(run_id)
    if check(workspace, parse_settings(run.settings, run.kind)).run_id != run_id:
        raise InputError(f"The files of {run.name} have changed since. Start a new run from it.")
    if run.kind is Kind.LANGUAGE:
        unit, change = "trees", {"trees": total}
    else:
        unit, change = "rounds", {"ensemble": run.settings["ensemble"] | {"rounds": total}}
    stem = re.sub(rf", \d+ {unit}$", "", run.name)[:180]
    settings = run.settings | change | {"name": f"{stem}, {total} {unit}"}
    inputs = check(workspace, parse_settings(settings, run.kind))
    longer = register(workspace, inputs, Status.INTERRUPTED)
    workspace.share_artefacts(run_id, longer)
    workspace.runs.enqueue(longer)
    return longer


def start_queue(workspace: Workspace) -> None:
    workspace.runs.set_paused(False)
    wake_engine(workspace)


def delete(workspace: Workspace, run_ids: Collection[str]) -> None:
    """Delete runs, or none if one is at work or an unfinished one has yet to read it."""
    for run in workspace.runs.all():
        if run.id in run_ids and run.status is Status.RUNNING:
            raise WorkspaceError(f"{run.name} is running. Cancel it before you delete it.")
        waiting = run.id not in run_ids and run.status is not Status.FINISHED
        if waiting and not _sources(workspace, run).isdisjoint(run_ids):
            raise WorkspaceError(
                f"{run.name} still needs one of these runs. Let it finish, or delete it too."
            )
    workspace.delete_runs(run_ids)


def wake_engine(workspace: Workspace) -> None:
    """Start the engine of each lane where runs wait, unless it is alive. It outlives its caller."""
    # -P keeps the current folder's files from shadowing libraries.
    command = [sys.executable, "-P", "-m", "hearwood.engine.experiment.daemon"]
    for lane in Lane:
        if workspace.runs.next_queued(lane) is None or is_held(workspace.engine_locks[lane]):
            continue
        with workspace.engine_log.open("ab") as log:
            subprocess.Popen(
                [*command, workspace.folder, lane],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                **ON_ITS_OWN,
            )


def unused_name(name: str, taken: Collection[str]) -> str:
    """Number a name that is taken: "demo" gives "demo (2)", which gives "demo (3)"."""
    stem = re.sub(r" \(\d+\)$", "", name)[:190]
    numbered = (f"{stem} ({number})" for number in count(2))
    return next(each for each in chain([name], numbered) if each not in taken)


def _sources(workspace: Workspace, run: Run) -> set[str]:
    """Return the runs that a run names, or whose files it does."""
    folders = {folder for text in texts_in(run.settings) for folder in Path(text).parents}
    read = {each.name for each in folders if each == workspace.run_folder(each.name)}
    return {*run.settings.get("runs", ()), *read}


def _name_of(inputs: Inputs) -> str:
    experiment, train = inputs.experiment, inputs.experiment.corpus.train
    corpus = train.parent.name if train.stem.lower() == "train" else train.stem
    return experiment.name or f"{corpus}, {experiment.ensemble.method}"
