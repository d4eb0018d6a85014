"""Turning recordings into words with a whole ensemble."""

import logging
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from hearwood.engine.acoustic.features import Features
from hearwood.engine.acoustic.mfcc import FRAMES_PER_SECOND
from hearwood.engine.acoustic.speech import Shard, Speech
from hearwood.engine.combination.rover import rover
from hearwood.engine.combination.voting import vote
from hearwood.engine.decoding.decoder import Decoder
from hearwood.engine.decoding.lattice import Lattice
from hearwood.engine.decoding.lexical_tree import build_lexical_tree
from hearwood.engine.decoding.paths import read_hypothesis
from hearwood.engine.decoding.rescoring import LanguageRescorer, rescore_acoustics
from hearwood.engine.hypotheses import Hypothesis
from hearwood.engine.language.model import LanguageModel
from hearwood.engine.recognition.first_pass import FirstPass
from hearwood.engine.recognition.recogniser import Recogniser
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

    `language` rescores the lattices, with `share` of each probability. So does the first member
    of `acoustics`.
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
        self._decoders = [
            Decoder(self._lexical, member.model.tying, member.weights, recogniser.limits)
            for member in recogniser.members
        ]
        self._rescorers = language and [
            LanguageRescorer(language, recogniser.dictionary.words, member.weights, share=share)
            for member in recogniser.members
        ]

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
        features = self._features(recogniser, pieces.speech, workers)
        other = self._acoustics
        rival = other and (other.members[0].model, self._features(other, pieces.speech, workers))

        def decode(member: int, shard: Shard) -> list[Lattice]:
            model = recogniser.members[member].model
            lattices = self._decoders[member].recognise_shard(model, features, shard, workers)
            if not rival:
                return lattices
            frames = np.split(rival[1].read(shard), shard.first[1:-1])
            pairs = zip(lattices, frames, strict=True)
            return [rescore_acoustics(x, rival[0], own, recogniser.dictionary) for x, own in pairs]

        def hear(member: int) -> list[Lattice]:
            found = chain.from_iterable(workers.map(partial(decode, member), pieces.speech.shards))
            return list(self._rescorers[member].rescore_all(found) if self._rescorers else found)

        with stage("Decoding", 1):
            members = workers.progress.steps(range(len(self._decoders)))
            heard = self._combined(list(map(hear, members)))
        order = np.lexsort((pieces.starts, pieces.owners))
        groups = np.split(order, np.cumsum(np.bincount(pieces.owners))[:-1])
        return [
            _joined([heard[i] for i in mine], pieces.starts[mine].tolist(), sound)
            for mine, sound in zip(groups, sounds, strict=True)
        ]

    def _features(self, listener: Recogniser, speech: Speech, workers: Workers) -> Features:
        features = Features(speech, listener.projection, cache=False)
        if not listener.adapter:
            return features
        with workers.progress.stage("Adapting", 0.6 / (2 + len(self._decoders))):
            return FirstPass(listener.adapter, self._lexical).adapt(features, workers)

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
        sound.times(_in_turn(spans)),
        tuple(confidence for part in parts for confidence in part.confidences or ()),
        parts[0].nbest if len(parts) == 1 else (),
    )


def _in_turn(spans: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    """Part words that overlap, as those of different members may, and leave each a frame."""
    least = (np.arange(2 * len(spans)) + 1) // 2 / FRAMES_PER_SECOND
    edges = (np.sort(np.ravel(spans) - least) + least).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
