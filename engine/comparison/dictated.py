"""New recordings' words, to read and to save."""

import math
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from hearwood.engine.comparison.clips import Source
from hearwood.engine.comparison.exports import save
from hearwood.engine.comparison.words import Cell, Detail, Grid, runs_right_to_left
from hearwood.engine.formats.transcript import Segment, Transcript
from hearwood.engine.formats.writing import Format, render
from hearwood.engine.hypotheses import Hypothesis
from hearwood.engine.scoring.alignment import CORRECT

_WORDS_IN_A_PART = 100


def detail_of(audio: Path, heard: Hypothesis, part: int) -> Detail:
    own = slice(part * _WORDS_IN_A_PART, (part + 1) * _WORDS_IN_A_PART)
    words, times, sure = heard.words, heard.times or (), heard.confidences or ()
    found = zip(words[own], times[own], sure[own], strict=True)
    columns = [[Cell(word, CORRECT, span, confidence)] for word, span, confidence in found]
    grid = Grid([""], columns, runs_right_to_left(heard.words[own]))
    parts = max(1, math.ceil(len(words) / _WORDS_IN_A_PART))
    title = audio.name if words else f"{audio.name}: no words were heard"
    return Detail(title, "", "", Source(audio), grid, None, part, parts)


def write(heard: Mapping[Path, Hypothesis], wanted: Format, path: Path) -> None:
    """Recordings go by their stems, or by their whole paths where stems repeat."""
    stems = Counter(audio.stem for audio in heard)
    segments = (
        Segment(words, recording=audio.stem if stems[audio.stem] == 1 else audio.as_posix())
        for audio, words in heard.items()
    )
    save(path, render(Transcript(path.stem, "text", tuple(segments)), wanted).encode())
