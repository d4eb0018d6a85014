"""Finding the parts of a corpus in a folder, by their names and without reading any audio."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from hearwood.engine.errors import InputError
from hearwood.engine.formats.names import ending

MOST_FILES = 2_000_000
MANIFESTS, SPREADSHEETS = ("json", "jsonl", "ndjson"), ("csv", "tsv")
_HOMES = ("", "etc", "data", "manifests")
_SPLITS = {
    "train": re.compile(r"(?<![a-z])train(ing)?(?![a-z])", re.I),
    "dev": re.compile(r"(?<![a-z])(dev|devel|development|val|valid|validation)(?![a-z])", re.I),
    "test": re.compile(r"(?<![a-z])(test|testing|eval|evaluation)(?![a-z])", re.I),
}
_LEXICON = re.compile(
    r"(.*\.(dic|dict|lex)|.*(lexicon|cmudict).*\.(txt|[ct]sv))(\.gz|\.bz2|\.xz)?", re.I
)
_ARPA = re.compile(r".*\.(arpa|lm)(\.gz|\.bz2|\.xz)?", re.I)


def lists_in(folder: Path) -> list[Path]:
    """Return the files and Kaldi folders here that each list a corpus."""
    return [
        path
        for path in _nearby(folder)
        if path.suffix.lower() == ".fileids"
        or (ending(path) in SPREADSHEETS and not is_lexicon(path))
        or (ending(path) in MANIFESTS and "recordings" not in path.name)
        or (not path.suffix and (path / "wav.scp").is_file())
    ]


def splits_in(folder: Path) -> dict[str, Path]:
    """Return the lists or folders named as train, dev and test, if there is one for training."""
    for candidates in (lists_in(folder), [each for each in _nearby(folder) if each.is_dir()]):
        found = {}
        for split, pattern in _SPLITS.items():
            if named := [each for each in candidates if pattern.search(each.name)]:
                found[split] = min(named, key=lambda each: (len(each.name), each))
        if "train" in found and len(set(found.values())) == len(found):
            return found
    return {}


def split_named(path: Path) -> str:
    """Return "train", "dev" or "test" if the name says so."""
    return next((split for split, pattern in _SPLITS.items() if pattern.search(path.name)), "")


def beside(path: Path, name: str) -> Path:
    """Return the file of this name in the same folder, in whatever letter case it has."""
    if (exact := path.with_name(name)).exists():
        return exact
    return next((x for x in path.parent.glob("*") if x.name.lower() == name.lower()), exact)


def is_lexicon(path: Path) -> bool:
    return _LEXICON.fullmatch(path.name) is not None


def is_arpa(path: Path) -> bool:
    return _ARPA.fullmatch(path.name) is not None


def companions_in(folder: Path) -> tuple[Path | None, Path | None]:
    """Return the lexicon and the ARPA model that come with a corpus, where there is just one."""
    nearby = _nearby(folder)
    lexicons, models = ([x for x in nearby if fits(x)] for fits in (is_lexicon, is_arpa))
    return (lexicons[0] if len(lexicons) == 1 else None), (models[0] if len(models) == 1 else None)


def files_under(folder: Path, ending: str = "") -> Iterator[Path]:
    """Yield the files whose names end so, but not hidden ones. Links are followed once."""
    seen, count = set(), 0
    for home, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(home)) in seen:
            folders.clear()
            continue
        seen.add(real)
        if (count := count + len(names)) > MOST_FILES:
            raise InputError(f"{folder}: more than {MOST_FILES:,} files; choose a folder inside it")
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        parent = Path(home)
        wanted = (name for name in names if name[0] != "." and name.lower().endswith(ending))
        yield from map(parent.joinpath, sorted(wanted))


def _nearby(folder: Path) -> list[Path]:
    return sorted(path for home in _HOMES for path in (folder / home).glob("[!.]*"))
