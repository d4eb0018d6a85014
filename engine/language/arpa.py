"""Read language models in the ARPA format."""

import math
import re
from pathlib import Path
from typing import BinaryIO

import numpy as np

from hearwood.engine.arrays import Floats, Ints
from hearwood.engine.errors import InputError
from hearwood.engine.language.arpa_scanner import Scanner
from hearwood.engine.language.automaton import build_automaton
from hearwood.engine.language.ngram import END, MARKS, NgramModel
from hearwood.engine.language.trie import (
    Level,
    RepeatedNgramError,
    add_level,
    merge_words,
    unigram_level,
)
from hearwood.engine.textfiles import blocks_of_lines, fold, open_bytes

_BLOCK_BYTES = 1 << 20
_MOST_NGRAMS = 2**31 - 2**20  # arcs are numbered in 32 bits
_COUNT = re.compile(rb"ngram\s+(\d{1,3})\s*=\s*(\d{1,18})", re.IGNORECASE)
_LN_10 = math.log(10)


def read_arpa(path: Path) -> NgramModel:
    """Read an ARPA file, plain or compressed, in UTF-8 or in UTF-16 with a byte-order mark.

    Spellings that differ only in case become one word. After any history, its probability is the
    sum of those listed for its spellings there, and what follows it is predicted as after the
    likeliest of them.
    """
    with open_bytes(path) as stream:
        lines = _Lines(path, stream)
        try:
            counts = _read_counts(lines)
            spellings, trie = _read_sections(lines, counts)
        except UnicodeError:
            raise lines.error("this is not UTF-8 text; save it as UTF-8") from None
        except MemoryError:
            raise lines.error("not enough memory for the n-grams that \\data\\ declares") from None
    ids: dict[str, int] = {}
    folded_ids = np.array([ids.setdefault(fold(word), len(ids)) for word in spellings], np.int32)
    if len(ids) < len(spellings):
        trie = merge_words(trie, folded_ids)
    if trie[0].logp[END] == -np.inf:
        raise InputError(f"{path}: the 1-grams lack </s>, so no sentence could end")
    return build_automaton(tuple(ids), trie)


class _Lines:
    """A cursor over a file's lines, which knows the line number for messages."""

    def __init__(self, path: Path, stream: BinaryIO) -> None:
        self.path = path
        self.line = b""  # the last that `advance` read; empty at the end of the file
        self.number = 0
        self._blocks = blocks_of_lines(path, stream, _BLOCK_BYTES)
        self._block, self._position = b"", 0

    def advance(self) -> bytes:
        """Move to the next line that is not blank, and return it stripped."""
        self.line = b""
        while not self.line and self._refill():
            end = self._block.index(b"\n", self._position)
            self.line = self._block[self._position : end].strip()
            self._position = end + 1
            self.number += 1
        return self.line

    def scan(self, scanner: Scanner, ngrams: Ints, scores: Floats, filled: int) -> int:
        """Let the scanner take all the lines it can, and return how many columns are filled."""
        while self._refill():
            self._position, now = scanner.scan(self._block, self._position, ngrams, scores, filled)
            self.number += now - filled
            filled = now
            if self._position < len(self._block):
                break
        return filled

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.path}, line {self.number}: {problem}")

    def unexpected(self, expected: str) -> InputError:
        found = _quoted(self.line)
        if not self.line or (not self.line.startswith(b"\\") and not self._refill()):
            return self.error("the file ends before \\end\\; it was probably cut short")
        return self.error(f"expected {expected}, but found {found}")

    def _refill(self) -> bool:
        if self._position == len(self._block):
            self._block, self._position = next(self._blocks, b""), 0
        return bool(self._block)


def _read_counts(lines: _Lines) -> list[int]:
    while lines.advance().lower() != b"\\data\\":
        if not lines.line:
            raise InputError(
                f"{lines.path}: not an ARPA language model in UTF-8 (it has no \\data\\ line); "
                "a binary model must be converted to ARPA first"
            )
    counts: list[int] = []
    while (match := _COUNT.fullmatch(lines.advance())) and int(match[1]) == len(counts) + 1:
        counts.append(int(match[2]))
        if sum(counts) > _MOST_NGRAMS:
            raise lines.error("a model can hold up to two billion n-grams; prune this one")
    if not counts or not lines.line.startswith(b"\\"):
        raise lines.unexpected(f"'ngram {len(counts) + 1}=COUNT'")
    return counts


