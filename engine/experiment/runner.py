"""Taking one run of any kind to its end."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from hearwood.engine.cluster.choice import open_workers
from hearwood.engine.errors import describe_error
from hearwood.engine.experiment.inputs import Inputs
from hearwood.engine.experiment.recorder import Recorder
from hearwood.engine.experiment.requests import Checked
from hearwood.engine.experiment.texts import Texts
from hearwood.engine.imported.systems import Systems
from hearwood.engine.kernels import watch_compilation
from hearwood.engine.progress import Cancelled, Progress
from hearwood.engine.workers import Workers
from hearwood.storage.runs import Run, Status
from hearwood.storage.workspace import Workspace


def execute(
    workspace: Workspace,
    run_id: str,
    read: Callable[[], Checked],
    jobs: int | None = None,
    watch: Callable[[Run], None] = lambda run: None,
    held: Callable[[], bool] = lambda: False,
    scheduler: str | None = None,
) -> Run:
    """Take a recorded run to its end, showing `watch` its record as it changes.

    Whatever stops the run is recorded, and then raised. Once `held`, it goes back to the queue.
    """
    runs = workspace.runs
    with runs.claimed(run_id):
        recorder = Recorder(runs, run_id, watch, held)
        try:
            workspace.sweep()
            inputs = read()
            with (
                watch_compilation(recorder.compiling),
                _workers_for(workspace, inputs, jobs, scheduler, recorder) as workers,
                recorder,
            ):
                if workers.scheduler:
                    recorder.log(f"Working on the cluster at {workers}.")
                result = _conduct(workspace.used_by(run_id), inputs, workers, recorder)
        except (Cancelled, KeyboardInterrupt):
            paused = recorder.was_held and not runs.get(run_id).cancelling
            recorder.log("Paused." if paused else "Cancelled.")
            recorder.close(status=Status.QUEUED if paused else Status.CANCELLED)
            raise
        except Exception as error:
            recorder.fail(describe_error(error))
            raise
        recorder.close(status=Status.FINISHED, result=result, progress=1.0)
        return runs.get(run_id)


def _workers_for(
    workspace: Workspace,
    inputs: Checked,
    jobs: int | None,
    scheduler: str | None,
    recorder: Recorder,
) -> AbstractContextManager[Workers]:
    heard = [*inputs.train, *inputs.dev, *inputs.test] if isinstance(inputs, Inputs) else []
    # Scoring imported systems has no tasks to send.
    scheduler = None if isinstance(inputs, Systems) else scheduler
    folder, audio = workspace.run_folder(inputs.run_id), [each.audio for each in heard]
    return open_workers(jobs, Progress(recorder.report), scheduler, folder, audio)


def _conduct(
    workspace: Workspace, inputs: Checked, workers: Workers, recorder: Recorder
) -> dict[str, Any]:
    # Each kind loads only its own kernels.
    if isinstance(inputs, Systems):
        from hearwood.engine.imported.conduct import conduct_imported

        return conduct_imported(workspace, inputs, workers.progress, recorder.log)
    if isinstance(inputs, Texts):
        from hearwood.engine.experiment.language_run import conduct_language

        return conduct_language(workspace, inputs, workers, recorder)
    from hearwood.engine.experiment.conduct import conduct

    return conduct(workspace, inputs, workers, recorder)
