"""Checking a language-model experiment's texts, without holding any of them in memory."""

from dataclasses import dataclass
from pathlib import Path

from hearwood.engine.errors import InputError
from hearwood.engine.experiment.kinds import LanguageExperiment
from hearwood.engine.experiment.language_files import check_text
from hearwood.storage.artefacts import fingerprint

LANGUAGE_MODEL = "model.lm"  # in the run's folder


@dataclass(frozen=True)
class Texts:
    """Runs of one `family` grow the same trees. `sets` has digests of what is measured and read."""

    experiment: LanguageExperiment
    name: str
    family: str
    sets: dict[str, str]
    run_id: str
    digests: dict[Path, str]


def read_texts(experiment: LanguageExperiment) -> Texts:
    """One InputError lists all problems, each line led by its setting."""
    given = {"text": experiment.text, "heldout": [experiment.heldout], "test": [experiment.test]}
    digests: dict[str, list[str]] = {setting: [] for setting in given}
    problems, files = [], {}
    for setting, paths in given.items():
        for path in filter(None, paths):
            try:
                files[path] = digest = check_text(path, "give text with a sentence on each line")
                digests[setting].append(digest)
                if setting != "text" and digest in digests["text"]:
                    raise InputError(f"{path}: this is training text too, so it would flatter")
            except InputError as error:
                problems.append(f"{setting}: {error}")
    if problems:
        raise InputError("\n".join(problems))
    shape = experiment.model_dump(include={"order", "plain", "sample", "vocabulary", "seed"})
    family = fingerprint(digests["text"], digests["heldout"], shape)
    measured = digests["test"] or digests["heldout"] or digests["text"]
    sets = {"test": fingerprint(measured), "data": fingerprint(digests["text"])}
    run_id = fingerprint(family, digests["test"], experiment.trees, experiment.learning_curve)[:12]
    name = f"{experiment.text[0].stem}, order {experiment.order}"
    return Texts(experiment, experiment.name or name, family, sets, run_id, files)
