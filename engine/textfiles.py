"""The one place where users' files become text, and where words become keys."""

import hashlib
import io
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import webencodings
from xopen import xopen

from hearwood.engine.errors import InputError, changed_meanwhile

LARGEST_FILE = 2**30  # unpacked, of a file that is read whole
LONGEST_WORD = 2**20
_BLOCK_BYTES = 2**18
# Which decompressors xopen uses depends on the platform, and their errors share no base class.
_DECOMPRESSOR_ERRORS = {"error", "IsalError", "LZMAError", "ZstdError"}


def read_text(path: Path) -> str:
    """Read UTF-8, or UTF-16 with a byte-order mark, plain or compressed. Lines end in "\\n"."""
    with open_bytes(path) as stream:
        room = LARGEST_FILE // _BLOCK_BYTES if path.stat().st_size <= LARGEST_FILE else 0
        chunks = list(islice(_chunks(stream), room))
        if stream.read(1):
            raise InputError(
                f"{path}: past the limit of {LARGEST_FILE >> 20:,} MB, unpacked, for a list, "
                "lexicon or transcript; give it in parts"
            )
    data = b"".join(chunks)
    del chunks
    try:
        text = _with_plain_line_ends(webencodings.decode(data, "utf-8", errors="strict")[0])
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(error.encoding, "replace")
        raise _not_text(path, _with_plain_line_ends(before).count("\n") + 1) from None
    if "\0" in text:
        raise _not_text(path, text.partition("\0")[0].count("\n") + 1)
    # Files that were joined end to end keep their byte-order marks.
    return text.lstrip("\ufeff").replace("\n\ufeff", "\n")


def read_blocks(path: Path, also_at: bytes = b"\n") -> Iterator[str]:
    """Yield a text of any size, as `read_text` would return it, in `blocks_of_lines`."""
    line = 1
    with open_bytes(path) as stream:
        try:
            for block in blocks_of_lines(path, stream, _BLOCK_BYTES, also_at):
                if b"\0" in block:
                    raise UnicodeDecodeError("utf-8", block, block.index(b"\0"), 0, "")
                yield block.decode()
                line += block.count(b"\n")
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object.count(b"\n", 0, error.start)
            raise _not_text(path, line) from None


def blocks_of_lines(
    path: Path, stream: BinaryIO, size: int, also_at: bytes = b"\n"
) -> Iterator[bytes]:
    """Yield UTF-8 in blocks that end with a newline or, in a very long line, with `also_at`.

    Bytes that are not text pass through.
    """
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    rest, last, unbroken = list[bytes](), b"", 0
    for text in webencodings.iter_decode(_chunks(stream, size), "utf-8", "surrogateescape")[0]:
        data = line_ends.decode(text).encode(errors="surrogateescape")
        unbroken = 0 if b" " in data or b"\n" in data or b"\t" in data else unbroken + len(data)
        if unbroken > LONGEST_WORD:
            raise InputError(
                f"{path}: over {LONGEST_WORD >> 20} MB without a space or a line end; "
                "give a sentence a line, with spaces between its words"
            )
        if cut := data.rfind(b"\n") + 1 or data.rfind(also_at) + 1:
            yield b"".join([*rest, data[:cut]])
            rest = []
        rest.append(data[cut:])
        last = data[-1:] or last
    if last not in b"\n":
        yield b"".join([*rest, b"\n"])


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
    return plain_marks(unicodedata.normalize("NFC", unicodedata.normalize("NFC", word).casefold()))


def plain_marks(text: str) -> str:
    """Write a typesetter's apostrophes and hyphens as a keyboard does."""
    return text.replace("\u2019", "'").replace("\u2010", "-").replace("\u2011", "-")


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


def _chunks(stream: BinaryIO, size: int = _BLOCK_BYTES) -> Iterator[bytes]:
    return iter(lambda: stream.read(size), b"")


def _with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _not_text(path: Path, line: int) -> InputError:
    return InputError(f"{path}, line {line}: this is not UTF-8 text; save it as UTF-8")
