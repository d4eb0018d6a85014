"""Settings as nested tables, reached by dotted keys."""

from collections.abc import Mapping
from typing import Any


def flattened(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Put nested settings under dotted keys. A table stays too, beside its contents."""
    flat = {}
    for name, value in values.items():
        flat[prefix + name] = value
        if isinstance(value, Mapping):
            flat |= flattened(value, f"{prefix}{name}.")
    return flat


def changed(values: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Return a copy with new values under some dotted keys. None takes a setting out."""
    result = dict(values)
    for key, value in changes.items():
        name, _, rest = key.partition(".")
        if rest:
            result[name] = changed(result.get(name, {}), {rest: value})
        elif value is None:
            result.pop(name, None)
        else:
            result[name] = value
    return result


def leaves(values: Mapping[str, Any]) -> dict[str, Any]:
    """Put nested settings under dotted keys, without their tables."""
    return {key: each for key, each in flattened(values).items() if not isinstance(each, Mapping)}
