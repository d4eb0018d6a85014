"""The one place where users' files become text, and where words become keys."""

import hashlib
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import webencodings
from xopen import xopen

from hearwood.engine.errors import InputError, changed_meanwhile

# Which decompressors xopen uses depends on the platform, and their errors share no base class.
_DECOMPRESSOR_ERRORS = {"error", "IsalError", "LZMAError", "ZstdError"}


def read_text(path: Path) -> str:
    """Read UTF-8, or UTF-16 with a byte-order mark, plain or compressed. Lines end in "\\n"."""
    with open_bytes(path) as stream:
        data = stream.read()
    try:
        text = _with_plain_line_ends(webencodings.decode(data, "utf-8", errors="strict")[0])
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(error.encoding, "replace")
        raise _not_text(path, _with_plain_line_ends(before)) from None
    if "\0" in text:
        raise _not_text(path, text.partition("\0")[0])
    return text


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """Open a plain or compressed file. An I/O error inside the block is taken as the file's."""
    # Without threads=0, xopen would start a helper program for each file.
    with _blaming(path), xopen(path, "rb", threads=0) as stream:
        yield stream


def file_digest(path: Path) -> str:
    """Return the SHA-256 of a file as it is stored."""
    with _blaming(path), path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def check_unchanged(digests: Iterable[tuple[Path | None, str]]) -> None:
    """Refuse files that have changed since they were hashed, before their results are kept."""
    for path, digest in digests:
        if path and file_digest(path) != digest:
            raise changed_meanwhile(path)


def fold(word: str) -> str:
    """Return the key under which a word matches across transcripts, lexicon and language model."""
    if word.isascii():
        return word.lower()
    # Case folding can undo composition, as in Greek ΐ.
    return unicodedata.normalize("NFC", unicodedata.normalize("NFC", word).casefold())


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        if path.is_dir():
            raise InputError(f"{path}: this is a folder; give a file")
        yield
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except ImportError as error:
        raise InputError(f"{path}: cannot be unpacked ({error}); unpack it first") from None
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{path}: cannot be read: {error.strerror}") from None
        if isinstance(error, OSError | EOFError) or type(error).__name__ in _DECOMPRESSOR_ERRORS:
            raise InputError(f"{path}: the archive is damaged or cut short ({error})") from None
        raise


def _with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _not_text(path: Path, before: str) -> InputError:
    line = before.count("\n") + 1
    return InputError(f"{path}, line {line}: this is not UTF-8 text; save it as UTF-8")
