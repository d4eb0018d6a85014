"""A joint-sequence model (Bisani and Ney 2008): an n-gram model over letters with their phones."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from hearwood.engine.corpus.lexicon import Lexicon
from hearwood.engine.errors import InputError
from hearwood.engine.language.kneser_ney import train_kneser_ney
from hearwood.engine.language.ngram import MARKS, NgramModel
from hearwood.engine.pronunciation.alignment import Entry, align
from hearwood.engine.pronunciation.search import best_graphones

_ORDER = 6
_ALPHABET_WIDTH = 2  # phones a letter; a syllable or an ideograph may take more
_USUAL_SHARE = 0.95  # of entries; the rest have too many phones for their letters
_LONGEST = 100  # letters or phones in an entry worth learning from
_BATCH_LETTERS = 8192
_HANGUL = re.compile("[\uac00-\ud7a3]+")


@dataclass(frozen=True)
class LetterToSound:
    """Guesses pronunciations. It reads words from the end, since endings often decide vowels."""

    # Each of its words is a letter and then its phones, with spaces between. They are sorted, so
    # a letter's graphones stand together.
    graphones: NgramModel

    def pronounce(self, words: Sequence[str]) -> Lexicon:
        """Give each folded word one pronunciation, or leave it out if no letter has a sound."""
        names = self.graphones.words
        phones = [tuple(name.split()[1:]) for name in names]
        sounding = np.array([bool(said) for said in phones])
        choices: dict[str, tuple[int, int]] = {}
        for number in range(len(MARKS), len(names)):
            first, count = choices.get(names[number][0], (number, 0))
            choices[names[number][0]] = first, count + 1
        audible = {name[0] for name, said in zip(names, phones, strict=True) if said}

        spellings = {word: _known_letters(word, choices) for word in words}
        by_length = defaultdict(list)
        for letters in dict.fromkeys(spellings.values()):
            if not audible.isdisjoint(letters):
                by_length[len(letters)].append(letters)
        spoken = {}
        for length, group in by_length.items():
            size = max(1, _BATCH_LETTERS // length)
            for begin in range(0, len(group), size):
                batch = group[begin : begin + size]
                spans = np.array(
                    [[choices[c] for c in letters[::-1]] for letters in batch], np.int32
                )
                paths = best_graphones(self.graphones, spans[..., 0], spans[..., 1], sounding)
                for letters, path in zip(batch, paths[:, ::-1].tolist(), strict=True):
                    spoken[letters] = tuple(chain.from_iterable(phones[g] for g in path))
        return {word: (spoken[s],) for word, s in spellings.items() if s in spoken}


def learn_letter_to_sound(lexicon: Lexicon) -> LetterToSound:
    """Learn from every pronunciation in a lexicon. The order of its entries does not matter."""
    graphones, paths = align(_entries(lexicon))
    names = [" ".join((letter, *phones)) for letter, phones in graphones]
    sentences = ([names[number] for number in path[::-1]] for path in paths)
    return LetterToSound(train_kneser_ney(sentences, _ORDER))


def _entries(lexicon: Lexicon) -> list[Entry]:
    """Return what to learn from. Abbreviations count only if they alone show some letter."""
    pairs = [
        (letters, phones)
        for word in sorted(lexicon)
        if 0 < len(letters := _letters(word)) <= _LONGEST
        for phones in sorted(lexicon[word])
        if 0 < len(phones) <= _LONGEST
    ]
    if not pairs:
        raise InputError("the lexicon has no pronunciations to learn the sounds of letters from")
    needs = [-(-len(phones) // len(letters)) for letters, phones in pairs]
    usual = max(_ALPHABET_WIDTH, int(np.quantile(needs, _USUAL_SHARE, method="lower")))
    entries = [Entry(*pair, max(need, usual)) for pair, need in zip(pairs, needs, strict=True)]

    def is_abbreviation(entry: Entry) -> bool:
        # In an alphabet, a letter that stands alone is said by its name.
        return entry.width > usual or (usual == _ALPHABET_WIDTH and len(entry.letters) == 1)

    shown = set("".join(entry.letters for entry in entries if not is_abbreviation(entry)))
    return [e for e in entries if not is_abbreviation(e) or not shown.issuperset(e.letters)]


def _letters(word: str) -> str:
    """Take Hangul's syllable blocks apart, since no lexicon shows all 11,172."""
    return _HANGUL.sub(
        lambda blocks: unicodedata.normalize("NFD", blocks[0]), "".join(word.split())
    )


def _known_letters(word: str, known: Container[str]) -> str:
    letters = "".join(
        letter if letter in known else unicodedata.normalize("NFKD", letter).casefold()
        for letter in _letters(word)
    )
    return "".join(letter for letter in letters if letter in known)
