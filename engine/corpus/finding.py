"""Finding the recordings that a list names, however loosely."""

import errno
import unicodedata
from contextlib import suppress
from pathlib import Path

from hearwood.engine.corpus.audio import RECORDING_SUFFIXES
from hearwood.engine.errors import InputError
from hearwood.engine.textfiles import fold

_DEEPEST = 64
_RANKS = {suffix: rank for rank, suffix in reversed([*enumerate(RECORDING_SUFFIXES)])}


class AudioFinder:
    """Finds recordings that are named with or without an extension. Each folder is listed once.

    A name may be in another Unicode form, and in another letter case if that fits just one.
    """

    def __init__(self) -> None:
        self._folders: dict[Path, tuple[_Names, _Names] | None] = {}

    def find(self, name: Path) -> Path | None:
        found = self._listed(name.parent)
        return found[0].get(name.name) if found else None

    def has_folder(self, folder: Path) -> bool:
        return self._listed(folder) is not None

    def _listed(self, folder: Path) -> "tuple[_Names, _Names] | None":
        """Return a folder's recordings, and its other entries."""
        if folder not in self._folders:
            entries = _entries(folder)
            if entries is None and 1 < len(folder.parts) < _DEEPEST:
                # The folders above may be closed to us.
                with suppress(InputError):
                    above = self._listed(folder.parent)
                    if above and (real := above[1].get(folder.name)):
                        entries = _entries(real)
            self._folders[folder] = None if entries is None else _sorted_out(entries)
        return self._folders[folder]


class _Names:
    def __init__(self, named: list[tuple[str, Path]]) -> None:
        self._exact = {unicodedata.normalize("NFC", name): path for name, path in named}
        self._loose: dict[str, Path | None] = {}

    def get(self, name: str) -> Path | None:
        if found := self._exact.get(unicodedata.normalize("NFC", name)):
            return found
        if not self._loose:
            for key, path in ((fold(each), path) for each, path in self._exact.items()):
                self._loose[key] = None if key in self._loose else path
        return self._loose.get(fold(name))


def _sorted_out(entries: list[Path]) -> tuple[_Names, _Names]:
    files = sorted(each for each in entries if each.suffix.lower() in _RANKS)
    files.sort(key=lambda file: _RANKS[file.suffix.lower()], reverse=True)
    others = [(each.name, each) for each in entries if each.suffix.lower() not in _RANKS]
    return _Names([(x.stem, x) for x in files] + [(x.name, x) for x in files]), _Names(others)


def _entries(folder: Path) -> list[Path] | None:
    try:
        return list(folder.iterdir())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    except OSError as error:
        if error.errno == errno.ENAMETOOLONG:
            return None
        raise InputError(f"{folder}: cannot be read: {error.strerror}") from None
