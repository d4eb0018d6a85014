"""Ids and speakers for utterances that are known only by their files."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import PurePath
from typing import TypeVar

P = TypeVar("P", bound=PurePath)

NOT_A_SPEAKER = re.compile(
    r"|(.*[_-])?(train(ing)?|test(ing)?|dev|eval|audio|wavs?|flac|clips|recordings|data)", re.I
)


def short_names(paths: Iterable[P]) -> dict[P, str]:
    """Name paths by their last parts if those tell them apart. Names hold no spaces."""
    distinct = set(paths)
    short = len({path.name for path in distinct}) == len(distinct)
    return {path: unspaced(path.name if short else path.as_posix()) for path in distinct}


def unspaced(name: str) -> str:
    """Return a name as an id: in one Unicode form, without spaces or bytes that are not text."""
    text = name.encode(errors="backslashreplace").decode()
    return unicodedata.normalize("NFC", "_".join(text.split()))
