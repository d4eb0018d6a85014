"""Downloads, from a server on loopback."""

import gzip
from dataclasses import replace

import pytest
from corpora import SHARED_DATA, write_noise
from served import LEXICON, archive, contents, moved, serving

from hearwood.engine.errors import InputError
from hearwood.engine.experiment.inputs import read_inputs
from hearwood.engine.experiment.settings import parse_experiment
from hearwood.engine.setup.catalogue import AN4, ENGLISH_LEXICON, MINI_LIBRISPEECH, Download
from hearwood.engine.setup.downloads import fetch
from hearwood.engine.setup.nesting import changed

ARPA = b"\\data\\\nngram 1=1\n\n\\1-grams:\n-1 BB\n\\end\\\n"
PACKED = Download("x", "X", "", 1, {"x.tar.gz": None}, {})


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def fetched(download, files, home):
    with serving(files) as address:
        fetch(moved(download, address, files), home)
    return download.folder(home)


def inputs_of(download, home):
    return read_inputs(parse_experiment(changed({}, download.settings(home))))


@pytest.fixture
def librispeech(tmp_path):
    files = {"librispeech-lexicon.txt": LEXICON, "3-gram.pruned.3e-7.arpa.gz": gzip.compress(ARPA)}
    for part, speakers in (("train-clean-5", range(5)), ("dev-clean-2", [7])):
        for speaker in speakers:
            stem = f"{speaker}-{speaker}"
            audio = write_noise(tmp_path / part / str(speaker) / str(speaker) / f"{stem}-0.flac")
            audio.with_name(f"{stem}.trans.txt").write_text(f"{stem}-0 BB BD\n")
        files[f"{part}.tar.gz"] = archive(contents(tmp_path / part, f"LibriSpeech/{part}"))
    return files


def test_mini_librispeech_is_ready_to_run(tmp_path, librispeech):
    fetched(MINI_LIBRISPEECH, librispeech, tmp_path)
    inputs = inputs_of(MINI_LIBRISPEECH, tmp_path)
    assert [len(each) for each in (inputs.train, inputs.dev, inputs.test)] == [4, 1, 1]
    assert not list((tmp_path / "downloads").glob("*.partial"))


def test_a_wrong_checksum_is_refused_and_only_that_file_is_fetched_again(tmp_path, librispeech):
    asked, name = [], "train-clean-5.tar.gz"
    with serving(librispeech, asked) as address:
        download, whole = moved(MINI_LIBRISPEECH, address, librispeech), librispeech[name]
        librispeech[name] = whole[:-1] + b"\1"
        with pytest.raises(InputError, match="checksum is wrong"):
            fetch(download, tmp_path)
        assert not download.folder(tmp_path).exists()
        librispeech[name] = whole
        fetch(download, tmp_path)
        fetch(download, tmp_path)
    assert asked[4:] == [name]


@pytest.mark.skipif(not SHARED_DATA.exists(), reason="needs the public corpora")
def test_an4_is_verified_by_its_contents(tmp_path):
    (name,) = (url.rpartition("/")[2] for url in AN4.urls)
    members = contents(SHARED_DATA / "an4", "an4-commit")
    lists = {key: data for key, data in members.items() if "/etc/" in key}
    with pytest.raises(InputError, match="0 recordings instead of 1,078"):
        fetched(AN4, {name: archive(lists)}, tmp_path)
    with pytest.raises(InputError, match=r"etc/an4\.dic differs"):
        fetched(AN4, {name: archive(lists | {"an4-commit/etc/an4.dic": b"A AH"})}, tmp_path)
    fetched(AN4, {name: archive(members)}, tmp_path)
    assert len(inputs_of(AN4, tmp_path).test) == 130


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "could not be fetched.*404"),
        ({"cmudict.dict": (LEXICON, len(LEXICON) + 9)}, "broke off"),
        ({"cmudict.dict": b"<html> log in\n" + LEXICON}, "not a lexicon"),
        ({"cmudict.dict": LEXICON * 3000}, "far larger"),
    ],
)
def test_what_is_not_the_lexicon_is_not_kept(tmp_path, files, cause):
    with pytest.raises(InputError, match=cause):
        fetched(replace(ENGLISH_LEXICON, megabytes=1), files, tmp_path)
    assert all(each.suffix == ".lock" for each in tmp_path.rglob("*") if each.is_file())


@pytest.mark.parametrize("name", ["top/../../../escaped", "{home}/escaped", "top\\..\\..\\escaped"])
def test_nothing_is_unpacked_outside(tmp_path, name):
    with pytest.raises(InputError, match="outside its folder"):
        fetched(PACKED, {"x.tar.gz": archive({name.format(home=tmp_path): b"x"})}, tmp_path)
    assert not list(tmp_path.rglob("escaped"))


def test_links_are_not_unpacked(tmp_path):
    packed = archive({"top/link": str(tmp_path), "top/link/file": b"x"})
    folder = fetched(PACKED, {"x.tar.gz": packed}, tmp_path)
    assert list(tmp_path.rglob("file")) == [folder / "link/file"]


def test_bloated_and_damaged_archives_are_refused(tmp_path):
    with pytest.raises(InputError, match="far more than it should"):
        fetched(PACKED, {"x.tar.gz": archive({"top/zeros": bytes(6 * 10**6)})}, tmp_path)
    packed = archive({"top/a": LEXICON})
    for damaged in (packed[:200], packed[:-8] + bytes(8)):
        with pytest.raises(InputError, match="is damaged"):
            fetched(PACKED, {"x.tar.gz": damaged}, tmp_path)
