"""What can be wrong with a corpus, how much it matters and what to do about it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, StrEnum

from hearwood.engine.errors import InputError

MOST_LISTED = 20


class Severity(StrEnum):
    """An error stops a run, a warning may spoil its results, and a note is worth knowing."""

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


_ERROR, _WARNING, _NOTE = Severity


class Fault(Enum):
    """A kind of problem. Its name in lower case is part of `hearwood check --json`."""

    UNUSABLE = _ERROR, "Files that cannot be used", "Mend each as it says, or choose another."
    BAD_TRANSCRIPT = (
        _ERROR,
        "Lines or transcripts that cannot be read",
        "Mend them in a text editor, or leave out faulty utterances.",
    )
    MISSING_AUDIO = (
        _ERROR,
        "Missing recordings",
        "Put them back or correct their names, or leave out faulty utterances.",
    )
    BAD_AUDIO = (
        _ERROR,
        "Recordings that cannot be used",
        "Copy or convert them again, or leave out faulty utterances.",
    )
    REPEATED_ID = (
        _ERROR,
        "Repeated ids",
        "Give each utterance its own id, or leave out faulty utterances to keep the first.",
    )
    SHARED_AUDIO = _ERROR, "Sets that share recordings", "Choose sets with nothing in common."
    NO_TRANSCRIPT = (
        _WARNING,
        "Recordings without a transcript",
        "They are left out. To use one, put its words in a .txt file of the same name.",
    )
    CUT_AUDIO = (
        _WARNING,
        "Recordings that end early",
        "They are shorter than their headers say, so words may be lost. Copy them again.",
    )
    SILENT_AUDIO = (
        _WARNING,
        "Silent recordings",
        "Training sets them aside; in dev or test their words count as errors. Record them again.",
    )
    LONG_TRANSCRIPT = (
        _WARNING,
        "Transcripts too long for their audio",
        "Nobody speaks this fast: see that each has the right recording. Training sets them aside.",
    )
    EMPTY_TRANSCRIPT = (
        _WARNING,
        "Transcripts without words",
        "They are taken as silence. If somebody speaks, write the words down.",
    )
    DIGITS = (
        _WARNING,
        "Numbers written in digits",
        "Digits do not show how they were said. Write them out, or add them to the lexicon.",
    )
    SYMBOLS = (
        _WARNING,
        "Symbols or markup in transcripts",
        "They are taken as parts of words. Write what was said, or add them to the lexicon.",
    )
    LITTLE_SPEECH = (
        _NOTE,
        "Very little speech",
        "Expect many errors, and figures that move with the seed. More recordings help most.",
    )
    LEAKED_AUDIO = _WARNING, "Recordings in two sets", "Remove each from one of the sets."
    LEAKED_SPEAKER = (
        _WARNING,
        "Test speakers who are also in training",
        "New voices will get more errors than the test shows. Test on other speakers.",
    )
    LEAKED_SENTENCE = (
        _WARNING,
        "Test sentences that are also in training",
        "New sentences will get more errors than the test shows. Remove them from training.",
    )
    UNSEEN_PHONE = (
        _WARNING,
        "Sounds that training never hears",
        "Words that need them cannot be recognised. Add such speech, or respell the words.",
    )
    UNKNOWN_WORD = (
        _NOTE,
        "Words that the language model lacks",
        "They cannot be recognised. Give it more text, or a lexicon that lists them.",
    )
    GUESSED_WORD = (
        _NOTE,
        "Words that the lexicon lacks",
        "Their pronunciations are guessed from the others. Add the common ones, and mend typos.",
    )
    HOMOPHONES = (
        _NOTE,
        "Words that sound alike",
        "The language model cannot part them. One of order 2 or more can, if its text has them.",
    )
    UNKNOWN_SPEAKERS = (
        _NOTE,
        "Speakers are not named",
        "Held-out sets may share voices with training. Put each speaker in a folder, or name them.",
    )
    MOVED_AUDIO = (
        _NOTE,
        "Recordings found in a new place",
        "Their listed folder is gone, so files near the list whose paths end alike are taken.",
    )
    NARROW_BAND = (
        _NOTE,
        "Recordings sampled below 16 kHz",
        "Past 5% of any set, all models work at 8 kHz, which costs some accuracy.",
    )
    PUNCTUATION = (
        _NOTE,
        "Punctuation is dropped",
        "It is neither trained on nor scored. To keep a word's, put the word in the lexicon.",
    )

    def __init__(self, severity: Severity, title: str, advice: str) -> None:
        self.severity, self.title, self.advice = severity, title, advice


# These spoil single utterances, so the rest of a corpus can do without them.
SKIPPABLE = {Fault.BAD_TRANSCRIPT, Fault.MISSING_AUDIO, Fault.BAD_AUDIO, Fault.REPEATED_ID}


@dataclass(frozen=True, slots=True)
class Problem:
    """`text` names the file or word. `skipped` tells that its utterance is left out on request."""

    fault: Fault
    text: str
    setting: str = ""
    skipped: bool = False

    @property
    def severity(self) -> Severity:
        return Severity.WARNING if self.skipped else self.fault.severity


def capped(lines: Sequence[str]) -> list[str]:
    """Keep the first lines, and count the rest."""
    if len(lines) <= MOST_LISTED:
        return list(lines)
    return [*lines[:MOST_LISTED], f"and {len(lines) - MOST_LISTED:,} more"]


def errors_in(problems: Sequence[Problem]) -> list[str]:
    return [each.text for each in problems if each.severity is Severity.ERROR]


def refuse_if_any(problems: Sequence[str]) -> None:
    """Raise one InputError that lists the first problems and counts the rest."""
    if problems:
        raise InputError("\n".join(capped(problems)))
