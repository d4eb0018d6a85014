"""All that an experiment's rounds share: words, features, alignments and speaker transforms."""

from dataclasses import asdict, replace

import numpy as np

from hearwood.engine.acoustic.dictionary import STATES_PER_PHONE
from hearwood.engine.acoustic.features import Features
from hearwood.engine.acoustic.model import AcousticModel
from hearwood.engine.acoustic.recipes import RECIPES, Foundation
from hearwood.engine.acoustic.speech import Speech, extract
from hearwood.engine.acoustic.training import Schedule, Size, train_triphones
from hearwood.engine.acoustic.transcribed import Aligned, Transcripts
from hearwood.engine.acoustic.voices import in_order_of_speaker
from hearwood.engine.arrays import Doubles
from hearwood.engine.corpus.utterance import Utterance
from hearwood.engine.experiment.inputs import Inputs
from hearwood.engine.experiment.listening import Member
from hearwood.engine.experiment.second_opinion import SecondOpinion, second_opinion
from hearwood.engine.experiment.vocabulary import Vocabulary, sentences_of
from hearwood.engine.forest.settings import ForestSettings
from hearwood.engine.neural.model import NeuralModel
from hearwood.engine.neural.training import train_network
from hearwood.engine.packing import pack, stored
from hearwood.engine.recognition.first_pass import FirstPass
from hearwood.engine.workers import Workers
from hearwood.storage.artefacts import Arrays, Artefacts, fingerprint

_VERSION = _NETWORK_VERSION = 1


class Preparation:
    """Making one does the work. Stages that are found in `artefacts` are not done again."""

    def __init__(self, inputs: Inputs, artefacts: Artefacts, workers: Workers) -> None:
        self.experiment = experiment = inputs.experiment
        self.artefacts, self.workers = artefacts, workers
        stage = workers.progress.stage
        with stage("Language model", 0.04):
            self.vocabulary = Vocabulary(inputs, artefacts)
        splits = {"train": inputs.train, "dev": inputs.dev, "test": inputs.test}
        self.utterances: dict[str, list[Utterance]] = {}
        self.speech: dict[str, Speech] = {}
        for split, given in splits.items():
            with stage(f"Features of {split}", 0.12 if split == "train" else 0.03):
                self.utterances[split] = in_order_of_speaker(given, inputs.rate, artefacts, workers)
                self.speech[split] = extract(
                    self.utterances[split], inputs.rate, artefacts, workers
                )
        self.said = {split: sentences_of(each) for split, each in self.utterances.items()}

        train, dictionary = self.speech["train"], self.vocabulary.training
        audible = [
            None if silent else words
            for silent, words in zip(train.silent, self.said["train"], strict=True)
        ]
        transcripts, recipe = Transcripts(audible, dictionary), experiment.acoustic.recipe
        self._key = fingerprint(
            _VERSION, train.key, transcripts.words, pack(dictionary), recipe, experiment.seed
        )
        with stage("", 0.78):
            rng = np.random.default_rng(experiment.seed)
            self.foundation = stored(
                artefacts,
                Foundation,
                self._key,
                lambda: RECIPES[recipe](train, transcripts, workers, rng),
            )
        self.data = self.foundation.training_data(train, transcripts, workers)
        self._size = Size(experiment.acoustic.states, experiment.acoustic.gaussians)
        self._realigned: Aligned | None = None
        self.vocabulary.learn_variants(self.data)
        self.forest: SecondOpinion | None = None

    def grow_forest(self, settings: ForestSettings, inputs: Inputs) -> SecondOpinion:
        first, dev = self.vocabulary.language.lexical.language_model, self.said["dev"]
        self.forest = second_opinion(settings, inputs, first, dev, self.artefacts, self.workers)
        return self.forest

    def train_member(self, number: int, weights: Doubles) -> Member:
        """Grow a tree and its mixtures on the training set, with a weight for each utterance."""
        size, frames = self._size, self.data.usable()
        scaled = (weights * frames.sum() / (weights @ frames)).astype(np.float32)
        schedule = Schedule(random_tree=number > 1 and self.experiment.ensemble.method == "best")
        key = fingerprint(self._key, number, scaled, asdict(size), schedule.random_tree)

        def train() -> AcousticModel:
            rng = np.random.default_rng([self.experiment.seed, number])
            return train_triphones(replace(self.data, weights=scaled), size, schedule, rng)[0]

        return Member(stored(self.artefacts, AcousticModel, key, train), key)

    def train_network(self, number: int, first: AcousticModel, earlier: Member) -> Member:
        """Teach a network the first member's alignment. It goes on from an `earlier` network."""
        key = fingerprint(_NETWORK_VERSION, earlier.key, number)

        def train() -> NeuralModel:
            rng = np.random.default_rng([self.experiment.seed, number])
            start = earlier.model if isinstance(earlier.model, NeuralModel) else None
            with self.workers.progress.stage("", 0.04):
                self._realigned = self._realigned or self.data.realigned(first)
            return train_network(self._realigned, self._size, start, rng)

        return Member(stored(self.artefacts, NeuralModel, key, train), key)

    def features(self, split: str) -> Features:
        """Return dev or test as the members see it. Its transcripts play no part."""
        speech, language = self.speech[split], self.vocabulary.language
        plain = Features(speech, self.foundation.projection, cache=False)
        adapter = self.foundation.adapter
        if adapter is None:
            return plain

        def adapt() -> Arrays:
            adapted = FirstPass(adapter, language.lexical).adapt(plain, self.workers)
            return {"transforms": np.asarray(adapted.transforms)}

        key = fingerprint(self._key, language.key, speech.key)
        transforms = self.artefacts.obtain("transforms", key, adapt)["transforms"]
        return Features(speech, plain.projection, transforms, cache=False)

    def set_aside(self) -> list[tuple[Utterance, str]]:
        """Return the training utterances that are not trained on, each with the reason."""
        places = np.flatnonzero(self.data.usable() == 0).tolist()
        return [(self.utterances["train"][place], self._reason(place)) for place in places]

    def _reason(self, place: int) -> str:
        dictionary, speech, words = (
            self.vocabulary.training,
            self.speech["train"],
            self.said["train"][place],
        )
        if missing := [word for word in words if word not in dictionary.word_ids]:
            return f"has a word that cannot be pronounced: {missing[0]}"
        prons = (dictionary.prons_of(dictionary.word_ids[word]) for word in words)
        phones = sum(min(len(dictionary.prons[pron]) for pron in each) for each in prons)
        if speech.lengths[place] < STATES_PER_PHONE * max(1, phones):
            return "is too short for its transcript"
        return "is silent" if speech.silent[place] else "does not sound like its transcript"
