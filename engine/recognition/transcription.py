"""Turning recordings into words with a whole ensemble."""

import logging
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np

from hearwood.engine.acoustic.features import Features
from hearwood.engine.acoustic.mfcc import FRAMES_PER_SECOND
from hearwood.engine.acoustic.speech import Shard, Speech
from hearwood.engine.arrays import Doubles
from hearwood.engine.combination.rover import rover
from hearwood.engine.combination.voting import vote
from hearwood.engine.decoding.decoder import Decoder
from hearwood.engine.decoding.joint import mixed, with_a_share
from hearwood.engine.decoding.lattice import Lattice, Weights
from hearwood.engine.decoding.lexical_tree import build_lexical_tree
from hearwood.engine.decoding.paths import read_hypothesis
from hearwood.engine.decoding.rescoring import LanguageRescorer
from hearwood.engine.decoding.segments import shard_scores
from hearwood.engine.hypotheses import Hypothesis
from hearwood.engine.language.model import LanguageModel
from hearwood.engine.recognition.first_pass import FirstPass
from hearwood.engine.recognition.last_pass import LastPass
from hearwood.engine.recognition.recogniser import Model, Recogniser
from hearwood.engine.recognition.recordings import (
    Excerpt,
    Sound,
    as_utterances,
    check_recording,
    read_sound,
)
from hearwood.engine.workers import Workers

_BATCH_SECONDS = 7200
_log = logging.getLogger(__name__)


