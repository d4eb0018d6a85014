"""Folders of recordings, Kaldi folders, tables and manifests."""

import gzip
import json
import os
import shutil

import numpy as np
import pytest
import soundfile
from corpora import SHARED_DATA, write_noise
from hypothesis import given, settings
from hypothesis import strategies as st

from hearwood.engine.corpus.audio import read_utterance
from hearwood.engine.corpus.layouts import read_corpus, survey_corpus
from hearwood.engine.corpus.pipes import file_of_command
from hearwood.engine.corpus.problems import Fault
from hearwood.engine.corpus.punctuation import unpunctuated
from hearwood.engine.corpus.to_kaldi import write_kaldi
from hearwood.engine.errors import InputError
from hearwood.engine.formats.timed import as_textgrid
from hearwood.engine.hypotheses import Hypothesis

TWO = [("a1", "ann", "Yes, please"), ("b1", "bob", "نعم 好")]


def summary(path):
    return [(each.id, each.speaker, " ".join(each.words)) for each in read_corpus(path)]


def faults(path):
    return [each.fault for each in survey_corpus(path).problems]


def write(root, files):
    for name, text in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8") if text is not None else write_noise(path)
    return root


@pytest.fixture
def stereo(tmp_path):
    """Two seconds whose samples tell their own time, negated on the second channel."""
    ramp = np.arange(16_000) / 32_768
    soundfile.write(tmp_path / "long talk.wav", np.stack([ramp, -ramp], 1), 8000, "FLOAT")
    return ramp


@pytest.mark.parametrize(
    "names",
    [
        ("ann/a1.wav", "ann/a1.txt", "bob/b1.flac", "bob/b1.lab"),
        ("ann/wav/a1.WAV", "ann/wav/a1.TXT", "bob/b1.wav", "bob/b1.wav.txt"),
        ("wav48/ann/a1.wav", "txt/ann/a1.txt", "wav48/bob/b1.ogg", "txt/bob/b1.txt"),
    ],
)
def test_a_folder_of_recordings(tmp_path, names):
    write(
        tmp_path,
        dict(zip(names, [None, "Yes,\r\nplease\n", None, "b1 نعم [noise] 好"], strict=True)),
    )
    write(tmp_path, {"README.txt": "About", "ann/._a1.txt": "\0"})
    (tmp_path / "loop").symlink_to(tmp_path)
    assert summary(tmp_path) == TWO
    assert faults(tmp_path) == []


def test_speakers_in_file_names_unless_the_names_tell_the_words(tmp_path):
    for speaker in ("ann", "bob"):
        for word in ("yes", "no"):
            write(tmp_path / "one", {f"{speaker}_{word}.wav": None, f"{speaker}_{word}.txt": word})
            write(tmp_path / "two", {f"{word}_{speaker}.wav": None, f"{word}_{speaker}.txt": word})
    assert {each.speaker for each in read_corpus(tmp_path / "one")} == {"ann", "bob"}
    assert all(each.speaker == each.id for each in read_corpus(tmp_path / "two"))


def test_a_folders_faults_come_together(tmp_path):
    names = ["fine", "cut", "silent", "latin"]
    write(
        tmp_path,
        {f"{name}.{x}": text for name in names for x, text in [("wav", None), ("txt", "a")]},
    )
    write(tmp_path, {"alone.wav": None, "lost1.txt": "a", "phone.m4a": "x", "phone.txt": "a"})
    cut = write_noise(tmp_path / "cut.wav", seconds=2)
    cut.write_bytes(cut.read_bytes()[:20_000])
    soundfile.write(tmp_path / "silent.wav", np.zeros(9000), 8000)
    (tmp_path / "latin.txt").write_bytes(b"caf\xe9")
    assert set(faults(tmp_path)) == {
        *(Fault.NO_TRANSCRIPT, Fault.BAD_TRANSCRIPT, Fault.MISSING_AUDIO),
        *(Fault.BAD_AUDIO, Fault.CUT_AUDIO, Fault.SILENT_AUDIO),
    }


def test_an_edited_recording_is_not_remembered(tmp_path, monkeypatch):
    monkeypatch.setattr("hearwood.engine.corpus.recordings._SETTLED_SECONDS", -1)
    write(tmp_path, {"a.wav": None, "a.txt": "0 1600 timit style"})
    (before,) = read_corpus(tmp_path)
    assert before.words == ("timit", "style")
    (tmp_path / "a.wav").write_bytes(before.audio.read_bytes()[:-2] + b"\1\2")
    os.utime(tmp_path / "a.wav", (1, 1))
    assert read_corpus(tmp_path)[0].digest != before.digest


