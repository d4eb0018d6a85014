"""Kill the engine at random moments, and see that nothing is lost.

    python benchmarks/kills.py [--kills 100] [--per-run 5] [--seed 1] [--signal KILL]

A run is killed and resumed a few times in a fresh workspace, and then compared with an undisturbed
one. Each moment is drawn from the time in which that one made one of its files. The kinds of file
take turns, so that short stages are hit too.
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
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import tomli_w
from measure import HEARWOOD

import hearwood
from hearwood.engine.corpus.layouts import read_corpus
from hearwood.engine.experiment import requests
from hearwood.engine.experiment.kinds import load_settings
from hearwood.engine.setup.nesting import leaves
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


@dataclass(frozen=True)
class Calm:
    """An undisturbed run."""

    run: Run
    outcome: object
    moments: list[Moment]


def write_experiments(folder: Path) -> list[Path]:
    """Cut two ensembles, one with a forest, a language model and a combination from the demo."""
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
    boosting, best = {"method": "boosting", "rounds": 2}, {"method": "best", "rounds": 3}
    experiments: dict[str, dict[str, Any]] = {
        "boosting": {"corpus": corpus, "forest": forest, "ensemble": boosting},
        "best": {"corpus": corpus, "ensemble": best},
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


def finish(experiment: Path, workspace: Path) -> tuple[Run, str]:
    """Return the finished run, and what the command said on the way."""
    engine = start(experiment, workspace, queued=False)
    said = engine.communicate()[1]
    assert not engine.returncode, said
    return hearwood.Workspace(workspace).runs.all()[0], said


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


def undisturbed(experiment: Path, workspace: Path) -> Calm:
    for _ in range(2):
        began = time.time()
        run, said = finish(experiment, workspace)
        calm = Calm(run, outcome(run, workspace), moments_of(experiment, workspace, began))
        shutil.rmtree(workspace)
        # Compiling would stretch the moments.
        if "Compiling" not in said:
            break
    return calm


def _figures(run: Run) -> set[tuple[int, str, str]]:
    """Return them one by one, since the last pass adds to a round that is already recorded."""
    rows = enumerate(run.rounds)
    return {(n, key, repr(value)) for n, row in rows for key, value in leaves(row).items()}


def harass(
    calm: Calm, moments: list[Moment], workspace: Path, draw: random.Random, how: int
) -> Iterator[Moment]:
    """Kill and resume one run at these moments, and let it end. Yields those that were hit."""
    kept: dict[Path, int] = {}
    for moment in sorted(moments, key=calm.moments.index):
        # An earlier kill may have come late.
        if workspace.exists() and (workspace / moment.after).exists():
            continue
        queued = how != signal.SIGINT and draw.random() < 0.5
        kept = kill(moment, draw.random(), workspace, queued, how) | kept
        left = hearwood.Workspace(workspace).runs.all()
        assert all(_figures(run) <= _figures(calm.run) for run in left), moment
        # A signal that comes after the run's end does not count.
        if any(run.status is Status.FINISHED for run in left):
            break
        yield moment
    resumed, _ = finish(moments[0].experiment, workspace)
    assert outcome(resumed, workspace) == calm.outcome, moments
    assert kept == {path: path.stat().st_mtime_ns for path in kept}, moments
    shutil.rmtree(workspace)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--per-run", type=int, default=5, help="the most kills in one workspace")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--signal", choices=["KILL", "TERM", "INT"], default="KILL")
    options = parser.parse_args()
    draw, how = random.Random(options.seed), signal.Signals[f"SIG{options.signal}"]
    with tempfile.TemporaryDirectory() as name:
        workspace = Path(name).resolve() / "workspace"
        calms = {each: undisturbed(each, workspace) for each in write_experiments(workspace.parent)}
        stages: dict[tuple[Path, str], list[Moment]] = defaultdict(list)
        for moment in chain.from_iterable(each.moments for each in calms.values()):
            stages[moment.experiment, moment.stage].append(moment)
        hits, aims = Counter[tuple[Path, str]](), Counter[tuple[Path, str]]()
        while wanted := min(options.per_run, options.kills - hits.total()):
            # A stage that is too short to hit must not take every turn.
            turns = sorted(draw.sample(list(stages), len(stages)), key=(hits + aims).__getitem__)
            experiment = turns[0][0]
            aims.update(chosen := [each for each in turns if each[0] == experiment][:wanted])
            moments = [draw.choice(stages[each]) for each in chosen]
            for moment in harass(calms[experiment], moments, workspace, draw, how):
                hits[experiment, moment.stage] += 1
                print(hits.total(), experiment.stem, moment.stage, file=sys.stderr)
    for experiment, stage in stages:
        print(f"{hits[experiment, stage]:3} {experiment.stem}: {stage}")
    print(f"{hits.total()} kills. Nothing was lost, and each resumed run gave the same result.")


if __name__ == "__main__":
    main()
