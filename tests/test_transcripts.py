"""Reading, matching and writing transcripts."""

import gzip
import json
import math
from dataclasses import replace

import pytest

import hearwood
from hearwood.engine.errors import InputError
from hearwood.engine.formats.lattices import weighted_paths
from hearwood.engine.hypotheses import Hypothesis
from hearwood.outputs import Format, Output

WORDS = [("Good", 0.5, 0.9), ("morning", 1, 1.5), ("to", 3, 3.2), ("you", 3.2, 3.5)]
CTM = "".join(f"talk 1 {start} {end - start:.2f} {word} 0.9\n" for word, start, end in WORDS)
SLF = """VERSION=1.0
lmscale=2
N=5 L=5
I=0 t=0
I=1 t=1 W=good
I=2 t=1 W=wood
I=3 t=2 W=morning
I=4 t=2 W=!NULL
J=0 S=0 E=1 a=-2 l=-1
J=1 S=0 E=2 a=-2 l=-2
J=2 S=1 E=3 a=0 l=0
J=3 S=2 E=3 a=0 l=0
J=4 S=3 E=4
"""


def whisper(timed):
    segments = []
    for part in (WORDS[:2], WORDS[2:]):
        words = [{"word": f" {w}", "start": s, "end": e, "probability": 0.9} for w, s, e in part]
        text = "".join(word["word"] for word in words)
        segment = {"id": len(segments), "start": part[0][1], "end": part[1][2], "text": text}
        segments.append(segment | ({"words": words} if timed else {}))
    return json.dumps({"text": " Good morning to you", "segments": segments}, indent=1)


ONE_RECORDING = {
    "ids.txt": "talk good morning to you\n",
    "lines.txt": "good morning\nto you\n",
    "a.trn": ";; note\ngood morning to;tag you (talk)\n",
    "a.ctm": "".join(reversed(CTM.splitlines(True))),
    "unmarked": CTM,
    "a.stm": "talk A bob 2.5 4 <o,f0> to you\ntalk A ann 0 2 good morning\n",
    "a.csv": "Results;;\n\nRecording;Start;End;Text\n"
    "talk;0,5;1,5;good morning\n;;;\ntalk;3;4;to you",
    "a.tsv": "start\tend\ttext\n500\t1500\tgood morning\n3000\t3500\tto you\n",
    "bare.tsv": "talk\tgood morning to you\n",
    "a.jsonl": '{"audio_filepath": "/data/talk.wav", "text": "good morning to you"}\n',
    "byid.json": '{"talk": "good morning to you"}',
    "words.json": whisper(True),
    "segments.json": whisper(False),
    "a.srt": "1\n00:00:00,500 --> 00:00:01,500\n<i>good</i>\nmorning\n\n2\n0:03 --> 0:04\nto you\n",
    "a.vtt": "WEBVTT\n\n00:00.5 --> 00:01.5 line:0\n<v Ann>good morning\n\nNOTE no\n\n"
    "last\n00:03.000 --> 00:03.500\nto <00:03.200>you\n",
}


@pytest.fixture
def save(tmp_path):
    def saved(name, text, encoding="utf-8"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding)
        return tmp_path / name

    return saved


@pytest.mark.parametrize("name", ONE_RECORDING)
def test_every_format_scores_against_the_others(save, name):
    path = save(name, ONE_RECORDING[name].replace("\n", "\r\n"), "utf-16")
    for other in ("a.stm", "a.ctm", "a.srt", "a.trn"):
        other = save(f"other/talk{other[1:]}", ONE_RECORDING[other])
        for pair in ((other, path), (path, other)):
            counts = hearwood.score(*pair).counts
            assert (counts.words, counts.errors) == (4, 0), pair


@pytest.mark.parametrize("name", [*ONE_RECORDING, "a.slf", "list.jsonl"])
def test_json_keeps_everything(save, tmp_path, name):
    nbest = '{"id": "a", "nbest": [{"text": "a b", "score": -1}, {"text": "", "score": -2}]}'
    read = hearwood.read_transcript(save(name, (ONE_RECORDING | {"a.slf": SLF}).get(name, nbest)))
    hearwood.write_transcript(read, tmp_path / "out.json")
    assert hearwood.read_transcript(tmp_path / "out.json") == read


