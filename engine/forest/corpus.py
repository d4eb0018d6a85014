"""From the settings' texts to one vocabulary, each text's counts, and the held-out n-grams."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from hearwood.engine.arrays import Flags, Longs
from hearwood.engine.errors import InputError
from hearwood.engine.forest.cautions import punctuation_cautions, tuning_cautions
from hearwood.engine.forest.overlap import Overlap, find_overlap
from hearwood.engine.forest.settings import ForestSettings
from hearwood.engine.language.kneser_ney import KneserNey, estimate
from hearwood.engine.language.ngram import END, MARKS, UNKNOWN
from hearwood.engine.language.tables import Rows, Table, length_of, rows_of, sort_order
from hearwood.engine.language.text import (
    ABSENT,
    Prose,
    new_numbering,
    ngrams_of,
    numbered_words,
    read_tokens,
)
from hearwood.engine.progress import Progress
from hearwood.storage.swap import Block, Swap

MOST_TOKENS = 2**32 - 1  # counts have 32 bits
TUNING_TOKENS, PRUNING_TOKENS = 80_000, 500_000  # the most held-out text that is used
_HELD_SHARE = 12  # one token in so many is held out
_STRETCHES = 10  # long stretches differ from the rest as new text would; single lines do not
_PERIOD = 10_000  # tokens, of which a part of the text takes the first


@dataclass(frozen=True)
class Counted:
    """One text's model without its held-out slice, and with it. The slice may be empty."""

    clean: KneserNey
    folded: KneserNey
    digest: str  # of the clean counts


@dataclass(frozen=True)
class Corpus:
    words: list[str]  # the marks, and then by falling frequency
    texts: list[Counted]
    held: Rows  # sorted n-grams
    tuning: Rows  # those of them that weights are fitted on
    test: Rows
    size: int  # words of text that were counted
    unknown: int  # words of the whole text that the vocabulary leaves out
    cautions: list[str]


