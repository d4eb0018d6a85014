"""Reading a corpus in whichever layout it has, and checking every recording."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from hearwood.engine.corpus.audio import AudioFinder, measure_audio
from hearwood.engine.corpus.librispeech import list_librispeech
from hearwood.engine.corpus.listing import Entry, Listing
from hearwood.engine.corpus.problems import refuse_if_any
from hearwood.engine.corpus.sphinx import list_sphinx
from hearwood.engine.corpus.utterance import Utterance
from hearwood.engine.errors import InputError
from hearwood.engine.textfiles import file_digest

LONGEST_MINUTES = 10
_LAYOUTS = (list_sphinx, list_librispeech)
_READERS = 4


def read_corpus(path: Path) -> list[Utterance]:
    """Return a corpus's utterances in its own order, or raise one InputError with all problems."""
    listing = _list(path)
    problems = listing.problems
    finder = AudioFinder()
    first_seen: dict[str, Entry] = {}
    entries, recordings = [], []
    for entry in listing.entries:
        if (first := first_seen.setdefault(entry.id, entry)) is not entry:
            problems.append(f"{entry.line}: the id {entry.id} is repeated from {first.line}")
        elif recording := finder.find(entry.audio):
            entries.append(entry)
            recordings.append(recording)
        else:
            problems.append(f"{entry.line}: no recording {entry.audio}.wav, .flac or the like")
    with ThreadPoolExecutor(_READERS) as pool:
        outcomes = list(pool.map(_examine, entries, recordings))
    refuse_if_any(problems + [outcome for outcome in outcomes if isinstance(outcome, str)])
    return [outcome for outcome in outcomes if isinstance(outcome, Utterance)]


def _list(path: Path) -> Listing:
    try:
        path.stat()
    except FileNotFoundError:
        raise InputError(f"{path}: no such file or folder") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    for layout in _LAYOUTS:
        if listing := layout(path):
            return listing
    if lists := sorted([*path.glob("*.fileids"), *path.glob("etc/*.fileids")]):
        names = ", ".join(str(file.relative_to(path)) for file in lists)
        raise InputError(f"{path}: choose one of the lists in this folder: {names}")
    raise InputError(
        f"{path}: not a corpus in a known layout; give SphinxTrain's .fileids file, "
        "or a folder with LibriSpeech's *.trans.txt files"
    )


def _examine(entry: Entry, recording: Path) -> Utterance | str:
    """Return the utterance, or what is wrong with its recording."""
    try:
        seconds, rate = measure_audio(recording)
        if seconds > LONGEST_MINUTES * 60:
            raise InputError(
                f"{recording}: {seconds / 60:.1f} minutes long, past the limit of "
                f"{LONGEST_MINUTES} for an utterance; cut it into sentences"
            )
        digest = file_digest(recording)
    except InputError as error:
        return f"{entry.line}: {error}"
    speaker = entry.speaker or entry.id
    return Utterance(entry.id, speaker, recording, entry.words, seconds, rate, digest)
