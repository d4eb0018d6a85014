import shutil

import numpy as np
import pytest
import soundfile
from corpora import SHARED_DATA, write_noise, write_sphinx

from hearwood.engine.corpus.layouts import read_corpus
from hearwood.engine.errors import InputError


def summary(path):
    return [(each.id, each.speaker, " ".join(each.words)) for each in read_corpus(path)]


def problems_of(path):
    with pytest.raises(InputError) as caught:
        read_corpus(path)
    return str(caught.value).split("\n")


@pytest.fixture
def fileids(tmp_path):
    return write_sphinx(tmp_path, "toy_train", {"set/ann/a1": "YES", "set/bob/b1": "No thanks"})


@pytest.mark.parametrize("suffix", [".fileids", ".transcription"])
def test_sphinx(fileids, suffix):
    assert summary(fileids.with_suffix(suffix)) == [
        ("a1", "ann", "YES"),
        ("b1", "bob", "No thanks"),
    ]
    first = read_corpus(fileids)[0]
    assert (first.audio.name, first.seconds, first.rate) == ("a1.wav", 0.1, 16_000)


@pytest.mark.parametrize(
    "transcription",
    [
        "C (b1)\n\nA B (a1)",
        "A B(2)\nC(3)\n",
        "<s>A B</s>(a1)\nC(b1)\n",
        "A <sil> B(2) (set/ann/a1)\n++UH++ C [noise] (b1)\n",
        "A hmm B\t(a1) \r\n\ufeffC (b1)\r\n",
    ],
)
def test_sphinx_transcription_forms(fileids, transcription):
    (fileids.parent / "toy.filler").write_text("HMM +HMM+\n")
    (fileids.parent / "other.filler").write_text("C SIL\n")
    fileids.with_suffix(".transcription").write_bytes(transcription.encode())
    assert summary(fileids) == [("a1", "ann", "A B"), ("b1", "bob", "C")]


def test_fileids_with_backslashes_and_extensions(fileids):
    fileids.write_text("set\\ann\\a1\n./set/bob/b1\n")
    assert [each.id for each in read_corpus(fileids)] == ["a1", "b1"]
    fileids.write_text("set/ann/a1.wav\nset/bob/b1.wav\n")
    assert summary(fileids) == [("a1", "ann", "YES"), ("b1", "bob", "No thanks")]


def test_names_that_repeat_across_folders_keep_their_folders(tmp_path):
    fileids = write_sphinx(tmp_path, "toy", {"ann/day/1": "A", "bob/day/1": "B"})
    assert summary(fileids) == [("ann/day/1", "ann/day", "A"), ("bob/day/1", "bob/day", "B")]


@pytest.mark.parametrize("folder", ["", "train/"])
def test_unknown_speakers_take_their_utterances_ids(tmp_path, folder):
    fileids = write_sphinx(tmp_path, "toy", {f"{folder}take 1": "A", f"{folder}v1.2": "B"})
    assert summary(fileids) == [("take_1", "take_1", "A"), ("v1.2", "v1.2", "B")]


def test_all_problems_are_reported_at_once(tmp_path):
    names = ["gone", "empty", "junk", "cut", "long", "fine"]
    fileids = write_sphinx(tmp_path, "toy", {f"s/{name}": "A" for name in names})
    folder = tmp_path / "wav/s"
    (folder / "gone.wav").unlink()
    (folder / "empty.wav").write_bytes(b"")
    (folder / "junk.wav").write_text("not audio at all")
    (folder / "cut.wav").unlink()
    cut = write_noise(folder / "cut.flac", seconds=2)
    cut.write_bytes(cut.read_bytes()[:20_000])
    write_noise(folder / "long.wav", seconds=660, rate=100)
    fileids.write_text(fileids.read_text() + "s/fine\n")
    with fileids.with_suffix(".transcription").open("a") as file:
        file.write("B (stranger)\nno id\n")
    expected = [
        "toy.transcription, line 8: unlike the other lines",
        "toy.fileids, line 7: s/fine has no line",
        "toy.transcription, line 7: (stranger)",
        "toy.fileids, line 1: no recording",
        "empty.wav: the file is empty",
        "junk.wav: cannot be decoded",
        "cut.flac: the recording is damaged",
        "long.wav: 11.0 minutes long",
    ]
    for part, problem in zip(expected, problems_of(fileids), strict=True):
        assert part in problem


