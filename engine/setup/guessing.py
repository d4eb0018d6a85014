"""Telling what a file or folder is for, so that dropping it on the window fills in a form."""

from contextlib import suppress
from itertools import islice
from pathlib import Path

from hearwood.engine.corpus.audio import RECORDING_SUFFIXES
from hearwood.engine.corpus.discovery import (
    companions_in,
    files_under,
    is_arpa,
    is_lexicon,
    lists_in,
    split_named,
    splits_in,
)
from hearwood.engine.corpus.layouts import list_corpus
from hearwood.engine.errors import InputError
from hearwood.engine.experiment.kinds import as_settings, kind_of, load_settings
from hearwood.engine.experiment.schema import SettingsError
from hearwood.engine.formats.names import FORMATS, ending, stem
from hearwood.engine.formats.nbest import is_nbest
from hearwood.engine.formats.plain import PlainText
from hearwood.engine.setup.nesting import leaves
from hearwood.engine.setup.outlook import Guess
from hearwood.engine.textfiles import open_bytes
from hearwood.storage.runs import Kind

_REFERENCES = ("ref", "reference", "references", "truth")
_HEAD_BYTES = 2**16
_GLANCE = 10_000


def guess(path: Path) -> Guess:
    path = path.absolute()
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    if path.is_dir():
        return _of_folder(path)
    if ending(path) == "toml":
        try:
            experiment = load_settings(path)
        except SettingsError as error:
            # A plain error can cross from the child process to the window.
            raise InputError(str(error)) from None
        return Guess(kind_of(experiment), leaves(as_settings(experiment)), whole=True)
    if path.suffix.lower() in (*RECORDING_SUFFIXES, ".textgrid", ".lab"):
        return _of_folder(path.parent)
    if is_lexicon(path):
        return Guess(Kind.ACOUSTIC, {"corpus.lexicon": str(path)})
    if is_arpa(path):
        return Guess(Kind.ACOUSTIC, {"language_model.arpa": str(path), "language_model.text": None})
    if path.suffix.lower() in (".fileids", ".transcription") or _lists_recordings(path):
        part = path.parent if (path.parent / "wav.scp").exists() else path
        kin = splits_in(part.parent).get("train")
        return _of_corpus(part.parent if kin and kin.stem == part.stem else part)
    if stem(path).lower() in _REFERENCES or ending(path) in ("stm", "ref"):
        return Guess(Kind.IMPORTED, {"reference": str(path)})
    if FORMATS.get(ending(path)) or ending(path) == "hyp" or _has_ids(path):
        return Guess(Kind.IMPORTED, {"outputs": [str(path)]})
    return Guess(Kind.LANGUAGE, {"text": [str(path)]})


def corpus_settings(path: Path) -> dict[str, str]:
    """Return a corpus's sets, with the lexicon and language model that come in its folder."""
    lexicon, arpa = companions_in(path) if path.is_dir() else (None, None)
    splits = (splits_in(path) if path.is_dir() else {}) or {"train": path}
    paths = {f"corpus.{name}": each for name, each in splits.items()}
    found = paths | {"corpus.lexicon": lexicon, "language_model.arpa": arpa}
    return {key: str(each) for key, each in found.items() if each}


def _of_corpus(path: Path) -> Guess:
    settings, split = corpus_settings(path), split_named(path)
    if settings["corpus.train"] != str(path):
        home = path.parent if path.name in ("etc", "data", "manifests") else path
        return Guess(Kind.ACOUSTIC, settings | {"name": home.name[:200]})
    part = {f"corpus.{split}": str(path)} if split in ("dev", "test") else None
    return Guess(Kind.ACOUSTIC, settings, as_part=part)


def _of_folder(folder: Path) -> Guess:
    glimpsed = list(islice(files_under(folder), _GLANCE))
    listed = any(map(_lists_recordings, [*lists_in(folder)[:3], folder / "wav.scp"]))
    if listed or any(file.suffix.lower() in RECORDING_SUFFIXES for file in glimpsed):
        return _of_corpus(folder)
    if not any(ending(file) in FORMATS for file in glimpsed) and not is_nbest(folder):
        raise InputError(f"{folder}: it holds no recordings and no transcripts")
    inside = [x for x in sorted(folder.glob("[!.]*")) if x.is_dir() or ending(x) in FORMATS]
    if not (references := [each for each in inside if stem(each).lower() in _REFERENCES]):
        return Guess(Kind.IMPORTED, {"outputs": [str(folder)]})
    outputs = [folder] if is_nbest(folder) else [x for x in inside if x not in references]
    settings = {"reference": str(references[0]), "outputs": list(map(str, outputs))}
    return Guess(Kind.IMPORTED, settings, whole=True)


def _lists_recordings(path: Path) -> bool:
    if (path / "wav.scp").exists() or path.with_name("wav.scp").exists():
        return True
    # A long text is not read whole only to learn that it is no table.
    if ending(path) != "txt" or path.stat().st_size < 2**24:
        with suppress(InputError):
            listing = list_corpus(path)
            return any(listing.finder.find(each.audio) for each in listing.entries[:_GLANCE])
    return False


def _has_ids(path: Path) -> bool:
    with open_bytes(path) as stream:
        head = stream.read(_HEAD_BYTES)
    if b"\0" in head and not head.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise InputError(f"{path}: not a corpus, a lexicon, a text or a recogniser's output")
    return PlainText.of(path, head.replace(b"\0", b"").decode("utf-8-sig", "ignore")).id_like
