"""The rounds of an experiment: train a member, tune it, score the ensemble, weight the data."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from hearwood.engine.arrays import Doubles
from hearwood.engine.ensemble.methods import (
    Bagging,
    Boosting,
    Emphasis,
    EqualWeights,
    Method,
    NonBoosting,
    Outcome,
)
from hearwood.engine.experiment.jury import Jury
from hearwood.engine.experiment.listening import Member
from hearwood.engine.experiment.preparation import Preparation
from hearwood.engine.experiment.settings import EnsembleSettings, Experiment
from hearwood.engine.experiment.standings import Standings
from hearwood.engine.hypotheses import Hypothesis
from hearwood.engine.recognition.recogniser import first_of

_TRAIN_SAMPLE_SECONDS = 600
_HEAVIEST_SHOWN = 10


def efforts(ensemble: EnsembleSettings) -> list[float]:
    """Return about how long each round takes beside the first, and then the last pass."""
    training = 0.7 if ensemble.adds_networks else 0.1 if ensemble.decodes_train else 0.2
    later = training + (0.1 if ensemble.shares_lattices else 0.8)
    return [1.0, *[later] * (ensemble.rounds - 1), 1.8 * ensemble.hears_again]


class Pipeline:
    """Builds the ensemble on what has been prepared."""

    def __init__(self, prepared: Preparation) -> None:
        self._prepared, self._progress = prepared, prepared.workers.progress
        self._ensemble, self._method = prepared.experiment.ensemble, _method_of(prepared.experiment)
        train = prepared.speech["train"]
        checked = train if self._ensemble.decodes_train else train.sample(_TRAIN_SAMPLE_SECONDS)
        self._checked_places = checked.places.tolist()
        self._checked = [prepared.said["train"][place] for place in self._checked_places]
        self._usable = (prepared.data.usable() > 0).astype(float)
        self._latest: Member | None = None
        self.jury = Jury(prepared, checked)
        self.standings = Standings(prepared.said | {"train": self._checked})

    def rounds(self) -> Iterator[None]:
        """Add a member to `standings` at each step, and then the last pass if there is one."""
        emphasis, stage = Emphasis(self._usable, self._usable), self._progress.stage
        *shares, last = np.divide(efforts(self._ensemble), sum(efforts(self._ensemble)))
        for number, share in enumerate(shares, 1):
            with stage(f"Round {number} of {len(shares)}", share):
                emphasis = self._round(number, emphasis)
            yield
        if self._ensemble.hears_again:
            heard = {}
            for split in ("dev", "test"):
                with stage(f"Last pass over {split}", last / 2):
                    heard[split] = self.jury.hear_again(split, self.standings.jointly(split))
            self.standings.add_last_pass(heard)
            yield

    def _round(self, number: int, emphasis: Emphasis) -> Emphasis:
        stage, jury = self._progress.stage, self.jury
        searches = number == 1 or not self._ensemble.shares_lattices
        decoding = (0.75 if searches else 0.2) / (4 if self._ensemble.decodes_train else 2)
        with stage("training", 0.2 if searches else 0.7):
            self._latest = member = self._trained(number, emphasis)
        with stage("decoding dev", decoding):
            heard = {"dev": jury.add(member)}
        with stage("decoding test", decoding):
            heard["test"] = jury.alone("test")
        with stage("decoding train", 2 * decoding if self._ensemble.decodes_train else 0.03):
            heard["train"] = train = jury.alone("train")
        with stage("combining", 1):
            jury.fit_joint()
            joint = heard if number == 1 else {split: jury.jointly(split) for split in heard}
            details: dict[str, Any] = asdict(jury.tuned[-1].weights) | member.model.size()
            details["unheard"] = sum(not each.nbest for each in (*heard["dev"], *heard["test"]))
            details["utterances"] = int(np.count_nonzero(emphasis.training))
            details["shares"] = jury.joint.shares.tolist()
            if self._ensemble.rounds > 1:
                emphasis = self._reweighted(number, emphasis, train)
            if np.ptp(emphasis.training[self._usable > 0]):
                details["weights"] = self._spread(emphasis.training, train)
            vote_weight = None
            if emphasis.c:
                details |= {"pseudo_loss": emphasis.pseudo_loss, "c": emphasis.c}
                vote_weight = max(0.0, math.log(1 / emphasis.c))
            self.standings.add(heard, joint, vote_weight, details)
        return emphasis

    def _trained(self, number: int, emphasis: Emphasis) -> Member:
        if self._latest and self._ensemble.adds_networks:
            return self._prepared.train_network(number, first_of(self.jury.tuned), self._latest)
        return self._prepared.train_member(number, emphasis.training)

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
        if self._ensemble.decodes_train and not self._ensemble.literal:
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