def test_textgrids(tmp_path, stereo):
    grid, times = tmp_path / "long talk.TextGrid", ((0.0, 0.5), (1.0, 2.0))
    tier = Hypothesis(('say "a"', "b"), times=times)
    grid.write_text(as_textgrid({"Ann Lee": tier, "phones": tier}, 2.0), "utf-16")
    assert summary(tmp_path) == [
        ("long_talk-0001", "Ann_Lee", 'say "a"'),
        ("long_talk-0002", "Ann_Lee", "b"),
    ]
    assert tuple(each.span for each in read_corpus(tmp_path)) == times
    short = '"ooTextFile"\n"TextGrid"\n0\n2\n<exists>\n1\n"IntervalTier"\n"words"\n0\n2\n2\n'
    grid.write_text(f'{short}0\n1\n"a"\n1\n2\n"b"\n')
    assert summary(tmp_path) == [("long_talk", "long_talk", "a b")]
    grid.write_text(short)
    assert faults(tmp_path) == [Fault.BAD_TRANSCRIPT]


@pytest.fixture
def kaldi(tmp_path, stereo):
    files = {
        "wav.scp": "left sox 'long talk.wav' -t wav - remix 1 |\n"
        "right /kaldi/sph2pipe -f wav -p -c 2 long\\ talk.wav |\n",
        "segments": "a1 left 0.5 1\nb1 right 1.5 -1\n",
        "text": "a1 Yes, please\nb1\tنعم <unk> 好\n",
        "utt2spk": "a1 ann\nb1 bob\n",
    }
    return write(tmp_path / "data/train", files)


def test_kaldi_segments_are_read_from_their_span_and_channel(kaldi, stereo):
    assert summary(kaldi) == summary(kaldi / "text") == TWO
    first, second = read_corpus(kaldi)
    assert np.array_equal(read_utterance(first, 8000), stereo[4000:8000])
    assert np.array_equal(read_utterance(second, 8000), -stereo[12_000:])
    assert len(read_utterance(first, 16_000)) == 8000
    write(kaldi, {"segments": "a1 right 0.5 1\nb1 right 1.4 -1\n"})
    assert len({each.digest for each in [first, second, *read_corpus(kaldi)]}) == 4
    write(kaldi, {"wav.scp": "r long talk.wav", "segments": "a1 r 0.5 1 0\nb1 r 1.5 -1 1\n"})
    assert read_corpus(kaldi) == [first, second]


def test_kaldis_faults_name_their_lines(kaldi):
    segments = "a1 left 0 9\nb1 gone 0 1\nc1 left x 1\nd1 left 0 1\nd1 left 0 1\n"
    write(kaldi, {"segments": segments, "text": "a1 a\nb1 b\nc1 c\ne1 e\n"})
    with pytest.raises(InputError) as caught:
        read_corpus(kaldi)
    causes = [
        "d1 is repeated",
        "gone has no line",
        "'x' is not a time",
        "e1 has no line",
        "no part",
    ]
    for cause, line in zip(causes, str(caught.value).split("\n"), strict=True):
        assert cause in line
        assert ", line " in line


def test_an_export_to_kaldi_reads_back_the_same(kaldi, tmp_path):
    utterances = read_corpus(kaldi)
    write_kaldi(utterances, tmp_path / "out")
    assert read_corpus(tmp_path / "out") == utterances
    assert (tmp_path / "out/spk2utt").read_text() == "ann a1\nbob b1\n"
    with pytest.raises(InputError, match="exists already"):
        write_kaldi(utterances, tmp_path / "out")


