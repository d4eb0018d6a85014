"""Where `transcribe` and `align` put their results, and in which format."""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum
from pathlib import Path

from hearwood.engine.errors import InputError
from hearwood.engine.formats import timed
from hearwood.engine.hypotheses import Hypothesis
from hearwood.storage.artefacts import written_whole


class Format(StrEnum):
    TXT = "txt"
    CTM = "ctm"
    SRT = "srt"
    VTT = "vtt"
    TEXTGRID = "TextGrid"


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
        self._target, self._texts = target, list[str]()
        self._folder = target if target and (target.is_dir() or not target.suffix) else None
        if target and not (self._folder or wanted or named):
            raise InputError(f"{target}: end the name in {', '.join(by_suffix)}, or give --format")
        if len(names) > 1 and not self._folder and self.format not in (Format.TXT, Format.CTM):
            raise InputError(f"A {self.format} file holds one recording. Give a folder with -o.")
        for name, count in Counter(names).items():
            if count > 1:
                raise InputError(f"{count} recordings are called {name}; take them one at a time")
        written = {self._path_of(name) for name in names} if self._folder else {target}
        for path in {each.resolve() for each in written if each} & {i.resolve() for i in inputs}:
            raise InputError(f"{path}: this is an input, and the result would replace it")
        if target:
            (self._folder or target.parent).mkdir(parents=True, exist_ok=True)

    def add(
        self, name: str, words: Hypothesis, seconds: float, phones: Hypothesis | None = None
    ) -> None:
        match self.format:
            case Format.TXT:
                text = timed.as_text(name, words)
            case Format.CTM:
                text = timed.as_ctm(name, words)
            case Format.SRT:
                text = timed.as_srt(words)
            case Format.VTT:
                text = timed.as_vtt(words)
            case Format.TEXTGRID:
                tiers = {"words": words} | ({"phones": phones} if phones else {})
                text = timed.as_textgrid(tiers, seconds)
        if self._folder:
            _write(self._path_of(name), text)
        elif self._target:
            self._texts.append(text)
        else:
            sys.stdout.write(text)

    def __enter__(self) -> "Output":
        return self

    def __exit__(self, *failure: object) -> None:
        # What was finished before a failure is kept.
        if self._target and self._texts:
            _write(self._target, "".join(self._texts))

    def _path_of(self, name: str) -> Path:
        return Path(self._folder or "", f"{name.replace('/', '_')}.{self.format}")


def _write(path: Path, text: str) -> None:
    with written_whole(path) as scratch:
        scratch.write_text(text, "utf-8")
