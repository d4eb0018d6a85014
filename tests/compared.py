"""Runs to compare: really trained, really imported, or only recorded."""

from functools import cache

import made_up
import travel

import hearwood
from hearwood.engine.comparison.study import study_of
from hearwood.storage.runs import Status
from hearwood.storage.workspace import Workspace

ODD_NAME = "=1+1 <b>&_%#</b> تجربة 实验"
ODD_SAID = {
    "ar-1": "ذهب الولد إلى المدرسة",
    "zh-1": "今天 天气 很 好",
    "=en-1": "=1+1 <unk> <script>x</script> $a_b",
}
ODD_HEARD = {
    "ar-1": "ذهب إلى المدرسة جدا",
    "zh-1": "今天 天 很 好",
    "=en-1": "@sum <unk> <img> $a_b",
}


def trained(factory):
    """Return a workspace with a boosted and a bagged run of two rounds, which no test changes."""
    return _trained(factory.getbasetemp() / "compared")


@cache
def _trained(root):
    runs = []
    for method in ("boosting", "bagging"):
        ensemble = {"rounds": 2, "method": method}
        settings = travel.small_experiment(root, ensemble=ensemble, name=method)
        runs.append(hearwood.run(settings, root / "workspace"))
    return Workspace(root / "workspace"), runs


def imported(workspace, name, said, *heard, **settings):
    """Score texts by id. Several systems are combined."""
    folder = workspace.folder / f"texts-{len(workspace.runs.all())}"
    folder.mkdir()
    reference, *outputs = (
        made_up.write_lines(folder / f"text{n}.txt", {k: v.split() for k, v in each.items()})
        for n, each in enumerate([said, *heard])
    )
    more = {"combination": {"method": "rover"}} if len(heard) > 1 else {}
    files = {"name": name, "reference": reference, "outputs": outputs, "scoring": {"ids": "yes"}}
    return hearwood.run(files | more | settings, workspace.folder)


def recorded(workspace, name, settings, test, train=None, **sets):
    """Record a run that is under way, with each combination's WER by round."""
    identity = {"ids": "i", "words": "w", "sound": "s", "utterances": 9}
    sets = {"test": identity | sets.pop("identity", {}), "data": "d", "train": "t"} | sets
    rounds = [
        {"round": n + 1, "details": {"sets": sets}}
        | {
            split: {key: own[n] for key, own in rates.items()}
            for split, rates in (("test", test), ("train", train or test))
        }
        for n in range(len(test["member"]))
    ]
    workspace.runs.add(name, name, settings, Status.CANCELLED)
    workspace.runs.update(name, rounds=rounds)
    return workspace.runs.get(name)


def chosen(workspace, *runs):
    return [(run, workspace.run_folder(run.id)) for run in runs]


def study(workspace, *runs):
    return study_of(chosen(workspace, *runs))


def results(workspace, *runs):
    """Return each run's result, as a system."""
    entries = [study(workspace, run).arenas[0].groups[0].entries[0] for run in runs]
    return [each.systems[each.result] for each in entries]


def rows(sheet):
    return [list(row) for row in zip(*(each.values for each in sheet.columns), strict=True)]
