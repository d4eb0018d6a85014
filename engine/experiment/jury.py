"""What the members so far hear in each set, alone and jointly. All is tuned on dev."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from itertools import chain

import numpy as np

from hearwood.engine.acoustic.features import Features
from hearwood.engine.acoustic.speech import Shard, Speech
from hearwood.engine.arrays import Doubles, Longs
from hearwood.engine.decoding import tuning
from hearwood.engine.decoding.decoder import Limits, usual_max_active
from hearwood.engine.decoding.joint import Joint, contenders, fit_shares
from hearwood.engine.decoding.lattice import Lattice, Weights
from hearwood.engine.experiment.listening import Hearing, Listener, Member
from hearwood.engine.experiment.preparation import Preparation
from hearwood.engine.experiment.vocabulary import Language
from hearwood.engine.hypotheses import Hypothesis
from hearwood.engine.neural.model import NeuralModel
from hearwood.engine.recognition.last_pass import LastPass
from hearwood.engine.recognition.recogniser import LastPassSettings, TunedModel
from hearwood.storage.artefacts import fingerprint

# A model fits its own training set so well that a narrower search finds the same words.
_TRAIN_BEAM_SHARE = 5 / 6
_LUCKY_ERRORS = 10
_LAST_PASS_VERSION = 1


class Jury:
    """The first member searches. Later ones rescore its lattices, unless they search as well.

    `train` is the part of the training set that is decoded.
    """

    def __init__(self, prepared: Preparation, train: Speech) -> None:
        self._prepared, self._progress = prepared, prepared.workers.progress
        self._listener = Listener(prepared.artefacts, prepared.workers)
        self._ensemble, decoding = prepared.experiment.ensemble, prepared.experiment.decoding
        language, said = prepared.vocabulary.language, prepared.said
        self._parts: dict[str, list[tuple[Features, Language]]] = {}
        for split in ("dev", "test"):
            with self._progress.stage(f"Adapting to the {split} speakers", 0.5):
                self._parts[split] = [(prepared.features(split), language)]
        self._parts["train"] = [
            (prepared.data.features.of(train.select(places)), unseen)
            for places, unseen in prepared.vocabulary.unseen_by(said["train"])
        ]
        ids = language.lexical.dictionary.word_ids
        self._references = [[ids.get(word, -1) for word in words] for words in said["dev"]]
        max_active = decoding.max_active or usual_max_active(language.lexical)
        self.limits = Limits(decoding.beam, max_active, decoding.lattice_beam)
        self._members: list[Member] = []
        self._shared: dict[str, list[Hearing]] = {}
        self._errors: dict[type, Longs | int] = defaultdict(int)
        self._fewest: list[int] = []
        self.tuned: list[TunedModel] = []
        self.joint = Joint(np.ones(1), Weights())
        self.last_pass: LastPassSettings | None = None

    def add(self, member: Member) -> list[Hypothesis]:
        """Take in a member, settle its weights, and return what it hears in dev."""
        self._members.append(member)
        weights = self.tuned[-1].weights if self.tuned else Weights()
        with self._progress.stage("", 0.9):
            [hearing] = self._hearings("dev", weights)
            # Earlier members of its kind count too, since dev is often small.
            self._errors[type(member.model)] += (errors := self._errors_by_weights(hearing))
        self._fewest.append(int(errors.min()))
        weights = self._chosen(hearing, np.asarray(self._errors[type(member.model)]))
        self.tuned.append(TunedModel(member.model, weights))
        return self._hypotheses([hearing], weights)

    def alone(self, split: str) -> list[Hypothesis]:
        """Return what the latest member hears in test or train."""
        weights = self.tuned[-1].weights
        return self._hypotheses(self._hearings(split, weights), weights)

    def fit_joint(self) -> None:
        if len(self._members) == 1:
            self.joint = Joint(np.ones(1), self.tuned[0].weights)
            return
        listener, members, said = self._listener, self._members, self._references
        [hearing], usual = (
            self._shared["dev"],
            replace(self.joint, shares=_usual_shares(members, self._fewest)),
        )

        def contest(shard: Shard) -> list[Doubles]:
            pairs = zip(listener.scored(hearing, members, shard), shard.places, strict=True)
            return [contenders(*scored, said[place], usual) for scored, place in pairs]

        parts = self._prepared.workers.map(contest, hearing.features.speech.shards)
        shares = fit_shares([*chain.from_iterable(parts)], usual.shares)
        together = listener.rescored(hearing, members, shares)
        self.joint = Joint(shares, self._chosen(together, self._errors_by_weights(together)))

    def jointly(self, split: str) -> list[Hypothesis]:
        return self._hypotheses(self._together(split), self.joint.weights)

    def hear_again(self, split: str, heard: Sequence[Hypothesis]) -> list[Hypothesis]:
        """Make the last pass, from what was `heard` jointly. Dev comes before test."""
        [(features, language)], [before] = self._parts[split], self._together(split)
        searcher, adapts = int(np.argmin(self._fewest)), self._ensemble.last_pass == "adapted"
        settings = LastPassSettings(searcher, adapts, self.joint.weights)
        again = LastPass(self.tuned, self.joint.shares, settings, language.lexical, self.limits)
        features, hear = again.plan(features, heard, self._prepared.workers)
        search = asdict(settings), asdict(self.tuned[searcher].weights)
        key = fingerprint(_LAST_PASS_VERSION, before.key, search)
        hearing = self._listener.kept(Hearing(features, before.dictionary, key, hear))
        hearing = self._with_forest(hearing, self.joint.weights)
        if self.last_pass is None:
            with self._progress.stage("", 0.9):
                errors = self._errors_by_weights(hearing)
            self.last_pass = replace(settings, weights=self._chosen(hearing, errors))
        return self._hypotheses([hearing], self.last_pass.weights)

    def _hearings(self, split: str, weights: Weights) -> list[Hearing]:
        member, training = self._members[-1], split == "train"
        # Training errors only steer the weights, which is not worth a search each round.
        rescores = not self._ensemble.follows_paper if training else self._ensemble.shares_lattices
        if rescores and split in self._shared:
            return [self._listener.rescored(x, [member], np.ones(1)) for x in self._shared[split]]
        # The forest stays out of the training set: it would only hide the acoustic model's errors.
        limits = replace(
            self.limits, beam=self.limits.beam * (_TRAIN_BEAM_SHARE if training else 1)
        )
        found = [self._listener.search(member, *x, weights, limits) for x in self._parts[split]]
        found = found if training else [self._with_forest(each, weights) for each in found]
        self._shared.setdefault(split, found)
        return found

    def _together(self, split: str) -> list[Hearing]:
        shares = self.joint.shares
        return [self._listener.rescored(x, self._members, shares) for x in self._shared[split]]

    def _with_forest(self, hearing: Hearing, weights: Weights) -> Hearing:
        forest = self._prepared.forest
        return self._listener.with_forest(hearing, forest, weights) if forest else hearing

    def _hypotheses(self, hearings: Sequence[Hearing], weights: Weights) -> list[Hypothesis]:
        nbest = self._prepared.experiment.decoding.nbest
        parts = (
            self._listener.hypotheses(x, weights, nbest) for x in self._progress.steps(hearings)
        )
        return [*chain.from_iterable(parts)]

    def _errors_by_weights(self, dev: Hearing) -> Longs:
        return self._summed(tuning.errors_by_weights, dev).astype(np.int64)

    def _chosen(self, dev: Hearing, errors: Longs) -> Weights:
        weights = tuning.choose_weights(errors)
        surprise = self._summed(lambda pairs: tuning.surprise_by_scale(pairs, weights), dev)
        return tuning.choose_scale(weights, surprise)

    def _summed(self, measure: Callable[[tuning.Pairs], Longs | Doubles], dev: Hearing) -> Doubles:
        said = self._references

        def task(lattices: Sequence[tuple[int, Lattice]]) -> Longs | Doubles:
            return measure([(lattice, said[place]) for place, lattice in lattices])

        return np.asarray(np.sum(list(self._listener.map(task, dev)), axis=0, dtype=float))


def _usual_shares(members: Sequence[Member], errors: Sequence[int]) -> Doubles:
    """The two kinds count alike, and each network twice the one that it went on from.

    But a quarter more errors on dev cost a member more than half of that.
    """
    neural = np.array([isinstance(member.model, NeuralModel) for member in members])
    shares = np.where(neural, 2.0 ** np.cumsum(neural), 1)
    shares /= np.bincount(neural, shares)[neural.astype(int)]
    shares /= np.add(errors, _LUCKY_ERRORS, dtype=float) ** 4
    return np.asarray(shares / shares.sum())
