"""Pronunciations: read from a lexicon, or spelled out as graphemes."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from hearwood.engine.corpus.cells import cells_of, find_header, without_hint
from hearwood.engine.corpus.listing import Line, filled_lines
from hearwood.engine.corpus.marks import is_filler, without_variant
from hearwood.engine.corpus.problems import refuse_if_any
from hearwood.engine.errors import InputError
from hearwood.engine.formats.records import field_name
from hearwood.engine.textfiles import fold

Lexicon = dict[str, tuple[tuple[str, ...], ...]]

_COMMENT = re.compile(r"^;;|(?:^|\s)#")
_PROBABILITY = re.compile(r"[01]|\d*\.\d+|\d*\.?\d+[eE]-\d+")
_NOT_SPEECH = re.compile(r"sil|spn|nsn|\+.+\+", re.IGNORECASE)
_WORD_COLUMN = re.compile(r"words?|graphemes?|spelling|orthography")
_PHONES_COLUMN = re.compile(r"pron(unciations?)?|phon(es|emes|etic)|transcription|ipa|arpabet")
# A first cell and its separator, which no plain lexicon has on most of its lines.
_FIRST_CELL = re.compile(r'(?:"[^"]+"(\t)|(?:"[^"]+"|[^\s,;]+)([,;]))')
_LINES_TO_TELL = 50
_ARPABET = re.compile(
    r"(?P<vowel>A[AEHOWXY]|AXR|E[HRY]|I[HXY]|O[WY]|U[HWX])[012]?"
    r"|[BDFGKLMNPRSTVWYZ]|[CDHJSTZ]H|NG|DX|E[LMN]",
    re.IGNORECASE,
)
# Unicode names these scripts' characters by their sound, as in ETHIOPIC SYLLABLE HA.
_SYLLABARIES = (
    *("ETHIOPIC SYLLABLE", "YI SYLLABLE", "VAI SYLLABLE", "CANADIAN SYLLABICS"),
    *("CHEROKEE LETTER", "HIRAGANA LETTER", "KATAKANA LETTER"),
)
_IDEOGRAPHS = ("CJK", "TANGUT", "EGYPTIAN", "CUNEIFORM", "NUSHU", "KHITAN", "BAMUM")
# Three digits in this base tell apart the 20,992 common CJK ideographs.
_CODE_BASE = 28


class _Row(NamedTuple):
    line: Line
    word: str
    fields: list[str]


def read_lexicon(path: Path) -> Lexicon:
    """Map each folded word to its distinct pronunciations, in the file's order."""
    rows = _rows(path)
    _drop_probabilities(rows)
    refuse_if_any([f"{row.line}: {row.word} has no phones" for row in rows if not row.fields])
    phone_counts = Counter(chain.from_iterable(row.fields for row in rows))
    names = _phone_names(phone_counts)
    noises = {phone for phone in phone_counts if _NOT_SPEECH.fullmatch(phone)}
    lexicon: Lexicon = {}
    for _, written, fields in rows:
        word, phones = fold(written), tuple(map(names.__getitem__, fields))
        known = lexicon.get(word, ())
        if phones not in known and not noises.issuperset(fields):
            lexicon[word] = (*known, phones)
    if not lexicon:
        raise InputError(f"{path}: no pronunciations; each line should hold a word and its phones")
    return lexicon


def spell(word: str) -> tuple[str, ...]:
    """Return a folded word as grapheme units, of which any one script needs only a few dozen."""
    characters = unicodedata.normalize("NFKD", word).casefold()
    return tuple(chain.from_iterable(map(_units, characters))) or ("'",)


def _rows(path: Path) -> list[_Row]:
    lines = _untitled(_untabled(_uncommented(filled_lines(path, " "))))
    tabbed = all("\t" in line.text.strip() for line in lines)
    if tabbed:
        _refuse_other_columns(lines[:_LINES_TO_TELL])
    rows = []
    for line in lines:
        text = line.text.strip()
        word, *fields = (_COMMENT.split(text)[0] if "#" in text else text).split()
        word = without_variant(word)
        # A phrase before the tab could never match a word of a transcript.
        phrase = tabbed and " " in text.partition("\t")[0].strip()
        if not is_filler(word) and not (phrase and fields and not _PROBABILITY.match(fields[0])):
            rows.append(_Row(line, word, fields))
    return rows


