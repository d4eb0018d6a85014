"""Where commands put their results, and in which format."""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from hearwood.engine.errors import InputError
from hearwood.engine.formats import timed
from hearwood.engine.formats.transcript import Segment, Transcript
from hearwood.engine.formats.writing import Format as Format
from hearwood.engine.formats.writing import file_name, render
from hearwood.engine.hypotheses import Hypothesis


class Output:
    """Standard output, one file, or a folder with a file for each recording.

    Making one checks that the results will have a place, before the work is done.
    """

    def __init__(
        self,
        target: Path | None,
        wanted: Format | None,
        default: Format,
        names: Sequence[str],
        inputs: Iterable[Path],
    ) -> None:
        by_suffix = {f".{each.lower()}": each for each in Format}
        named = by_suffix.get(target.suffix.lower()) if target and not target.is_dir() else None
        self.format = wanted or named or default
        self._target, self._texts, self._segments = target, list[str](), list[Segment]()
        self._inputs = {_identity(path) for path in inputs if path.exists()}
        self._folder = target if target and (target.is_dir() or not target.suffix) else None
        if target and not (self._folder or wanted or named):
            raise InputError(f"{target}: end the name in {', '.join(by_suffix)}, or give --format")
        if self._folder and self._folder.exists() and not self._folder.is_dir():
            raise InputError(f"{target} is a file, but a name without an ending means a folder")
        self._check(names)
        if target:
            (self._folder or target.parent).mkdir(parents=True, exist_ok=True)

    def add(
        self, name: str, words: Hypothesis, seconds: float, phones: Hypothesis | None = None
    ) -> None:
        """Put out one of the recordings that were named."""
        segment = Segment(words, recording=name)
        if self.format is Format.TEXTGRID:
            tiers = {"words": words} | ({"phones": phones} if phones else {})
            self._put(name, timed.as_textgrid(tiers, seconds))
        elif self.format is Format.JSON and not self._folder:
            self._segments.append(segment)
        else:
            self._put(name, render(Transcript(name, "text", (segment,)), self.format))

    def add_transcript(self, transcript: Transcript) -> list[str]:
        """Put out a transcript whose recordings were not known beforehand. Return any warnings."""
        if self._folder and _identity(self._folder) in self._inputs:
            raise InputError(f"{self._folder}: this is an input, and the result would mix with it")
        files: dict[str, list[Segment]] = {}
        for segment in transcript.segments:
            files.setdefault(file_name(segment, self.format), []).append(segment)
        self._check(list(files))
        parts = {name: replace(transcript, segments=tuple(own)) for name, own in files.items()}
        wanted = parts if self._folder else {"": transcript}
        for name, text in [(name, render(part, self.format)) for name, part in wanted.items()]:
            self._put(name, text)
        untimed = any(each.heard.words and not each.timed().times for each in transcript.segments)
        made_up = untimed and self.format is Format.CTM
        return ["Words without times were given evenly spaced ones."] if made_up else []

    def __enter__(self) -> "Output":
        return self

    def __exit__(self, *failure: object) -> None:
        # What was finished before a failure is kept.
        if self._segments:
            self._put("", render(Transcript("", "text", tuple(self._segments)), self.format))
        if self._target and self._texts:
            _write(self._target, "".join(self._texts))

    def _check(self, names: Sequence[str]) -> None:
        if len(names) > 1 and not self._folder and self.format.holds_one_recording:
            raise InputError(f"A {self.format} file holds one recording. Give a folder with -o.")
        for name, count in Counter(map(_as_file_name, names) if self._folder else names).items():
            if count > 1:
                raise InputError(f"{count} recordings are called {name}; take them one at a time")
        written = {self._path_of(name) for name in names} if self._folder else {self._target}
        for path in (each.resolve() for each in written if each and each.exists()):
            if not self._inputs.isdisjoint(map(_identity, [path, *path.parents])):
                raise InputError(f"{path}: this is an input, and the result would replace it")

    def _put(self, name: str, text: str) -> None:
        if self._folder:
            _write(self._path_of(name), text)
        elif self._target:
            self._texts.append(text)
        else:
            sys.stdout.write(text)

    def _path_of(self, name: str) -> Path:
        return Path(self._folder or "", f"{_as_file_name(name)}.{self.format}")


def _identity(path: Path) -> tuple[int, int]:
    """A file has many names through links, and on disks that ignore letter case."""
    status = path.stat()
    return status.st_dev, status.st_ino


def _as_file_name(name: str) -> str:
    return name.replace("/", "_").replace("\\", "_")


def _write(path: Path, text: str) -> None:
    from hearwood.storage.artefacts import written_whole  # loads HDF5, which scoring can do without

    with written_whole(path) as scratch:
        scratch.write_text(text, "utf-8")
