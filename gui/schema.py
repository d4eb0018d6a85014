"""The settings schema as a form sees it: sections of settings under dotted keys. No Qt."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import Any

from pydantic import BaseModel

from hearwood.engine.experiment.kinds import MODELS, kind_of
from hearwood.engine.setup.nesting import leaves

# Settings that are folded away. A section's key stands for all of its settings.
_FOREST = ("plain", "sample", "vocabulary", "memory")
ADVANCED = {
    *("seed", "decoding", "acoustic.states", "acoustic.gaussians", "language_model.order"),
    *("corpus.skip_faulty", "ensemble.lambda", "ensemble.literal", "forest.heldout"),
    *("ensemble.networks", "ensemble.last_pass", "ensemble.searchers"),
    *_FOREST,
    *(f"forest.{name}" for name in _FOREST),
    *("runs", "scoring", "normalisation.equivalents", "normalisation.keep_case"),
}
# Paths are of files, except these.
MAY_BE_FOLDERS = {"corpus.train", "corpus.test", "corpus.dev", "reference", "outputs"}
FOLDERS = {"audio", "combination.dev", "rescoring.dev"}
# Only a run made from other runs can do without these.
_USUALLY_REQUIRED = {"reference"}


class Kind(Enum):
    TEXT = auto()
    NUMBER = auto()
    FLAG = auto()
    CHOICE = auto()
    PATH = auto()
    PATHS = auto()
    OTHER = auto()


@dataclass(frozen=True)
class Setting:
    key: str
    title: str
    help: str
    kind: Kind
    default: Any
    required: bool
    nullable: bool
    choices: tuple[Any, ...]
    limits: str

    @property
    def advanced(self) -> bool:
        return not ADVANCED.isdisjoint(lineage(self.key))


@dataclass(frozen=True)
class Section:
    """A table of the TOML file; the top level has the key "". An optional one may be left out."""

    key: str
    title: str
    help: str
    optional: bool
    settings: tuple[Setting, ...]


@cache
def sections_of(model: type[BaseModel]) -> tuple[Section, ...]:
    schema = model.model_json_schema()
    return tuple(_sections("", schema | {"title": ""}, schema.get("$defs", {})))


def lineage(key: str) -> list[str]:
    """Return a dotted key and those above it: "a.b" gives ["a.b", "a"]."""
    parts = key.split(".")
    return [".".join(parts[:length]) for length in range(len(parts), 0, -1)]


def tabulate(*settings: Mapping[str, Any]) -> list[tuple[str, ...]]:
    """Return a row for each setting: its title, then its value in each experiment."""
    known = {
        setting.key: (" · ".join(filter(None, [section.title, setting.title])), setting.kind)
        for kind in dict.fromkeys(map(kind_of, settings))
        for section in sections_of(MODELS[kind])
        for setting in section.settings
    }
    columns = list(map(leaves, settings))
    rows = []
    # Another version of Hearwood may have recorded settings that this one does not know.
    for key in dict.fromkeys([*known, *(key for column in columns for key in column)]):
        title, kind = known.get(key, (key, Kind.OTHER))
        if key != "name":
            rows.append((title, *(_shown(column.get(key), kind) for column in columns)))
    return rows


def _shown(value: object, kind: Kind) -> str:
    match value:
        case None | []:
            return "automatic" if kind is Kind.NUMBER else "none"
        case bool():
            return "yes" if value else "no"
        case list():
            return ", ".join(map(str, value))
        case float():
            return str(value).removesuffix(".0")
    return str(value)


def _sections(key: str, table: dict[str, Any], definitions: dict[str, Any]) -> Iterator[Section]:
    settings: list[Setting] = []
    below: list[Section] = []
    for name, raw in table["properties"].items():
        node, dotted = _resolved(raw, definitions), f"{key}.{name}".lstrip(".")
        if "properties" in node:
            below += _sections(dotted, node, definitions)
            continue
        settings.append(
            Setting(
                key=dotted,
                title=node.get("title", name),
                help=node.get("description", ""),
                kind=_kind(node),
                default=node.get("default"),
                required=name in table.get("required", ()) or dotted in _USUALLY_REQUIRED,
                nullable=node.get("nullable", False),
                choices=tuple(node.get("enum", [node["const"]] if "const" in node else [])),
                limits=_limits(node),
            )
        )
    optional = table.get("nullable", False)
    yield Section(key, table["title"], table.get("description", ""), optional, tuple(settings))
    yield from below


def _resolved(node: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Fold `X | None` and references into one description."""
    options = [each for each in node.get("anyOf", []) if each.get("type") != "null"]
    if len(options) == 1:
        node = options[0] | node | {"nullable": True}
    if "$ref" in node:
        node = definitions[node["$ref"].rpartition("/")[2]] | node
    return node


def _kind(node: dict[str, Any]) -> Kind:
    match node:
        case {"enum": _} | {"const": _}:
            return Kind.CHOICE
        case {"format": "path"}:
            return Kind.PATH
        case {"items": {"format": "path"}}:
            return Kind.PATHS
        case {"type": "integer" | "number"}:
            return Kind.NUMBER
        case {"type": "boolean"}:
            return Kind.FLAG
        case {"type": "string"}:
            return Kind.TEXT
    return Kind.OTHER


def _limits(node: dict[str, Any]) -> str:
    words = {
        "minimum": "at least",
        "exclusiveMinimum": "above",
        "maximum": "at most",
        "exclusiveMaximum": "below",
    }
    # The size of a machine integer is nothing to tell a user.
    telling = [name for name in words if name in node and abs(node[name]) < 1e9]
    bounds = {name: f"{node[name]:,}".removesuffix(".0") for name in telling}
    if bounds.keys() == {"minimum", "maximum"}:
        return f"{bounds['minimum']} to {bounds['maximum']}"
    return ", ".join(f"{words[name]} {bound}" for name, bound in bounds.items())
