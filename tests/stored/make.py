"""Pack a small workspace as this version writes it: `python tests/stored/make.py`.

Each release adds its own archive, and never makes an earlier one again: every later release must
still open them all. The speech is the demo's, which is synthetic.
"""

import json
import shutil
import sys
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from made_up import language_settings, write_systems
from travel import small_experiment, table, utterances

import hearwood
from hearwood.engine.experiment import requests
from hearwood.engine.experiment.kinds import parse_settings

LARGEST = 1_500_000


def fill(folder):
    """Make a run of each kind, and return what they showed. The inputs lie inside."""
    inputs = folder / "inputs"
    sentences = inputs / "sentences.txt"
    settings = small_experiment(
        inputs,
        name="trained",
        acoustic={"states": 150, "gaussians": 250},
        ensemble={"rounds": 2},
        forest={"text": sentences, "order": 3, "trees": 2},
    )
    settings["corpus"]["lexicon"] = shutil.copy(settings["corpus"]["lexicon"], inputs)
    sentences.write_text("\n".join(" ".join(each.words) for each in utterances("train")))
    trained = hearwood.run(settings, folder)
    texts = language_settings(inputs, name="language", trees=2, learning_curve=False)
    language = hearwood.run(texts, folder)
    systems = write_systems(inputs / "systems")
    imported = hearwood.run(systems | {"name": "imported", "combination": {}}, folder)
    workspace = hearwood.Workspace(folder)
    workspace.runs.update(trained.id, notes="A note, 笔记")
    workspace.runs.cancel(
        requests.enqueue(workspace, parse_settings(texts | {"name": "stopped", "trees": 3}))
    )
    heard = table(Path(trained.result["hypotheses"]).read_text("utf-8"))
    for path in inputs.glob("wav/*/*"):
        if path.stem not in heard:
            path.unlink()
    # Artefacts are only a cache, so one kind stands for them all.
    for path in folder.glob("artefacts/*"):
        if path.name != "dictionary":
            shutil.rmtree(path)
    shutil.rmtree(folder / "locks")
    (folder / "reserve").unlink()
    return {
        "rounds": [row["test"] for row in trained.rounds],
        "wer": {run.name: run.result["wer"] for run in (trained, imported)},
        "perplexity": language.result["test"]["perplexity"],
    }


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


if __name__ == "__main__":
    archive = Path(__file__).with_name(f"{version('hearwood')}.tar.xz")
    with tempfile.TemporaryDirectory() as name:
        shown = fill(Path(name, "workspace").resolve())
        Path(name, "shown.json").write_text(json.dumps(shown))
        with tarfile.open(archive, "w:xz") as packed:
            for part in "workspace", "shown.json":
                packed.add(Path(name, part), part, filter=anonymous)
    size = archive.stat().st_size
    print(f"{archive.name}: {size:,} bytes")
    if size > LARGEST:
        sys.exit(f"That is over {LARGEST:,}. Make the models smaller.")
