"""Writing a transcript in any of the formats."""

from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum

from hearwood.engine.errors import InputError
from hearwood.engine.formats import timed
from hearwood.engine.formats.marks import first_choices
from hearwood.engine.formats.slf import as_slf
from hearwood.engine.formats.stored import as_json
from hearwood.engine.formats.transcript import LINES, Segment, Transcript, in_time_order, joined
from hearwood.engine.hypotheses import Hypothesis

_NOMINAL_SECONDS = 0.3  # of a word whose time is unknown


class Format(StrEnum):
    TXT = "txt"
    TRN = "trn"
    CTM = "ctm"
    SRT = "srt"
    VTT = "vtt"
    JSON = "json"
    SLF = "slf"
    TEXTGRID = "TextGrid"

    @property
    def holds_one_recording(self) -> bool:
        return self in (Format.SRT, Format.VTT, Format.TEXTGRID)


def render(transcript: Transcript, wanted: Format) -> str:
    """Return a file's text. Only JSON keeps everything; alternations also survive in trn."""
    if wanted is Format.JSON:
        return as_json(transcript)
    if wanted.holds_one_recording:
        return _timeline(joined(in_time_order(transcript.segments)), wanted)
    if wanted is Format.CTM:
        tracks = _gathered(transcript, lambda s: (s.recording if s.span else "") or s.name)
        return "".join(
            timed.as_ctm(_field(name), _escaped(_placed(first_choices(heard))), channel)
            for (name, channel), heard in tracks.items()
        )
    tracks = _gathered(transcript, lambda segment: segment.name)
    stereo = len({name for name, _ in tracks}) < len(tracks)
    lines = []
    for (name, channel), heard in tracks.items():
        name = _field(f"{name}-{channel}" if stereo and channel else name)
        if wanted is Format.SLF:
            lines.append(as_slf(name, first_choices(heard)))
        elif wanted is Format.TRN:
            lines.append(" ".join([*_escaped(heard).words, f"({name})"]) + "\n")
        elif transcript.format == LINES:
            lines.append(" ".join(heard.words) + "\n")
        else:
            lines.append(timed.as_text(name, heard))
    return "".join(lines)


def file_name(segment: Segment, wanted: Format) -> str:
    """Return the name of the file that a segment goes to, in a folder of this format."""
    return (segment.recording if wanted.holds_one_recording else "") or segment.name


def _gathered(
    transcript: Transcript, name_of: Callable[[Segment], str]
) -> dict[tuple[str, str], Hypothesis]:
    groups: dict[tuple[str, str], list[Segment]] = {}
    for segment in transcript.segments:
        groups.setdefault((name_of(segment), segment.channel), []).append(segment)
    return {key: joined(in_time_order(own)) for key, own in groups.items()}


def _timeline(heard: Hypothesis, wanted: Format) -> str:
    heard = first_choices(heard)
    if heard.words and not heard.times:
        raise InputError(f"{wanted} needs times, and these words have none. Write text instead.")
    if wanted is Format.TEXTGRID:
        return timed.as_textgrid(
            {"words": heard}, max((end for _, end in heard.times or ()), default=0)
        )
    return timed.as_srt(heard) if wanted is Format.SRT else timed.as_vtt(heard)


def _placed(heard: Hypothesis) -> Hypothesis:
    if heard.times is not None:
        return heard
    starts = (_NOMINAL_SECONDS * place for place in range(len(heard.words)))
    return replace(heard, times=tuple((start, start + _NOMINAL_SECONDS) for start in starts))


def _escaped(heard: Hypothesis) -> Hypothesis:
    return replace(heard, words=tuple(word.replace(";", "\\;") for word in heard.words))


def _field(name: str) -> str:
    return "_".join(name.split())
