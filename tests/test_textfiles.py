import bz2
import gzip
import hashlib
import lzma

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hearwood.engine.errors import InputError
from hearwood.engine.textfiles import file_digest, fold, open_bytes, read_text

PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(tmp_path, encoding, line_end):
    path = tmp_path / "text"
    path.write_bytes(f"café{line_end}語{line_end}".encode(encoding))
    assert read_text(path) == "café\n語\n"


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed(tmp_path, suffix):
    path = tmp_path / f"text.{suffix}"
    path.write_bytes(PACKERS[suffix](b"one\r\n"))
    assert read_text(path) == "one\n"
    with open_bytes(path) as stream:
        assert stream.read() == b"one\r\n"


@pytest.mark.parametrize("suffix", PACKERS)
@pytest.mark.parametrize("damage", [lambda b: b[:-20], lambda b: b[:10] + b"\xff" * 30 + b[40:]])
def test_damaged_archive(tmp_path, suffix, damage):
    path = tmp_path / f"text.{suffix}"
    path.write_bytes(damage(PACKERS[suffix](str(list(range(999))).encode())))
    with pytest.raises(InputError, match=f"text.{suffix}: the archive is damaged"):
        read_text(path)


@pytest.mark.parametrize("data", [b"a\rb\r\ncaf\xe9\n", b"\xef\xbb\xbfa\nb\n\xe9 ", b"a\nb\nc\0"])
def test_other_bytes_are_refused_with_their_line(tmp_path, data):
    path = tmp_path / "text"
    path.write_bytes(data)
    with pytest.raises(InputError, match=r"text, line 3: .*save it as UTF-8"):
        read_text(path)


@pytest.mark.parametrize("read", [read_text, file_digest])
def test_missing_file_and_folder(tmp_path, read):
    with pytest.raises(InputError, match="absent: no such file"):
        read(tmp_path / "absent")
    with pytest.raises(InputError, match="this is a folder"):
        read(tmp_path)


def test_a_readers_own_error_passes_through(tmp_path):
    (tmp_path / "text").write_text("one")
    with pytest.raises(KeyError), open_bytes(tmp_path / "text"):
        raise KeyError


def test_digest(tmp_path):
    (tmp_path / "text").write_bytes(b"one")
    assert file_digest(tmp_path / "text") == hashlib.sha256(b"one").hexdigest()


def test_fold_ignores_case_and_composition():
    assert fold("CAFE\u0301") == fold("Café") == "café"
    assert fold("STRASSE") == fold("Straße")


@given(st.text())
def test_folding_twice_changes_nothing(word):
    assert fold(fold(word)) == fold(word)