def _uncommented(lines: Iterable[Line]) -> list[Line]:
    return [line for line in lines if not _COMMENT.match(line.text.lstrip())]


def _untitled(lines: list[Line]) -> list[Line]:
    """Drop a first line whose phones no other has, where all other lines share theirs."""

    def phones_of(line: Line) -> set[str]:
        return {each for each in line.text.split()[1:] if not _NOT_SPEECH.fullmatch(each)}

    if len(lines) < _LINES_TO_TELL or not (title := phones_of(lines[0])):
        return lines
    if any(not title.isdisjoint(line.text.split()[1:]) for line in lines[1:]):
        return lines
    rest = [*map(phones_of, lines[1:])]
    counts = Counter(chain.from_iterable(rest))
    loners = any(own and all(counts[each] == 1 for each in own) for own in rest)
    return lines if loners else lines[1:]


def _untabled(lines: list[Line]) -> list[Line]:
    """Turn a spreadsheet's rows into a word, a tab and its phones. Other lines stay as they are."""
    lines = without_hint(lines)
    if header := find_header(lines, lambda names: len(_columns(names)) == 2):
        lines, blanks = lines[header.below :], [""] * len(header.names)
        pick = itemgetter(*_columns(header.names))
        rows = [pick(cells_of(line.text, header.separator) + blanks) for line in lines]
    elif separator := _separator(lines[:_LINES_TO_TELL]):
        rows = [cells_of(line.text, separator) for line in lines]
    else:
        return lines
    filled = ((line, row) for line, row in zip(lines, rows, strict=True) if row[0])
    return _uncommented(replace(line, text="\t".join(row)) for line, row in filled)


def _separator(lines: list[Line]) -> str:
    found = (_FIRST_CELL.match(line.text) for line in lines)
    counts = Counter(match[1] or match[2] for match in found if match)
    return next((each for each, count in counts.items() if 2 * count > len(lines)), "")


def _columns(names: list[str]) -> list[int]:
    """Return the places of the words and of the phones, of those that a header names."""
    found = (
        [place for place, name in enumerate(names) if column.fullmatch(field_name(name))]
        for column in (_WORD_COLUMN, _PHONES_COLUMN)
    )
    return [places[0] for places in found if places]


def _refuse_other_columns(lines: list[Line]) -> None:
    """Beside a column of phones, one of notes or parts of speech would pass for more phones."""
    crowded = []
    for line in lines:
        cells = map(str.strip, _COMMENT.split(line.text.strip())[0].split("\t")[1:])
        wordy = [cell for cell in cells if cell and not _PROBABILITY.fullmatch(cell)]
        if len(wordy) > 1 and any(" " in cell for cell in wordy):
            crowded.append(line)
    if 2 * len(crowded) > len(lines):
        raise InputError(
            f"{crowded[0]}: several columns could hold the phones; "
            "add a first row that names the columns word and phones"
        )


def _drop_probabilities(rows: list[_Row]) -> None:
    # X-SAMPA has a phone "1", so that is a probability only in a column of them.
    column = all(_PROBABILITY.fullmatch(row.fields[0]) for row in rows if row.fields)
    for _, _, fields in rows:
        if column:
            del fields[:1]
        while fields and "." in fields[0] and _PROBABILITY.fullmatch(fields[0]):
            del fields[0]


def _phone_names(counts: Counter[str]) -> dict[str, str]:
    """Map phones as written to phones as used. Outside ARPAbet, a digit may be a tone."""
    matches = {phone: match for phone in counts if (match := _ARPABET.fullmatch(phone))}
    names = {phone: unicodedata.normalize("NFC", phone) for phone in counts}
    if sum(counts[phone] for phone in matches) >= 0.9 * counts.total():
        names.update((phone, match["vowel"] or phone) for phone, match in matches.items())
    return names


@cache
def _units(character: str) -> tuple[str, ...]:
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    if category[0] in "PZ" or category in ("Cc", "Cf") or name.startswith("VARIATION SELECTOR"):
        return ()
    if name.startswith(_SYLLABARIES):
        return tuple(filter(str.isalpha, name.split()[-1].lower()))
    if name.startswith(_IDEOGRAPHS) or not name or category == "So":
        return tuple(f"u{ord(character) // _CODE_BASE**place % _CODE_BASE}" for place in range(3))
    return (character,)
