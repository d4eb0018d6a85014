"""Seeded properties of every parser: what is written reads back, and damage is never a crash."""

import json
import random
import re
import shlex

import pytest
from corpora import write_noise
from hypothesis import given, settings
from hypothesis import strategies as st

import hearwood
from hearwood.engine.corpus.layouts import read_corpus
from hearwood.engine.corpus.lexicon import read_lexicon
from hearwood.engine.corpus.pipes import file_of_command
from hearwood.engine.corpus.textgrids import read_textgrid
from hearwood.engine.errors import InputError
from hearwood.engine.experiment.kinds import load_settings
from hearwood.engine.experiment.language_files import arpa_words, check_arpa
from hearwood.engine.formats.nbest import read_nbest
from hearwood.engine.formats.stored import as_json
from hearwood.engine.formats.timed import as_textgrid
from hearwood.engine.formats.transcript import Segment, Transcript
from hearwood.engine.formats.writing import Format, render
from hearwood.engine.hypotheses import Hypothesis
from hearwood.engine.language.arpa import read_arpa

ROUNDS = 40
HEARD = Hypothesis(("yes", "café"), ((0.0, 0.5), (0.5, 1.0)), (0.5, 1.0))
RECORDING = {"id": "r", "sources": [{"type": "file", "channels": [0], "source": "wav/s/a.wav"}]}
SAID = {"id": "a", "recording_id": "r", "start": 0.1, "duration": 0.5, "channel": 0, "text": "yes"}
WHISPERED = {
    "start": 0.0,
    "end": 1.0,
    "text": "yes",
    "words": [{"word": "yes", "start": 0.0, "end": 1.0}],
}
PIECES = [
    *" \t\n\"'\\/,;|=-.:é\0(){}[]<>@*#²٣\u2028",
    *("", "\n\n", "\\ud800", "null", "true", "[]", "{}", '""', "x" * 300),
    *("0", "-1", "1e999", "nan", "9" * 30, "9" * 5000),
]


def transcript(path):
    return as_json(hearwood.read_transcript(path)).encode()


def arpa(path):
    return check_arpa(path), arpa_words(path), read_arpa(path).score_sentences([("a",)])


def corpus(path):
    for each in read_corpus(path):
        assert 0 < each.seconds <= 1
        assert each.id.split() == [each.id]
        " ".join([each.id, each.speaker, *each.words]).encode()


def folder_of(read):
    return lambda path: read(path.parent)


# Each sample's reader and files. The reader is given the first.
SAMPLES = {
    "trn": (transcript, {"x.trn": "yes { a / b } (s-1)\n(uh) no (s-2)\n"}),
    "ctm": (transcript, {"x.ctm": ";; note\nr 1 0.0 0.5 yes 0.9\nr 1 0.5 0.5 no 1.0\n"}),
    "stm": (transcript, {"x.stm": "r 1 ann 0.0 1.5 <o,f> yes { a / @ }\nr 1 bob 1.5 2.0 no\n"}),
    "srt": (transcript, {"x.srt": "1\n00:00:00,000 --> 00:00:01,500\n<i>yes</i> no\n\n"}),
    "vtt": (transcript, {"x.vtt": "WEBVTT\n\n00:00.000 --> 00:01.500\n<v Ann>yes <00:01.000>no\n"}),
    "slf": (
        transcript,
        {
            "x.slf": "VERSION=1.0\nlmscale=10 base=10\nN=3 L=3\nI=0 t=0.0\nI=1 t=0.5\nI=2 t=1.0\n"
            "J=0 S=0 E=1 W=yes a=-1.5 l=-1\nJ=1 S=0 E=1 W=no a=-2 l=-1\nJ=2 S=1 E=2 W=a a=-1 l=0\n"
        },
    ),
    "plain": (transcript, {"x.txt": "u1 yes no\nu2 café\n"}),
    "table": (transcript, {"x.csv": 'id,start,end,text\nu1,0.0,1.5,"yes, no"\nu2,1.5,2,no\n'}),
    "whisper": (transcript, {"x.json": json.dumps({"text": "yes", "segments": [WHISPERED]})}),
    "own": (transcript, {"x.json": as_json(Transcript("x", "text", (Segment(HEARD, "u"),)))}),
    "lists": (read_nbest, {"x.jsonl": '{"id": "a", "nbest": [{"text": "yes", "score": -1.5}]}\n'}),
    "espnet": (
        lambda path: read_nbest(path.parents[1]),
        {"1best_recog/text": "a yes\nb no\n", "1best_recog/score": "a tensor(-1.5)\nb -2\n"},
    ),
    "kaldi lists": (
        folder_of(read_nbest),
        {"text": "a-1 yes\na-2 no\n", "ac_cost": "a-1 1.5\na-2 2\n", "lm_cost": "a-1 1\na-2 2\n"},
    ),
    "arpa": (
        arpa,
        {
            "x.arpa": "\\data\\\nngram 1=3\nngram 2=2\n\n\\1-grams:\n-99 <s> -0.3\n-0.7 </s>\n"
            "-0.6 a -0.2\n\n\\2-grams:\n-0.2 <s> a\n-0.1 a </s>\n\n\\end\\\n"
        },
    ),
    "lexicon": (read_lexicon, {"x.dic": ";;; note\nREAD 0.5 R EH1 D\nREAD(2)\tR IY1 D # too\n"}),
    "lexicon table": (read_lexicon, {"x.csv": 'word,phones\nread,"R EH1 D"\nyes,Y EH S\n'}),
    "settings": (
        load_settings,
        {"x.toml": 'seed = 1\n[corpus]\ntrain = "a"\n[ensemble]\nrounds = 2'},
    ),
    "sphinx": (corpus, {"etc/x.fileids": "s/a\n", "etc/x.transcription": "<s> a(2) </s> (a)\n"}),
    "librispeech": (corpus, {"wav/s/x.trans.txt": "a YES NO\n"}),
    "kaldi": (
        corpus,
        {
            "wav.scp": "r sox 'wav/s/a.wav' -t wav - remix 1 |\n",
            **{"segments": "a r 0.1 0.5\n", "text": "a yes\n", "utt2spk": "a s\n"},
        },
    ),
    "spreadsheet": (corpus, {"x.csv": 'path,start,end,text\nwav/s/a.wav,0.1,0.5,"yes, no"\n'}),
    "nemo": (corpus, {"x.json": '{"audio_filepath": "wav/s/a.wav", "offset": 0.1, "text": "a"}'}),
    "lhotse": (
        corpus,
        {"supervisions.jsonl": json.dumps(SAID), "recordings.jsonl": json.dumps(RECORDING)},
    ),
    "textgrid": (folder_of(corpus), {"wav/s/a.TextGrid": as_textgrid({"ann": HEARD}, 1.0)}),
}


