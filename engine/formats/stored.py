"""Hearwood's own JSON, which keeps everything that any reader finds."""

import json
from collections.abc import Mapping
from dataclasses import astuple
from pathlib import Path
from typing import Any

from hearwood.engine.errors import InputError
from hearwood.engine.formats.transcript import Segment, Span, Transcript, checked_span
from hearwood.engine.hypotheses import Alternative, Hypothesis, Link, Words

KIND, VERSION = "hearwood-transcript", 1
_LABELS = ("id", "recording", "channel", "speaker")


def as_json(transcript: Transcript) -> str:
    """Write one object, with a line for each segment."""
    head = {"kind": KIND, "version": VERSION, "name": transcript.name, "format": transcript.format}
    head |= {"anonymous": transcript.anonymous, "notes": transcript.notes}
    lines = (json.dumps(_record(segment), ensure_ascii=False) for segment in transcript.segments)
    return (
        json.dumps(head, ensure_ascii=False)[:-1]
        + ', "segments": [\n'
        + ",\n".join(lines)
        + "\n]}\n"
    )


def from_document(document: Mapping[str, Any], path: Path) -> Transcript:
    try:
        if document["version"] > VERSION:
            raise InputError(f"{path} was written by a newer Hearwood. Please upgrade.")
        return Transcript(
            str(document["name"]),
            str(document["format"]),
            tuple(map(_segment, document["segments"])),
            bool(document["anonymous"]),
            tuple(map(str, document["notes"])),
        )
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: this transcript is damaged ({error!r})") from None


def _record(segment: Segment) -> dict[str, Any]:
    heard = segment.heard
    record = {name: getattr(segment, name) for name in (*_LABELS, "span", "excluded")}
    record = {name: value for name, value in record.items() if value}
    record["text"] = " ".join(heard.words)
    details = {
        "times": heard.times,
        "rough_times": heard.rough_times or None,
        "confidences": heard.confidences,
        "nbest": [(" ".join(each.words), *astuple(each)[1:]) for each in heard.nbest] or None,
        "lattice": heard.lattice or None,
    }
    return record | {name: value for name, value in details.items() if value is not None}


def _segment(record: Mapping[str, Any]) -> Segment:
    words, times, sure = _words(record["text"]), record.get("times"), record.get("confidences")
    if any(values is not None and len(values) != len(words) for values in (times, sure)):
        raise ValueError(f"not one time and confidence for each of '{record['text'][:40]}'")
    lattice = tuple(
        Link(int(source), int(target), str(word), float(posterior), span and _span(span))
        for source, target, word, posterior, span in record.get("lattice", ())
    )
    reached, last = {0}, 0
    for link in lattice:
        if link.source not in reached or not link.source < link.target or link.target < last:
            raise ValueError("a lattice's links are out of order")
        reached.add(last := link.target)
    heard = Hypothesis(
        words,
        None if times is None else tuple(map(_span, times)),
        None if sure is None else tuple(map(float, sure)),
        tuple(
            Alternative(_words(text), float(acoustic), float(language), float(posterior))
            for text, acoustic, language, posterior in record.get("nbest", ())
        ),
        lattice,
        bool(record.get("rough_times")),
    )
    name, recording, channel, speaker = (str(record.get(label, "")) for label in _LABELS)
    span = _span(record["span"]) if "span" in record else None
    return Segment(heard, name, recording, channel, speaker, span, bool(record.get("excluded")))


def _words(text: str) -> Words:
    return tuple(text.split())


def _span(edges: list[float]) -> Span:
    return checked_span(*map(float, edges))
