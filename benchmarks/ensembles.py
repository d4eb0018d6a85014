"""What ensembles gain on LibriSpeech: the paper's tables, and each idea of `best`.

Runs share their stages through the workspace, so name the same one each time.
"""

import argparse
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from measure import DATA, require
from recognisers import CORPORA

import hearwood
from hearwood.engine.comparison.outputs import Outputs
from hearwood.engine.experiment.report import COMBINATIONS, system_title
from hearwood.engine.scoring.significance import compare_scores
from hearwood.engine.setup.nesting import changed
from hearwood.engine.setup.presets import presets
from hearwood.storage.runs import Run

NOVELS = {"forest.text": DATA / "text/novels.txt.xz", "forest.order": 4}
IDEAS: dict[str, dict[str, Any]] = {
    "random trees": {"ensemble.networks": False, "ensemble.last_pass": "none"},
    "networks": {"ensemble.last_pass": "none"},
    "plain last pass": {"ensemble.last_pass": "plain"},
    "adapted last pass": {},
    "Kneser-Ney": NOVELS | {"forest.trees": 0},
    "forest": NOVELS,
}


def run_with(changes: Mapping[str, Any], workspace: Path) -> Run:
    corpus = CORPORA["librispeech"]
    settings = {
        "corpus": {**corpus.splits, "lexicon": require(corpus.lexicon)},
        "language_model": {"arpa": corpus.arpa},
    }
    return hearwood.run(changed(settings, changes), workspace)


def paper(workspace: Path, literal: bool = False) -> None:
    [preset] = (each for each in presets("acoustic") if "paper" in each.title)
    for method in preset.sweep["ensemble.method"]:
        changes = {"ensemble.method": method, "ensemble.literal": literal}
        run = run_with(preset.settings | changes, workspace)
        print(method, "c =", _row(row["details"].get("c", 0) for row in run.rounds))
        for name in list(COMBINATIONS)[:-1]:
            for split in ("train", "dev", "test"):
                print(f"  {name}, {split}: {_row(row[split][name] for row in run.rounds)}")
            if name != "member":
                print(f"    {_change((run, 'Member 1'), (run, COMBINATIONS[name]))}")
        _room_for_gain(_outputs(run))


def _room_for_gain(outputs: Outputs) -> None:
    """Show, by the utterances' length, what the members leave for a combination to mend."""
    members = np.array([outputs.aligned(title).errors for title in outputs.members])
    words = outputs.aligned(outputs.members[0]).words
    errors = {
        "first member": members[0],
        **{title: outputs.aligned(title).errors for title in ("Vote", "ROVER")},
        "best member of each utterance": members.min(axis=0),
    }
    for least, most in (1, words.max()), (1, 6), (7, 15), (16, 30), (31, words.max()):
        own = (least <= words) & (words <= most)
        rates = (
            f"{name} {100 * x[own].sum() / words[own].sum():.2f}" for name, x in errors.items()
        )
        print(
            f"  {own.sum()} utterances of {least}-{most} words, {words[own].sum()} in all: "
            f"{np.mean(members[0, own] == 0):.0%} right; {', '.join(rates)}",
            flush=True,
        )


def ideas(workspace: Path) -> None:
    single = before = _result(run_with({"ensemble.rounds": 1}, workspace))
    for title, changes in IDEAS.items():
        run = run_with(changes, workspace)
        print(f"{title}: dev {run.rounds[-1]['dev']}, test {run.rounds[-1]['test']}")
        print(f"  from one model: {_change(single, _result(run))}")
        print(f"  from the row before: {_change(before, _result(run))}", flush=True)
        before = _result(run)


def _result(run: Run) -> tuple[Run, str]:
    result = run.result or {}
    return run, system_title(result["combination"], result["round"])


def _outputs(run: Run) -> Outputs:
    return Outputs(Path((run.result or {})["hypotheses"]).parent)


def _change(*systems: tuple[Run, str]) -> str:
    found = compare_scores(*(_outputs(run).score(title) for run, title in systems))
    return (
        f"{found.first_wer:.2f} to {found.second}'s {found.second_wer:.2f} "
        f"({_row(found.second_interval or ())}), change {found.difference:.2f} "
        f"({_row(found.interval or ())}), p = {found.matched_pairs.p:.1g}"
    )


def _row(numbers: Iterable[float]) -> str:
    return " | ".join(f"{each:.2f}" for each in numbers)


CASES: dict[str, Callable[[Path], None]] = {
    "paper": paper,
    "literal": lambda workspace: paper(workspace, literal=True),
    "ideas": ideas,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", choices=CASES)
    parser.add_argument("--workspace", type=Path, required=True)
    arguments = parser.parse_args()
    for case in arguments.cases:
        CASES[case](arguments.workspace)
