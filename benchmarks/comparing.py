"""Time the comparison page on a large made-up test set, and how long it ever blocks the window.

    python benchmarks/comparing.py [UTTERANCES] [FOLDER]

A FOLDER keeps the made-up runs for the next time. There is no peer to set beside this.
"""

import os
import random
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import soundfile
from PySide6.QtWidgets import QApplication, QWidget
from stalls import longest_stall

from hearwood.engine.comparison.exports import Export
from hearwood.engine.comparison.recording import write_outputs
from hearwood.engine.formats.transcript import Segment, Transcript
from hearwood.engine.hypotheses import Hypothesis
from hearwood.gui import theme
from hearwood.gui.background import Background
from hearwood.gui.compare.page import ComparePage
from hearwood.gui.monitor import Monitor
from hearwood.storage.runs import Status
from hearwood.storage.workspace import Workspace

RUNS, OTHER_RUNS, MEMBERS = ("one", "two"), 498, 3


def make_runs(workspace: Workspace, count: int) -> None:
    draw, words = random.Random(1), [f"word{number}" for number in range(5000)]
    said = {f"s{n % 500}-{n}": draw.choices(words, k=draw.randint(4, 20)) for n in range(count)}
    audio = workspace.folder / "noise.wav"
    soundfile.write(audio, np.random.default_rng(1).normal(0, 0.1, 160_000), 16_000)

    def system(errs: float) -> Transcript:
        segments = []
        for name, own in said.items():
            heard = tuple(word if draw.random() >= errs else draw.choice(words) for word in own)
            times = tuple((n / 2, n / 2 + 0.4) for n in range(len(own)))
            segments.append(Segment(Hypothesis(heard, times, (0.8,) * len(own)), name))
        return Transcript("", "run", tuple(segments))

    rates = dict.fromkeys(("member", "vote", "weighted_vote", "rover"), 15.0)
    rounds = [{"round": n + 1, "train": rates, "dev": rates, "test": rates} for n in range(MEMBERS)]
    for name in (*RUNS, *map(str, range(OTHER_RUNS))):
        workspace.runs.add(name, name, {"acoustic": {"recipe": name}}, Status.FINISHED)
        result = {"combination": "rover", "round": MEMBERS, "wer": 15.0}
        workspace.runs.update(name, rounds=rounds, result=result)
    for name in RUNS:
        members = {f"Member {n + 1}": system(0.15) for n in range(MEMBERS)}
        folder, files = workspace.run_folder(name), dict.fromkeys(said, audio)
        write_outputs(folder, system(0), members, {"ROVER": system(0.12)}, "ROVER", audio=files)


def main(count: int, folder: Path) -> None:
    workspace = Workspace(folder)
    if not workspace.runs.all():
        make_runs(workspace, count)
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    app, owner = QApplication([]), QWidget()
    theme.apply(app, theme.LIGHT)
    background = Background(owner)
    monitor = Monitor(workspace, background)
    monitor.start()
    page = ComparePage(workspace, background, monitor)
    page.resize(1030, 720)
    page.show()
    while not (monitor.snapshot.runs and page.idle):
        app.processEvents()
        time.sleep(0.01)
    tabs, listing, errors = page.tabs.buttons, page.utterances, page.errors
    steps: dict[str, Callable[[], object]] = {
        "Curves": lambda: page.compare(RUNS),
        "Tables, with significance": tabs["tables"].click,
        "Utterances": tabs["utterances"].click,
        "Another order": lambda: listing.order.setCurrentIndex(1),
        "The last utterance": lambda: listing.list.selectRow(count - 1),
        "Search": lambda: listing.search.setText("word42"),
        "Speakers and confusions": tabs["errors"].click,
        "A confusion's utterances": lambda: errors.confusions.view.opened.emit(0),
        "Choose among 500 runs": page.pick_button.click,
    }
    for what in (Export.PNG, Export.PDF, Export.UTTERANCES, Export.REPORT):
        steps[what.value[0]] = partial(page.export_button.export, what, folder / what.value[1])
    longest = max(longest_stall(*step, lambda: page.idle) for step in steps.items())
    print(f"{count:,} utterances: the window was blocked for at most {longest:.0f} ms")
    page.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(*sys.argv[1:2] or ["50000"]), Path(*sys.argv[2:3] or [scratch]))