@pytest.mark.parametrize(
    ("command", "channel"),
    [
        ("flac -c -d -s a/b.x |", None),
        ("sph2pipe -f wav -p -c 1 a/b.x | sox -t wav - -r 16000 -t wav - |", 0),
        ("sox a/b.x -r 16k -b 16 -c 1 -t wav - rate -v 8k 2>/dev/null |", None),
        ("ffmpeg -v 8 -i a/b.x -f wav -ar 16000 -map_channel 0.0.1 - |", 1),
        ("cat a/b.x | flac -dc - |", None),
        ("ffmpeg -i a/b.x -map 0:a -af 'pan=mono|c0=c1' -f wav pipe:1 </dev/null |", 1),
        ("sox -v 0.9 a/b.x -t wav /dev/stdout remix - speed 1.0 |", None),
        ("sph2pipe -f wav -c2 a/b.x|", 1),
    ],
)
def test_commands_that_only_decode(command, channel):
    assert file_of_command(command) == ("a/b.x", channel)


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("wav-reverberate a.wav - |", "wav-reverberate"),
        ("sox a.wav -t wav - speed 0.9 |", "speed"),
        ("ffmpeg -ss 3 -i a.mp3 -f wav - |", "-ss"),
        ("sox a.wav b.wav -t wav - |", "one file"),
        ("ffmpeg -i a.wav -i b.wav -f wav - |", "one file"),
        ("ffmpeg -i a.wav -af atempo=2 -f wav - |", "-af"),
        ("cat a.wav; touch ran |", ";"),
    ],
)
def test_other_commands_are_refused_by_name(tmp_path, monkeypatch, command, named):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {"wav.scp": f"a {command}", "text": "a yes", "a.wav": None})
    with pytest.raises(InputError, match=f"wav.scp, line 1: commands are never run.*{named}"):
        read_corpus(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("x.csv", 'path,speaker,text\nclips/a1.wav,ann,"Yes,\nplease"\nclips/b1.wav,bob,نعم 好\n'),
        (
            "x.csv",
            "My corpus;;\n\nFile Name;Transcript;SPEAKER\na1;Yes, please;ann\n;;\nb1;نعم 好;bob",
        ),
        (
            "x.tsv",
            "client_id\tpath\tsentence\tage\nann\ta1.wav\tYes, please\t\nbob\tb1.wav\tنعم 好\t",
        ),
        (
            "x.json",
            '{"audio_filepath": "clips\\\\a1.wav", "text": "Yes, please", "speaker": "ann"}\n'
            '{"audio_filepath": "clips/b1.wav", "text": "نعم 好", "speaker": "bob", "duration": 9}',
        ),
    ],
)
def test_tables_and_nemo(tmp_path, name, text):
    write(tmp_path, {name: text, "clips/a1.wav": None, "clips/b1.wav": None})
    assert summary(tmp_path / name) == summary(tmp_path) == TWO


def test_stray_quotes_and_separators_swallow_no_rows(tmp_path):
    write(tmp_path, {"a.wav": None, "b.wav": None, "c.wav": None})
    write(tmp_path, {"x.tsv": 'path\tsentence\na.wav\t"Open\nb.wav\tplain\nc.wav\tshut"\n'})
    assert [text for _, _, text in summary(tmp_path / "x.tsv")] == ['"Open', "plain", 'shut"']
    write(tmp_path, {"x.csv": "a|In 2|In two\nb|x|x\n"})
    assert summary(tmp_path / "x.csv")[0] == ("a", "a", "In two")
    write(tmp_path, {"x.csv": "sep=;\na;yes;;\nb;no;;\n", "lexicon.csv": "yes,j e s"})
    assert summary(tmp_path / "x.csv") == [("a", "a", "yes"), ("b", "b", "no")]
    write(tmp_path, {"x.csv": "path,text\na.wav,Yes, please\n"})
    with pytest.raises(InputError, match="line 2: more than the 2 columns"):
        read_corpus(tmp_path / "x.csv")


def test_a_first_segment_needs_no_offset(tmp_path, stereo):
    row = {"audio_filepath": "long talk.wav", "duration": 0.5, "text": "a"}
    write(tmp_path, {"x.json": f"{json.dumps(row)}\n{json.dumps(row | {'offset': 1})}"})
    assert [each.span for each in read_corpus(tmp_path / "x.json")] == [(0, 0.5), (1, 1.5)]


def test_tables_typed_by_hand(tmp_path):
    write(tmp_path, {"a.wav": None, "b.wav": None})
    write(tmp_path, {"x.csv": "path,speaker,text\na,Ann,[door slams] yes\nb,ann.,no"})
    assert summary(tmp_path) == [("a", "Ann", "yes"), ("b", "Ann", "no")]
    for rows, cause in (("", "lists no utterances"), ("a,yes,,0.1", "line 2: '' is not a time")):
        write(tmp_path, {"x.csv": f"path,text,start,end\n{rows}"})
        with pytest.raises(InputError, match=cause):
            read_corpus(tmp_path)


def test_lhotse_supervisions_and_cuts(tmp_path, stereo):
    recording = {
        "id": "r",
        "sources": [{"type": "file", "channels": [0, 1], "source": "long talk.wav"}],
    }
    said = {
        "id": "u",
        "recording_id": "r",
        "duration": 0.5,
        "channel": 1,
        "text": "a",
        "speaker": "s",
    }
    files = {
        "recordings_train": recording,
        "supervisions_train": said | {"start": 1.0},
        "cuts": {"start": 0.75, "recording": recording, "supervisions": [said | {"start": 0.25}]},
    }
    for name, value in files.items():
        (tmp_path / f"{name}.jsonl.gz").write_bytes(gzip.compress(json.dumps(value).encode()))
    (utterance,) = read_corpus(tmp_path / "supervisions_train.jsonl.gz")
    assert [utterance] == read_corpus(tmp_path / "cuts.jsonl.gz")
    assert np.array_equal(read_utterance(utterance, 8000), -stereo[8000:12_000])


@pytest.mark.skipif(not SHARED_DATA.exists(), reason="needs files that Lhotse wrote")
@pytest.mark.parametrize("name", ["supervisions.jsonl.gz", "wav.scp"])
def test_synthesising_commands_in_real_files_are_refused(name):
    with pytest.raises(InputError, match="sox's --null changes the sound"):
        read_corpus(SHARED_DATA / "formats/lhotse" / name)


