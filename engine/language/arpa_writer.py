"""Write a Kneser-Ney model in the ARPA format, a block at a time."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from xopen import xopen

from hearwood.engine.arrays import Floats, Longs, offsets_of
from hearwood.engine.kernels import inner_kernel, tight_kernel
from hearwood.engine.language.arpa_scanner import Bytes
from hearwood.engine.language.kneser_ney import Entries, KneserNey
from hearwood.engine.language.tables import Rows, rows_of
from hearwood.engine.language.text import is_whole
from hearwood.engine.workers import Workers
from hearwood.storage.artefacts import written_whole
from hearwood.storage.swap import Swap

_TAB, _NEWLINE, _SPACE, _MINUS, _POINT, _ZERO = b"\t\n -.0"
_MILLIONTHS = 1e6 / math.log(10)
_NEVER = 99_000_000  # the format's stand-in for a probability of zero
_NUMBERS = 24  # bytes of a line that are not its words
_COMPRESSIONS = ("gz", "bz2", "xz")


def is_arpa_name(path: Path) -> bool:
    name = path.name.lower()
    return name.endswith(tuple(f".arpa{end}" for end in ("", *(f".{c}" for c in _COMPRESSIONS))))


def write_arpa(
    path: Path, model: KneserNey, words: Sequence[str], swap: Swap, workers: Workers
) -> None:
    """Write a file that is whole or absent, and compressed if its name says so."""
    encoded = [word.encode() for word in words]
    spellings = np.frombuffer(b"".join(encoded), np.uint8)
    offsets = offsets_of([len(word) for word in encoded])
    lengths = np.diff(offsets) + 1

    def lines(task: Callable[[], Entries]) -> Bytes:
        ngrams, logp, backoff = task()
        text = np.empty(lengths.take(ngrams).sum() + _NUMBERS * len(ngrams), np.uint8)
        return text[: _format(ngrams, logp, backoff, spellings, offsets, text)]

    compression = next((each for each in _COMPRESSIONS if path.suffix.lower() == f".{each}"), None)
    with (
        written_whole(path) as scratch,
        xopen(scratch, "wb", threads=0, format=compression) as file,
    ):
        file.write(b"\\data\\\nngram 1=%d\n" % len(words))
        for level in model.levels[1:]:
            size = sum(int(is_whole(rows, level.order).sum()) for rows in rows_of(level.blocks))
            file.write(b"ngram %d=%d\n" % (level.order, size))
        for order in range(1, model.order + 1):
            file.write(b"\n\\%d-grams:\n" % order)
            with workers.progress.stage("", 1 / model.order):
                for text in workers.map(lines, model.entries(order, swap)):
                    file.write(text.data)
        file.write(b"\n\\end\\\n")


@inner_kernel
def _put_logarithm(text: Bytes, end: int, value: float) -> int:
    """Write a natural logarithm that is at most zero in base ten, with six decimals."""
    number = np.uint32(min(max(0.5 - value * _MILLIONTHS, 0.0), _NEVER))
    text[end] = _MINUS
    after = end + (10 if number >= 10_000_000 else 9)
    for place in range(after - 1, end, -1):
        if place == after - 7:
            text[place] = _POINT
        else:
            text[place], number = _ZERO + number % np.uint32(10), np.uint32(number // np.uint32(10))
    return after


@tight_kernel
def _format(
    ngrams: Rows, logp: Floats, backoff: Floats, spellings: Bytes, offsets: Longs, text: Bytes
) -> int:
    end, order = 0, ngrams.shape[1]
    for i in range(len(ngrams)):
        end = _put_logarithm(text, end, logp[i])
        for place in range(order):
            word = np.int64(ngrams[i, order - 2 - place if place < order - 1 else place])
            text[end] = _SPACE if place else _TAB
            end += 1
            for letter in range(offsets[word], offsets[word + 1]):
                text[np.uint64(end)] = spellings[np.uint64(letter)]
                end += 1
        if backoff[i] != 0:
            text[end] = _TAB
            end = _put_logarithm(text, end + 1, backoff[i])
        text[end] = _NEWLINE
        end += 1
    return end
