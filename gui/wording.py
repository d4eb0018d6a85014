"""How runs, numbers and errors are put into words."""

import time

from hearwood.engine.errors import describe_error as describe_error
from hearwood.engine.experiment.report import COMBINATIONS
from hearwood.storage.runs import Kind, Run, Status


def rate(wer: float | None) -> str:
    return "–" if wer is None else f"{wer:.1f}"


def change(value: float | None, base: float | None) -> str:
    return f"{value / base - 1:+.1%}".replace("-", "−") if value and base else "–"


def several(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def count(number: float) -> str:
    """Round a number to three digits, such as 12.5k."""
    power = min(len(f"{number:.0f}") - 1, 11) // 3
    return f"{float(f'{number / 1000**power:.3g}'):g}{' kMG'[power]}".strip()


def size(amount: float) -> str:
    """Put bytes in powers of 1,024, as memory budgets are."""
    for unit in ("KB", "MB", "GB"):
        if (amount := amount / 1024) < 1000 or unit == "GB":
            break
    return f"{amount:.{int(0 < amount < 10)}f} {unit}"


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


def state(run: Run) -> str:
    running = run.status is Status.RUNNING
    return f"{status(run)} · {int(round(100 * run.progress, 6))}%" if running else status(run)


def standing(run: Run) -> str:
    """Return a run's status with its one most useful number."""
    return " · ".join(filter(None, [state(run), outcome(run)]))


def measure(run: Run) -> str:
    if run.kind is Kind.LANGUAGE:
        return "PPL"
    return "CER" if (run.result or {}).get("unit") == "character" else "WER"


def outcome(run: Run) -> str:
    if run.status is not Status.FINISHED or not run.result:
        return ""
    if run.kind is Kind.LANGUAGE:
        return f"{rate(run.result['perplexity'])} {measure(run)}"
    return f"{rate(run.result['wer'])}% {measure(run)}"


def planned(run: Run) -> tuple[int, str]:
    """Return how many rounds or trees a run is to have, and which of the two."""
    if run.kind is Kind.LANGUAGE:
        return run.settings["trees"], "trees"
    return run.settings.get("ensemble", {}).get("rounds", 0), "rounds"


def design(run: Run) -> str:
    settings = run.settings
    if run.kind is Kind.ACOUSTIC:
        rescored = ", rescored" if settings.get("forest") else ""
        return f"{settings['ensemble']['method']}, {several(planned(run)[0], 'round')}{rescored}"
    if run.kind is Kind.LANGUAGE:
        return f"order {settings['order']}, {several(settings['trees'], 'tree')}"
    if combination := settings.get("combination"):
        systems = len(settings["outputs"]) + len(settings["runs"])
        return f"{combination['method']} of {systems} systems"
    return "imported, rescored" if settings.get("rescoring") else "imported"


def winner(run: Run) -> str:
    """Name the combination that won on dev."""
    if not run.result or run.kind is not Kind.ACOUSTIC:
        return ""
    key = run.result["combination"]
    return f"{COMBINATIONS.get(key, key)} at round {run.result['round']}"


def activity(run: Run, paused: bool = False) -> str:
    """Say what a run is doing, or why it is doing nothing."""
    resumable = "Resume goes on from the last finished stage."
    doing = "Pausing…" if paused else run.stage or "Starting…"
    return {
        Status.QUEUED: "The queue is paused." if paused else "Waiting for the engine…",
        Status.RUNNING: "Stopping…" if run.cancelling else doing,
        Status.FINISHED: "Finished.",
        Status.CANCELLED: f"Cancelled. {resumable}",
        Status.INTERRUPTED: f"The engine stopped before this run ended. {resumable}",
        Status.FAILED: "Failed. Resume tries again from the last finished stage.",
    }[run.status]


def effort(run: Run) -> str:
    """Say how long a run has worked and, while it runs, what is left and the memory it takes."""
    parts = [duration(run.seconds) if run.seconds else ""]
    if run.status is Status.RUNNING:
        if (left := run.seconds_left) is not None:
            # An estimate that ticks by the second would claim more than it knows.
            step = 5 if left < 55 else 60 if left < 3600 else 600
            parts.append(f"about {duration(step * (left // step + 1)).removesuffix(' 00 s')} left")
        parts.append(size(run.memory) if run.memory else "")
    return " · ".join(filter(None, parts))
