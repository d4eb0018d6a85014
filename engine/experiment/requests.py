"""What the window asks of the engine. Nothing here loads Numba."""

import subprocess
import sys

from hearwood.engine.experiment.inputs import Inputs, read_inputs
from hearwood.engine.experiment.settings import Experiment
from hearwood.storage.runs import Lane, Status, is_held
from hearwood.storage.workspace import Workspace


def register(workspace: Workspace, inputs: Inputs, status: Status) -> str:
    """Record a run, unless the same experiment on the same data is there. Returns its id."""
    experiment = inputs.experiment
    name = experiment.name or f"{experiment.corpus.train.stem}, {experiment.ensemble.method}"
    workspace.runs.add(inputs.run_id, name, experiment.as_dict(), status)
    return inputs.run_id


def submit(workspace: Workspace, experiment: Experiment) -> str:
    """Check an experiment's files, queue it and see that the engine runs. Returns the run's id.

    It opens every recording, so a window calls it off its main thread.
    """
    run_id = register(workspace, read_inputs(experiment), Status.QUEUED)
    resume(workspace, run_id)
    return run_id


def resume(workspace: Workspace, run_id: str) -> None:
    """Queue a run that stopped short. It goes on from its last finished stage."""
    workspace.runs.enqueue(run_id)
    wake_engine(workspace)


def wake_engine(workspace: Workspace) -> None:
    """Start the engine if runs are waiting and it is not alive. It outlives its caller."""
    if workspace.runs.next_queued() is None or is_held(workspace.engine_locks[Lane.TRAINING]):
        return
    with workspace.engine_log.open("ab") as log:
        subprocess.Popen(
            # -P keeps the current folder's files from shadowing libraries.
            [sys.executable, "-P", "-m", "hearwood.engine.experiment.daemon", workspace.folder],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        )
