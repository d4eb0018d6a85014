"""The names of recordings and systems, without the endings that files add to them."""

import re
from pathlib import Path

from hearwood.engine.textfiles import fold

# The formats that endings stand for, the most informative first.
FORMATS = {"json": "json", "jsonl": "json", "ndjson": "json", "slf": "slf", "lat": "slf"}
FORMATS |= {name: name for name in ("ctm", "stm", "trn", "srt", "vtt")}
FORMATS |= {"tsv": "table", "csv": "table", "txt": "", "lab": "", "ref": "", "hyp": ""}

_PACKED = re.compile(r"\.(gz|bz2|xz|zst)$", re.I)
_MEDIA = re.compile(r"(\.(wav|flac|mp3|mp4|m4a|ogg|opus|sph|webm|mkv|aac|mov))?(\.words)?$", re.I)


def ending(path: Path) -> str:
    return Path(_PACKED.sub("", path.name)).suffix[1:].lower()


def stem(path: Path) -> str:
    """Return "talk" for talk.srt, talk.mp3.words.json or talk.lat.gz."""
    name = _PACKED.sub("", path.resolve().name if not path.name else path.name)
    return _MEDIA.sub("", name.rpartition(".")[0] if ending(path) in FORMATS else name)


def loose(name: str) -> str:
    """Return what is left of an id without its letter case and, for a media file, its path."""
    if "." in name and (bare := _MEDIA.sub("", name)) != name:
        name = re.split(r"[/\\]", bare)[-1]
    return fold("_".join(name.split()))
