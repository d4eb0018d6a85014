"""Finding when each word and phone of a known transcript is spoken."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from hearwood.engine.acoustic.adaptation import adapt
from hearwood.engine.acoustic.alignment import Alignment, align
from hearwood.engine.acoustic.dictionary import PAUSE, Dictionary, context_shape, number_words
from hearwood.engine.acoustic.features import Features
from hearwood.engine.acoustic.mfcc import FRAMES_PER_SECOND
from hearwood.engine.acoustic.model import AcousticModel
from hearwood.engine.acoustic.transcribed import Aligned, Transcripts
from hearwood.engine.acoustic.transcript_graph import transcript_graph
from hearwood.engine.arrays import offsets_of
from hearwood.engine.corpus.audio import AUDIO_SUFFIXES
from hearwood.engine.corpus.layouts import read_corpus
from hearwood.engine.corpus.marks import is_filler
from hearwood.engine.errors import InputError
from hearwood.engine.hypotheses import Hypothesis, Words
from hearwood.engine.progress import Progress
from hearwood.engine.pronunciation.pronouncer import Pronouncer
from hearwood.engine.recognition.recogniser import Recogniser
from hearwood.engine.recognition.recordings import (
    Excerpt,
    as_one_utterance,
    check_recording,
    name_of,
    read_cepstra,
)
from hearwood.engine.textfiles import fold, read_text
from hearwood.engine.workers import Workers

MOST_HOURS = 3
# Wider than in training: here there is one transcript, and losing the way cannot be shrugged off.
_BEAMS = (500.0, 2500.0)


@dataclass(frozen=True)
class TimedTranscript:
    """Words as they were written and their phones, both with times, in `seconds` of audio."""

    words: Hypothesis
    phones: Hypothesis
    seconds: float


class Aligner:
    """Aligns with a recogniser's first member, the one that was trained without emphasis."""

    def __init__(self, recogniser: Recogniser) -> None:
        self._recogniser = recogniser
        self._pronouncer = Pronouncer(
            recogniser.lexicon.as_lexicon() if recogniser.lexicon else None
        )
        self._known = recogniser.lexicon.word_ids if recogniser.lexicon else {}

    def align(self, excerpt: Excerpt, written: Sequence[str]) -> TimedTranscript:
        """Align one speaker's recording. Tags and bare punctuation are passed over."""
        recogniser, audio = self._recogniser, excerpt.path
        if not excerpt.span:
            check_recording(audio, MOST_HOURS)
        written = [word for word in written if not is_filler(word) and _unpunctuated(word)]
        folded = [fold(w) if fold(w) in self._known else fold(_unpunctuated(w)) for w in written]
        sounds = self._pronouncer.pronounce(list(dict.fromkeys(folded)))
        dictionary = number_words(sounds, recogniser.dictionary.phones)
        for word, key in zip(written, folded, strict=True):
            if key not in dictionary.word_ids:
                raise InputError(
                    f"{audio}: the recogniser cannot pronounce {word!r}; write it out in the "
                    "letters that it was trained on"
                )
        graph = transcript_graph([dictionary.word_ids[word] for word in folded], dictionary)
        cepstra = read_cepstra(excerpt, recogniser.rate)
        workers = Workers(None, 1, Progress())
        speech = as_one_utterance(cepstra, workers)
        features = Features(speech, recogniser.projection)

        def aligned_by(model: AcousticModel) -> Alignment:
            found = align(model, graph, features.read(speech.shards[0]), _BEAMS)
            if not found or (written and speech.silent[0]):
                raise InputError(f"{audio}: the recording does not fit its transcript")
            return found

        if adapter := recogniser.adapter:
            contexts, weights = [aligned_by(adapter.unadapted).contexts], np.ones(1, np.float32)
            data = Aligned(features, Transcripts([folded], dictionary), contexts, weights, workers)
            features = adapt(adapter.target, adapt(adapter.target, data)).features
        return _timed(aligned_by(recogniser.members[0].model), written, dictionary)


def transcribed_recordings(
    source: Path, transcript: Path | None
) -> dict[str, tuple[Excerpt, Words]]:
    """Return audio and words by id: of a recording with its transcript, or else of a corpus."""
    if transcript:
        return {name_of(source): (Excerpt(source), tuple(read_text(transcript).split()))}
    if source.suffix.lower() in AUDIO_SUFFIXES:
        raise InputError(f"{source}: name the file with its transcript after it")
    return {u.id: (Excerpt(u.audio, u.span, u.channel), u.words) for u in read_corpus(source)}


def _unpunctuated(word: str) -> str:
    return word.strip("".join(c for c in word if unicodedata.category(c).startswith("P")))


def _timed(found: Alignment, written: Sequence[str], dictionary: Dictionary) -> TimedTranscript:
    edges = offsets_of(found.durations.sum(axis=1)) / FRAMES_PER_SECOND
    phones = np.unravel_index(found.phones["context"], context_shape(len(dictionary.phones)))[0]
    opening = np.flatnonzero(found.phones["pron"] >= 0)
    word_spans = pairwise(edges[[*opening, -1]].tolist())
    words = [span for span, i in zip(word_spans, opening, strict=True) if phones[i] != PAUSE]
    spoken = np.flatnonzero(phones != PAUSE)
    return TimedTranscript(
        Hypothesis(tuple(written), tuple(words)),
        Hypothesis(
            tuple(dictionary.phones[phone] for phone in phones[spoken]),
            tuple(zip(edges[spoken].tolist(), edges[spoken + 1].tolist(), strict=True)),
        ),
        float(edges[-1]),
    )
