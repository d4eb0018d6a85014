"""Writing a recording's words as text, CTM, subtitles or a Praat TextGrid."""

import html
import textwrap
from collections.abc import Iterator, Mapping

from hearwood.engine.hypotheses import Hypothesis

_LINE_LENGTH = 42
_CUE_SECONDS = 6.0
_CUE_PAUSE = 0.6


def as_text(name: str, heard: Hypothesis) -> str:
    return " ".join([name, *heard.words]) + "\n"


def as_ctm(name: str, heard: Hypothesis, channel: str = "") -> str:
    lines = [
        f"{name} {channel or 1} {_decimal(start)} {_decimal(end - start)} {word}"
        for start, end, word in _spans(heard)
    ]
    if heard.confidences is not None:
        lines = [f"{line} {sure:.3f}" for line, sure in zip(lines, heard.confidences, strict=True)]
    return "".join(f"{line}\n" for line in lines)


def as_srt(heard: Hypothesis) -> str:
    return "".join(
        f"{number}\n{_clock(start, ',')} --> {_clock(end, ',')}\n{text}\n\n"
        for number, (start, end, text) in enumerate(_cues(heard), 1)
    )


def as_vtt(heard: Hypothesis) -> str:
    return "WEBVTT\n\n" + "".join(
        f"{_clock(start, '.')} --> {_clock(end, '.')}\n{html.escape(text, quote=False)}\n\n"
        for start, end, text in _cues(heard)
    )


def as_textgrid(tiers: Mapping[str, Hypothesis], seconds: float) -> str:
    """Write Praat's long format. The gaps between words are intervals without text."""
    extent = ["xmin = 0", f"xmax = {seconds}"]
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *extent]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (name, heard) in enumerate(tiers.items(), 1):
        intervals = list(_with_gaps(heard, seconds))
        tier = ['class = "IntervalTier"', f"name = {_quoted(name)}", *extent]
        tier.append(f"intervals: size = {len(intervals)}")
        for place, (start, end, text) in enumerate(intervals, 1):
            fields = f"xmin = {start}", f"xmax = {end}", f"text = {_quoted(text)}"
            tier += [f"intervals [{place}]:", *(f"    {field}" for field in fields)]
        lines += [f"    item [{number}]:", *(f"        {line}" for line in tier)]
    return "".join(f"{line}\n" for line in lines)


def _decimal(seconds: float) -> str:
    return f"{seconds:.3f}".removesuffix("0")


def _spans(heard: Hypothesis) -> list[tuple[float, float, str]]:
    return [(*span, word) for span, word in zip(heard.times or (), heard.words, strict=True)]


def _cues(heard: Hypothesis) -> Iterator[tuple[float, float, str]]:
    """Group words into cues of at most two lines, which also end at pauses."""
    start, end, words = 0.0, 0.0, list[str]()
    for begins, ends, word in _spans(heard):
        full = len(_wrapped([*words, word])) > 2 or ends - start > _CUE_SECONDS
        if words and (full or begins - end > _CUE_PAUSE):
            yield start, end, "\n".join(_wrapped(words))
            words = []
        start, end = start if words else begins, ends
        words.append(word)
    if words:
        yield start, end, "\n".join(_wrapped(words))


def _wrapped(words: list[str]) -> list[str]:
    text = " ".join(words)
    return textwrap.wrap(text, _LINE_LENGTH, break_long_words=False, break_on_hyphens=False)


def _clock(seconds: float, mark: str) -> str:
    whole, milliseconds = divmod(round(1000 * max(0, seconds)), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{mark}{milliseconds:03}"


def _with_gaps(heard: Hypothesis, seconds: float) -> Iterator[tuple[float, float, str]]:
    now = 0.0
    for start, end, word in _spans(heard):
        if start > now:
            yield now, start, ""
        yield start, end, word
        now = end
    if now < seconds:
        yield now, seconds, ""


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
