"""Scores and comparisons as plain text."""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from hearwood.engine.scoring import alignment as step
from hearwood.engine.scoring.results import Score

if TYPE_CHECKING:
    from hearwood.engine.scoring.significance import Comparison

_WIDTH = 100
_COLUMNS = ("sentences", "words", "sub", "del", "ins", "wer", "ser")


def headline(score: Score, characters: Score | None = None) -> Iterator[str]:
    figures = score.summary()
    yield (
        f"{_rate_name(score)} {figures['wer']:.2f}%: {figures['errors']:,} errors in "
        f"{figures['words']:,} {figures['unit']}s ({figures['sub']:,} substituted, "
        f"{figures['del']:,} deleted, {figures['ins']:,} inserted)"
    )
    yield "SER {ser:.2f}%: {sentence_errors:,} of {sentences:,} utterances".format_map(figures)
    if characters:
        yield next(headline(characters))
    if score.oracle is not None:
        yield f"Oracle {_rate_name(score)} {score.oracle:.2f}%"
    if score.nce is not None:
        yield f"NCE of the confidences {score.nce:.3f}"
    yield f"Normalisation: {score.options.normalisation}"


def speaker_table(score: Score) -> Iterator[str]:
    rows = [*score.speakers().items(), ("all", score.summary())]
    cells = [[name or "unknown", *(own[column] for column in _COLUMNS)] for name, own in rows]
    header = [
        "speaker",
        "utterances",
        f"{score.summary()['unit']}s",
        "sub",
        "del",
        "ins",
        _rate_name(score),
        "SER",
    ]
    yield from _table([header, *cells])


def confusion_lists(score: Score, count: int) -> Iterator[str]:
    for title, kind in (
        ("Substituted", step.SUBSTITUTED),
        ("Deleted", step.DELETED),
        ("Inserted", step.INSERTED),
    ):
        if found := score.confusions(kind)[:count]:
            yield title
            yield from (
                f"{times:7,}  {' -> '.join(filter(None, words))}" for *words, times in found
            )


def alignments(score: Score) -> Iterator[str]:
    for utterance in score.utterances:
        counts = utterance.counts
        yield f"{utterance.id}: {counts.errors} of {counts.words} wrong"
        rows, used = ["REF", "HYP", "   "], 0
        for kind, said, heard in utterance.columns():
            width = max(1, _width(said), _width(heard))
            if used and used + width > _WIDTH - 4:
                yield from map(str.rstrip, rows)
                rows, used = ["REF", "HYP", "   "], 0
            cells = said or "*" * width, heard or "*" * width, kind if kind in "SDI" else ""
            rows = [f"{row} {_padded(cell, width)}" for row, cell in zip(rows, cells, strict=True)]
            used += width + 1
        yield from (*map(str.rstrip, rows), "")


def comparison_report(
    scores: Sequence[Score], comparisons: Sequence["Comparison"]
) -> Iterator[str]:
    intervals = {each.second: each.second_interval for each in comparisons}
    intervals |= {each.first: each.first_interval for each in comparisons}
    rows = [[each.system, each.wer, _interval(intervals[each.system], "")] for each in scores]
    yield from _table([["system", _rate_name(scores[0]), "95% interval"], *rows])
    for each in comparisons:
        better, worse = (each.first, each.second)[:: 1 if each.difference > 0 else -1]
        test = each.matched_pairs
        yield ""
        yield (
            f"{better} is better than {worse}."
            if each.significant
            else f"{better} and {worse} do not differ significantly."
        )
        yield (
            f"  {each.second} less {each.first}: {each.difference:+.2f} points, 95% interval "
            f"{_interval(each.interval, '+')} (bootstrap by {each.resampled}, n = {each.units:,})"
        )
        chance = "< 0.001" if test.p < 0.001 else f"= {test.p:.3f}"
        yield f"  Matched pairs: Z = {test.z:.2f}, p {chance} ({test.segments:,} segments)"
    yield from ("", f"Normalisation: {scores[0].options.normalisation}")


def _rate_name(score: Score) -> str:
    return "CER" if score.options.characters else "WER"


def _interval(bounds: tuple[float, float] | None, sign: str) -> str:
    return f"{bounds[0]:{sign}.2f} to {bounds[1]:{sign}.2f}" if bounds else "unknown"


def _table(rows: Sequence[Sequence[Any]]) -> Iterator[str]:
    texts = [
        ["-" if c is None else f"{c:.2f}" if isinstance(c, float) else str(c) for c in row]
        for row in rows
    ]
    first, *widths = (max(map(_width, column)) for column in zip(*texts, strict=True))
    for name, *cells in texts:
        yield "  ".join([_padded(name, first), *map(str.rjust, cells, widths)])


def _padded(text: str, width: int) -> str:
    return text + " " * (width - _width(text))


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    spacing = (letter for letter in text if unicodedata.category(letter) not in ("Mn", "Me", "Cf"))
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in spacing)
