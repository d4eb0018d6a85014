"""What a layout says of a corpus before any recording is opened."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from hearwood.engine.errors import InputError
from hearwood.engine.textfiles import read_text


@dataclass(frozen=True, slots=True)
class Line:
    path: Path
    number: int
    text: str

    def __str__(self) -> str:
        return f"{self.path}, line {self.number}"


@dataclass(frozen=True, slots=True)
class Entry:
    """One listed utterance. `audio` may lack its extension; `speaker` is None when unknown."""

    id: str
    speaker: str | None
    audio: Path
    words: tuple[str, ...]
    line: Line


@dataclass
class Listing:
    entries: list[Entry] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def lines_of(self, path: Path, required: bool = False) -> list[Line]:
        """Return a file's lines that hold text. A file that cannot be read is one more problem."""
        try:
            lines = list(filled_lines(path))
        except InputError as error:
            self.problems.append(str(error))
            return []
        if required and not lines:
            self.problems.append(f"{path}: the file is empty")
        return lines


def filled_lines(path: Path) -> Iterator[Line]:
    """Yield the lines that are not blank, stripped."""
    for number, raw in enumerate(read_text(path).split("\n"), 1):
        # Files that were joined end to end keep their byte-order marks.
        if text := raw.lstrip("\ufeff").strip():
            yield Line(path, number, text)
