"""SphinxTrain's layout: `etc/NAME.fileids` and `etc/NAME.transcription`, with audio in `wav/`."""

import re
import unicodedata
from collections import defaultdict, deque
from pathlib import Path, PurePosixPath

from hearwood.engine.corpus.audio import AUDIO_SUFFIXES
from hearwood.engine.corpus.discovery import beside
from hearwood.engine.corpus.listing import Entry, Line, Listing
from hearwood.engine.corpus.marks import is_filler, without_variant
from hearwood.engine.corpus.naming import NOT_A_SPEAKER, short_names
from hearwood.engine.corpus.problems import errors_in, refuse_if_any
from hearwood.engine.errors import InputError
from hearwood.engine.textfiles import fold

# A number in brackets straight after a word is a pronunciation variant, not an id.
_LABELLED = re.compile(r"(?P<text>.*?)(?:(?<![^\s>])|(?!\(\d+\)))\(\s*(?P<id>[^()]+?)\s*\)")
_SEGMENT = re.compile(r"\S+\s+\d+\s+-?\d+\s+\S+")


def list_sphinx(path: Path) -> Listing | None:
    """List the corpus of a .fileids or .transcription file. Returns None for any other layout."""
    if path.suffix.lower() not in (".fileids", ".transcription"):
        return None
    listing = Listing("SphinxTrain list")
    listed = listing.lines_of(beside(path, f"{path.stem}.fileids"), required=True)
    transcripts = listing.lines_of(beside(path, f"{path.stem}.transcription"), required=True)
    fillers = {
        fold(line.text.split()[0])
        for file in _filler_files(path)
        for line in listing.lines_of(file)
    }
    recordings = path.parent.resolve().parent / "wav"
    if not recordings.is_dir():
        listing.complain(f"{recordings}: no such folder; the recordings should be in it")
    refuse_if_any(errors_in(listing.problems))
    if all(_SEGMENT.fullmatch(line.text) for line in listed):
        raise InputError(f"{listed[0]}: frame ranges are not read; list one whole file a line")

    if sum(bool(_LABELLED.fullmatch(line.text)) for line in transcripts) > len(transcripts) / 2:
        texts = _match_by_id(listed, transcripts, listing)
    else:
        texts = _match_by_position(listed, transcripts)
    fileids = [_as_path(line.text) for line in listed]
    ids = short_names(fileids)
    speakers = short_names(fileid.parent for fileid in fileids)
    for line, fileid, text in zip(listed, fileids, texts, strict=True):
        if text is None:
            continue
        tokens = map(without_variant, text.replace("<s>", " ").replace("</s>", " ").split())
        words = tuple(word for word in tokens if not is_filler(word) and fold(word) not in fillers)
        speaker = None if NOT_A_SPEAKER.fullmatch(fileid.parent.name) else speakers[fileid.parent]
        listing.entries.append(Entry(ids[fileid], speaker, recordings / fileid, words, line))
    return listing


def _filler_files(path: Path) -> list[Path]:
    """an4_train.fileids goes with an4.filler; failing such a name, with whatever is there."""
    files = sorted(path.parent.glob("[!.]*.filler"))
    return [file for file in files if path.stem.startswith(file.stem)] or files


def _as_path(fileid: str) -> PurePosixPath:
    path = PurePosixPath(fileid.replace("\\", "/"))
    return path.with_suffix("") if path.suffix.lower() in AUDIO_SUFFIXES else path


def _match_by_id(listed: list[Line], transcripts: list[Line], listing: Listing) -> list[str | None]:
    """Return each fileid's text, if it has one. Lines that share an id are taken in order."""
    waiting: dict[str, deque[tuple[Line, str]]] = defaultdict(deque)
    for line in transcripts:
        if parts := _LABELLED.fullmatch(line.text):
            waiting[_key(parts["id"])].append((line, parts["text"]))
        else:
            listing.complain(f"{line}: unlike the other lines, it does not end in an (id)")
    texts: list[str | None] = []
    for line in listed:
        fileid = PurePosixPath(_key(line.text))
        if found := waiting[str(fileid)] or waiting[fileid.name]:
            texts.append(found.popleft()[1])
        else:
            texts.append(None)
            listing.complain(f"{line}: {line.text} has no line in {transcripts[0].path.name}")
    for name, unused in waiting.items():
        for line, _ in unused:
            listing.complain(
                f"{line}: ({name}) is repeated, or is not listed in {listed[0].path.name}"
            )
    return texts


def _key(fileid: str) -> str:
    return unicodedata.normalize("NFC", str(_as_path(fileid)))


def _match_by_position(listed: list[Line], transcripts: list[Line]) -> list[str | None]:
    if len(transcripts) == len(listed):
        return [line.text for line in transcripts]
    fileids = listed[0].path
    raise InputError(
        f"{fileids.with_suffix('.transcription')}: {len(transcripts):,} transcripts for the "
        f"{len(listed):,} recordings in {fileids.name}; write <s> </s> for one without words"
    )
