"""The background engine: it works through a lane of the queue, and leaves when that is empty."""

import gc
import sys
import traceback
from contextlib import suppress

import psutil
from filelock import FileLock, Timeout

from hearwood.engine.cluster.preference import queue_scheduler
from hearwood.engine.errors import InputError
from hearwood.engine.experiment.kinds import parse_settings
from hearwood.engine.experiment.requests import Checked, check
from hearwood.engine.experiment.runner import execute
from hearwood.engine.progress import Cancelled
from hearwood.storage.errors import WorkspaceError
from hearwood.storage.runs import LOCK_PATIENCE_S, Lane, Run
from hearwood.storage.workspace import Workspace


def serve(workspace: Workspace, lane: Lane) -> None:
    """Run what is queued, unless another engine is at it."""
    # Looking again after letting go catches a run queued by someone who still saw the lock held.
    with suppress(Timeout):
        while workspace.runs.next_queued(lane):
            with FileLock(workspace.engine_locks[lane], timeout=LOCK_PATIENCE_S):
                while run := workspace.runs.next_queued(lane):
                    _attempt(workspace, run)


def _attempt(workspace: Workspace, run: Run) -> None:
    def read() -> Checked:
        inputs = check(workspace, parse_settings(run.settings, run.kind))
        if inputs.run_id != run.id:
            raise InputError(
                "Its files have changed since this run was set up. "
                "Start a new run from it; the stages that are unchanged will be reused."
            )
        return inputs

    def held() -> bool:
        return run.lane is Lane.TRAINING and workspace.runs.is_paused()

    try:
        execute(workspace, run.id, read, held=held, scheduler=queue_scheduler(workspace))
    except Cancelled:
        pass
    except Exception:
        traceback.print_exc()
        if workspace.runs.next_queued(run.lane) == run:
            raise WorkspaceError(f"Run {run.id} cannot be started.") from None


if __name__ == "__main__":
    # A large transcript is millions of small objects, and the collector would keep walking them.
    gc.set_threshold(500_000)
    with suppress(psutil.AccessDenied):  # It is lower already.
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 5))
    serve(Workspace(sys.argv[1]), Lane(sys.argv[2]))