def _read_sections(lines: _Lines, counts: list[int]) -> tuple[list[str], list[Level]]:
    """Return each word id's spelling, not yet folded, and the trie."""
    _expect(lines, "\\1-grams:")
    ids, spellings, unigrams = _read_unigrams(lines, counts[0])
    trie, scanner = [unigrams], Scanner(ids)
    for order, count in enumerate(counts[1:], 2):
        if not any(counts[order - 1 :]) and lines.line.lower() == b"\\end\\":
            # Empty sections may be left out, but the back-off weights below them still apply.
            add_level(trie, np.empty((order, 0), np.int32), *np.empty((2, 0), np.float32))
            break
        _expect(lines, f"\\{order}-grams:")
        heading = lines.number
        try:
            add_level(trie, *_read_ngrams(lines, scanner, ids, order, count))
        except RepeatedNgramError as error:
            ngram = " ".join(spellings[word] for word in error.words)
            raise InputError(
                f"{lines.path}, line {heading}: these {order}-grams list '{ngram}' twice"
            ) from None
    _expect(lines, "\\end\\")
    return spellings, trie


def _read_unigrams(lines: _Lines, count: int) -> tuple[dict[bytes, int], list[str], Level]:
    ids: dict[bytes, int] = {}
    spellings = list(MARKS)
    scores = [(-math.inf, 0.0)] * len(MARKS)
    unseen_marks = {mark: number for number, mark in enumerate(MARKS)}
    while _is_entry(lines.advance()):
        (word,), logp, backoff = _parse_entry(lines, order=1)
        if word in ids:
            raise lines.error(f"the 1-grams list {_quoted(word)} twice")
        spelling = word.decode()
        ids[word] = number = unseen_marks.pop(spelling.lower(), len(spellings))
        if number == len(spellings):
            spellings.append(spelling)
            scores.append((logp, backoff))
        else:
            scores[number] = logp, backoff
    _check_count(lines, 1, count, len(ids))
    logps, backoffs = np.array(scores, np.float32).T.copy() * np.float32(_LN_10)
    return ids, spellings, unigram_level(logps, backoffs)


def _read_ngrams(
    lines: _Lines, scanner: Scanner, ids: dict[bytes, int], order: int, count: int
) -> tuple[Ints, Floats, Floats]:
    ngrams, scores = np.empty((order, count), np.int32), np.zeros((2, count), np.float32)
    filled = lines.scan(scanner, ngrams, scores, 0)
    while _is_entry(lines.advance()):
        words, logp, backoff = _parse_entry(lines, order)
        if filled == count:
            raise lines.error(f"more {order}-grams than the {count} that \\data\\ declares")
        for word in words:
            if word not in ids:
                raise lines.unexpected(f"words of the 1-grams, which lack {_quoted(word)}")
        ngrams[:, filled] = [ids[word] for word in words]
        scores[:, filled] = logp, backoff
        filled = lines.scan(scanner, ngrams, scores, filled + 1)
    _check_count(lines, order, count, filled)
    scores *= np.float32(_LN_10)
    return ngrams, scores[0], scores[1]


def _is_entry(line: bytes) -> bool:
    return bool(line) and not line.startswith(b"\\")


def _parse_entry(lines: _Lines, order: int) -> tuple[list[bytes], float, float]:
    fields = lines.line.split()
    try:
        logp = float(fields[0])
        backoff = float(fields[-1]) if len(fields) == order + 2 else 0.0
    except ValueError:
        logp = backoff = math.nan
    if not (order < len(fields) <= order + 2 and logp < math.inf and backoff < math.inf):
        words = "a word" if order == 1 else f"{order} words"
        raise lines.unexpected(f"a log probability, {words} and perhaps a back-off weight")
    return fields[1 : order + 1], logp, backoff


def _check_count(lines: _Lines, order: int, declared: int, found: int) -> None:
    if not lines.line:
        raise lines.unexpected("\\end\\")
    if found != declared:
        raise lines.error(f"\\data\\ declares {declared} {order}-grams, but there are {found}")


def _expect(lines: _Lines, heading: str) -> None:
    if lines.line.lower() != heading.encode():
        raise lines.unexpected(heading)


def _quoted(text: bytes) -> str:
    return "'" + " ".join(text[:80].decode(errors="replace").split()) + "'"