@pytest.mark.parametrize(
    ("token", "words"),
    [
        *[("“Hello,”", "Hello"), ("don’t", "don't"), ("BOYS'", "BOYS'"), ("'so'", "so")],
        *[("well—no", "well no"), ("-", ""), ("UH-HUH.", "UH-HUH"), ("U.S.,", "U.S.")],
        *[
            ("3.5%.", "3.5%"),
            ("好\uff0c走。", "好 走"),
            ("[noise],", ""),
            ("A.", "A."),
            ("¿Qué?", "Qué"),
        ],
    ],
)
def test_punctuation(token, words):
    assert " ".join(unpunctuated(token, {"a."})) == words


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((f"a.{ending}", {}) for ending in ("wav", "aiff", "mp3", "ogg")),
        ("a.opus", {"format": "OGG", "subtype": "OPUS"}),
        ("a.sph", {"format": "NIST", "subtype": "ULAW"}),
    ],
)
def test_each_format_is_read_and_its_lost_end_is_noticed(tmp_path, name, options):
    noise = np.random.default_rng(0).uniform(-0.3, 0.3, (32_000, 2))
    soundfile.write(path := write(tmp_path, {"a.txt": "a"}) / name, noise, 8000, **options)
    assert faults(tmp_path) == []
    assert len(read_utterance(*read_corpus(tmp_path), 16_000)) == 64_000
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert faults(tmp_path) == [Fault.CUT_AUDIO]


def test_names_match_across_unicode_forms_letter_case_and_a_move(tmp_path):
    write(tmp_path, dict.fromkeys(["wav/Jose\u0301/a 1.wav", "wav/b/B.WAV", "wav/c/1.wav"]))
    scp = "é wav/José/a 1.wav\nb wav/b/b.wav\nc C:\\old\\wav\\c\\1.wav\n"
    folder = write(tmp_path / "data", {"wav.scp": scp, "text": "e\u0301 a\n\ufeffb b\nc c\n"})
    assert [each.audio.name for each in read_corpus(folder)] == ["a 1.wav", "B.WAV", "1.wav"]
    assert faults(folder) == [Fault.MOVED_AUDIO]
    # A file that is missing from a folder that exists is not looked for elsewhere.
    (tmp_path / "other/c").mkdir(parents=True)
    write(folder, {"wav.scp": f"c {tmp_path}/other/c/1.wav", "text": "c c"})
    write(folder, {"c/1.wav": None})
    assert faults(folder) == [Fault.MISSING_AUDIO]


def test_an_export_sorts_as_kaldi_needs_and_has_one_rate(tmp_path):
    for name, rate in ("ann/z.wav", 44_100), ("ann-b/a.mp3", 8000):
        write_noise(tmp_path / "in" / name, 1, rate).with_suffix(".txt").write_text("a")
    write_kaldi(read_corpus(tmp_path / "in"), tmp_path / "out")
    assert (tmp_path / "out/utt2spk").read_text() == "ann!z ann\nann-b!a ann-b\n"
    assert (tmp_path / "out/wav.scp").read_text().count("r 8000 ") == 2
    assert len(read_corpus(tmp_path / "out")) == 2


_PIECES = [
    *("a1", "a1.wav", "path", "text", "start", "-1", "1e999", "0.05", "sox", "-c", "-", ".."),
    *(" ", "\t", "\n", ",", "|", '"', "'", "\\", "/", "{", "}", "[", ":", "null", "é"),
    *('{"supervisions": [{"id": 1}], "recording": ', '{"audio_filepath": ', ', "text": '),
    *('"ooTextFile" "TextGrid" 0 1 1 "IntervalTier" "x" 0 1 1 ', "path,text,start,end\n"),
]


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(["wav.scp", "segments", "x.csv", "x.json", "a1.TextGrid"]),
    st.lists(st.sampled_from(_PIECES), max_size=14).map("".join),
)
def test_any_text_is_read_or_refused_without_a_crash(tmp_path_factory, name, text):
    root = tmp_path_factory.getbasetemp() / "jumbled"
    shutil.rmtree(root, ignore_errors=True)
    in_kaldi = name in ("wav.scp", "segments")
    write(root, {"a1.wav": None} | ({"wav.scp": "a1 a1.wav", "text": "a1 a"} if in_kaldi else {}))
    write(root, {name: f"a1 {text}" if in_kaldi else text})
    try:
        utterances = read_corpus(root / name if name.startswith("x") else root)
    except InputError as error:
        assert str(root) in str(error)
    else:
        assert all(0 < each.seconds <= 0.1 and len(each.id.split()) == 1 for each in utterances)
