"""The parts from which sections of settings are made."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationInfo


def _anchored(path: Path, info: ValidationInfo) -> Path:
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
