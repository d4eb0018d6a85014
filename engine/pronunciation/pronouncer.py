"""How any word is said: by the lexicon, else by a guess from it, or with none by its letters."""

from collections.abc import Sequence
from functools import cached_property

from hearwood.engine.corpus.lexicon import Lexicon, spell
from hearwood.engine.pronunciation.letter_to_sound import LetterToSound, learn_letter_to_sound


class Pronouncer:
    def __init__(self, lexicon: Lexicon | None) -> None:
        self._lexicon = lexicon

    def pronounce(self, words: Sequence[str]) -> Lexicon:
        """Look up folded words, in their order. One with no letter to go by is left out."""
        if self._lexicon is None:
            return {word: (spell(word),) for word in words}
        missing = [word for word in words if word not in self._lexicon]
        known = self._lexicon | self._guesser.pronounce(missing) if missing else self._lexicon
        return {word: known[word] for word in words if word in known}

    @cached_property
    def _guesser(self) -> LetterToSound:
        return learn_letter_to_sound(self._lexicon or {})
