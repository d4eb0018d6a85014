"""Decoding sets of speech through the workspace, and reading what was heard."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from itertools import chain, islice
from typing import TypeVar

import numpy as np

from hearwood.engine.acoustic.dictionary import Dictionary
from hearwood.engine.acoustic.features import Features
from hearwood.engine.acoustic.speech import Shard
from hearwood.engine.arrays import Doubles, Floats
from hearwood.engine.decoding.decoder import Decoder, Limits
from hearwood.engine.decoding.joint import mixed, with_a_share
from hearwood.engine.decoding.lattice import Lattice, Lattices, Weights
from hearwood.engine.decoding.paths import read_hypothesis
from hearwood.engine.decoding.rescoring import LanguageRescorer
from hearwood.engine.decoding.segments import shard_scores
from hearwood.engine.experiment.second_opinion import SecondOpinion
from hearwood.engine.experiment.vocabulary import Language
from hearwood.engine.hypotheses import Hypothesis
from hearwood.engine.packing import stored
from hearwood.engine.recognition.recogniser import Model
from hearwood.engine.workers import Workers
from hearwood.storage.artefacts import Arrays, Artefacts, fingerprint

R = TypeVar("R")
_VERSION = 2


@dataclass(frozen=True)
class Member:
    """A trained model, with a key that stands for it and for its view of speech."""

    model: Model
    key: str


@dataclass(frozen=True)
class Hearing:
    """A set's lattices, which `read` gives for a shard. `key` stands for them all.

    `scorer` is the key of the member whose acoustic scores they hold, if they are one member's.
    """

    features: Features
    dictionary: Dictionary
    key: str
    read: Callable[[Shard], list[Lattice]]
    scorer: str = ""

    def key_of(self, shard: Shard) -> str:
        return fingerprint(_VERSION, self.key, self.features.speech.key, shard.places)


class Listener:
    """Makes hearings. Lattices and scores are computed when first asked for, and stored."""

    def __init__(self, artefacts: Artefacts, workers: Workers) -> None:
        self._artefacts, self._workers = artefacts, workers

    def search(
        self,
        member: Member,
        features: Features,
        language: Language,
        weights: Weights,
        limits: Limits,
    ) -> Hearing:
        model, lexical, workers = member.model, language.lexical, self._workers
        decoder = cache(lambda: Decoder(lexical, model.tying, weights, limits))

        def decode(shard: Shard) -> list[Lattice]:
            return decoder().recognise_shard(model, features, shard, workers)

        search = weights.lm_weight, weights.word_penalty, asdict(limits)
        key = fingerprint(member.key, language.key, search)
        return self.kept(Hearing(features, lexical.dictionary, key, decode, member.key))

    def kept(self, hearing: Hearing) -> Hearing:
        def read(shard: Shard) -> list[Lattice]:
            return self._stored(hearing.key_of(shard), lambda: hearing.read(shard))

        return replace(hearing, read=read)

    def with_forest(self, hearing: Hearing, forest: SecondOpinion, weights: Weights) -> Hearing:
        """Rescore a whole set now, since each call on a forest goes through all its trees."""
        words, stage = hearing.dictionary.words, self._workers.progress.stage
        rescorer = LanguageRescorer(forest.model, words, weights, share=forest.share)
        rescored = replace(
            hearing,
            key=fingerprint(hearing.key, forest.file.stem, forest.share, asdict(weights)),
            read=lambda shard: list(rescorer.rescore_all(hearing.read(shard))),
        )
        missing = [
            shard
            for shard in hearing.features.speech.shards
            if not self._artefacts.path_of("lattices", rescored.key_of(shard)).exists()
        ]
        with stage("", 0.6):
            parts = list(self._workers.map(hearing.read, missing))
        with stage("rescoring", 0.3):
            lattices = rescorer.rescore_all(chain.from_iterable(parts))
            for shard in self._workers.progress.steps(missing):
                self._stored(rescored.key_of(shard), [*islice(lattices, len(shard.places))].copy)
        return self.kept(rescored)

    def scored(
        self, hearing: Hearing, members: Sequence[Member], shard: Shard
    ) -> list[tuple[Lattice, Floats]]:
        """Return a shard's lattices, each with its (members, arcs) acoustic scores."""
        lattices = hearing.read(shard)

        def row_of(member: Member) -> Floats:
            if member.key == hearing.scorer:
                return np.concatenate([each["acoustic"] for each in lattices])

            def score() -> Arrays:
                speech = hearing.features, shard, hearing.dictionary, self._workers
                return {"scores": np.hstack(shard_scores(lattices, [member.model], *speech))[0]}

            key = fingerprint(hearing.key_of(shard), member.key)
            return self._artefacts.obtain("scores", key, score)["scores"]

        ends = np.cumsum([len(each) for each in lattices[:-1]], dtype=np.int64)
        parts = np.split(np.stack([*map(row_of, members)]), ends, axis=1)
        return list(zip(lattices, parts, strict=True))

    def rescored(self, hearing: Hearing, members: Sequence[Member], shares: Doubles) -> Hearing:
        """Return the same lattices with a weighted sum of some members' acoustic scores."""
        used, own = with_a_share(members, shares)

        def read(shard: Shard) -> list[Lattice]:
            return [mixed(*each, own) for each in self.scored(hearing, used, shard)]

        key = fingerprint(hearing.key, [member.key for member in members], shares)
        return Hearing(hearing.features, hearing.dictionary, key, read)

    def map(self, task: Callable[[list[tuple[int, Lattice]]], R], hearing: Hearing) -> Iterator[R]:
        """Give `task` each shard's lattices, with their utterances' places."""

        def run(shard: Shard) -> R:
            return task(list(zip(shard.places.tolist(), hearing.read(shard), strict=True)))

        return self._workers.map(run, hearing.features.speech.shards)

    def hypotheses(self, hearing: Hearing, weights: Weights, nbest: int) -> list[Hypothesis]:
        """Return one for each utterance, in the order of their places."""
        words = hearing.dictionary.words

        def read(lattices: Sequence[tuple[int, Lattice]]) -> list[Hypothesis]:
            return [read_hypothesis(each, weights, words, nbest) for _, each in lattices]

        return [hypothesis for part in self.map(read, hearing) for hypothesis in part]

    def _stored(self, key: str, make: Callable[[], list[Lattice]]) -> list[Lattice]:
        return list(stored(self._artefacts, Lattices, key, lambda: Lattices.of(make())))
