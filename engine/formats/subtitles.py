"""Reading SRT and WebVTT."""

import html
import re
from pathlib import Path

from hearwood.engine.errors import InputError
from hearwood.engine.formats.transcript import Segment, checked_span, seconds
from hearwood.engine.hypotheses import Hypothesis

_ARROW = "-->"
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
    segments = []
    for number, following in zip(timings, [*timings[1:], len(lines)], strict=False):
        start, _, rest = lines[number].partition(_ARROW)
        try:
            span = checked_span(seconds(start.strip()), seconds("".join(rest.split()[:1])))
        except ValueError as error:
            raise InputError(f"{path}, line {number + 1}: {error}") from None
        cue = _cue_text(lines[number + 1 : following], following < len(lines), is_vtt)
        voice = _VOICE.search(cue)
        words = html.unescape(_STYLING.sub("", cue)).split()
        speaker = voice[1].strip() if voice else ""
        segments.append(Segment(Hypothesis(tuple(words)), speaker=speaker, span=span))
    return segments


def _cue_text(lines: list[str], followed: bool, is_vtt: bool) -> str:
    """Take the lines between two timings, less the next cue's number or name, and any comments."""
    if followed and lines and is_vtt and "" in lines[:-1]:
        lines = lines[:-1]
    elif followed and not is_vtt:
        lines = list(filter(None, lines))
        lines = lines[:-1] if lines and lines[-1].isdecimal() else lines
    for place, line in enumerate(lines):
        if is_vtt and place and not lines[place - 1] and _NOT_A_CUE.match(line):
            return " ".join(lines[:place])
    return " ".join(lines)
