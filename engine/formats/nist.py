"""Reading NIST's trn, CTM and STM."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise
from operator import itemgetter
from pathlib import Path
from typing import TypeVar

from hearwood.engine.errors import InputError
from hearwood.engine.formats.marks import CLOSE, OPEN, OR, split_marked, untagged
from hearwood.engine.formats.transcript import (
    Segment,
    Span,
    checked_span,
    refuse_repeats,
    seconds,
    usable_confidences,
)
from hearwood.engine.hypotheses import Hypothesis

T = TypeVar("T")

_NUMBER = r"-?\d*[.,]?\d+"
TRN_LINE = re.compile(rf"(.*)\(\s*([^\s()]+)(?:\s+{_NUMBER})?\s*\)")  # Sphinx adds a score
CTM_LINE = re.compile(rf"\S+\s+\S+\s+({_NUMBER}\s+{_NUMBER}|\*\s+\*)\s+\S+(\s+({_NUMBER}|NA))?")
STM_LINE = re.compile(rf"\S+\s+\S+\s+\S+\s+{_NUMBER}\s+{_NUMBER}(\s.*)?")
EXCLUDED = "ignore_time_segment_in_scoring"
_CTM_MARKS = {"<ALT_BEGIN>": OPEN, "<ALT>": OR, "<ALT_END>": CLOSE}
_SENTENCE_MARKS = ("<s>", "</s>")

# The time to sort by, the span, the spelling and the confidence.
_Word = tuple[float, Span | None, str, float | None]


def content_lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        if (line := line.strip()) and not line.startswith(";;"):
            yield number, line


def read_trn(path: Path, text: str) -> list[Segment]:
    def parse(line: str) -> Segment:
        if not (found := TRN_LINE.fullmatch(line)):
            raise ValueError("expected words and then an id in parentheses, as in 'good day (a_1)'")
        words = tuple(word for word in split_marked(found[1]) if word not in _SENTENCE_MARKS)
        return Segment(Hypothesis(words), found[2])

    segments = dict(_parsed(path, text, parse))
    refuse_repeats(path, ((line, segment.id) for line, segment in segments.items()))
    return list(segments.values())


def read_stm(path: Path, text: str) -> list[Segment]:
    def parse(line: str) -> Segment:
        if len(fields := line.split(None, 5)) < 5:
            raise ValueError(
                "expected a recording, a channel, a speaker, a start, an end and words"
            )
        recording, channel, speaker, start, end, *rest = fields
        words = split_marked(re.sub(r"^<[^>\s]*>", "", "".join(rest)))
        excluded = EXCLUDED in map(str.lower, words)
        span = checked_span(seconds(start), seconds(end))
        heard = Hypothesis(() if excluded else words)
        return Segment(heard, "", recording, channel, speaker, span, excluded)

    segments = dict(_parsed(path, text, parse))
    refuse_repeats(path, ((n, each.place) for n, each in segments.items() if each.heard.words))
    return list(segments.values())


def read_ctm(path: Path, text: str) -> list[Segment]:
    tracks: dict[tuple[str, str], list[_Word]] = defaultdict(list)
    opened: list[int] = []  # where each unfinished alternation begins

    def parse(line: str) -> None:
        if len(fields := line.split()) < 5:
            raise ValueError("expected a recording, a channel, a start, a duration and a word")
        words, word = tracks[fields[0], fields[1]], fields[4]
        if word[0] != "<" or not (mark := _CTM_MARKS.get(word.upper())):
            start = _number(fields[2])
            span = checked_span(start, round(start + _number(fields[3]), 6))
            sure = _number(fields[5]) if len(fields) > 5 and fields[5] != "NA" else None
            words.append((start, span, untagged(word), sure))
        elif mark != OPEN and not opened:
            raise ValueError(f"{word} comes without <ALT_BEGIN>")
        else:
            opened.extend([len(words)] * (mark == OPEN))
            words.append((0, None, mark, None))
            if mark == CLOSE:
                begin = opened.pop()
                words[begin:] = _as_one(words[begin:])

    for _ in _parsed(path, text, parse):
        pass
    if opened:
        raise InputError(f"{path}: an <ALT_BEGIN> has no <ALT_END>")
    segments = []
    for track, words in tracks.items():
        if _is_doubled(words):
            raise InputError(f"{path}: all the words of {' '.join(track)} are repeated")
        # Words that merely overlap stay as the recogniser wrote them, as they do in sclite.
        if any(b[0] < a[0] and b[1] and b[1][1] <= a[0] for a, b in pairwise(words)):
            words.sort(key=itemgetter(0))
        _, spans, spellings, sure = zip(*words, strict=True) if words else [()] * 4
        segments.append(Segment(Hypothesis(spellings, spans, usable_confidences(sure)), "", *track))
    return segments


def _is_doubled(words: list[_Word]) -> bool:
    """Whether each word comes again at the same time, as when a file was appended to itself."""
    return bool(words) and words.count(words[0]) > 1 and min(Counter(words).values()) > 1


def _as_one(alternation: list[_Word]) -> list[_Word]:
    """Give its marks the span of all its words, and keep it together when words are sorted."""
    if not (spans := [span for _, span, _, _ in alternation if span]):
        return []
    whole = min(start for start, _ in spans), max(end for _, end in spans)
    return [(whole[0], span or whole, word, sure) for _, span, word, sure in alternation]


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise ValueError(f"expected a number, not '{text}'") from None


def _parsed(path: Path, text: str, parse: Callable[[str], T]) -> Iterator[tuple[int, T]]:
    for number, line in content_lines(text):
        try:
            yield number, parse(line)
        except ValueError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
