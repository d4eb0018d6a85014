"""Adapting to speakers whose words are not known, by recognising them roughly first."""

from hearwood.engine.acoustic.features import Features
from hearwood.engine.acoustic.recipes import Adapter
from hearwood.engine.acoustic.speech import Shard
from hearwood.engine.acoustic.transcribed import Transcripts, align_speech
from hearwood.engine.decoding.decoder import Decoder, Limits, usual_max_active
from hearwood.engine.decoding.lattice import Weights
from hearwood.engine.decoding.lexical_tree import LexicalTree
from hearwood.engine.decoding.paths import read_hypothesis
from hearwood.engine.hypotheses import Words
from hearwood.engine.workers import Workers

_BEAM = 10
_SECONDS_A_SPEAKER = 180


class FirstPass:
    def __init__(self, adapter: Adapter, lexical: LexicalTree) -> None:
        self._adapter, self._dictionary = adapter, lexical.dictionary
        limits = Limits(_BEAM, max(200, usual_max_active(lexical) // 4), lattice_beam=0.1)
        self._decoder = Decoder(lexical, adapter.unadapted.tying, Weights(), limits)

    def adapt(self, features: Features, workers: Workers) -> Features:
        """Return unadapted `features` with a transform for each speaker."""
        model, stage = self._adapter.unadapted, workers.progress.stage
        sample = features.of(features.speech.sample_each_speaker(_SECONDS_A_SPEAKER), cache=True)

        def hear(shard: Shard) -> list[Words]:
            lattices = self._decoder.recognise_shard(model, sample, shard, workers)
            return [read_hypothesis(x, Weights(), self._dictionary.words).words for x in lattices]

        with stage("", 0.7):
            heard = [words for part in workers.map(hear, sample.speech.shards) for words in part]
        said = dict(zip(sample.speech.places.tolist(), heard, strict=True))
        transcripts = Transcripts([*map(said.get, range(len(features.speech)))], self._dictionary)
        with stage("", 0.05):
            data = align_speech(model, sample, transcripts, workers)
        return self._adapter.adapt(data).features.of(features.speech)