@pytest.mark.parametrize("target", ["o.txt", "o.trn", "o.ctm", "o.srt", "o.vtt", "o.slf", "folder"])
def test_what_is_written_reads_back(save, tmp_path, target):
    source = save("a.ctm", CTM.replace("to", "'t\\;o"))
    hearwood.write_transcript(hearwood.read_transcript(source), tmp_path / target)
    assert hearwood.score(source, tmp_path / target).summary()["errors"] == 0


def test_overlapping_words_keep_the_order_of_their_file(save):
    path = save("a.ctm", "r A 1.10 0.03 a\nr A 1.06 0.45 result\n")
    assert hearwood.read_transcript(path).texts() == {"r": "a result"}


def test_times_and_confidences_are_read(save):
    first = hearwood.read_transcript(save("a.json", whisper(True))).segments[0].heard
    assert (first.times, first.confidences) == (((0.5, 0.9), (1, 1.5)), (0.9, 0.9))
    assert hearwood.read_transcript(save("a.tsv", ONE_RECORDING["a.tsv"])).segments[1].span == (
        3,
        3.5,
    )


def test_a_lattice_gives_posteriors_paths_and_an_oracle(save, tmp_path):
    (tmp_path / "u1.lat.gz").write_bytes(gzip.compress(SLF.encode()))
    heard = hearwood.read_transcript(tmp_path).segments[0].heard
    share = 1 / (1 + math.exp(-1))
    assert (heard.words, heard.times) == (("good", "morning"), ((0, 1), (1, 2)))
    assert heard.confidences == pytest.approx((share, 1))
    paths = {path.words[0]: weight for path, weight in weighted_paths(heard.lattice, 100)}
    assert paths == pytest.approx({"good": share, "wood": 1 - share}, abs=0.01)
    score = hearwood.score({"u1": "wood morning"}, tmp_path)
    assert (score.wer, score.oracle) == (50, 0)


def test_a_folder_takes_the_richest_file_of_each_recording(save, tmp_path):
    save("out/one.mp3.json", whisper(True))
    save("out/one.txt", "not this")
    save("out/two.txt", "2020 was\n2021 is")
    texts = hearwood.read_transcript(tmp_path / "out").texts()
    assert texts == {"one": "Good morning to you", "two": "2020 was 2021 is"}


@pytest.mark.parametrize(
    ("reference", "system", "words", "errors"),
    [
        ("u1 a b\nu2 c d\n", "u2 c d\nU1 a x\n", 4, 1),
        ("ann a b\nbob c d\n", "bob c d\nann a x\n", 4, 1),
        ("the a\nthe b\nso c\n", "the a\nthe b\nso x\n", 6, 1),
        ("one a\ntwo b\nsix c\n", "one a\ntoo b\nsix c\n", 6, 1),
        ("2020 was good\n", "twenty twenty was good\n", 3, 2),
        ("a b\nc d\ne f\n", "x b\n\ne f\n\n\n", 6, 3),
        ("a b\nc d\ne f\n", "\nx b\n\nc d\n\ne f\n", 6, 1),
        ("a b c d\n", "x b\nc d\n", 4, 1),
        ("t1 a b c d\nt2 e\n", "t1_10 d\nt1_9 c\nt1_1 a b\nt2_1 e\n", 5, 0),
    ],
)
def test_plain_text_is_told_from_text_with_ids(save, reference, system, words, errors):
    counts = hearwood.score(save("ref.txt", reference), save("hyp.txt", system)).counts
    assert (counts.words, counts.errors) == (words, errors)


def test_the_option_overrides_what_the_text_suggests(save):
    files = save("ref.txt", "hello world\n"), save("hyp.txt", "hello word\n")
    assert "--no-ids" in hearwood.score(*files).notes[0]
    assert (hearwood.score(*files).wer, hearwood.score(*files, ids=False).wer) == (100, 50)


