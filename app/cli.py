"""The `hearwood` command."""

import gc
import io
import signal
import sys
import threading

import typer

from hearwood.commands import combining, corpus, experiments, language, recordings, scoring
from hearwood.engine.errors import USER_ERRORS, describe_error
from hearwood.engine.progress import Cancelled

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.callback(invoke_without_command=True)(experiments.window)
app.add_typer(experiments.commands)
app.add_typer(corpus.commands)
app.add_typer(recordings.commands)
app.add_typer(language.commands)
app.add_typer(scoring.commands)
app.add_typer(combining.commands)


def _keep_interrupts(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops a Ctrl-C that lands in a finaliser or a callback from C, so send it again."""
    if isinstance(lost.exc_value, KeyboardInterrupt):
        threading.Timer(0.01, signal.raise_signal, [signal.SIGINT]).start()
    else:
        sys.__unraisablehook__(lost)


def main() -> None:
    # Windows would write a pipe or a file in a code page that lacks most scripts.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)
    sys.unraisablehook = _keep_interrupts
    # Transcripts are millions of small objects, and the collector would keep walking them.
    gc.set_threshold(500_000)
    try:
        app(prog_name="hearwood")
    except USER_ERRORS as error:
        sys.exit(f"hearwood: {describe_error(error)}")
    except Cancelled:
        sys.exit("hearwood: the run was cancelled. Run it again to pick it up where it stopped.")
    finally:
        gc.freeze()  # or Python would walk them once more on its way out
