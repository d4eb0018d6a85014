"""The parts from which sections of settings are made, and how they are read."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidationInfo,
)

from hearwood.engine.errors import InputError
from hearwood.engine.textfiles import read_text

S = TypeVar("S", bound="Section")
_ESCAPES = frozenset("\b\t\n\f\r")
_BACKSLASHES = "Write a path with / or in 'single quotes', since TOML reads \\ as an escape."


def _anchored(path: Path, info: ValidationInfo) -> Path:
    if not _ESCAPES.isdisjoint(str(path)) and not ((info.context or Path()) / path).exists():
        raise ValueError(f"there is no {str(path)!r}. {_BACKSLASHES}")
    try:
        return ((info.context or Path()) / path.expanduser()).resolve()
    except RuntimeError as error:
        raise ValueError(f"cannot follow the path {path}: {error}") from None


def _listed(value: object) -> object:
    return [value] if isinstance(value, str | Path) else value


Location = Annotated[Path, AfterValidator(_anchored)]
Locations = Annotated[tuple[Location, ...], BeforeValidator(_listed)]


class Section(BaseModel):
    """A table of the TOML file. A misspelt key is an error, never a silent default."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", populate_by_name=True, allow_inf_nan=False
    )


class SettingsError(InputError):
    """Bad settings. `problems` maps each dotted key to what is wrong with it."""

    def __init__(self, problems: dict[str, str], source: Path | None = None) -> None:
        where = f"{source}: " if source else ""
        super().__init__("\n".join(f"{where}{key}: {text}" for key, text in problems.items()))
        self.problems = problems


def parse_section(model: type[S], values: Mapping[str, Any], source: Path | None = None) -> S:
    """Check settings. Paths are relative to the file `source`, or else to the current folder."""
    try:
        return model.model_validate(values, context=source and source.absolute().parent)
    except ValidationError as error:
        problems = {".".join(map(str, each["loc"])): _explain(each) for each in error.errors()}
        raise SettingsError(problems, source) from None


def read_toml(path: Path) -> dict[str, Any]:
    """Read an experiment's file. A run without a name takes the file's."""
    try:
        return {"name": path.stem, **tomllib.loads(read_text(path))}
    except ValueError as error:
        hint = f". {_BACKSLASHES}" * any(word in str(error).lower() for word in ("escape", "hex"))
        raise InputError(f"{path}: not valid TOML: {error}{hint}") from None


def _explain(problem: Mapping[str, Any]) -> str:
    match problem["type"]:
        case "missing":
            return "this setting is required"
        case "extra_forbidden":
            return "there is no such setting"
        case "value_error":
            return str(problem["ctx"]["error"])
        case "path_type":
            return f"should be a path, not {problem['input']!r}"
        case "model_type":
            return f"should be a table of settings, not {problem['input']!r}"
    return f"{problem['msg'].removeprefix('Input ')}, not {problem['input']!r}"
