"""Decoding sets of speech through the workspace, and reading what was heard."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from itertools import chain
from typing import TypeVar

from hearwood.engine.acoustic.features import Features
from hearwood.engine.acoustic.model import AcousticModel
from hearwood.engine.acoustic.speech import Shard
from hearwood.engine.decoding.decoder import Decoder, Limits
from hearwood.engine.decoding.lattice import Lattice, Lattices, Weights
from hearwood.engine.decoding.paths import read_hypothesis
from hearwood.engine.decoding.rescoring import LanguageRescorer
from hearwood.engine.experiment.second_opinion import SecondOpinion
from hearwood.engine.experiment.vocabulary import Language
from hearwood.engine.hypotheses import Hypothesis
from hearwood.engine.packing import stored
from hearwood.engine.workers import Workers
from hearwood.storage.artefacts import Artefacts, fingerprint

R = TypeVar("R")
_VERSION = 1


@dataclass(frozen=True)
class Member:
    """A trained model, with a key that stands for it and for its view of speech."""

    model: AcousticModel
    key: str


class Listener:
    """One member with one language model. Lattices are made when first asked for, and stored.

    With a `forest`, they are the rescored ones.
    """

    def __init__(
        self,
        member: Member,
        language: Language,
        weights: Weights,
        limits: Limits,
        artefacts: Artefacts,
        workers: Workers,
        forest: SecondOpinion | None = None,
    ) -> None:
        self._forest, self._weights = forest, weights
        self._model, self._artefacts, self._workers = member.model, artefacts, workers
        self._words = language.lexical.dictionary.words
        search = weights.lm_weight, weights.word_penalty, asdict(limits)
        self._key = fingerprint(_VERSION, member.key, language.key, search)
        self._decoder = cache(
            lambda: Decoder(language.lexical, member.model.tying, weights, limits)
        )

    def map(
        self, task: Callable[[list[tuple[int, Lattice]]], R], features: Features
    ) -> Iterator[R]:
        """Give `task` each shard's lattices, with their utterances' places."""
        rescored = self._rescored(self._forest, features) if self._forest else None

        def run(shard: Shard) -> R:
            places = shard.places.tolist()
            lattices = map(rescored.__getitem__, places) if rescored else self._of(features, shard)
            return task(list(zip(places, lattices, strict=True)))

        return self._workers.map(run, features.speech.shards)

    def hypotheses(self, features: Features, weights: Weights, nbest: int) -> list[Hypothesis]:
        """Return one for each utterance, in the order of their places."""

        def read(lattices: Sequence[tuple[int, Lattice]]) -> list[Hypothesis]:
            return [read_hypothesis(each, weights, self._words, nbest) for _, each in lattices]

        return [hypothesis for part in self.map(read, features) for hypothesis in part]

    def _of(self, features: Features, shard: Shard) -> Lattices:
        def decode() -> Lattices:
            decoder = self._decoder()
            return Lattices.of(decoder.recognise_shard(self._model, features, shard, self._workers))

        key = fingerprint(self._key, features.speech.key, shard.places)
        return stored(self._artefacts, Lattices, key, decode)

    def _rescored(self, forest: SecondOpinion, features: Features) -> dict[int, Lattice]:
        """Rescore a whole set at once, since each call on a forest goes through all its trees."""
        speech = features.speech

        def rescore() -> Lattices:
            rescorer = LanguageRescorer(
                forest.model, self._words, self._weights, share=forest.share
            )
            with self._workers.progress.stage("", 0.7):
                parts = list(self._workers.map(lambda x: self._of(features, x), speech.shards))
            with self._workers.progress.stage("rescoring", 0.25):
                return Lattices.of(list(rescorer.rescore_all(chain.from_iterable(parts))))

        key = fingerprint(self._key, speech.key, forest.file.stem, forest.share)
        lattices = stored(self._artefacts, Lattices, key, rescore)
        return dict(zip(speech.places.tolist(), lattices, strict=True))