def test_long_lists_of_problems_are_capped(fileids):
    fileids.write_text("".join(f"gone{n}\n" for n in range(50)))
    fileids.with_suffix(".transcription").write_text("A\n" * 50)
    assert problems_of(fileids)[20:] == ["and 30 more"]


def test_count_mismatch(fileids):
    fileids.with_suffix(".transcription").write_text("A\n")
    assert "1 transcripts for the 2 recordings" in problems_of(fileids)[0]


def test_silent_and_very_short_recordings_are_read(fileids, tmp_path):
    soundfile.write(tmp_path / "wav/set/ann/a1.wav", np.zeros(0), 8000)
    soundfile.write(tmp_path / "wav/set/bob/b1.wav", np.zeros(800), 8000)
    assert [each.seconds for each in read_corpus(fileids)] == [0, 0.1]


def test_paths_that_are_not_corpora(fileids, tmp_path):
    assert "no such file or folder" in problems_of(tmp_path / "absent")[0]
    assert summary(tmp_path) == summary(fileids)
    fileids.with_stem("toy_test").touch()
    assert "toy_test.fileids, etc/toy_train.fileids" in problems_of(tmp_path)[0]
    assert "known layout" in problems_of(tmp_path / "wav")[0]
    assert "known layout" in problems_of(tmp_path / "wav/set/ann/a1.wav")[0]
    fileids.write_text("set/ann/a1 0 100 a1\n")
    assert "frame ranges" in problems_of(fileids)[0]
    fileids.write_text("\n")
    assert "toy_train.fileids: the file is empty" in problems_of(fileids)[0]
    fileids.with_suffix(".transcription").unlink()
    shutil.rmtree(tmp_path / "wav")
    _, transcription, recordings = problems_of(fileids)
    assert "toy_train.transcription: no such file" in transcription
    assert "wav: no such folder" in recordings


def test_librispeech(tmp_path):
    for speaker, suffix in [("19", "flac"), ("26", "ogg")]:
        folder = tmp_path / "part" / speaker / "7"
        write_noise(folder / f"{speaker}-7-0001.{suffix}")
        (folder / f"{speaker}-7.trans.txt").write_text(f"{speaker}-7-0001\tIT'S  <UNK> SO\n")
        (folder / f"._{speaker}-7.trans.txt").write_bytes(b"\0\5")
    assert summary(tmp_path) == [("19-7-0001", "19", "IT'S SO"), ("26-7-0001", "26", "IT'S SO")]
    (tmp_path / "part/19/7/19-7.trans.txt").write_bytes(b"19-7-0001 CAF\xc9\n")
    (tmp_path / "part/26/7/26-7-0001.ogg").unlink()
    (tmp_path / "part/26/7/26-8.TRANS.TXT").touch()
    undecodable, empty, missing = problems_of(tmp_path)
    assert "26-8.TRANS.TXT: the file is empty" in empty
    assert "19-7.trans.txt, line 1: this is not UTF-8" in undecodable
    assert "26-7.trans.txt, line 1: no recording" in missing


@pytest.mark.skipif(not SHARED_DATA.exists(), reason="needs the public corpora")
@pytest.mark.parametrize(
    ("corpus", "words"), [("an4/etc/an4_test.fileids", 773), ("librispeech/dev", 12_715)]
)
def test_public_corpora(corpus, words):
    utterances = read_corpus(SHARED_DATA / corpus)
    assert sum(len(each.words) for each in utterances) == words
    assert len({each.speaker for each in utterances}) == 10
