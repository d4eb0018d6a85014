"""A run as a terminal shows it: progress on standard error, results on standard output."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table

from hearwood.engine.experiment.report import COMBINATIONS, SET_ASIDE, SPLITS
from hearwood.storage.runs import Kind, Run


def _progress_bar() -> Progress:
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    stage = TextColumn("{task.description}", markup=False)
    return Progress(
        *(BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), stage),
        console=console,
        transient=True,
        disable=not console.is_terminal,
        redirect_stdout=sys.stdout.isatty(),
    )


@contextmanager
def stage_bar() -> Iterator[Callable[[str, float], None]]:
    """Yield a function that takes a stage and the share done, and draws them in a terminal."""
    bar = _progress_bar()
    task = bar.add_task("Loading", total=1)
    # A disabled bar would still end by printing an empty line.
    with nullcontext() if bar.disable else bar:
        yield lambda stage, done: bar.update(task, completed=done, description=stage)


@contextmanager
def live_progress() -> Iterator[Callable[[Run], None]]:
    """Yield a watcher that draws a bar or, in a log file, writes a line for each stage."""
    with _progress_bar() as bar:
        console = bar.console
        task = bar.add_task("", total=1)
        told_stage, told_rounds = "", 0

        def watch(run: Run) -> None:
            nonlocal told_stage, told_rounds
            bar.update(task, completed=run.progress, description=run.stage)
            if run.stage not in ("", told_stage) and not console.is_terminal:
                console.print(f"{run.progress:4.0%} {run.stage}")
            for row in run.rounds[told_rounds:]:
                rates = (f"{COMBINATIONS[name]} {rate:.2f}" for name, rate in row["test"].items())
                console.print(f"Round {row['round']}, test WER: {', '.join(rates)}")
            told_stage, told_rounds = run.stage, len(run.rounds)

        try:
            yield watch
        except KeyboardInterrupt:
            console.print("Stopped. Run it again to pick it up from here.")
            raise


def print_runs(runs: Sequence[Run], as_json: bool) -> None:
    """Print the finished runs of one experiment. Only imported systems make more than one."""
    if as_json:
        shown = [_as_json(run) for run in runs]
        print(json.dumps(shown[0] if len(runs) == 1 else {"runs": shown}, indent=1))
        return
    console = Console(markup=False, highlight=False, emoji=False)
    printers = {Kind.LANGUAGE: _print_language, Kind.IMPORTED: _print_imported}
    for run in runs:
        printers.get(run.kind, _print_acoustic)(console, run)


def _as_json(run: Run) -> dict[str, Any]:
    shown = {"run": run.id, "kind": run.kind, "name": run.name, "rounds": run.rounds}
    curves = {key: run.figures[key] for key in ("trees", "sizes") if key in run.figures}
    return shown | curves | {"result": run.result}


def _print_language(console: Console, run: Run) -> None:
    result = run.result or {}
    text = "test" if result["measured_on"] == "test" else "held-out"
    console.print(f"{run.name} (run {run.id}): perplexity of {text} text", style="bold")
    table = Table(box=box.SIMPLE_HEAD)
    for label in ("Training words", "Kneser-Ney", f"{result['trees']} trees"):
        table.add_column(label, justify="right")
    for row in run.figures["sizes"]:
        figures = (f"{row[key]:.1f}" if row[key] else "–" for key in ("kneser_ney", "perplexity"))
        table.add_row(f"{row['words']:,}", *figures)
    console.print(table)
    if whole := result.get("test"):
        line = "The whole test text: {perplexity:.2f} on {tokens:,} tokens, {oov:,} unknown."
        console.print(line.format(**whole), style="bold")
    console.print(f"Model: {result['model']}", soft_wrap=True)


def _print_imported(console: Console, run: Run) -> None:
    result = run.result or {}
    rate = "CER" if result["unit"] == "character" else "WER"
    console.print(f"{run.name} (run {run.id}): {rate} {result['wer']:.2f}%", style="bold")
    counts = "{sub:,} substituted, {del:,} deleted and {ins:,} inserted, of {words:,} {unit}s"
    console.print(f"{counts.format(**result)} ({result['normalisation']}).", soft_wrap=True)
    for line in (*result["notes"], f"Hypotheses: {result['hypotheses']}"):
        console.print(line, soft_wrap=True)


def _print_acoustic(console: Console, run: Run) -> None:
    console.print(f"{run.name} (run {run.id}): WER in percent", style="bold")
    table = Table("Set", box=box.SIMPLE_HEAD)
    names = [name for name in COMBINATIONS if any(name in row["test"] for row in run.rounds)]
    for label in ("Round", *map(COMBINATIONS.__getitem__, names)):
        table.add_column(label, justify="right")
    for split in SPLITS:
        for row in run.rounds:
            rates = (f"{row[split][name]:.2f}" if name in row[split] else "" for name in names)
            table.add_row(split if row["round"] == 1 else "", str(row["round"]), *rates)
        table.add_section()
    console.print(table)
    if result := run.result:
        best = f"{COMBINATIONS[result['combination']]}, round {result['round']}"
        console.print(f"Best on dev: {best}. Test WER {result['wer']:.2f}%.", style="bold")
        console.print(f"Hypotheses: {result['hypotheses']}", soft_wrap=True)
        if result["set_aside"]:
            console.print(
                f"Training utterances set aside: {result['set_aside']:,}. "
                f"They are listed in {SET_ASIDE}, beside the hypotheses."
            )