def read_corpus(
    settings: ForestSettings,
    test: Path | None,
    share: float,
    prose: Prose,
    swap: Swap,
    progress: Progress,
) -> Corpus:
    """Count `share` of each text. The vocabulary and the held-out text are the same for any."""
    order, most = settings.order, PRUNING_TOKENS if settings.plain else TUNING_TOKENS
    with progress.stage("Reading the text", 0.25):
        tokens, spellings, frequencies = _read(settings.text, prose, swap, progress)
        words, renamed = _vocabulary(spellings, frequencies, settings.vocabulary)
        ids = {word: number for number, word in enumerate(words)}
        held = [_sample(settings.heldout, ids, order, most, prose, swap)]
        tested = _sample(test, ids, order, TUNING_TOKENS, prose, swap)
        is_tuned = settings.trees > 0 or len(tokens) > 1
        needs_slice = is_tuned and not settings.heldout
        sizes = [
            min(length_of(t) // _HELD_SHARE, most // len(tokens)) * needs_slice for t in tokens
        ]
        overlap = _overlap(held[0], tokens, sizes, renamed, progress)
    if settings.heldout and is_tuned and overlap.is_excerpt:
        raise InputError(
            f"{settings.heldout}: {overlap.share:.0%} of its longer sentences are in the training "
            "text too. Give other text, or none, and some will be held out."
        )
    texts, counted = [], 0

    def training(table: Table, held_size: int, aside: list[Rows]) -> Iterator[Rows]:
        nonlocal counted
        total, begin = length_of(table), 0
        period = min(_PERIOD, total)
        for rows in ngrams_of(map(renamed.take, rows_of(table)), order, counted=True):
            progress.pulse()
            if held_size or share < 1:
                places = np.arange(begin, begin := begin + len(rows))
                is_held = _in_stretches(places, total, held_size)
                aside.append(rows[is_held])
                rows = rows.compress(~is_held & (places % period < share * period), axis=0)
            counted += int((rows[:, -2] != END).sum())
            yield rows

    with progress.stage("Counting n-grams", 0.75):
        for table, size in progress.steps(list(zip(tokens, sizes, strict=True))):
            aside = list[Rows]()
            clean = folded = estimate(training(table, size, aside), order, len(words), swap)
            table.clear()
            if size:
                held += [rows[:, :-1] for rows in aside]
                counted += sum(int((rows[:, -2] != END).sum()) for rows in aside)
                everything = chain(rows_of(clean.levels[-1].blocks), aside)
                folded = estimate(_pulsing(everything, progress), order, len(words), swap)
            texts.append(Counted(clean, folded, _digest(clean) if settings.trees else ""))
    unknown = int(frequencies[renamed == UNKNOWN].sum())
    whole = np.concatenate(held)
    tuning = whole[overlap.fresh] if overlap.is_partial else whole
    cautions = punctuation_cautions(spellings, frequencies) if prose is None else []
    cautions += tuning_cautions(overlap, len(tuning)) if is_tuned else []
    tuning = _thinned(_sorted(tuning), TUNING_TOKENS)
    return Corpus(words, texts, _sorted(whole), tuning, _sorted(tested), counted, unknown, cautions)


def _thinned(ngrams: Rows, most: int) -> Rows:
    return ngrams[np.linspace(0, len(ngrams), min(most, len(ngrams)), endpoint=False, dtype=int)]


def _read(
    paths: Sequence[Path], prose: Prose, swap: Swap, progress: Progress
) -> tuple[list[list[Block]], list[str], Longs]:
    numbering, frequencies, texts = new_numbering(), np.zeros(0, np.int64), []
    for path in progress.steps(paths):
        blocks, size = [], 0
        for tokens in _pulsing(read_tokens(path, numbering, learn=True, prose=prose), progress):
            if (size := size + len(tokens)) > MOST_TOKENS:
                raise InputError(f"{path}: a text can have four billion words; give it in parts")
            if len(frequencies) < len(numbering):
                frequencies = np.pad(frequencies, (0, len(numbering)))
            np.add.at(frequencies, tokens, 1)
            blocks.append(swap.put(tokens))
        texts.append(blocks)
    spellings = numbered_words(numbering)
    return texts, spellings, frequencies[: len(spellings)]


def _vocabulary(
    spellings: list[str], frequencies: Longs, limit: int | None
) -> tuple[list[str], Rows]:
    """Return the words that stay, and each old id's new one. Small ids make for small trees."""
    alphabetical = np.array(sorted(range(len(MARKS), len(spellings)), key=spellings.__getitem__))
    alphabetical = alphabetical.astype(np.int64)
    commonest = alphabetical[np.argsort(-frequencies[alphabetical], kind="stable")][:limit]
    kept = np.append(np.arange(len(MARKS)), commonest)
    renamed = np.full(len(spellings), UNKNOWN, np.uint32)
    renamed[kept] = np.arange(len(kept))
    return [spellings[word] for word in kept.tolist()], renamed


def _sample(
    path: Path | None, ids: Mapping[str, int], order: int, most: int, prose: Prose, swap: Swap
) -> Rows:
    """Return a text's n-grams or, if there are too many, those of evenly spread stretches."""
    blocks = read_tokens(path, ids, prose=prose) if path else ()
    table = [swap.put(np.where(each == ABSENT, np.uint32(UNKNOWN), each)) for each in blocks]
    total, begin, parts = length_of(table), 0, [np.empty((0, order), np.uint32)]
    for rows in ngrams_of(rows_of(table), order):
        places = np.arange(begin, begin := begin + len(rows))
        parts.append(rows[_in_stretches(places, total, most)])
    return np.concatenate(parts)


def _overlap(
    given: Rows, tables: Sequence[Table], sizes: Sequence[int], renamed: Rows, progress: Progress
) -> Overlap:
    """Compare the given held-out n-grams, and slices of these sizes, with the rest of the texts."""

    def part(held: bool) -> Iterator[Rows]:
        for table, size in zip(tables, sizes, strict=True):
            total, begin = length_of(table), 0
            for tokens in _pulsing(rows_of(table) if size or not held else (), progress):
                places = np.arange(begin, begin := begin + len(tokens))
                yield renamed.take(tokens[_in_stretches(places, total, size) == held])

    return find_overlap(np.concatenate([given[:, -1], *part(True)]), part(False), len(renamed))


def _in_stretches(places: Longs, total: int, size: int) -> Flags:
    """Flag about `size` of `total` places, as the ends of equal parts."""
    return places * _STRETCHES % total >= total - size


def _pulsing(blocks: Iterable[Rows], progress: Progress) -> Iterator[Rows]:
    for block in blocks:
        progress.pulse()
        yield block


def _sorted(ngrams: Rows) -> Rows:
    return ngrams.take(sort_order(ngrams, ngrams.shape[1]), axis=0)


def _digest(model: KneserNey) -> str:
    digest = hashlib.sha256()
    for rows in rows_of(model.levels[-1].blocks):
        digest.update(rows.data)
    return digest.hexdigest()
