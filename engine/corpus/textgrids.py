"""Transcripts in Praat's TextGrid files, in the long or the short text form."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hearwood.engine.corpus.listing import seconds_of
from hearwood.engine.errors import InputError
from hearwood.engine.textfiles import read_text

# Praat reads only quoted strings and free-standing numbers; the rest is there for people.
_VALUE = re.compile(r'"((?:[^"]|"")*)"|(?<![^\s=])(-?\d[\d.,]*(?:[eE][-+]?\d+)?)(?!\S)')
_SENTENCES = re.compile(r"utt\w*|sentences?|phrases?|text|transcri\w+|ort\w*|speech|", re.I)
_WORDS = re.compile(r"(?:(.+) - )?words?", re.I)
_OTHER = re.compile(r"(.*\W)?(phon|syll|segment|tone|note|comment|transla|gloss|noise)\w*", re.I)


class Turn(NamedTuple):
    """Without a span it is the whole recording. The speaker may be empty."""

    speaker: str
    text: str
    span: tuple[float, float] | None


def read_textgrid(path: Path) -> list[Turn]:
    """Take a tier of sentences, else the tier of words as one utterance, else a tier a speaker."""
    values = (match[2] or match[1].replace('""', '"') for match in _VALUE.finditer(read_text(path)))
    try:
        tiers = _tiers(values)
    except (StopIteration, ValueError):
        raise InputError(f"{path}: not a whole TextGrid; save it from Praat as text") from None
    tiers = {name: turns for name, turns in tiers.items() if turns and not _OTHER.fullmatch(name)}
    if sentences := [turns for name, turns in tiers.items() if _SENTENCES.fullmatch(name)]:
        return [turn._replace(speaker="") for turn in sentences[0]]
    if worded := [match for name in tiers if (match := _WORDS.fullmatch(name))]:
        words = sorted((turn.span, turn.text) for each in worded for turn in tiers[each[0]])
        return [Turn("", " ".join(text for _, text in words), None)]
    return [turn for turns in tiers.values() for turn in turns] or [Turn("", "", None)]


def _tiers(values: Iterator[str]) -> dict[str, list[Turn]]:
    _, kind, _, _, count = [next(values) for _ in range(5)]
    if kind != "TextGrid":
        raise ValueError(kind)
    tiers: dict[str, list[Turn]] = {}
    for _ in range(int(count)):
        kind, name, _, _, length = [next(values) for _ in range(5)]
        turns = tiers.setdefault(name.strip(), [])
        for _ in range(int(length)):
            *times, text = [next(values) for _ in range(3 if kind == "IntervalTier" else 2)]
            if len(times) == 2 and text.strip() not in ("", "sil", "sp"):
                turns.append(Turn(name, text, (seconds_of(times[0]), seconds_of(times[1]))))
    return tiers
