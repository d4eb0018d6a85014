"""Paths in run records. Those that lead into the workspace follow it when it is moved."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

_INSIDE = "workspace://"


def portable(value: Any, workspace: Path) -> Any:
    """Return JSON's values with the workspace's own paths written relative to it."""

    def shorten(text: str) -> str:
        rest = text.removeprefix(f"{workspace}{os.sep}")
        return text if rest == text else _INSIDE + Path(rest).as_posix()

    return _with_texts(value, shorten)


def anchored(value: Any, workspace: Path) -> Any:
    """Undo `portable`, for wherever the workspace is now."""

    def lengthen(text: str) -> str:
        return str(workspace / text[len(_INSIDE) :]) if text.startswith(_INSIDE) else text

    return _with_texts(value, lengthen)


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from texts_in(each)


def _with_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: _with_texts(each, change) for key, each in value.items()}
    if isinstance(value, list):
        return [_with_texts(each, change) for each in value]
    return change(value) if isinstance(value, str) else value
