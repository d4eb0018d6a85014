"""The background engine: it works through a workspace's queue, and leaves when that is empty."""

import sys
import traceback
from contextlib import suppress

from filelock import FileLock, Timeout

from hearwood.engine.errors import InputError
from hearwood.engine.experiment.inputs import Inputs, read_inputs
from hearwood.engine.experiment.runner import execute
from hearwood.engine.experiment.settings import parse_experiment
from hearwood.engine.progress import Cancelled
from hearwood.storage.errors import WorkspaceError
from hearwood.storage.runs import LOCK_PATIENCE_S, Lane, Run, Status
from hearwood.storage.workspace import Workspace


def serve(workspace: Workspace) -> None:
    """Run what is queued, unless another engine is at it."""
    # Looking again after letting go catches a run queued by someone who still saw the lock held.
    with suppress(Timeout):
        while workspace.runs.next_queued():
            with FileLock(workspace.engine_locks[Lane.TRAINING], timeout=LOCK_PATIENCE_S):
                while run := workspace.runs.next_queued():
                    _attempt(workspace, run)


def _attempt(workspace: Workspace, run: Run) -> None:
    def read() -> Inputs:
        inputs = read_inputs(parse_experiment(run.settings))
        if inputs.run_id != run.id:
            raise InputError(
                "The corpus, lexicon or language model has changed since this run was set up. "
                "Start a new run from it; the stages that are unchanged will be reused."
            )
        return inputs

    try:
        execute(workspace, run.id, read)
    except Cancelled:
        pass
    except Exception:
        traceback.print_exc()
        if workspace.runs.get(run.id).status is Status.QUEUED:
            raise WorkspaceError(f"Run {run.id} cannot be started.") from None


if __name__ == "__main__":
    serve(Workspace(sys.argv[1]))
