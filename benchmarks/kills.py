"""Kill the engine at random moments, and see that nothing is lost.

    python benchmarks/kills.py [--kills 100] [--seed 1] [--signal KILL]

Each kill has a fresh workspace. Its moment is drawn from the time in which an undisturbed run
made one of its files, and the kinds of file take turns, so that short stages are hit too.
"""

import argparse
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any

import tomli_w
from measure import HEARWOOD

import hearwood
from hearwood.engine.corpus.layouts import read_corpus
from hearwood.engine.experiment import requests
from hearwood.engine.experiment.kinds import load_settings
from hearwood.storage.blockfiles import is_sound
from hearwood.storage.runs import Run, Status

ETC = hearwood.DEMO_EXPERIMENT.parent / "etc"
STORED = ("*.h5", "*.lm", "*.hearwood")
_PATIENCE_S = 900


@dataclass(frozen=True)
class Moment:
    """Up to `seconds` after the file `after` appears, while `stage` is being made."""

    experiment: Path
    stage: str
    after: Path
    seconds: float


def write_experiments(folder: Path) -> list[Path]:
    """Cut an ensemble with a forest, a language model and a combination from the demo."""
    corpus = {"lexicon": str(ETC / "travel.dic")}
    for split, step in ("train", 6), ("dev", 16), ("test", 12):
        chosen = read_corpus(ETC / f"travel_{split}.fileids")
        sentences = [" ".join(each.words) for each in chosen]
        (folder / f"{split}.txt").write_text("\n".join(sentences))
        rows = [f"{u.audio}\t{u.speaker}\t{' '.join(u.words)}" for u in chosen[::step]]
        (folder / f"{split}.tsv").write_text("\n".join(["path\tspeaker\ttext", *rows]), "utf-8")
        corpus[split] = f"{split}.tsv"
    for name in "ref", "a", "b", "c":
        heard = (text.replace(f" {name}", " x") for text in sentences)
        (folder / f"{name}.txt").write_text("".join(f"u{n} {x}\n" for n, x in enumerate(heard)))
    forest = {"text": "train.txt", "order": 3, "trees": 4}
    ensemble = {"method": "boosting", "rounds": 2}
    experiments: dict[str, dict[str, Any]] = {
        "ensemble": {"corpus": corpus, "forest": forest, "ensemble": ensemble},
        "language": forest | {"test": "test.txt", "trees": 12},
        "imported": {
            "reference": "ref.txt",
            "outputs": ["a.txt", "b.txt", "c.txt"],
            "combination": {},
        },
    }
    for name, settings in experiments.items():
        (folder / f"{name}.toml").write_text(tomli_w.dumps(settings), "utf-8")
    return [folder / f"{name}.toml" for name in experiments]


def start(experiment: Path, workspace: Path, queued: bool) -> "subprocess.Popen[str]":
    """Start the window's engine on a queued run, or else `hearwood run`."""
    words: list[str | Path] = [HEARWOOD, "run", experiment, "--workspace", workspace]
    if queued:
        opened = hearwood.Workspace(workspace)
        lane = opened.runs.get(requests.enqueue(opened, load_settings(experiment))).lane
        words = [sys.executable, "-P", "-m", "hearwood.engine.experiment.daemon", workspace, lane]
    return subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def finish(experiment: Path, workspace: Path, queued: bool = False) -> Run:
    engine = start(experiment, workspace, queued)
    said = engine.communicate()[1]
    assert not engine.returncode, said
    return hearwood.Workspace(workspace).runs.all()[0]


def outcome(run: Run, workspace: Path) -> object:
    """Return a finished run's figures and words, without what depends on its place or its pace."""
    assert run.status is Status.FINISHED and run.result, run
    words = [path.read_text("utf-8") for path in workspace.glob(f"runs/{run.id}/test.txt")]
    result = {key: each for key, each in run.result.items() if key not in ("hypotheses", "model")}
    trees = [(row["heldout"], row["test"]) for row in run.figures.get("trees", [])]
    return run.id, run.rounds, run.figures.get("sizes"), trees, result, words


