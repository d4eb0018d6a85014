"""Dataclasses to and from the named arrays that artefacts hold."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, TypeVar, cast, get_args, get_origin, get_type_hints

import numpy as np

from hearwood.storage.artefacts import Arrays, Artefacts

T = TypeVar("T")


def pack(value: Any, name: str = "") -> Arrays:
    """Flatten a dataclass of arrays, numbers, text, tuples of words, lists and such dataclasses."""
    if is_dataclass(value):
        parts = {field.name: getattr(value, field.name) for field in fields(value)}
    elif isinstance(value, list):
        parts = {"count": len(value)} | {str(i): item for i, item in enumerate(value)}
    elif isinstance(value, tuple):
        return pack("".join(f"{word}\n" for word in value), name)
    elif isinstance(value, str):
        return {name: np.frombuffer(value.encode(errors="surrogateescape"), np.uint8)}
    else:
        return {} if value is None else {name: np.asarray(value)}
    return {k: v for key, part in parts.items() for k, v in pack(part, _within(name, key)).items()}


def unpack(kind: type[T], arrays: Arrays) -> T:
    """Rebuild what `pack` flattened."""
    return cast(T, _rebuilt(kind, arrays, ""))


def stored(artefacts: Artefacts, kind: type[T], key: str, make: Callable[[], T]) -> T:
    """Return the artefact with this key, and make it first if it is not there."""
    return unpack(kind, artefacts.obtain(kind.__name__.lower(), key, lambda: pack(make())))


def _rebuilt(hint: Any, arrays: Arrays, name: str) -> Any:
    if isinstance(hint, UnionType):
        *kinds, otherwise = get_args(hint)
        kind = next((each for each in kinds if _is_stored(each, arrays, name)), otherwise)
        return None if kind is NoneType else _rebuilt(kind, arrays, name)
    if isinstance(hint, type) and is_dataclass(hint):
        hints = get_type_hints(hint).items()
        return hint(**{key: _rebuilt(each, arrays, _within(name, key)) for key, each in hints})
    if get_origin(hint) is list:
        places = range(int(arrays[f"{name}.count"]))
        return [_rebuilt(get_args(hint)[0], arrays, f"{name}.{i}") for i in places]
    if hint == tuple[str, ...]:
        return tuple(_rebuilt(str, arrays, name).split("\n")[:-1])
    if hint is str:
        return arrays[name].tobytes().decode(errors="surrogateescape")
    return arrays[name] if arrays[name].ndim else arrays[name].item()


def _is_stored(kind: Any, arrays: Arrays, name: str) -> bool:
    """Dataclasses in a union are told apart by their last fields."""
    if is_dataclass(kind):
        name = _within(name, fields(kind)[-1].name)
    return any(f"{key}.".startswith(f"{name}.") for key in arrays)


def _within(name: str, key: str) -> str:
    return f"{name}.{key}" if name else key
