"""Reading a corpus in whichever layout it has, and checking every recording."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from hearwood.engine.corpus.discovery import lists_in
from hearwood.engine.corpus.folders import list_folder
from hearwood.engine.corpus.kaldi import list_kaldi
from hearwood.engine.corpus.librispeech import list_librispeech
from hearwood.engine.corpus.listing import Entry, Listing
from hearwood.engine.corpus.manifests import list_manifest
from hearwood.engine.corpus.problems import Fault, Problem, errors_in, refuse_if_any
from hearwood.engine.corpus.recordings import Recording, examine, utterance_of
from hearwood.engine.corpus.sphinx import list_sphinx
from hearwood.engine.corpus.spreadsheets import list_spreadsheet
from hearwood.engine.corpus.utterance import Utterance
from hearwood.engine.errors import InputError
from hearwood.engine.progress import Progress

_LAYOUTS = (list_sphinx, list_kaldi, list_librispeech, list_manifest, list_spreadsheet, list_folder)
_READERS = 4
_BATCH = 64


@dataclass(frozen=True)
class Survey:
    """A corpus's sound utterances in its own order, and all that is wrong with the others."""

    layout: str
    utterances: list[Utterance]
    problems: list[Problem]


def read_corpus(path: Path) -> list[Utterance]:
    """Return a corpus's utterances in its own order, or raise one InputError with all problems."""
    survey = survey_corpus(path)
    refuse_if_any(errors_in(survey.problems))
    return survey.utterances


def survey_corpus(path: Path, progress: Progress | None = None) -> Survey:
    """Open every recording. Raises InputError only if the corpus cannot even be listed."""
    listing = list_corpus(path)
    if not (listing.entries or errors_in(listing.problems)):
        raise InputError(f"{path}: it lists no utterances")
    if listing.moved:
        listing.complain(listing.moved, Fault.MOVED_AUDIO)
    found = _with_recordings(listing)
    recordings = _examine_all(list(dict.fromkeys(file for _, file in found)), progress)
    utterances = []
    for entry, file in found:
        try:
            if isinstance(recording := recordings[file], str):
                raise InputError(recording)
            utterances.append(utterance_of(entry, recording))
        except InputError as error:
            where = f"{entry.line}: " if entry.line.number or entry.span else ""
            listing.complain(f"{where}{error}", Fault.BAD_AUDIO)
            continue
        if recording.silent and entry.words:
            listing.complain(str(file), Fault.SILENT_AUDIO)
        if recording.cut_short:
            listing.complain(str(file), Fault.CUT_AUDIO)
    return Survey(listing.layout, utterances, list(dict.fromkeys(listing.problems)))


def list_corpus(path: Path) -> Listing:
    """List a corpus in whichever layout it has, and open no recording."""
    try:
        path.stat()
    except FileNotFoundError:
        raise InputError(f"{path}: no such file or folder") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    for layout in _LAYOUTS:
        if listing := layout(path):
            return listing
    if lists := lists_in(path):
        if len(lists) == 1:
            return list_corpus(lists[0])
        names = ", ".join(str(file.relative_to(path)) for file in lists)
        raise InputError(f"{path}: choose one of the lists in this folder: {names}")
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise InputError(f"{path}: save this spreadsheet as CSV in UTF-8, and give that")
    raise InputError(
        f"{path}: not a corpus in a known layout; give a folder of recordings that each have a "
        ".txt file of the same name, a CSV file with the columns path and text, or a corpus "
        "from Kaldi, SphinxTrain, LibriSpeech, Common Voice, NeMo or Lhotse"
    )


def _with_recordings(listing: Listing) -> list[tuple[Entry, Path]]:
    first_seen: dict[str, Entry] = {}
    found = []
    for entry in listing.entries:
        if (first := first_seen.setdefault(entry.id, entry)) is not entry:
            text = f"{entry.line}: the id {entry.id} is repeated from {first.line}"
            listing.complain(text, Fault.REPEATED_ID)
        elif recording := listing.finder.find(entry.audio):
            found.append((entry, recording))
        else:
            kinds = "" if entry.audio.suffix else ".wav, .flac or the like"
            text = f"{entry.line}: no recording {entry.audio}{kinds}"
            listing.complain(text, Fault.MISSING_AUDIO)
    return found


def _examine_all(files: list[Path], progress: Progress | None) -> dict[Path, Recording | str]:
    batches = [files[start : start + _BATCH] for start in range(0, len(files), _BATCH)]
    outcomes: dict[Path, Recording | str] = {}
    pool = ThreadPoolExecutor(_READERS)
    try:
        tasks = [pool.submit(lambda b: {x: _outcome(x) for x in b}, each) for each in batches]
        for task in (progress or Progress()).steps(tasks):
            outcomes |= task.result()
    finally:
        pool.shutdown(cancel_futures=True)
    return outcomes


def _outcome(file: Path) -> Recording | str:
    try:
        return examine(file)
    except InputError as error:
        return str(error)
