"""How soon the window appears, and the longest that anything blocks it.

    python benchmarks/window.py [FOLDER]

The workspace has 500 runs, two of them on 50,000 utterances, and the engine grows trees on every
core meanwhile. FOLDER keeps that workspace for the next time. It needs a display, or xvfb-run.
"""

import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog
from stalls import longest_stall

import hearwood
from hearwood.engine.experiment import requests
from hearwood.engine.experiment.kinds import as_settings, load_settings, parse_settings
from hearwood.gui import application
from hearwood.gui.main_window import MainWindow
from hearwood.gui.widgets import Switch
from hearwood.storage.runs import Kind, Run, Status
from hearwood.storage.workspace import Workspace

RUNS, UTTERANCES, SPEAKERS = 500, 50_000, 1_000
# The real command, told to leave once it has drawn a run's page.
OPEN = """
import os, time
from hearwood.cli import main
from hearwood.gui.main_window import MainWindow

def painted(window, event, seen=set()):
    for what in {"window", "page" if "run_page" in vars(window) else "window"} - seen:
        seen.add(what)
        print(time.time(), flush=True)
    if len(seen) == 2:
        os._exit(0)

MainWindow.paintEvent = painted
main()
"""
Step = tuple[str, Callable[[], object], Callable[[], bool]]


def write_corpus(folder: Path) -> None:
    """Write recordings of noise in SphinxTrain's layout, a text, and two systems' output."""
    draw, words = random.Random(1), [f"word{n}" for n in range(5_000)]
    chances = np.cumsum(1 / np.arange(1, len(words) + 1)).tolist()
    ids = [f"s{n % SPEAKERS}-{n}" for n in range(UTTERANCES)]
    said = {key: draw.choices(words, cum_weights=chances, k=12) for key in ids}
    fileids = [f"{key.partition('-')[0]}/{key}" for key in ids]
    noise = np.random.default_rng(1)
    for name in fileids:
        (path := folder / "wav" / f"{name}.wav").parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, noise.uniform(-0.5, 0.5, 1600), 8000)

    def lines(wrong: float) -> Iterator[str]:
        for key, own in said.items():
            yield " ".join(
                [key, *(draw.choice(words) if draw.random() < wrong else w for w in own)]
            )

    files = {
        "etc/large_train.fileids": fileids,
        "etc/large_train.transcription": [f"{' '.join(own)} ({key})" for key, own in said.items()],
        "text.txt": [" ".join(own) for own in said.values()],
        **{f"{name}.txt": list(lines(p)) for name, p in (("ref", 0), ("a", 0.1), ("b", 0.12))},
    }
    (folder / "etc").mkdir()
    for name, rows in files.items():
        (folder / name).write_text("\n".join(rows))
    (folder / "short.txt").write_text("\n".join(files["text.txt"][:1000]))


def make_workspace(folder: Path) -> None:
    write_corpus(corpus := folder / "corpus")
    workspace = Workspace(folder / "workspace")
    outputs = [corpus / "a.txt", corpus / "b.txt"]
    imported = {"reference": corpus / "ref.txt", "outputs": outputs, "audio": corpus / "wav"}
    hearwood.run(imported, workspace.folder)
    hearwood.run({"text": corpus / "short.txt", "order": 3, "trees": 350}, workspace.folder)
    demo = as_settings(load_settings(hearwood.DEMO_EXPERIMENT))
    demo["acoustic"]["recipe"], demo["ensemble"]["rounds"] = "triphone", 2
    real = hearwood.run(demo, workspace.folder)
    rounds = [real.rounds[n % 2] | {"round": n + 1} for n in range(20)]
    for seed in range(RUNS - 5):
        settings = real.settings | {"seed": seed, "ensemble": demo["ensemble"] | {"rounds": 20}}
        workspace.runs.add(name := f"copy{seed}", name, settings, Status.FINISHED)
        workspace.runs.update(name, rounds=rounds, result=real.result)
        original, copy = map(workspace.run_folder, (real.id, name))
        shutil.copytree(original, copy, copy_function=os.link)


def time_opening(workspace: Workspace) -> None:
    times = []
    for _ in range(5):
        began = time.time()
        command = [sys.executable, "-P", "-c", OPEN, "--workspace", str(workspace.folder)]
        printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        times.append([float(each) - began for each in printed.split()])
    window, page = map(statistics.median, zip(*times, strict=True))
    print(f"The window appears in {window:.2f} s, and its first page in {page:.2f} s (medians).")