def damaged(text, draw):
    """Replace, repeat, move or cut at a few of the text's words, numbers and signs."""
    tokens = re.findall(r'"\w+"|[\w.]+|\W', text)
    for _ in range(draw.randint(1, 3)):
        place = draw.randrange(len(tokens) + 1)
        put = draw.choice(draw.choice([PIECES, PIECES, tokens or PIECES]))
        tokens[place : place + draw.choice([0, 1, 1, 1, 1, 3, len(tokens)])] = [put]
    return "".join(tokens)


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path, sample):
    (read, files), draw = SAMPLES[sample], random.Random(sample)
    write_noise(tmp_path / "wav/s/a.wav", seconds=1)

    def attempt(changes):
        for name, text in (files | changes).items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(text, "utf-8")
        read(tmp_path / next(iter(files)))

    attempt({})
    for _ in range(ROUNDS):
        name = draw.choice(list(files))
        try:
            attempt({name: damaged(files[name], draw)})
        except InputError as error:
            assert str(tmp_path) in str(error)


letters = st.characters(categories=["Ll", "Lo"])
sentences = st.lists(st.text(letters, min_size=1, max_size=5), min_size=1, max_size=4)


@settings(max_examples=15)
@given(st.lists(sentences, min_size=1, max_size=3))
def test_transcripts_read_back_in_every_format(tmp_path_factory, said):
    def timed(words):
        return Hypothesis(tuple(words), tuple((n, n + 0.5) for n in range(len(words))))

    segments = [Segment(timed(words), recording=f"r-{n}") for n, words in enumerate(said)]
    for wanted in set(Format) - {Format.TEXTGRID}:
        written = segments[:1] if wanted.holds_one_recording else segments
        path = tmp_path_factory.getbasetemp() / f"written.{wanted}"
        path.write_text(render(Transcript("", "text", tuple(written)), wanted), "utf-8")
        read = hearwood.read_transcript(path, ids=True).segments
        assert [w for each in read for w in each.heard.words] == [
            w for each in written for w in each.heard.words
        ]


@settings(max_examples=40)
@given(st.lists(st.text("ab \"'=1é\n", min_size=1).filter(str.strip), min_size=1, max_size=3))
def test_textgrids_read_back(tmp_path_factory, texts):
    tier = Hypothesis(tuple(texts), tuple((n, n + 0.5) for n in range(len(texts))))
    path = tmp_path_factory.getbasetemp() / "written.TextGrid"
    path.write_text(as_textgrid({"ann": tier}, len(texts)), "utf-8")
    assert [(x.text, x.span) for x in read_textgrid(path)] == [*zip(texts, tier.times, strict=True)]


@given(st.text("a é語'\"|&;<>#()=-", max_size=8))
def test_any_quoted_name_is_found_in_a_command(name):
    file = f"/corpus/{name}.flac"
    assert file_of_command(f"flac -cds {shlex.quote(file)} |") == (file, None)
