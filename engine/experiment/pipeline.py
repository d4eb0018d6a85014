"""The rounds of an experiment: train a member, tune it, score the ensemble, weight the data."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

import numpy as np

from hearwood.engine.arrays import Doubles
from hearwood.engine.decoding import tuning
from hearwood.engine.decoding.decoder import Limits, usual_max_active
from hearwood.engine.decoding.lattice import Lattice, Weights
from hearwood.engine.ensemble.methods import (
    Bagging,
    Boosting,
    Emphasis,
    EqualWeights,
    Method,
    NonBoosting,
    Outcome,
)
from hearwood.engine.experiment.listening import Listener, Member
from hearwood.engine.experiment.preparation import Preparation
from hearwood.engine.experiment.settings import Experiment
from hearwood.engine.experiment.standings import Standings
from hearwood.engine.experiment.vocabulary import Language
from hearwood.engine.hypotheses import Hypothesis
from hearwood.engine.recognition.recogniser import TunedModel

_TRAIN_SAMPLE_SECONDS = 600
_HEAVIEST_SHOWN = 10
# A model fits its own training set so well that a narrower search finds the same words.
_TRAIN_BEAM_SHARE = 5 / 6


class Pipeline:
    """Builds the ensemble on what has been prepared."""

    def __init__(self, prepared: Preparation) -> None:
        self._prepared, self._progress = prepared, prepared.workers.progress
        self._ensemble, self._decoding = prepared.experiment.ensemble, prepared.experiment.decoding
        self._method = _method_of(prepared.experiment)
        self._language = prepared.vocabulary.language
        with self._progress.stage("Adapting to the dev speakers", 0.5):
            self._dev = prepared.features("dev")
        with self._progress.stage("Adapting to the test speakers", 0.5):
            self._test = prepared.features("test")

        # Only a method that learns from errors pays for decoding the whole training set.
        learns = self._method.reads_errors and self._ensemble.rounds > 1
        train, said = prepared.speech["train"], prepared.said["train"]
        checked = train if learns else train.sample(_TRAIN_SAMPLE_SECONDS)
        self._train = [
            (prepared.data.features.of(checked.select(places)), language)
            for places, language in prepared.vocabulary.unseen_by(said)
        ]
        self._checked_places = checked.places.tolist()
        self._checked = [said[place] for place in self._checked_places]
        self._usable = (prepared.data.usable() > 0).astype(float)
        self.standings = Standings(prepared.said | {"train": self._checked})
        self.members: list[TunedModel] = []
        max_active = self._decoding.max_active or usual_max_active(self._language.lexical)
        self.limits = Limits(self._decoding.beam, max_active, self._decoding.lattice_beam)
        self._weights = Weights()
        self._dev_errors = np.zeros((len(tuning.LM_WEIGHTS), len(tuning.WORD_PENALTIES)), np.int64)

    def rounds(self) -> Iterator[None]:
        """Add a member to `standings` at each step."""
        emphasis, rounds = Emphasis(self._usable, self._usable), self._ensemble.rounds
        for number in range(1, rounds + 1):
            with self._progress.stage(f"Round {number} of {rounds}", 1 / rounds):
                emphasis = self._round(number, emphasis)
            yield

    def _round(self, number: int, emphasis: Emphasis) -> Emphasis:
        stage, nbest = self._progress.stage, self._decoding.nbest
        with stage("training", 0.35):
            member = self._prepared.train_member(number, emphasis.training)
        with stage("decoding dev", 0.15):
            dev = self._tune(member)
        self.members.append(TunedModel(member.model, self._weights))
        with stage("decoding test", 0.15):
            test = self._listener(member).hypotheses(self._test, self._weights, nbest)
        with stage("decoding train", 0.33):
            train: list[Hypothesis] = []
            for features, language in self._progress.steps(self._train):
                listener = self._train_listener(member, language)
                train += listener.hypotheses(features, self._weights, nbest)
        with stage("combining", 0.02):
            details = asdict(self._weights) | {
                "states": member.model.mixtures.states,
                "gaussians": len(member.model.mixtures.weights),
                "unheard": sum(not each.nbest for each in (*dev, *test)),
                "utterances": int(np.count_nonzero(emphasis.training)),
            }
            if self._ensemble.rounds > 1:
                emphasis = self._reweighted(number, emphasis, train)
            if np.ptp(emphasis.training[self._usable > 0]):
                details["weights"] = self._spread(emphasis.training, train)
            vote_weight = None
            if emphasis.c:
                details |= {"pseudo_loss": emphasis.pseudo_loss, "c": emphasis.c}
                vote_weight = max(0.0, math.log(1 / emphasis.c))
            self.standings.add({"train": train, "dev": dev, "test": test}, vote_weight, details)
        return emphasis

    def _tune(self, member: Member) -> list[Hypothesis]:
        """Decode dev and settle the member's weights, counting earlier members' errors too."""
        listener = self._listener(member)
        ids, said = self._language.lexical.dictionary.word_ids, self._prepared.said["dev"]

        def paired(lattices: Sequence[tuple[int, Lattice]]) -> tuning.Pairs:
            return [(each, [ids.get(word, -1) for word in said[place]]) for place, each in lattices]

        with self._progress.stage("", 0.9):
            for errors in listener.map(lambda x: tuning.errors_by_weights(paired(x)), self._dev):
                self._dev_errors += errors
        weights = tuning.choose_weights(self._dev_errors)
        surprise = listener.map(lambda x: tuning.surprise_by_scale(paired(x), weights), self._dev)
        self._weights = tuning.choose_scale(weights, np.sum(list(surprise), axis=0))
        return listener.hypotheses(self._dev, self._weights, self._decoding.nbest)

    def _listener(self, member: Member) -> Listener:
        prepared = self._prepared
        search = self._language, self._weights, self.limits
        return Listener(member, *search, prepared.artefacts, prepared.workers, prepared.forest)

    def _train_listener(self, member: Member, language: Language) -> Listener:
        """The forest stays out of this: it would only hide the acoustic model's errors."""
        prepared, limits = self._prepared, self.limits
        narrower = replace(limits, beam=_TRAIN_BEAM_SHARE * limits.beam)
        search = language, self._weights, narrower
        return Listener(member, *search, prepared.artefacts, prepared.workers)

    def _spread(self, weights: Doubles, heard: Sequence[Hypothesis]) -> dict[str, object]:
        """Describe the next round's weights. The heaviest utterances are often mislabelled."""
        utterances, used = self._prepared.utterances["train"], weights[self._usable > 0]
        words = dict(zip(self._checked_places, (each.words for each in heard), strict=True))
        heaviest = [
            {
                "id": utterances[place].id,
                "weight": round(weights[place] / used.mean(), 3),
                "said": " ".join(self._prepared.said["train"][place]),
                "heard": " ".join(words[place]) if place in words else None,
            }
            for place in np.argsort(-weights, kind="stable")[:_HEAVIEST_SHOWN].tolist()
        ]
        deciles = np.quantile(used / used.mean(), np.linspace(0, 1, 11)).round(3).tolist()
        return {"deciles": deciles, "heaviest": heaviest}

    def _reweighted(self, number: int, emphasis: Emphasis, heard: Sequence[Hypothesis]) -> Emphasis:
        outcome = Outcome(self._checked, heard)
        if self._method.reads_errors and not self._ensemble.literal:
            outcome = outcome.by_sound(self._prepared.vocabulary.sound_alikes)
        rng = np.random.default_rng([self._prepared.experiment.seed, number, 1])
        return self._method.update(emphasis.weights, outcome, rng)


def _method_of(experiment: Experiment) -> Method:
    ensemble = experiment.ensemble
    if ensemble.method == "boosting":
        return Boosting(experiment.decoding.nbest, ensemble.literal)
    if ensemble.method == "non-boosting":
        return NonBoosting(ensemble.emphasis, ensemble.literal)
    return Bagging(ensemble.literal) if ensemble.method == "bagging" else EqualWeights()
