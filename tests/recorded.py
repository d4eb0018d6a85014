"""Runs as the engine would record them, and what the window shows of them."""

from hearwood.engine.experiment.report import COMBINATIONS
from hearwood.engine.experiment.settings import parse_experiment

MARKUP = "<b>bold</b> & <img src=x>"


def rounds(*member_rates):
    """Each combination is a point better than the one before; dev is 10 worse, train 5 better."""
    return [
        {"round": number, "weights": {"anything": "else"}}
        | {
            split: {key: wer + shift - rank for rank, key in enumerate(COMBINATIONS)}
            for split, shift in (("train", -5), ("dev", 10), ("test", 0))
        }
        for number, wer in enumerate(member_rates, 1)
    ]


def record(workspace, name, status, method="boosting", **columns):
    run_id = f"run{len(workspace.runs.all())}"
    values = {"name": name, "corpus": {"train": "/a", "test": "/b"}, "ensemble": {"method": method}}
    workspace.runs.add(run_id, name, parse_experiment(values).as_dict(), status)
    if columns:
        workspace.runs.update(run_id, **columns)
    return run_id


def finished(wer):
    return {"combination": "rover", "round": 2, "wer": wer, "hypotheses": "/x/test.txt"}


def cells(table):
    columns = range(table.columnCount())
    return [[table.item(y, x).text() for x in columns] for y in range(table.rowCount())]


def curve(plot, key):
    x, y = plot.curves[key].getData()
    return [] if x is None else list(zip(x, y, strict=True))
