"""Dataclasses to and from the named arrays that artefacts hold."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from types import UnionType
from typing import Any, TypeVar, get_args, get_type_hints

import numpy as np

from hearwood.storage.artefacts import Arrays, Artefacts

T = TypeVar("T")


def pack(value: Any, prefix: str = "") -> Arrays:
    """Flatten a dataclass of arrays, numbers, tuples of words and such dataclasses."""
    arrays: dict[str, Any] = {}
    for field in fields(value):
        name, item = prefix + field.name, getattr(value, field.name)
        if is_dataclass(item):
            arrays |= pack(item, f"{name}.")
        elif isinstance(item, tuple):
            arrays[name] = np.frombuffer("".join(f"{word}\n" for word in item).encode(), np.uint8)
        elif item is not None:
            arrays[name] = np.asarray(item)
    return arrays


def unpack(kind: type[T], arrays: Arrays, prefix: str = "") -> T:
    """Rebuild what `pack` flattened."""
    values: dict[str, Any] = {}
    for field, hint in get_type_hints(kind).items():
        name = prefix + field
        if isinstance(hint, UnionType):
            if not any(key.startswith(name) for key in arrays):
                values[field] = None
                continue
            hint = get_args(hint)[0]
        if isinstance(hint, type) and is_dataclass(hint):
            values[field] = unpack(hint, arrays, f"{name}.")
        elif hint == tuple[str, ...]:
            values[field] = tuple(arrays[name].tobytes().decode().split("\n")[:-1])
        else:
            values[field] = arrays[name] if arrays[name].ndim else arrays[name].item()
    return kind(**values)


def stored(artefacts: Artefacts, kind: type[T], key: str, make: Callable[[], T]) -> T:
    """Return the artefact with this key, and make it first if it is not there."""
    return unpack(kind, artefacts.obtain(kind.__name__.lower(), key, lambda: pack(make())))