def walk(window: MainWindow, corpus: Path) -> Iterator[Step]:
    """Yield what a user does, and how to tell that it is done."""

    def at_once(title: str, action: Callable[[], object]) -> Step:
        return title, action, lambda: True

    def each_of(page: str, switch: Switch, done: Callable[[], bool] = lambda: True) -> list[Step]:
        return [(f"{page}: {each.text()}", each.click, done) for each in switch.buttons.values()]

    yield "Open", window.show, lambda: bool(window.monitor.snapshot.runs)
    runs = list(window.monitor.snapshot.runs.values())
    of_kind: dict[Kind, list[Run]] = {
        k: [r for r in runs if r.kind is k and r.result] for k in Kind
    }
    for kind, own in of_kind.items():
        yield at_once(f"Show a run: {kind}", partial(window.show_run, own[0].id))
        yield from each_of(kind, window.run_page.views.switch)
    yield from each_of("Run", window.run_page.details.switch)
    for title, place in window.sidebar.places.items():
        yield at_once(title, place.click)

    yield at_once("All runs again", window.sidebar.places["All runs"].click)
    table = window.runs_page.table
    for number in (0, 3, 5):
        order = Qt.SortOrder.DescendingOrder
        yield at_once(f"Sort by {number}", partial(table.sortByColumn, number, order))
    yield at_once("Select all", table.selectAll)
    yield at_once("Filter", partial(window.runs_page.filter.setText, "copy1"))
    yield at_once("Ask to combine", window.runs_page.combine_button.click)
    yield at_once("Think better of it", window.findChildren(QDialog)[-1].reject)

    compare = window.compare_page
    for title, own in (("50,000", of_kind[Kind.IMPORTED]), ("20", of_kind[Kind.ACOUSTIC][:20])):
        chosen = [run.id for run in own]
        yield f"Compare {title}", partial(window.show_comparison, chosen), lambda: compare.idle
        yield from each_of(f"Compare {title}", compare.tabs, lambda: compare.idle)
    yield at_once("Choose runs", compare.pick_button.click)
    yield at_once("Choose none", window.findChildren(QDialog)[-1].reject)

    def checked() -> bool:
        return not window.setup_page.lookout.errands.busy

    settings = {"corpus": {"train": str(corpus / "etc/large_train.fileids")}}
    yield "Set up 50,000 utterances", partial(window.set_up, "acoustic", settings), checked
    yield from each_of("Set up", window.setup_page.kinds, checked)
    for action in window.sidebar.looks.actions()[:0:-1]:
        yield at_once(f"Theme: {action.text()}", action.trigger)


def main(folder: Path) -> None:
    workspace = Workspace(folder / "workspace")
    (workspace.folder / "window.ini").unlink(missing_ok=True)
    forest = {"text": folder / "corpus/text.txt", "trees": 2000}
    busy = requests.submit(workspace, parse_settings(forest))
    try:
        while not (run := workspace.runs.get(busy)).figures.get("trees"):
            assert run.status in (Status.QUEUED, Status.RUNNING), run.error
            time.sleep(0.5)
        time_opening(workspace)
        window, stalls = application.make_window(application.create(), workspace, None), {}
        for title, action, done in walk(window, folder / "corpus"):
            stalls[title] = longest_stall(title, action, done)
        window.close()
        assert workspace.runs.get(busy).status is Status.RUNNING, "the engine was not busy"
        worst = max(stalls, key=stalls.__getitem__)
        print(f"The longest stall is {stalls[worst]:.0f} ms: {worst}.")
    finally:
        workspace.runs.cancel(busy)
        while workspace.runs.get(busy).status is Status.RUNNING:
            time.sleep(0.2)
        workspace.delete_runs([busy])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(sys.argv[1] if sys.argv[1:] else scratch).resolve()
        if sys.argv[2:] == ["make"]:
            make_workspace(home)
            sys.exit()
        if not (home / "workspace").exists():
            # In a process of its own, so that this one holds no more than a window does.
            subprocess.run([sys.executable, __file__, home, "make"], check=True)
        main(home)
