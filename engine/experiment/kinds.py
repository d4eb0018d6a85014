"""The three kinds of experiment, and reading the settings of any of them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field

from hearwood.engine.experiment.schema import Location, Section, parse_section, read_toml
from hearwood.engine.experiment.settings import Experiment
from hearwood.engine.forest.settings import ForestSettings
from hearwood.engine.imported.settings import ImportedSystems
from hearwood.storage.runs import Kind


class _Named(Section):
    name: str = Field("", max_length=200, title="Name", description="What the run is called.")


class LanguageExperiment(ForestSettings, _Named):
    test: Location | None = Field(
        None,
        title="Test text",
        description="Only measured. Without it the held-out text is, which flatters the forest.",
    )
    learning_curve: bool = Field(
        True,
        title="Learning curve",
        description="Also train on 1/16 to 1/2 of the text. It takes about as long again.",
    )
    seed: int = Field(1, ge=0, lt=2**31, title="Seed", description="Fixes every random choice.")


AnyExperiment = Experiment | LanguageExperiment | ImportedSystems
MODELS: dict[Kind, type[AnyExperiment]] = {
    Kind.ACOUSTIC: Experiment,
    Kind.LANGUAGE: LanguageExperiment,
    Kind.IMPORTED: ImportedSystems,
}


def kind_of(experiment: AnyExperiment | Mapping[str, Any]) -> Kind:
    """Tell the kind. Plain settings are of the kind that knows most of their keys."""
    if isinstance(experiment, Mapping):
        return max(MODELS, key=lambda kind: len(MODELS[kind].model_fields.keys() & set(experiment)))
    return next(kind for kind, model in MODELS.items() if isinstance(experiment, model))


def as_settings(experiment: AnyExperiment) -> dict[str, Any]:
    """Return the settings under their TOML keys, as `parse_settings` takes them."""
    return experiment.model_dump(mode="json", by_alias=True, exclude_none=True)


def parse_settings(
    values: Mapping[str, Any], kind: str | None = None, source: Path | None = None
) -> AnyExperiment:
    experiment: AnyExperiment = parse_section(MODELS[Kind(kind or kind_of(values))], values, source)
    return experiment


def load_settings(path: str | Path) -> AnyExperiment:
    return parse_settings(read_toml(Path(path)), source=Path(path))
