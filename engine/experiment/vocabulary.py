"""An experiment's words: how they are spoken, and which may follow which."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from hearwood.engine.acoustic.dictionary import Dictionary, number_words
from hearwood.engine.acoustic.transcribed import Aligned
from hearwood.engine.acoustic.variants import count_variants, weigh_variants
from hearwood.engine.arrays import Longs
from hearwood.engine.corpus.marks import is_filler
from hearwood.engine.corpus.utterance import Utterance
from hearwood.engine.decoding.lexical_tree import LexicalTree, build_lexical_tree
from hearwood.engine.errors import InputError
from hearwood.engine.experiment.inputs import Inputs
from hearwood.engine.experiment.language_files import check_vocabulary
from hearwood.engine.hypotheses import Words
from hearwood.engine.language.arpa import read_arpa
from hearwood.engine.language.kneser_ney import read_sentences, train_kneser_ney
from hearwood.engine.language.ngram import NgramModel
from hearwood.engine.packing import pack, stored
from hearwood.engine.pronunciation.pronouncer import Pronouncer
from hearwood.engine.textfiles import check_unchanged, fold
from hearwood.storage.artefacts import Artefacts, fingerprint

_VERSION = 1
_FOLDS = 4


@dataclass(frozen=True)
class Language:
    """A lexical tree, with a key that stands for it in the names of artefacts."""

    lexical: LexicalTree
    key: str


def sentences_of(utterances: Iterable[Utterance]) -> list[Words]:
    return [tuple(map(fold, utterance.words)) for utterance in utterances]


class Vocabulary:
    """Reads or trains the language model, and numbers the words for training and for search."""

    def __init__(self, inputs: Inputs, artefacts: Artefacts) -> None:
        self._inputs, self._artefacts = inputs, artefacts
        self._settings = inputs.experiment.language_model
        sentences = sentences_of(inputs.train)
        counts = Counter(chain.from_iterable(sentences))
        # Commonest first, since the first of two homophones wins a tie.
        self._trained = sorted(counts, key=lambda word: (-counts[word], word))
        self._pronouncer, self._lexicon_key = (
            Pronouncer(inputs.lexicon),
            fingerprint(inputs.lexicon),
        )
        self.training = self._numbered(self._trained)
        self.guessed = [w for w in self._trained if inputs.lexicon and w not in inputs.lexicon]
        self._model = model, _ = self._language_model(sentences)
        words = dict.fromkeys([*self._trained, *model.words])
        spoken = [word for word in words if word in model.word_ids and not is_filler(word)]
        check_vocabulary(len(spoken), "language_model")
        self.dictionary = self._numbered(spoken, self.training.phones)
        self.unspeakable = [word for word in spoken if word not in self.dictionary.word_ids]
        if counts.keys().isdisjoint(self.dictionary.words):
            raise InputError(
                f"language_model: {self._settings.arpa or self._settings.text[0]} has none of "
                f"the training set's words, such as {self._trained[0]!r}."
            )

    def learn_variants(self, data: Aligned) -> None:
        """Favour the pronunciations that were heard. This comes before any use of `language`."""
        self.dictionary = weigh_variants(self.dictionary, count_variants(data))

    @cached_property
    def language(self) -> Language:
        return self._joined(*self._model)

    def unseen_by(self, sentences: Sequence[Words]) -> list[tuple[Longs, Language]]:
        """Cut the training set into parts, each with a language model that has not seen it.

        A model that knows the transcripts by heart would hide the errors that a method feeds on.
        """
        places = np.arange(len(sentences))
        if self._inputs.language_digests or self._inputs.experiment.ensemble.follows_paper:
            return [(places, self.language)]
        parts = []
        for part in np.array_split(places, min(_FOLDS, len(places))):
            others = [*sentences[: part[0]], *sentences[part[-1] + 1 :]]
            parts.append((part, self._joined(*self._language_model(others or sentences))))
        return parts

    def whole_lexicon(self) -> Dictionary | None:
        lexicon = self._inputs.lexicon
        return self._numbered(list(lexicon), self.training.phones) if lexicon else None

    @cached_property
    def sound_alikes(self) -> dict[str, str]:
        """Map each homophone to the first word that has the very same pronunciations."""
        dictionary, first, alike = self.dictionary, dict[object, str](), {}
        for word, number in dictionary.word_ids.items():
            sounds = frozenset(dictionary.prons[pron] for pron in dictionary.prons_of(number))
            if first.setdefault(sounds, word) != word:
                alike[word] = first[sounds]
        return alike

    def _numbered(self, words: Sequence[str], phones: Sequence[str] | None = None) -> Dictionary:
        key = fingerprint(_VERSION, self._lexicon_key, words, phones)

        def number() -> Dictionary:
            return number_words(self._pronouncer.pronounce(words), phones)

        return stored(self._artefacts, Dictionary, key, number)

    def _language_model(self, sentences: Sequence[Words]) -> tuple[NgramModel, str]:
        settings, digests = self._settings, self._inputs.language_digests

        def checked(model: NgramModel) -> NgramModel:
            check_unchanged(zip(settings.text or [settings.arpa], digests, strict=False))
            return model

        if arpa := settings.arpa:
            key = fingerprint(_VERSION, digests)
            return stored(self._artefacts, NgramModel, key, lambda: checked(read_arpa(arpa))), key
        known = [*self._trained, *sorted(self._inputs.lexicon or ())]
        key = fingerprint(_VERSION, digests or sorted(sentences), settings.order, known)

        def train() -> NgramModel:
            lexicon = self._inputs.lexicon or ()
            text = read_sentences(settings.text, lexicon) if settings.text else sorted(sentences)
            return checked(train_kneser_ney(text, settings.order, known))

        return stored(self._artefacts, NgramModel, key, train), key

    def _joined(self, model: NgramModel, key: str) -> Language:
        lexical = build_lexical_tree(self.dictionary, model)
        return Language(lexical, fingerprint(key, pack(self.dictionary)))
