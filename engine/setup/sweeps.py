"""Many runs from one experiment, by trying every combination of some settings' values."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from hearwood.engine.errors import InputError
from hearwood.engine.experiment.kinds import AnyExperiment, parse_settings
from hearwood.engine.experiment.schema import SettingsError
from hearwood.engine.experiment.settings import Experiment
from hearwood.engine.setup.nesting import changed

MOST_RUNS = 100
_RANGE = re.compile(r"(\d{1,10})(?:-|–|\.\.)(\d{1,10})")
_LONGEST_NAME = 200

# The values to try for each dotted key. They may be text, which the settings' schema reads.
Sweep = Mapping[str, Sequence[Any]]


def values_in(text: str) -> list[str]:
    """Read "1, 2, 5" or "1-3" or "boosting bagging"."""
    values: list[str] = []
    for word in re.sub(r"(?<=\d) *(-|–|\.\.) *(?=\d)", "-", text).replace(";", ",").split():
        for value in filter(None, word.split(",")):
            if (ends := _RANGE.fullmatch(value)) and int(ends[1]) <= int(ends[2]):
                values += map(str, range(int(ends[1]), int(ends[2]) + 1)[: MOST_RUNS + 1])
            else:
                values.append(value)
    return list(dict.fromkeys(values))


def expand(kind: str, values: Mapping[str, Any], sweep: Sweep) -> list[AnyExperiment]:
    """Return a checked experiment for each combination, named after it. The last key moves first.

    A value that does not fit raises a SettingsError under "sweep".
    """
    base = parse_settings(values, kind)
    if not sweep:
        return [base]
    if math.prod(map(len, sweep.values())) > MOST_RUNS:
        raise SettingsError({"sweep": f"a sweep may have {MOST_RUNS} runs at most"})
    experiments = []
    for chosen in product(*sweep.values()):
        changes = dict(zip(sweep, chosen, strict=True))
        label = ", ".join(_label(key, value) for key, value in changes.items())
        name = f"{_name_of(base)[: max(0, _LONGEST_NAME - len(label) - 2)]}, {label}".lstrip(", ")
        try:
            experiments.append(parse_settings(changed(values, changes | {"name": name}), kind))
        except InputError as error:
            raise SettingsError({"sweep": str(error).split("\n")[0]}) from None
    return experiments


def _label(key: str, value: object) -> str:
    name = key.rpartition(".")[2].replace("_", " ")
    return str(value) if name in ("method", "recipe") else f"{name} {value}"


def _name_of(experiment: AnyExperiment) -> str:
    if isinstance(experiment, Experiment):
        return experiment.name or experiment.corpus.train.stem
    texts: Sequence[Path] = getattr(experiment, "text", ())
    return experiment.name or "".join(path.stem for path in texts[:1])
