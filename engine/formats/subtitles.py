"""Reading SRT and WebVTT."""

import html
import re
from itertools import pairwise
from pathlib import Path

from hearwood.engine.errors import InputError
from hearwood.engine.formats.transcript import Segment, Span, checked_span, seconds
from hearwood.engine.hypotheses import Hypothesis

LOGGED_CUE = re.compile(r"\[([\d:.,]+ *--> *[\d:.,]+)\](.*)")  # as Whisper prints them
_ARROW = "-->"
_UNDERLINED = re.compile(r"<u>(.*?)</u>")
_VOICE = re.compile(r"<v(?:\.\S+)?\s+([^>]*)>")
# Only the tags that subtitles define: <unk> is a word.
_STYLING = re.compile(
    r"</?(?:[bciuv]|font|lang|ruby|rt)(?:[.\s][^<>]*)?>|<[\d:.]+>|\{\\[^{}]*\}", re.I
)
_NOT_A_CUE = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)(\s|$)")


def read_subtitles(path: Path, text: str) -> list[Segment]:
    lines = [line.strip() for line in text.split("\n")]
    timings = [number for number, line in enumerate(lines) if _ARROW in line]
    is_vtt = text.lstrip().startswith("WEBVTT")
    if not timings and not is_vtt and any(lines):
        raise InputError(f"{path}: no line such as '00:00:01,000 --> 00:00:02,500' was found")
    spans, cues = [], []
    for number, following in pairwise([*timings, len(lines)]):
        logged, below = LOGGED_CUE.match(lines[number]), lines[number + 1 : following]
        start, _, rest = (logged[1] if logged else lines[number]).partition(_ARROW)
        try:
            spans.append(checked_span(seconds(start.strip()), seconds("".join(rest.split()[:1]))))
        except ValueError as error:
            raise InputError(f"{path}, line {number + 1}: {error}") from None
        cue = [logged[2]] if logged else _cue_lines(below, following < len(lines), is_vtt)
        cues.append(list(filter(None, cue)))
    return list(map(_segment, spans, _said_once(cues)))


def _segment(span: Span, cue: list[str]) -> Segment:
    text = " ".join(cue)
    voice, words = _VOICE.search(text), html.unescape(_STYLING.sub("", text)).split()
    return Segment(Hypothesis(tuple(words)), speaker=voice[1].strip() if voice else "", span=span)


def _said_once(cues: list[list[str]]) -> list[list[str]]:
    """Keep only the new words of cues that underline one word at a time, or that roll upwards."""
    bare = [[_STYLING.sub("", line) for line in cue] for cue in cues]
    underlined = [_UNDERLINED.findall(" ".join(cue)) for cue in cues]
    again = [old == new for old, new in pairwise(bare)]
    if 2 * sum(map(bool, underlined)) > len(cues) and 2 * sum(again) >= len(again) > 0:
        return underlined
    carried = [False, *(old[-1:] == new[:1] for old, new in pairwise(bare))]
    rolling = sum(len(set(cue)) > 1 for cue, old in zip(bare, carried, strict=False) if old)
    if rolling > 1 and 3 * rolling >= len(cues):
        return [cue[1:] if old else cue for cue, old in zip(cues, carried, strict=True)]
    return cues


def _cue_lines(lines: list[str], followed: bool, is_vtt: bool) -> list[str]:
    """Take the lines between two timings, less the next cue's number or name, and any comments."""
    if followed and lines and is_vtt and "" in lines[:-1]:
        lines = lines[:-1]
    elif followed and not is_vtt:
        lines = list(filter(None, lines))
        lines = lines[:-1] if lines and lines[-1].isdecimal() else lines
    for place, line in enumerate(lines):
        if is_vtt and place and not lines[place - 1] and _NOT_A_CUE.match(line):
            return lines[:place]
    return lines