def moments_of(experiment: Path, workspace: Path, began: float) -> list[Moment]:
    """Divide the undisturbed run that has just ended by the files that it wrote."""
    times = {
        path.relative_to(workspace): path.stat().st_mtime
        for pattern in (*STORED, "test.txt", "*.json", "reserve")
        for path in workspace.rglob(pattern)
    }
    times[Path("its record")] = time.time()
    moments, after = [], Path()
    for path in sorted(times, key=times.__getitem__):
        stage = path.parent.name if path.parts[0] == "artefacts" else path.name
        stage = {"reserve": "start"}.get(stage, "curve" if "curve" in path.parts else stage)
        moments.append(Moment(experiment, stage, after, times[path] - began))
        after, began = path, times[path]
    return moments


def kill(
    moment: Moment, share: float, workspace: Path, queued: bool, how: int = signal.SIGKILL
) -> dict[Path, int]:
    """Stop a run `share` of the way through a moment. Returns when each artefact was written."""
    engine, deadline = start(moment.experiment, workspace, queued), time.time() + _PATIENCE_S
    while not (workspace / moment.after).exists() and engine.poll() is None:
        if time.time() > deadline:
            break
        time.sleep(0.002)
    time.sleep(share * moment.seconds)
    engine.send_signal(how)
    said = engine.communicate()[1]
    assert "Traceback" not in said, said
    assert engine.returncode in (0, 130, -how), said
    assert all(run.status is not Status.RUNNING for run in hearwood.Workspace(workspace).runs.all())
    assert all(is_sound(path) for pattern in STORED for path in workspace.rglob(pattern))
    return {path: path.stat().st_mtime_ns for path in workspace.glob("artefacts/*/*.h5")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--signal", choices=["KILL", "TERM", "INT"], default="KILL")
    options = parser.parse_args()
    draw, how = random.Random(options.seed), signal.Signals[f"SIG{options.signal}"]
    with tempfile.TemporaryDirectory() as name:
        workspace, calm = Path(name).resolve() / "workspace", {}
        stages: dict[str, list[Moment]] = defaultdict(list)
        experiments = write_experiments(workspace.parent)
        for experiment in experiments:
            finish(experiment, workspace)  # compiles what has not been
            shutil.rmtree(workspace)
            began, run = time.time(), finish(experiment, workspace)
            for each in moments_of(experiment, workspace, began):
                stages[f"{experiment.stem}: {each.stage}"].append(each)
            calm[experiment] = run, outcome(run, workspace)
            shutil.rmtree(workspace)
        # The ensemble's stages get three turns to the others' one.
        turns = [*stages, *2 * [each for each in stages if each.startswith("ensemble")]]
        draw.shuffle(turns)
        hits, waiting = Counter[str](), cycle(turns)
        while hits.total() < options.kills:
            stage = next(waiting)
            moment = draw.choice(stages[stage])
            queued = how != signal.SIGINT and draw.random() < 0.5
            kept = kill(moment, draw.random(), workspace, queued, how)
            whole, expected = calm[moment.experiment]
            left = hearwood.Workspace(workspace).runs.all()
            assert all(run.rounds == whole.rounds[: len(run.rounds)] for run in left)
            # A signal that comes after the run's end does not count.
            if all(run.status is not Status.FINISHED for run in left):
                resumed = finish(moment.experiment, workspace, queued)
                assert outcome(resumed, workspace) == expected, stage
                assert kept == {path: path.stat().st_mtime_ns for path in kept}, stage
                hits[stage] += 1
                print(hits.total(), stage, f"({len(kept)} artefacts kept)", file=sys.stderr)
            else:
                assert outcome(left[0], workspace) == expected, stage
            shutil.rmtree(workspace)
    for stage in stages:
        print(f"{hits[stage]:3} {stage}")
    print(f"{hits.total()} kills. Nothing was lost, and each resumed run gave the same result.")


if __name__ == "__main__":
    main()
