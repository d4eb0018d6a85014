"""The words of an experiment's sets, and which of them its language model will know."""

from collections import Counter
from itertools import chain
from pathlib import Path

from hearwood.engine.corpus.lexicon import spell
from hearwood.engine.experiment.gathering import Gathering
from hearwood.engine.experiment.language_files import arpa_words
from hearwood.engine.textfiles import fold

# Shorter sentences, such as "yes please", recur by chance.
_TELLING_WORDS = 5


class Wordstock:
    """All words are folded. `leaked` holds the test sentences that some model is trained on.

    `in_context` holds the words of which a language model knows where they occur.
    """

    def __init__(self, found: Gathering) -> None:
        self._lexicon, settings = found.lexicon, found.experiment.language_model
        self.sentences = {
            name: [fold(" ".join(each.words)) for each in split]
            for name, split in found.splits.items()
        }
        self.counts = {
            name: Counter(chain.from_iterable(map(str.split, own)))
            for name, own in self.sentences.items()
        }
        self._tested = {x for x in self.sentences["test"] if x.count(" ") + 1 >= _TELLING_WORDS}
        self.leaked = self._tested.intersection(self.sentences["train"])
        self.known = {*self.counts["train"], *(found.lexicon or ())}
        self.in_context: set[str] = set()
        refused = {each.setting for each in found.problems}
        if settings.arpa:
            if "language_model.arpa" not in refused:
                found.attempt("language_model.arpa", self._read_arpa, settings.arpa)
        elif not settings.text:
            self.in_context = set(self.counts["train"])
        elif "language_model.text" not in refused:
            for path in settings.text:
                self.in_context |= found.attempt("language_model.text", self._read, path) or set()
            self.known |= self.in_context
        if settings.order == 1 and not settings.arpa:
            self.in_context = set()
        if (forest := found.experiment.forest) and "forest.text" not in refused:
            for path in forest.text:
                self.in_context |= found.attempt("forest.text", self._read, path) or set()

    def sounds_of(self, word: str) -> tuple[tuple[str, ...], ...]:
        """Return a word's pronunciations, or none if they would have to be guessed."""
        return (spell(word),) if self._lexicon is None else self._lexicon.get(word, ())

    def _read_arpa(self, path: Path) -> None:
        self.known, bigrams = arpa_words(path)
        # Sphinx needs a bigram section even in a unigram model, and gets a token one.
        self.in_context = set(self.known if bigrams > len(self.known) / 10 else ())

    def _read(self, path: Path) -> set[str]:
        """Return a text's words, and note the test sentences in it."""
        # This loads Numba, which most checks can do without.
        from hearwood.engine.language.text import read_folded

        words: set[str] = set()
        for text in read_folded(path, prose=self._lexicon or ()):
            words.update(text.split())
            self.leaked |= self._tested.intersection(" ".join(x.split()) for x in text.split("\n"))
        return words
