"""Writing experiments as the TOML files that `hearwood run` takes."""

from collections.abc import Sequence
from pathlib import Path

import tomli_w

from hearwood.engine.errors import InputError
from hearwood.engine.experiment.kinds import AnyExperiment
from hearwood.storage.artefacts import written_whole


def save_experiments(experiments: Sequence[AnyExperiment], path: Path) -> list[Path]:
    """Write one experiment to `path`, or several to new, numbered files beside it."""
    paths = [path]
    if len(experiments) > 1:
        digits = len(str(len(experiments)))
        paths = [path.with_stem(f"{path.stem}-{n + 1:0{digits}}") for n in range(len(experiments))]
        if taken := [each for each in paths if each.exists()]:
            raise InputError(f"{taken[0]}: it exists already; choose another name for the sweep")
    for experiment, each in zip(experiments, paths, strict=True):
        text = as_toml(experiment, each.resolve().parent)
        with written_whole(each) as scratch:
            scratch.write_text(text, "utf-8")
    return paths


def as_toml(experiment: AnyExperiment, folder: Path) -> str:
    """Give every setting, so that later defaults change nothing. Paths in `folder` are relative."""

    def plain(value: object) -> object:
        match value:
            case dict():
                return {key: plain(each) for key, each in value.items() if each not in ((), "")}
            case tuple():
                return list(map(plain, value))
            case Path() if value.is_relative_to(folder):
                relative = value.relative_to(folder).as_posix()
                # A leading tilde would be taken for a home folder.
                return str(value) if relative.startswith("~") else relative
            case Path():
                return str(value)
        return value

    values = experiment.model_dump(by_alias=True, exclude_none=True)
    return tomli_w.dumps({key: plain(each) for key, each in values.items() if each not in ((), "")})
