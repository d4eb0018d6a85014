"""The settings in which runs differ."""

from collections.abc import Iterator, Mapping
from typing import Any

from hearwood.engine.comparison.sheets import TEXT, Sheet
from hearwood.engine.comparison.study import Group, Study

_KINDS = {"acoustic": "trained", "language": "language-model", "imported": "imported"}


def differing_settings(study: Study) -> list[Sheet]:
    """Return a sheet for each kind of run, unless its runs agree in everything."""
    kinds: dict[str, list[Group]] = {}
    for arena in study.arenas:
        for group in arena.groups:
            kinds.setdefault(group.run.kind, []).append(group)
    sheets = []
    for kind, groups in kinds.items():
        columns = [dict(_flattened(group.run.settings)) for group in groups]
        for own, group in zip(columns, groups, strict=True):
            own["seed"] = _shown([each.run.settings.get("seed") for each in group.entries])
        keys = dict.fromkeys(key for own in columns for key in own if key != "name")
        rows = [[key.capitalize(), *(own.get(key, "not set") for own in columns)] for key in keys]
        title = "Settings that differ" + f" among {_KINDS[kind]} runs" * (len(kinds) > 1)
        heads = [("Setting", TEXT), *((group.label, TEXT) for group in groups)]
        sheets.append(Sheet.of(title, heads, [row for row in rows if len(set(row[1:])) > 1]))
    return [sheet for sheet in sheets if len(sheet)]


def _flattened(settings: Mapping[str, Any], above: str = "") -> Iterator[tuple[str, str]]:
    for key, value in settings.items():
        name = above + key.replace("_", " ")
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{name} · ")
        else:
            yield name, _shown(value)


def _shown(value: object) -> str:
    match value:
        case None | [] | "":
            return "not set"
        case bool():
            return "yes" if value else "no"
        case list():
            return ", ".join(map(_shown, value))
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
