"""Reading JSON: lines of records, lists of them, Whisper's results, and Hearwood's own."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from hearwood.engine.errors import InputError
from hearwood.engine.formats import stored
from hearwood.engine.formats.nbest import read_nbest
from hearwood.engine.formats.records import read_records, segment_of, timed_words
from hearwood.engine.formats.transcript import Segment, Transcript

_LISTS = ("nbest", "hyps", "hypotheses")
_PARTS = ("segments", "chunks", "transcription")  # Whisper, Transformers and whisper.cpp
_HALF_A_CHARACTER = re.compile(r"(\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..", re.I)


def read_json(path: Path, text: str, reference: bool) -> Transcript:
    documents = _documents(path, _HALF_A_CHARACTER.sub(lambda found: found[1] or "\ufffd", text))
    if len(documents) == 1:
        document = documents[0][1]
        if isinstance(document, dict) and document.get("kind") == stored.KIND:
            return stored.from_document(document, path)
        if isinstance(document, dict) and (parts := _parts_of(document)) is not None:
            return Transcript(str(path), "whisper", tuple(_whisper(path, document, parts)))
        if isinstance(document, list):
            documents = list(enumerate(map(_as_record, document), 1))
        elif _is_by_id(document):
            documents = [(1, {"id": name} | _as_record(own)) for name, own in document.items()]
    records = [record for _, record in documents if isinstance(record, dict)]
    scored = all("score" in record and "start" not in record for record in records)
    repeated = len({str(record.get("id")) for record in records}) < len(records)
    if any(name in record for record in records for name in _LISTS) or (scored and repeated):
        return nbest_lists(path)
    return Transcript(str(path), "json", tuple(read_records(path, documents, reference)))


def nbest_lists(path: Path) -> Transcript:
    segments = (Segment(heard, name) for name, heard in read_nbest(path).items())
    return Transcript(str(path), "nbest", tuple(segments))


def _documents(path: Path, text: str) -> list[tuple[int, Any]]:
    """Return the JSON values that follow one another in a text, each with its line."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    documents: list[tuple[int, Any]] = []
    place, line, counted = 0, 1, 0
    while True:
        while place < len(text) and text[place].isspace():
            place += 1
        if place == len(text):
            return documents
        line, counted = line + text.count("\n", counted, place), place
        try:
            document, place = decoder.raw_decode(text, place)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{path}, line {error.lineno}: this is not JSON ({error.msg})"
            ) from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {line}: {error}") from None
        documents.append((line, document))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        seen: set[str] = set()
        for name, _ in pairs:
            if name in seen:
                raise ValueError(f"'{name}' is repeated")
            seen.add(name)
    return fields


def _parts_of(document: dict[str, Any]) -> list[Any] | None:
    return next((document[name] for name in _PARTS if isinstance(document.get(name), list)), None)


def _as_record(value: Any) -> Any:
    return {"text": value} if isinstance(value, str | None) else value


def _is_by_id(document: object) -> bool:
    if not isinstance(document, dict):
        return False
    if not all(isinstance(_as_record(value), dict) for value in document.values()):
        return False
    try:
        segment_of(document)
    except ValueError:
        return True
    return False


def _whisper(path: Path, document: dict[str, Any], parts: list[Any]) -> list[Segment]:
    segments: list[Segment] = []
    try:
        for part in parts:
            segments.append(replace(segment_of(part), id=""))
        # OpenAI's service lists the timed words apart from the segments.
        if isinstance(words := document.get("words"), list) and words:
            heard = timed_words(
                words, None, " ".join(" ".join(s.heard.words) for s in segments) or None
            )
            return [Segment(heard)] if heard.times else segments
    except ValueError as error:
        raise InputError(f"{path}, segment {len(segments) + 1}: {error}") from None
    return segments
