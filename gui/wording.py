"""How runs, numbers and errors are put into words."""

import time

from hearwood.engine.errors import USER_ERRORS
from hearwood.engine.experiment.report import COMBINATIONS
from hearwood.storage.runs import Run, Status


def describe_error(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, USER_ERRORS):
        return str(error)
    return f"This is a fault in Hearwood. {type(error).__name__}: {error}"


def rate(wer: float | None) -> str:
    return "–" if wer is None else f"{wer:.1f}"


def duration(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60:02} min"
    return f"{minutes} min {rest:02} s" if minutes else f"{rest} s"


def moment(timestamp: float) -> str:
    return time.strftime("%d %b %H:%M", time.localtime(timestamp)).lstrip("0")


def status(run: Run) -> str:
    if run.status is Status.RUNNING and run.cancelling:
        return "Cancelling"
    return run.status.capitalize()


def standing(run: Run) -> str:
    """Return a run's status with its one most useful number."""
    if run.status is Status.FINISHED and run.result:
        return f"{status(run)} · {rate(run.result['wer'])}% WER"
    if run.status is Status.RUNNING:
        return f"{status(run)} · {int(100 * run.progress)}%"
    return status(run)


def winner(run: Run) -> str:
    """Name the combination that won on dev."""
    if not run.result:
        return ""
    key = run.result["combination"]
    return f"{COMBINATIONS.get(key, key)} at round {run.result['round']}"


def activity(run: Run) -> str:
    """Say what a run is doing, or why it is doing nothing."""
    resumable = "Resume goes on from the last finished stage."
    return {
        Status.QUEUED: "Waiting for the engine…",
        Status.RUNNING: "Stopping…" if run.cancelling else run.stage or "Starting…",
        Status.FINISHED: "Finished.",
        Status.CANCELLED: f"Cancelled. {resumable}",
        Status.INTERRUPTED: f"The engine stopped before this run ended. {resumable}",
        Status.FAILED: "Failed. Resume tries again from the last finished stage.",
    }[run.status]


def unused_name(name: str, taken: set[str]) -> str:
    """Number a copy's name: "demo" gives "demo (2)", which gives "demo (3)"."""
    stem, bracket, tail = name.rpartition(" (")
    if not (bracket and tail.endswith(")") and tail[:-1].isdecimal()):
        stem = name
    candidates = (f"{stem} ({number})" for number in range(2, len(taken) + 3))
    return next(candidate for candidate in candidates if candidate not in taken)
