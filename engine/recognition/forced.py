"""Finding when each word and phone of a known transcript is spoken."""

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
from hearwood.engine.corpus.punctuation import unpunctuated
from hearwood.engine.errors import InputError
from hearwood.engine.hypotheses import Hypothesis, Words
from hearwood.engine.progress import Progress
from hearwood.engine.pronunciation.pronouncer import Pronouncer
from hearwood.engine.recognition.fit import Fit
from hearwood.engine.recognition.recogniser import Recogniser, first_of
from hearwood.engine.recognition.recordings import (
    Excerpt,
    Sound,
    as_one_utterance,
    check_recording,
    name_of,
    read_sound,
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
        self._known = (recogniser.lexicon or recogniser.dictionary).word_ids

    def align(self, excerpt: Excerpt, text: Sequence[str]) -> TimedTranscript:
        """Align one speaker's recording. Tags and bare punctuation are passed over."""
        recogniser, audio = self._recogniser, excerpt.path
        if not excerpt.span:
            check_recording(audio, MOST_HOURS)
        written = [word for token in text for word in self._as_written(token)]
        folded = [fold(word) for _, word in written]
        sounds = self._pronouncer.pronounce(list(dict.fromkeys(folded)))
        dictionary = number_words(sounds, recogniser.dictionary.phones)
        for word in folded:
            if word not in dictionary.word_ids or (word not in self._known and _has_digits(word)):
                raise InputError(
                    f"{audio}: the recogniser cannot pronounce {word!r}; write it out in the "
                    "letters that it was trained on"
                )
        graph = transcript_graph([dictionary.word_ids[word] for word in folded], dictionary)
        sound, workers = read_sound(excerpt, recogniser.rate), Workers(None, 1, Progress())
        speech = as_one_utterance(sound.cepstra, workers)
        features = Features(speech, recogniser.projection)

        def aligned_by(model: AcousticModel) -> tuple[Alignment, Fit]:
            frames = features.read(speech.shards[0])
            fit = Fit(model, frames)
            found = align(model, graph, frames, _BEAMS, fit.anything)
            if not found or (written and speech.silent[0]):
                raise InputError(f"{audio}: the recording does not fit its transcript")
            return found, fit

        if adapter := recogniser.adapter:
            contexts, weights = [aligned_by(adapter.unadapted)[0].contexts], np.ones(1, np.float32)
            data = Aligned(features, Transcripts([folded], dictionary), contexts, weights, workers)
            features = adapt(adapter.target, adapt(adapter.target, data)).features
        found, fit = aligned_by(first_of(recogniser.members))
        if (astray := fit.first_misfit(found)) is not None:
            minutes, seconds = divmod(sound.numbers[astray] // FRAMES_PER_SECOND, 60)
            raise InputError(
                f"{audio}: the recording does not fit its transcript, from about "
                f"{minutes}:{seconds:02} on"
            )
        return _timed(found, [shown for shown, _ in written], dictionary, sound)

    def _as_written(self, token: str) -> list[tuple[str, str]]:
        """Return a token's words, each as it is shown and bare. One alone keeps its marks."""
        words = [word for word in unpunctuated(token, self._known) if not is_filler(word)]
        return [(token if len(words) == 1 else word, word) for word in words]


def transcribed_recordings(
    source: Path, transcript: Path | None
) -> dict[str, tuple[Excerpt, Words]]:
    """Return audio and words by id: of a recording with its transcript, or else of a corpus."""
    if transcript:
        return {name_of(source): (Excerpt(source), tuple(read_text(transcript).split()))}
    if source.suffix.lower() in AUDIO_SUFFIXES:
        raise InputError(f"{source}: name the file with its transcript after it")
    return {u.id: (Excerpt(u.audio, u.span, u.channel), u.words) for u in read_corpus(source)}


def _has_digits(word: str) -> bool:
    return any(map(str.isdigit, word))


def _timed(
    found: Alignment, written: Sequence[str], dictionary: Dictionary, sound: Sound
) -> TimedTranscript:
    edges = offsets_of(found.durations.sum(axis=1)) / FRAMES_PER_SECOND
    phones = np.unravel_index(found.phones["context"], context_shape(len(dictionary.phones)))[0]
    opening = np.flatnonzero(found.phones["pron"] >= 0)
    word_spans = pairwise(edges[[*opening, -1]].tolist())
    words = [span for span, i in zip(word_spans, opening, strict=True) if phones[i] != PAUSE]
    spoken = np.flatnonzero(phones != PAUSE)
    return TimedTranscript(
        Hypothesis(tuple(written), sound.times(words)),
        Hypothesis(
            tuple(dictionary.phones[phone] for phone in phones[spoken]),
            sound.times(list(zip(edges[spoken], edges[spoken + 1], strict=True))),
        ),
        sound.seconds,
    )