class Transcriber:
    """A recogniser made ready.

    `language` rescores the lattices, with `share` of each probability. With `acoustics`, the words
    are those that its first member picks from the first member's lattices.
    """

    def __init__(
        self,
        recogniser: Recogniser,
        language: LanguageModel | None = None,
        share: float = 1.0,
        acoustics: Recogniser | None = None,
    ) -> None:
        self._recogniser, self._acoustics = recogniser, acoustics
        self._lexical = build_lexical_tree(recogniser.dictionary, recogniser.language_model)
        self._language, self._share = language, share
        self._decoder, self._last_pass = cache(self._new_decoder), None
        if recogniser.last_pass and recogniser.combination.name == "last_pass":
            ensemble = recogniser.members, recogniser.joint.shares, recogniser.last_pass
            self._last_pass = LastPass(*ensemble, self._lexical, recogniser.limits)

    def transcribe(self, audio: Sequence[Path], workers: Workers) -> Iterator[Hypothesis]:
        """Yield each recording's words, with times and confidences.

        Recordings are taken a batch at a time, within which those of one voice adapt together.
        """
        measures = [check_recording(path) for path in audio]
        seconds, rate = np.array([length for length, _ in measures]), self._recogniser.rate
        if narrow := [path for path, (_, own) in zip(audio, measures, strict=True) if own < rate]:
            _log.warning(
                f"Recordings sampled below the recogniser's {rate:,} Hz: {len(narrow):,}, such as "
                f"{narrow[0]}. Expect many more errors than from one trained on such speech."
            )
        batch_of = (np.cumsum(seconds) - seconds) // _BATCH_SECONDS
        for number in np.unique(batch_of):
            mine = np.flatnonzero(batch_of == number).tolist()
            with workers.progress.stage("", (seconds[mine].sum() + 1) / (seconds.sum() + 1)):
                heard = self._batch([audio[i] for i in mine], workers)
            yield from heard

    def _batch(self, audio: Sequence[Path], workers: Workers) -> list[Hypothesis]:
        recogniser, stage = self._recogniser, workers.progress.stage
        with stage("Reading", 0.05):
            sounds = list(
                workers.map(lambda path: read_sound(Excerpt(path), recogniser.rate), audio)
            )
        with stage("Reading", 0.01):
            pieces = as_utterances([sound.cepstra for sound in sounds], workers)
        with stage("Adapting", 0.15):
            features = self._features(recogniser, pieces.speech, workers)
        with stage("Decoding", 1):
            heard = self._heard(features, workers)
        order = np.lexsort((pieces.starts, pieces.owners))
        groups = np.split(order, np.cumsum(np.bincount(pieces.owners))[:-1])
        return [
            _joined([heard[i] for i in mine], pieces.starts[mine].tolist(), sound)
            for mine, sound in zip(groups, sounds, strict=True)
        ]

    def _features(self, listener: Recogniser, speech: Speech, workers: Workers) -> Features:
        features = Features(speech, listener.projection, cache=False)
        adapter = listener.adapter
        return FirstPass(adapter, self._lexical).adapt(features, workers) if adapter else features

    def _heard(self, features: Features, workers: Workers) -> list[Hypothesis]:
        recogniser, stage = self._recogniser, workers.progress.stage
        models, name = [each.model for each in recogniser.members], recogniser.combination.name
        with stage("", 0.9 if name == "member" else 0.3):
            first = self._searched(0, features, workers)
        if other := self._acoustics:
            features = self._features(other, features.speech, workers)
            found = self._rescored(first, [other.members[0].model], np.ones(1), features, workers)
            return self._read(found, recogniser.members[0].weights)
        if name in ("joint", "last_pass"):
            with stage("", 0.15 if name == "last_pass" else 1):
                found = self._rescored(first, models, recogniser.joint.shares, features, workers)
            if not (self._last_pass and recogniser.last_pass):
                return self._read(found, recogniser.joint.weights)
            words = recogniser.dictionary.words
            heard = [read_hypothesis(each, recogniser.joint.weights, words) for each in found]
            features, hear = self._last_pass.plan(features, heard, workers)
            found = self._all_of(hear, features, recogniser.joint.weights, workers)
            return self._read(found, recogniser.last_pass.weights)
        later = [
            self._rescored(first, [models[member]], np.ones(1), features, workers)
            if recogniser.shares_lattices
            else self._searched(member, features, workers)
            for member in workers.progress.steps(range(1, len(models)))
        ]
        return self._combined([first, *later])

    def _searched(self, member: int, features: Features, workers: Workers) -> list[Lattice]:
        tuned, decoder = self._recogniser.members[member], self._decoder(member)

        def search(shard: Shard) -> list[Lattice]:
            return decoder.recognise_shard(tuned.model, features, shard, workers)

        return self._all_of(search, features, tuned.weights, workers)

    def _all_of(
        self,
        search: Callable[[Shard], list[Lattice]],
        features: Features,
        weights: Weights,
        workers: Workers,
    ) -> list[Lattice]:
        found = chain.from_iterable(workers.map(search, features.speech.shards))
        if self._language is None:
            return list(found)
        words = self._recogniser.dictionary.words
        rescorer = LanguageRescorer(self._language, words, weights, share=self._share)
        return list(rescorer.rescore_all(found))

    def _rescored(
        self,
        lattices: Sequence[Lattice],
        models: Sequence[Model],
        shares: Doubles,
        features: Features,
        workers: Workers,
    ) -> list[Lattice]:
        used, shares = with_a_share(models, shares)

        def rescore(shard: Shard) -> list[Lattice]:
            own = [lattices[place] for place in shard.places]
            scores = shard_scores(own, used, features, shard, self._recogniser.dictionary, workers)
            return [mixed(*pair, shares) for pair in zip(own, scores, strict=True)]

        return list(chain.from_iterable(workers.map(rescore, features.speech.shards)))

    def _new_decoder(self, member: int) -> Decoder:
        tuned = self._recogniser.members[member]
        return Decoder(self._lexical, tuned.model.tying, tuned.weights, self._recogniser.limits)

    def _read(self, lattices: Sequence[Lattice], weights: Weights) -> list[Hypothesis]:
        spellings, nbest = self._recogniser.spellings, self._recogniser.nbest
        return [read_hypothesis(each, weights, spellings, nbest) for each in lattices]

    def _combined(self, lattices: list[list[Lattice]]) -> list[Hypothesis]:
        """Combine lattices that are indexed by member and then by utterance."""
        recogniser, combination = self._recogniser, self._recogniser.combination

        def read(member: int, lattice: Lattice, rank: int = 0) -> Hypothesis:
            weights = recogniser.members[member].weights
            return read_hypothesis(lattice, weights, recogniser.spellings, recogniser.nbest, rank)

        members = [[read(member, each) for each in own] for member, own in enumerate(lattices)]
        if len(members) == 1:
            return members[0]
        if combination.name == "rover":
            return rover(members, combination.rover)
        weights = combination.vote_weights.tolist() if combination.name == "weighted_vote" else None
        winners = []
        for number, words in enumerate(vote(members, weights)):
            # A vote gives words alone. Their times come from the member that ranks them highest.
            places = [
                (rank, member)
                for member, own in enumerate(members)
                for rank, entry in enumerate(own[number].nbest)
                if entry.words == words
            ]
            rank, member = min(places, default=(0, 0))
            winners.append(read(member, lattices[member][number], rank))
        return winners


def _joined(parts: Sequence[Hypothesis], starts: Sequence[int], sound: Sound) -> Hypothesis:
    spans = [
        (start / FRAMES_PER_SECOND + begins, start / FRAMES_PER_SECOND + ends)
        for part, start in zip(parts, starts, strict=True)
        for begins, ends in part.times or ()
    ]
    return Hypothesis(
        tuple(word for part in parts for word in part.words),
        sound.times(spans),
        tuple(confidence for part in parts for confidence in part.confidences or ()),
        parts[0].nbest if len(parts) == 1 else (),
    )
