"""Checking the files that language models come from, without building a model."""

import re
from pathlib import Path

from hearwood.engine.errors import InputError
from hearwood.engine.textfiles import file_digest, fold, open_bytes, read_blocks

MOST_WORDS = 2_000_000
_HEAD_BYTES = 2**16
_BINARY_MODELS = {
    b"mmap lm ": "KenLM",
    b"Trie Language Model": "Sphinx",
    b"Darpa Trigram": "Sphinx",
}
_BIGRAM_COUNT = re.compile(r"ngram\s+2\s*=\s*(\d+)")


def check_vocabulary(size: int, source: object) -> None:
    if size > MOST_WORDS:
        raise InputError(
            f"{source}: {size:,} different words, past the limit of {MOST_WORDS:,} that a "
            "recogniser can search; keep only the commoner ones"
        )


def check_arpa(path: Path) -> str:
    """Return the file's digest."""
    if b"\\data\\" not in (head := _head_of_text_file(path).lower()):
        raise InputError(
            f"{path}: not an ARPA model, as it has no \\data\\ section near its top; "
            "plain sentences go under language_model.text"
        )
    if count := re.search(rb"ngram\s+1\s*=\s*(\d{1,18})", head):
        check_vocabulary(int(count[1]), path)
    return file_digest(path)


def check_text(path: Path, if_arpa: str = "give it as language_model.arpa") -> str:
    """Return the file's digest."""
    if {b"\\data\\", b"\\1-grams:"} <= set(_head_of_text_file(path).split()):
        raise InputError(f"{path}: this is an ARPA model; {if_arpa}")
    if not sum(not block.isspace() for block in read_blocks(path)):
        raise InputError(f"{path}: the file is empty")
    return file_digest(path)


def arpa_words(path: Path) -> tuple[set[str], int]:
    """Return an ARPA model's folded words and its number of bigrams, from the top of the file."""
    words: set[str] = set()
    section, bigrams = "", 0
    for raw in (each for block in read_blocks(path) for each in block.split("\n")):
        if (line := raw.strip().lower()).startswith("\\"):
            if words and line != "\\1-grams:":
                break
            section = line
        elif section == "\\data\\" and (count := _BIGRAM_COUNT.match(line)):
            bigrams = int(count[1])
        # Some toolkits explain the format above the model, in lines that hold no number.
        elif section == "\\1-grams:" and re.match(r"[-+.\d]\S*\s+\S", line):
            words.add(fold(raw.split()[1]))
    return words, bigrams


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
