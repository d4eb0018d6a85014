"""Reading any transcript: telling its format, and gathering a folder of them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from os import PathLike
from pathlib import Path

from hearwood.engine.errors import InputError
from hearwood.engine.formats import nist
from hearwood.engine.formats.names import FORMATS, ending, loose, stem
from hearwood.engine.formats.nbest import is_nbest
from hearwood.engine.formats.objects import nbest_lists, read_json
from hearwood.engine.formats.plain import PlainText, as_transcripts
from hearwood.engine.formats.slf import read_slf
from hearwood.engine.formats.subtitles import LOGGED_CUE, read_subtitles
from hearwood.engine.formats.tables import is_table, read_table
from hearwood.engine.formats.transcript import LINES, Segment, Transcript
from hearwood.engine.hypotheses import Hypothesis
from hearwood.engine.textfiles import read_text

# A file or folder; what was read from one; texts by id; or texts in order.
Source = str | PathLike[str] | Transcript | Mapping[str, str | Hypothesis] | Sequence[str]

_READERS = {"trn": nist.read_trn, "ctm": nist.read_ctm, "stm": nist.read_stm, "slf": read_slf}
_READERS |= {"srt": read_subtitles, "vtt": read_subtitles}
_LINES_TO_TELL = 50


def read_transcripts(
    sources: Sequence[Source], ids: bool | None = None, first_is_reference: bool = False
) -> list[Transcript]:
    """Read inputs that belong together, since the others show whether plain text has `ids`."""
    found = [
        _read(source, number, ids, first_is_reference and number == 1)
        for number, source in enumerate(sources, 1)
    ]
    texts = [each for each in found if isinstance(each, PlainText)]
    keyed = [each for each in found if isinstance(each, Transcript) and each.format != LINES]
    if ids is not None:
        return [each.transcript(ids) if isinstance(each, PlainText) else each for each in found]
    segments = [segment for each in keyed for segment in each.segments]
    known = {name for segment in segments for name in (segment.id, segment.recording) if name}
    known |= {f"{s.recording}-{s.channel}" for s in segments if s.channel}
    read = iter(as_transcripts(texts, known))
    return [next(read) if isinstance(each, PlainText) else each for each in found]


def _read(source: Source, number: int, ids: bool | None, reference: bool) -> Transcript | PlainText:
    if isinstance(source, Transcript):
        return source
    name = "the reference" if reference else f"input {number}"
    if isinstance(source, Mapping):
        return Transcript(
            name, "text", tuple(Segment(_heard(v), str(k)) for k, v in source.items())
        )
    if not isinstance(source, str | PathLike):
        lines = (Segment(_heard(text), str(line)) for line, text in enumerate(source, 1))
        return Transcript(name, LINES, tuple(lines))
    if not (path := Path(source)).is_dir():
        return _read_file(path, ids, reference)
    if is_nbest(path):
        return nbest_lists(path)
    if (path / "text").is_file():  # Kaldi's and ESPnet's folders
        return PlainText.of(path, read_text(path / "text")).transcript(True)
    return _read_folder(path, ids, reference)


def _heard(given: str | Hypothesis) -> Hypothesis:
    return given if isinstance(given, Hypothesis) else Hypothesis(tuple(given.split()))


def _read_file(path: Path, ids: bool | None, reference: bool) -> Transcript | PlainText:
    # Files that were joined into one keep their byte-order marks.
    text = read_text(path).replace("\ufeff", "")
    kind = FORMATS.get(ending(path)) or _format_of(text)
    if not kind and ids is None and is_table(text):
        kind = "table"
    if not kind:
        return PlainText.of(path, text)
    if kind == "json":
        transcript = read_json(path, text, reference)
    elif kind == "table":
        transcript = Transcript(str(path), kind, tuple(read_table(path, text, reference)))
    else:
        transcript = Transcript(str(path), kind, tuple(_READERS[kind](path, text)))
    segments = transcript.segments
    if any(segment.name for segment in segments):
        return transcript
    if len(segments) > 1 and not all(segment.span for segment in segments):
        lines = (replace(segment, id=str(line)) for line, segment in enumerate(segments, 1))
        return replace(transcript, format=LINES, segments=tuple(lines))
    if not segments and transcript.format not in ("srt", "vtt", "whisper"):
        return transcript
    named = (replace(each, recording=stem(path)) for each in segments or [Segment(Hypothesis(()))])
    return replace(transcript, segments=tuple(named), anonymous=True)


def _format_of(text: str) -> str:
    """Tell a format from a file's first lines; "" for plain text."""
    lines = [line for _, line in islice(nist.content_lines(text), _LINES_TO_TELL)]
    if not lines:
        return ""
    if re.match(r'\{\s*"|\[\s*\{', text.lstrip()):
        return "json"
    if lines[0].startswith("WEBVTT") or any(re.match(r"[\d:,.]+ *--> *\d", x) for x in lines[:3]):
        return "srt"
    if any(map(LOGGED_CUE.match, lines)):
        return "srt"
    if any(re.match(r"(N|NODES)=\d+\s+(L|LINKS)=\d", line) for line in lines):
        return "slf"
    # Most lines decide, so that a damaged one is reported and does not turn the rest into words.
    for kind, pattern in (("ctm", nist.CTM_LINE), ("stm", nist.STM_LINE), ("trn", nist.TRN_LINE)):
        fitting = [line for line in lines if pattern.fullmatch(line)]
        # Spoken digits also fit the first two, but they have no decimals.
        if kind != "trn" and not any(re.search(r"\s\d+[.,]\d+\s+\d+[.,]\d", x) for x in fitting):
            continue
        if len(fitting) > 0.6 * len(lines):
            return kind
    return ""


def _read_folder(folder: Path, ids: bool | None, reference: bool) -> Transcript:
    """Take one file for each recording. Of several, as Whisper leaves, the richest is taken."""
    ranks = {name: rank for rank, name in enumerate(FORMATS)}
    files: dict[Path, Path] = {}
    for path in sorted(folder.rglob("*"), key=lambda path: (ranks.get(ending(path), 0), path)):
        hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if ending(path) in ranks and path.is_file() and not hidden:
            files.setdefault(path.with_name(stem(path)), path)
    if not files:
        raise InputError(f"{folder}: no transcripts here (.{', .'.join(FORMATS)})")
    segments, kinds, homes = list[Segment](), set(), dict[tuple[str, str], Path]()
    for named, path in sorted(files.items()):
        part = _read_file(path, ids, reference)
        if isinstance(part, PlainText):
            own_name = part.names == {loose(named.name)}
            listing = part.id_like and all(first.startswith(named.stem) for first in part.firsts)
            part = part.transcript(own_name or listing if ids is None else ids)
        own = part.segments
        if part.format == LINES:
            words = tuple(word for line in own for word in line.heard.words)
            own = (Segment(Hypothesis(words), recording=named.name),)
        for key in {(segment.name, segment.channel) for segment in own}:
            if homes.setdefault(key, path) != path:
                raise InputError(f"{path}: {key[0]} is repeated from {homes[key]}")
        segments += own
        kinds.add(part.format)
    return Transcript(str(folder), "stm" if kinds == {"stm"} else "folder", tuple(segments))