def test_missing_and_extra_ids_are_named(save):
    files = save("ref.txt", "u1 a\nu2 b\nu3 c d\n"), save("hyp.txt", "u1 a\nu2 b\nu9 z\n")
    score = hearwood.score(*files)
    assert (score.wer, score.missing, score.extra, len(score.notes)) == (50, ("u3",), ("u9",), 2)
    assert hearwood.score(*files, skip_missing=True).wer == 0


def test_channels_are_kept_apart(save):
    reference = save("ref.stm", "r A x 0 1 yes\nr B y 0 1 no\n")
    score = hearwood.score(reference, save("hyp.ctm", "r 2 0 1 no\nr 1 0 1 yes\n"))
    assert (score.wer, list(score.speakers())) == (0, ["x", "y"])


def test_one_table_can_hold_both_sides(save):
    path = save("both.csv", 'id,Reference,Hypothesis\nu1,"a, b",a b\n')
    assert hearwood.score(path, path).wer == 50


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "u1 a\nu2 b\nu2 c\n", "line 3: the id u2 is repeated from line 2"),
        ("a.txt", "x1 a\nx2 b\nx3 c\n", "no id in common"),
        ("a.txt", "a\nb\n", "differ in number"),
        ("a.trn", "a (u1)\nb\n", "line 2: expected words and then an id"),
        ("a.trn", "{ a / b (u1)\n", "line 1: the braces"),
        ("a.ctm", "u1 A 0 1 a\nu1 A one 1 b\n", "line 2: expected a number"),
        ("a.ctm", "u1 A nan 1 a\n", "line 1: a time is not"),
        ("a.ctm", "u1 A * * <ALT_BEGIN>\n", "no <ALT_END>"),
        ("a.stm", "u1 A s 2 1 a\n", "line 1: it ends at 1 s"),
        ("a.srt", "1\n00:00:01,000 --> soon\na\n", "line 2: expected a time"),
        ("a.csv", "id,text\nu1,a, b\n", "line 2: more than the 2 columns"),
        ("a.csv", 'id,text\nu1,"a\nu2,b\n', "line 2: .*quotation mark"),
        ("a.csv", "id,said\nu1,a\n", "no column is called text"),
        ("a.jsonl", '{"id": "u1", "text": "a"}\n{"id": \n', "this is not JSON"),
        ("a.jsonl", '{"id": "u1", "text": "a"}\n{"id": "u1", "text": ""}', "line 2: the id u1"),
        ("a.json", '{"u1": "a", "u1": "b"}', "'u1' is repeated"),
        ("a.json", '{"kind": "hearwood-transcript", "version": 99}', "newer Hearwood"),
        ("a.json", '{"kind": "hearwood-transcript", "version": 1}', "damaged"),
        ("a.slf", "N=2 L=2\nJ=0 S=0 E=1\nJ=1 S=1 E=0\n", "circle"),
        ("a.slf", SLF.removesuffix("J=4 S=3 E=4\n"), "declares 5 links but has 4"),
    ],
)
def test_mistakes_are_named(save, name, text, message):
    with pytest.raises(InputError, match=message):
        hearwood.score(save("ref.txt", "u1 a\nu2 b\nu3 c\n"), save(name, text))


def test_subtitles_need_times(tmp_path):
    transcript = replace(hearwood.read_transcript({"a": "some words"}), name="mine")
    with pytest.raises(InputError, match="needs times"):
        hearwood.write_transcript(transcript, tmp_path / "a.srt")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("target", ["all.txt", "all.ctm", "all.json", "folder"])
def test_recordings_put_out_one_by_one_read_back(tmp_path, target):
    with Output(tmp_path / target, None, Format.SRT, ["a1", "b1"], []) as output:
        for name in ("a1", "b1"):
            output.add(name, Hypothesis(("good", "day"), ((0, 1), (1, 2))), 2)
    texts = hearwood.read_transcript(tmp_path / target).texts()
    assert texts == {"a1": "good day", "b1": "good day"}
