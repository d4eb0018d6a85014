"""The names of recordings and systems, without the endings that files add to them."""

import re
from pathlib import Path

from hearwood.engine.textfiles import fold

# The formats that endings stand for, the most informative first.
FORMATS = {"json": "json", "jsonl": "json", "ndjson": "json", "slf": "slf", "lat": "slf"}
FORMATS |= {name: name for name in ("ctm", "stm", "trn", "srt", "vtt")}
FORMATS |= {"tsv": "table", "csv": "table", "txt": "", "lab": "", "ref": "", "hyp": ""}

_PACKED = re.compile(r"\.(gz|bz2|xz|zst)$", re.I)
_MEDIA_ENDING = r"\.(wav|flac|mp3|mp4|m4a|ogg|opus|sph|webm|mkv|aac|mov)"
_MEDIA = re.compile(rf"({_MEDIA_ENDING})?(\.words)?$", re.I)
_AROUND_A_NAME = re.compile(rf"^.*[/\\](?=.)|({_MEDIA_ENDING})?(\.(words|txt|lab|rec))?$", re.I)
_LIKE_AN_ID = re.compile(rf"[\d_]|{_MEDIA_ENDING}$", re.I)


def ending(path: Path) -> str:
    return Path(_PACKED.sub("", path.name)).suffix[1:].lower()


def stem(path: Path) -> str:
    """Return "talk" for talk.srt, talk.mp3.words.json or talk.lat.gz."""
    name = _PACKED.sub("", path.resolve().name if not path.name else path.name)
    return _MEDIA.sub("", name.rpartition(".")[0] if ending(path) in FORMATS else name)


def loose(name: str) -> str:
    """Return an id without its letter case, a file's path and ending, or a number's padding."""
    if "." in name or "/" in name or "\\" in name:
        name = _AROUND_A_NAME.sub("", name)
    return name.lstrip("0") or "0" if name.isdecimal() else fold("_".join(name.split()))


def is_like_an_id(word: str) -> bool:
    return bool(_LIKE_AN_ID.search(word))
