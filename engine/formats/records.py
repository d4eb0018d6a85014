"""Segments from records with named fields: the rows of a table, and JSON objects."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from hearwood.engine.errors import InputError
from hearwood.engine.formats.names import is_like_an_id
from hearwood.engine.formats.transcript import (
    Segment,
    Span,
    checked_span,
    refuse_repeats,
    seconds,
    spread,
    usable_confidences,
)
from hearwood.engine.hypotheses import Hypothesis

Record = Mapping[str, Any]

# Names of fields, the surest first, without case or separators.
_SAID = ("reference", "ref", "groundtruth", "truth", "target")
_HEARD = ("hypothesis", "hyp", "predtext", "prediction", "pred", "output")
_TEXT = ("text", "transcript", "transcription", "sentence", "words", "word")
_ID = ("id", "uttid", "utteranceid", "utt", "segmentid", "key", "utterance", "name")
_RECORDING = ("recording", "recordingid", "sessionid", "audiofilepath", "audiopath", "wavfilename")
_FILE = ("file", "filename", "fileid", "path", "audio", "wav")
SPEAKER = ("speaker", "speakerid", "speakername", "spk", "spkid", "clientid")
START, END = ("start", "starttime", "begin", "offset"), ("end", "endtime", "stop")
_CONFIDENCE = ("confidence", "conf", "probability")


@lru_cache(maxsize=1024)
def field_name(written: str) -> str:
    return re.sub(r"[\W_]", "", written.lower())


def text_field(names: Iterable[str], reference: bool) -> str | None:
    """Choose the field with the words. One file may hold both the references and a system's."""
    order = (*_SAID, *_TEXT, *_HEARD) if reference else (*_HEARD, *_TEXT, *_SAID)
    present = set(names)
    return next((name for name in order if name in present), None)


def is_header(cells: Sequence[str]) -> bool:
    """Whether short cells name a column of words, and one of ids or times."""
    if len(cells) < 2 or any(len(cell.split()) > 2 for cell in cells):
        return False
    names = set(map(field_name, cells))
    return bool(text_field(names, False)) and not names.isdisjoint(
        (*_ID, *_RECORDING, *_FILE, *START)
    )


def read_records(
    path: Path, records: Sequence[tuple[int, Record]], reference: bool
) -> list[Segment]:
    """Take each record with its line."""
    numbered = []
    for number, record in records:
        try:
            numbered.append((number, segment_of(record, reference)))
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    if not numbered:
        return []
    _refuse_rivals(path, _fields(records[0][1]))
    if not any(each.name or each.span for _, each in numbered):
        ids = _unnamed_ids([_fields(record) for _, record in records])
        numbered = [(n, replace(s, id=name)) for (n, s), name in zip(numbered, ids, strict=True)]
    segments = [segment for _, segment in numbered]
    if all(each.span for each in segments):
        # Words and cues without a name may well share their times.
        named = ((n, s) for n, s in numbered if s.name and not s.heard.times)
        refuse_repeats(path, ((n, s.place) for n, s in named))
        if len({each.id for each in segments}) < len(segments):
            # Rows with one id and different times are the parts of a recording.
            return [replace(each, id="", recording=each.recording or each.id) for each in segments]
    elif any(each.span for each in segments):
        line = next(number for number, each in numbered if not each.span)
        raise InputError(f"{path}, line {line}: a start or end time is missing")
    elif any(each.name for each in segments):
        numbered = [(number, replace(each, id=each.name)) for number, each in numbered]
        if nameless := [number for number, each in numbered if not each.id]:
            raise InputError(f"{path}, line {nameless[0]}: the id is missing")
    refuse_repeats(path, ((number, each.id) for number, each in numbered))
    return [segment for _, segment in numbered]


def _refuse_rivals(path: Path, fields: Record) -> None:
    rivals = [name for name in _TEXT[:4] if isinstance(fields.get(name), str)]
    if len(rivals) > 1 and fields.keys().isdisjoint((*_SAID, *_HEARD)):
        raise InputError(
            f"{path}: both {rivals[0]} and {rivals[1]} could hold the words. "
            "Call the references' column reference, and a system's hypothesis."
        )


