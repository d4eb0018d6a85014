"""Reading and checking all that an experiment names, before any long work."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import TypeVar

from hearwood.engine.corpus.layouts import read_corpus
from hearwood.engine.corpus.lexicon import Lexicon, read_lexicon
from hearwood.engine.corpus.splits import hold_out
from hearwood.engine.corpus.utterance import Utterance
from hearwood.engine.errors import InputError
from hearwood.engine.experiment.settings import Experiment
from hearwood.engine.textfiles import file_digest, fold, open_bytes, read_text
from hearwood.storage.artefacts import fingerprint

T = TypeVar("T")

WIDE_BAND, NARROW_BAND = 16_000, 8_000
MATERIAL_SHARE = 0.05
STRAY_DUPLICATES = 3
LEAST_COVERAGE = 0.1
_HEAD_BYTES = 2**16
_BINARY_MODELS = {
    b"mmap lm ": "KenLM",
    b"Trie Language Model": "Sphinx",
    b"Darpa Trigram": "Sphinx",
}


@dataclass(frozen=True)
class Inputs:
    """An experiment's checked data. `rate` is the sample rate that its models work at.

    `run_id` follows from the settings and the files' contents, whatever their names and places.
    """

    experiment: Experiment
    train: list[Utterance]
    dev: list[Utterance]
    test: list[Utterance]
    lexicon: Lexicon | None
    rate: int
    language_digests: tuple[str, ...]
    forest_digests: tuple[str, ...]
    run_id: str


def read_inputs(experiment: Experiment) -> Inputs:
    """Read every file. One InputError lists all problems, each line led by its setting."""
    corpus, language = experiment.corpus, experiment.language_model
    problems: list[str] = []

    def attempt(setting: str, read: Callable[..., T], source: object, *more: object) -> T | None:
        try:
            return None if source is None else read(source, *more)
        except InputError as error:
            problems.extend(f"{setting}: {line}" for line in str(error).split("\n"))
            return None

    train = attempt("corpus.train", _read_split, corpus.train) or []
    dev = attempt("corpus.dev", _read_split, corpus.dev) or []
    test = attempt("corpus.test", _read_split, corpus.test) or []
    problems.extend(_overlaps({"corpus.train": train, "corpus.dev": dev, "corpus.test": test}))
    lexicon = attempt("corpus.lexicon", _read_fitting_lexicon, corpus.lexicon, train)
    digests = [attempt("language_model.arpa", _check_arpa, language.arpa)]
    digests += [attempt("language_model.text", _check_text, path) for path in language.text]
    forest = []
    if experiment.forest:
        forest = [attempt("forest.text", _check_text, path) for path in experiment.forest.text]
        forest.append(attempt("forest.heldout", _check_text, experiment.forest.heldout))
    if train and corpus.dev is None:
        train, dev = attempt("corpus.train", hold_out, train, experiment.seed) or ([], [])
    if problems:
        raise InputError("\n".join(problems))

    splits = (train, dev, test)
    rate = NARROW_BAND if any(map(_is_narrow_band, splits)) else WIDE_BAND
    language_digests = tuple(digest for digest in digests if digest)
    contents = [[(u.id, u.speaker, u.words, u.digest) for u in split] for split in splits]
    texts = language_digests, tuple(digest or "" for digest in forest)
    run_id = fingerprint(_without_names(experiment), contents, lexicon, texts)[:12]
    return Inputs(experiment, train, dev, test, lexicon, rate, *texts, run_id)


def _read_split(path: Path) -> list[Utterance]:
    utterances = read_corpus(path)
    if not any(each.words for each in utterances):
        raise InputError(f"{path}: its transcripts hold no words")
    return utterances


def _overlaps(splits: dict[str, list[Utterance]]) -> Iterator[str]:
    """Describe each pair of splits that share enough recordings to flatter the results."""
    spoken = {name: {u.digest: u for u in split if u.words} for name, split in splits.items()}
    for earlier, later in combinations(spoken, 2):
        shared = [each for digest, each in spoken[later].items() if digest in spoken[earlier]]
        size = len(spoken[later])
        if len(shared) > min(max(STRAY_DUPLICATES, MATERIAL_SHARE * size), size / 2):
            yield (
                f"{later}: {len(shared):,} of its {size:,} recordings are also in {earlier}, "
                f"such as {shared[0].audio}; the error rates would be too low"
            )


def _read_fitting_lexicon(path: Path, train: list[Utterance]) -> Lexicon:
    lexicon = read_lexicon(path)
    total = sum(len(each.words) for each in train)
    missing = [word for each in train for word in each.words if fold(word) not in lexicon]
    if total - len(missing) < LEAST_COVERAGE * total:
        raise InputError(
            f"{path}: it covers only {total - len(missing):,} of the {total:,} training words "
            f"(it lacks {missing[0]!r}, and starts with {next(iter(lexicon))!r}); "
            "give another lexicon, or none to spell words as letters"
        )
    return lexicon


def _check_arpa(path: Path) -> str:
    if b"\\data\\" not in _head_of_text_file(path):
        raise InputError(
            f"{path}: not an ARPA model, as it has no \\data\\ section near its top; "
            "plain sentences go under language_model.text"
        )
    return file_digest(path)


def _check_text(path: Path) -> str:
    if {b"\\data\\", b"\\1-grams:"} <= set(_head_of_text_file(path).split()):
        raise InputError(f"{path}: this is an ARPA model; give it as language_model.arpa")
    if not read_text(path).strip():
        raise InputError(f"{path}: the file is empty")
    return file_digest(path)


def _head_of_text_file(path: Path) -> bytes:
    with open_bytes(path) as stream:
        head = stream.read(_HEAD_BYTES)
    if not head:
        raise InputError(f"{path}: the file is empty")
    for magic, maker in _BINARY_MODELS.items():
        if magic in head[:32]:
            raise InputError(f"{path}: this is a binary {maker} model; give it in ARPA format")
    # Without its NULs, the ASCII in UTF-16 can be searched too.
    return head.replace(b"\0", b"")


def _is_narrow_band(split: list[Utterance]) -> bool:
    narrow = sum(each.seconds for each in split if each.rate < WIDE_BAND)
    return narrow > MATERIAL_SHARE * sum(each.seconds for each in split)


def _without_names(experiment: Experiment) -> dict[str, object]:
    return experiment.model_dump(
        mode="json",
        exclude={
            "name": True,
            "corpus": {"train", "dev", "test", "lexicon"},
            "language_model": {"arpa", "text"},
            "forest": {"text", "heldout", "memory"},
        },
    )
