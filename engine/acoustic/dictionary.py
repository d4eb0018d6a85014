"""Words and their pronunciations as numbers, shared by training and search."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from hearwood.engine.arrays import Floats, Ints, offsets_of
from hearwood.engine.corpus.lexicon import Lexicon
from hearwood.engine.errors import InputError

# Silence is phone 0, and the one pronunciation, number 0, of word 0.
PAUSE = 0
# Where a phone stands in its word. A word of one phone is FIRST + LAST.
INSIDE, FIRST, LAST = 0, 1, 2
POSITIONS = 4
STATES_PER_PHONE = 3
# A model's table of contexts grows with the cube of the number of phones.
MOST_PHONES = 200
_PAUSE_LOGP = -0.7


@dataclass(frozen=True)
class Dictionary:
    """Word w has pronunciations `first_pron[w]` up to `first_pron[w + 1]`.

    Pronunciation p is `pron_phones[first_phone[p]:first_phone[p + 1]]`, and `pron_logp[p]` says
    how likely it is beside the word's likeliest.
    """

    phones: tuple[str, ...]
    words: tuple[str, ...]
    first_pron: Ints
    first_phone: Ints
    pron_phones: Ints
    pron_logp: Floats

    @cached_property
    def word_ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words) if number != PAUSE}

    @cached_property
    def pron_words(self) -> Ints:
        return np.repeat(np.arange(len(self.words), dtype=np.int32), np.diff(self.first_pron))

    @cached_property
    def prons(self) -> list[tuple[int, ...]]:
        phones = self.pron_phones.tolist()
        return [tuple(phones[start:end]) for start, end in pairwise(self.first_phone.tolist())]

    def as_lexicon(self) -> Lexicon:
        spelled = [tuple(self.phones[phone] for phone in pron) for pron in self.prons]
        spans = pairwise(self.first_pron[1:].tolist())
        return {w: tuple(spelled[a:b]) for w, (a, b) in zip(self.words[1:], spans, strict=True)}

    def prons_of(self, word: int) -> range:
        return range(self.first_pron[word], self.first_pron[word + 1])


def number_words(
    lexicon: Mapping[str, Sequence[Sequence[str]]], phones: Sequence[str] | None = None
) -> Dictionary:
    """Number a lexicon's words in its own order. Of words that tie in a search, the first wins.

    Given the `phones` of a trained model, pronunciations with other phones are left out.
    """
    if phones is None:
        used = {phone for prons in lexicon.values() for pron in prons for phone in pron}
        phones = ["<sil>", *sorted(used)]
    if len(phones) > MOST_PHONES:
        raise InputError(
            f"The training words use {len(phones) - 1} different phones or letters, and Hearwood "
            f"takes at most {MOST_PHONES - 1}. Use a lexicon with fewer, for example without tones."
        )
    ids = {phone: number for number, phone in enumerate(phones)}
    entries = {"<sil>": [[PAUSE]]}
    for word, prons in lexicon.items():
        if known := [[ids[phone] for phone in pron] for pron in prons if ids.keys() >= set(pron)]:
            entries.setdefault(word, known)
    flat = [pron for prons in entries.values() for pron in prons]
    logp = np.zeros(len(flat), np.float32)
    logp[PAUSE] = _PAUSE_LOGP
    return Dictionary(
        tuple(phones),
        tuple(entries),
        offsets_of([len(prons) for prons in entries.values()]).astype(np.int32),
        offsets_of([len(pron) for pron in flat]).astype(np.int32),
        np.array([phone for pron in flat for phone in pron], np.int32),
        logp,
    )


def context_shape(phones: int) -> tuple[int, int, int, int, int]:
    """Return the axes of a table over phone, position, left phone, right phone and state."""
    return phones, POSITIONS, phones, phones, STATES_PER_PHONE


def context_of(phones: int, phone: int, position: int, left: int, right: int) -> int:
    """Return the flat index of a phone's first state in a table of `context_shape`."""
    return (((phone * POSITIONS + position) * phones + left) * phones + right) * STATES_PER_PHONE