def _unnamed_ids(records: Sequence[Record]) -> list[str]:
    """Return the first field that holds ids under a name that we do not know, or else blanks."""
    for name in records[0]:
        values = [str(record.get(name, "")).strip() for record in records]
        measured = any(re.fullmatch(r"[-+\d.,:e%]*", value) for value in values)
        if (
            name not in (*_SAID, *_HEARD, *_TEXT, *SPEAKER)
            and all(value and " " not in value for value in values)
            and (name.endswith("id") or (all(map(is_like_an_id, values)) and not measured))
            and 2 * len(set(values)) > len(values) + 1
        ):
            return values
    return [""] * len(records)


def segment_of(record: object, reference: bool = False) -> Segment:
    fields = _fields(record)
    if not (column := text_field(fields, reference)):
        raise ValueError(f"no field is called {', '.join(_TEXT[:4])}, hypothesis or reference")
    span, text = _span(fields), fields[column]
    listed = fields.get("words") if column in _TEXT else None
    if isinstance(listed, list) and listed and isinstance(listed[0], dict):
        heard = timed_words(listed, span, text if isinstance(text, str) else None)
    elif isinstance(text, list) and all(isinstance(word, str) for word in text):
        heard = Hypothesis(tuple(" ".join(text).split()))
    elif isinstance(text, dict | list):
        raise ValueError(f"'{column}' should be text")
    else:
        words = tuple(
            str("" if text is None or text != text else text).split()
        )  # pandas writes NaN
        sure = _confidence(_first(fields, _CONFIDENCE))
        times = spread(words, span) if span and column == "word" else None
        heard = Hypothesis(words, times, usable_confidences([sure] * len(words)))
    names = (_ID, (*_RECORDING, *_FILE), ("channel",), SPEAKER)
    name, recording, channel, speaker = (str(_first(fields, each, "")).strip() for each in names)
    return Segment(heard, name, recording, channel, speaker, span)


def timed_words(items: Sequence[object], span: Span | None, text: str | None) -> Hypothesis:
    """Read a list of words with times. Where the `text` is spaced otherwise, its words count."""
    words, spans, confidences = list[str](), list[Span](), list[float | None]()
    now, timed = span[0] if span else 0.0, False
    for fields in map(_fields, items):
        parts = tuple(str(_first(fields, ("word", "text"), "")).split())
        own = _span(fields)
        timed |= own is not None
        words += parts
        spans += spread(parts, own or (now, now))
        confidences += [_confidence(_first(fields, (*_CONFIDENCE, "score")))] * len(parts)
        now = own[1] if own else now
    if text is not None and (written := text.split()) != words:
        if "".join(written) == "".join(words):
            owners = [place for place, word in enumerate(words) for _ in word]
            begin, regrouped = 0, []
            for word in written:
                regrouped.append((owners[begin], owners[begin + len(word) - 1]))
                begin += len(word)
        elif len(written) == len(words):  # the list lacks only the punctuation
            regrouped = [(place, place) for place in range(len(words))]
        else:
            return Hypothesis(tuple(written))
        words, spans = written, [(spans[first][0], spans[last][1]) for first, last in regrouped]
        confidences = [confidences[first] for first, _ in regrouped]
    return Hypothesis(
        tuple(words), tuple(spans) if timed else None, usable_confidences(confidences)
    )


def _fields(record: object) -> Record:
    if not isinstance(record, Mapping):
        raise ValueError('expected an object such as {"id": "a1", "text": "some words"}')
    return {field_name(str(name)): value for name, value in record.items()}


def _first(fields: Record, names: Sequence[str], default: object = None) -> Any:
    return next((fields[name] for name in names if fields.get(name) not in (None, "")), default)


def _span(fields: Record) -> Span | None:
    start, end, length = _first(fields, START), _first(fields, END), _first(fields, ["duration"])
    if isinstance(both := fields.get("timestamp"), list) and len(both) == 2:  # Transformers
        start, end = both[0], both[0] if both[1] is None else both[1]
    if isinstance(both := fields.get("timestamps"), dict):  # whisper.cpp
        start, end = both.get("from"), both.get("to")
    if start is None or (end is None and length is None):
        return None
    return checked_span(
        seconds(start), seconds(start) + seconds(length) if end is None else seconds(end)
    )


def _confidence(value: object) -> float | None:
    try:
        return None if value is None else float(str(value).replace(",", "."))
    except ValueError:
        raise ValueError(f"expected a confidence, not '{value}'") from None
