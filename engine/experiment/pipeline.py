"""An experiment from audio to error rates: the preparation, and then one round after another."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace

import numpy as np

from hearwood.engine.acoustic.features import Features
from hearwood.engine.acoustic.model import AcousticModel
from hearwood.engine.acoustic.recipes import Foundation, lay_foundation
from hearwood.engine.acoustic.speech import Speech, extract
from hearwood.engine.acoustic.training import Size, train_triphones
from hearwood.engine.acoustic.transcribed import Transcripts
from hearwood.engine.arrays import Doubles
from hearwood.engine.corpus.utterance import Utterance
from hearwood.engine.decoding import tuning
from hearwood.engine.decoding.decoder import Limits
from hearwood.engine.decoding.lattice import Lattice, Weights
from hearwood.engine.ensemble.methods import (
    Bagging,
    Boosting,
    Emphasis,
    Method,
    NonBoosting,
    Outcome,
)
from hearwood.engine.experiment.inputs import Inputs
from hearwood.engine.experiment.listening import Listener, Member
from hearwood.engine.experiment.settings import Experiment
from hearwood.engine.experiment.standings import Standings
from hearwood.engine.experiment.vocabulary import Language, Vocabulary, sentences_of
from hearwood.engine.hypotheses import Hypothesis, Words
from hearwood.engine.packing import pack, stored
from hearwood.engine.workers import Workers
from hearwood.storage.artefacts import Artefacts, fingerprint

_VERSION = 1
_TRAIN_SAMPLE_SECONDS = 600


class Pipeline:
    """Making one prepares all that the rounds share. Stages found in `artefacts` are not redone."""

    def __init__(
        self, inputs: Inputs, artefacts: Artefacts, workers: Workers, log: Callable[[str], None]
    ) -> None:
        self._experiment = experiment = inputs.experiment
        self._artefacts, self._workers, self._log = artefacts, workers, log
        self._stage = workers.progress.stage
        self._method = _method_of(experiment)
        self._rounds = experiment.ensemble.rounds
        with self._stage("Language model", 0.02):
            self._vocabulary = Vocabulary(inputs, artefacts)
        self.speech: dict[str, Speech] = {}
        for split, utterances in {
            "train": inputs.train,
            "dev": inputs.dev,
            "test": inputs.test,
        }.items():
            with self._stage(f"Features of {split}", 0.02):
                self.speech[split] = extract(utterances, inputs.rate, artefacts, workers)
            log(f"{split.title()}: {_described(utterances)}.")
        self._said = {split: sentences_of(s.utterances) for split, s in self.speech.items()}
        with self._stage("", 0.92 / (1 + self._rounds)):
            self._lay_foundation()
        # Only a method that learns from errors pays for decoding the whole training set.
        self._learns = self._method.reads_errors and self._rounds > 1
        train = self.speech["train"]
        checked = train if self._learns else train.sample(_TRAIN_SAMPLE_SECONDS)
        self._train_parts = [
            (self._data.features.of(checked.select(places)), language)
            for places, language in self._vocabulary.unseen_by(self._said["train"])
        ]
        self.standings = Standings(
            self._said | {"train": [self._said["train"][p] for p in checked.places]}
        )
        self._weights = Weights()
        self._dev_errors = np.zeros((len(tuning.LM_WEIGHTS), len(tuning.WORD_PENALTIES)), np.int64)

    def rounds(self) -> Iterator[None]:
        """Add a member to `standings` at each step."""
        usable = (self._data.usable() > 0).astype(float)
        emphasis = Emphasis(usable, usable)
        for number in range(1, self._rounds + 1):
            with self._stage(f"Round {number} of {self._rounds}", 0.92 / (1 + self._rounds)):
                emphasis = self._round(number, emphasis)
            yield

    def set_aside(self) -> list[tuple[Utterance, str]]:
        """Return the training utterances that are not trained on, each with the reason."""
        known, aside = self._vocabulary.training.word_ids, []
        for place in np.flatnonzero(self._data.usable() == 0):
            missing = [word for word in self._said["train"][place] if word not in known]
            reason = (
                f"the lexicon lacks {missing[0]}" if missing else "it fits its transcript badly"
            )
            aside.append((self.speech["train"].utterances[place], reason))
        return aside

    def _lay_foundation(self) -> None:
        train, dictionary = self.speech["train"], self._vocabulary.training
        transcripts, seed = Transcripts(self._said["train"], dictionary), self._experiment.seed
        self._key = fingerprint(_VERSION, train.key, transcripts.words, pack(dictionary), seed)
        foundation = stored(
            self._artefacts,
            Foundation,
            self._key,
            lambda: lay_foundation(train, transcripts, self._workers, np.random.default_rng(seed)),
        )
        self._data = foundation.training_data(train, transcripts, self._workers)
        self._features = {
            split: Features(self.speech[split], foundation.projection) for split in ("dev", "test")
        }

    def _round(self, number: int, emphasis: Emphasis) -> Emphasis:
        nbest = self._experiment.decoding.nbest
        with self._stage("training", 0.35):
            member = self._train(number, emphasis.training)
        with self._stage("decoding dev", 0.15):
            dev = self._tune(member)
        with self._stage("decoding test", 0.15):
            listener = self._listener(member, self._vocabulary.language)
            test = listener.hypotheses(self._features["test"], self._weights, nbest)
        train: list[Hypothesis] = []
        with self._stage("decoding train", 0.33):
            for features, language in self._workers.progress.steps(self._train_parts):
                train += self._listener(member, language).hypotheses(features, self._weights, nbest)
        with self._stage("combining", 0.02):
            notes = asdict(self._weights) | {
                "states": member.model.mixtures.states,
                "gaussians": len(member.model.mixtures.weights),
                "utterances": int(np.count_nonzero(emphasis.training)),
            }
            if self._rounds > 1:
                rng = np.random.default_rng([self._experiment.seed, number, 1])
                emphasis = self._method.update(emphasis.weights, self._outcome(train), rng)
            if emphasis.c:
                notes |= {"pseudo_loss": emphasis.pseudo_loss, "c": emphasis.c}
            vote_weight = max(0.0, math.log(1 / emphasis.c)) if emphasis.c else None
            self.standings.add({"train": train, "dev": dev, "test": test}, vote_weight, notes)
        told = ", ".join(f"{name.replace('_', ' ')} {value:g}" for name, value in notes.items())
        self._log(f"Round {number}: {told}.")
        return emphasis

    def _train(self, number: int, weights: Doubles) -> Member:
        acoustic = self._experiment.acoustic
        size = Size(acoustic.states, acoustic.gaussians)
        frames = self._data.usable()
        data = replace(
            self._data, weights=(weights * frames.sum() / (weights @ frames)).astype("f4")
        )
        key = fingerprint(self._key, number, data.weights, asdict(size))
        rng = np.random.default_rng([self._experiment.seed, number])
        model = stored(
            self._artefacts, AcousticModel, key, lambda: train_triphones(data, size, rng)[0]
        )
        return Member(model, key)

    def _tune(self, member: Member) -> list[Hypothesis]:
        """Decode dev and settle the member's weights, counting earlier members' errors too."""
        listener, features = (
            self._listener(member, self._vocabulary.language),
            self._features["dev"],
        )
        ids = self._vocabulary.dictionary.word_ids

        def paired(lattices: Sequence[tuple[int, Lattice]]) -> tuning.Pairs:
            return [(each, [ids.get(w, -1) for w in self._said["dev"][p]]) for p, each in lattices]

        with self._stage("", 0.9):
            self._dev_errors += sum(
                listener.map(lambda x: tuning.errors_by_weights(paired(x)), features)
            )
        weights = tuning.choose_weights(self._dev_errors)
        surprise = listener.map(lambda x: tuning.surprise_by_scale(paired(x), weights), features)
        self._weights = tuning.choose_scale(weights, np.sum(list(surprise), axis=0))
        return listener.hypotheses(features, self._weights, self._experiment.decoding.nbest)

    def _listener(self, member: Member, language: Language) -> Listener:
        decoding = self._experiment.decoding
        limits = Limits(decoding.beam, decoding.max_active, decoding.lattice_beam)
        return Listener(member, language, self._weights, limits, self._artefacts, self._workers)

    def _outcome(self, hypotheses: Sequence[Hypothesis]) -> Outcome:
        if not self._learns or self._experiment.ensemble.literal:
            return Outcome(self._said["train"], hypotheses)
        # No acoustic model can part homophones, so mixing them up earns no weight.
        alike = self._vocabulary.sound_alikes()

        def merged(words: Words) -> Words:
            return tuple(map(alike.get, words, words))

        return Outcome(
            [merged(words) for words in self._said["train"]],
            [
                Hypothesis(
                    merged(h.words), nbest=tuple(replace(a, words=merged(a.words)) for a in h.nbest)
                )
                for h in hypotheses
            ],
        )


def _method_of(experiment: Experiment) -> Method:
    ensemble = experiment.ensemble
    if ensemble.method == "boosting":
        return Boosting(experiment.decoding.nbest, ensemble.literal)
    if ensemble.method == "non-boosting":
        return NonBoosting(ensemble.emphasis, ensemble.literal)
    return Bagging(ensemble.literal)


def _described(utterances: Sequence[Utterance]) -> str:
    minutes = sum(each.seconds for each in utterances) / 60
    speakers = len({each.speaker for each in utterances})
    return f"{len(utterances):,} utterances, {speakers:,} speakers, {minutes:,.1f} minutes"
