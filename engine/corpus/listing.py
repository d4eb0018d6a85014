"""What a layout says of a corpus before any recording is opened."""

import math
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from hearwood.engine.corpus.finding import AudioFinder
from hearwood.engine.corpus.naming import unspaced
from hearwood.engine.corpus.problems import Fault, Problem
from hearwood.engine.errors import InputError
from hearwood.engine.textfiles import read_text

LONGEST_LINE = 1_000_000
_LONGEST_END = 6
_AUDIO_FOLDERS = ("clips", "wav", "wavs", "audio")


@dataclass(frozen=True, slots=True)
class Line:
    """The number 0 stands for the whole file."""

    path: Path
    number: int
    text: str

    def __str__(self) -> str:
        return f"{self.path}, line {self.number}" if self.number else str(self.path)


@dataclass(frozen=True, slots=True)
class Entry:
    """One listed utterance. `audio` may lack its extension; `speaker` is None when unknown.

    A `span` that ends at infinity runs to the end of the recording.
    """

    id: str
    speaker: str | None
    audio: Path
    words: tuple[str, ...]
    line: Line
    span: tuple[float, float] | None = None
    channel: int | None = None


@dataclass
class Listing:
    """`layout` says in a few words how the corpus was understood.

    `moved` tells of the first recording that was found away from its listed place.
    """

    layout: str
    entries: list[Entry] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    finder: AudioFinder = field(default_factory=AudioFinder)
    moved: str = ""
    _last_base: Path | None = None
    _speakers: dict[str, str] = field(default_factory=dict)
    _new_homes: dict[str, Path] = field(default_factory=dict)

    def complain(self, text: str, fault: Fault = Fault.BAD_TRANSCRIPT) -> None:
        self.problems.append(Problem(fault, text))

    def speaker(self, written: str) -> str | None:
        """Typed by hand, Ann and ann would count as two, and could land in both train and test."""
        name = unspaced(written)
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        return self._speakers.setdefault(key, name) or None

    def lines_of(self, path: Path, required: bool = False) -> list[Line]:
        """Return a file's lines that hold text. A file that cannot be read is one more problem."""
        try:
            lines = list(filled_lines(path))
        except InputError as error:
            self.complain(str(error))
            return []
        if required and not lines:
            self.complain(f"{path}: the file is empty")
        return lines

    def locate(self, written: str, folder: Path) -> Path:
        """Return the recording that a list in `folder` names.

        Toolkits write paths from wherever they ran, which is usually a folder above the list.
        """
        name = written.strip().replace("\\", "/")
        old, _, last = name.rpartition("/")
        if old in self._new_homes:
            return self.finder.find(self._new_homes[old] / last) or self._new_homes[old] / last
        # One list has one base, even where a second folder holds files of the same names.
        if self._last_base and (found := self.finder.find(self._last_base / name)):
            return found
        folder = folder.absolute()
        for base in (folder, *(folder / each for each in _AUDIO_FOLDERS), *folder.parents):
            if found := self.finder.find(base / name):
                self._last_base = base
                return found
        return self._moved(name, folder) or (self._last_base or folder) / name

    def _moved(self, name: str, folder: Path) -> Path | None:
        """Find by its end a whole path whose folder is gone, as when a corpus has been copied."""
        written = PureWindowsPath(name)
        if not written.anchor or self.finder.has_folder(Path(name).parent):
            return None
        # A file's name alone would be too weak a sign, anywhere but beside the list.
        ends = [Path(*written.parts[start:]) for start in range(1, len(written.parts) - 1)]
        places = [base / end for end in ends[-_LONGEST_END:] for base in (folder, *folder.parents)]
        for found in filter(None, map(self.finder.find, [*places, folder / written.name])):
            self.moved = self.moved or f"{name} → {found}"
            self._new_homes[name.rpartition("/")[0]] = found.parent
            return found
        return None


def filled_lines(path: Path, padding: str | None = None) -> Iterator[Line]:
    """Yield the lines that are not blank, stripped of `padding` or else of all white space."""
    for number, raw in enumerate(read_text(path).split("\n"), 1):
        if len(raw) > LONGEST_LINE:
            raise InputError(f"{path}, line {number}: longer than {LONGEST_LINE:,} characters")
        if (text := raw.strip(padding)) and not text.isspace():
            yield Line(path, number, text)


def seconds_of(written: object) -> float:
    """Read a time in seconds, with a point or a comma. Raises ValueError."""
    try:
        seconds = float(str(written).replace(",", "."))
    except ValueError:
        seconds = math.nan
    if not math.isfinite(seconds):
        raise ValueError(f"{written!r} is not a time in seconds")
    return seconds
