"""Transcripts as users save them: the right counts, a warning or an error, never a wrong figure."""

from pathlib import Path

import pytest

import hearwood
from hearwood.engine.errors import InputError
from hearwood.outputs import Format, Output

SAID = "u1 good morning all\nu2 see you soon\nu3 thanks a lot\n"
HEARD = SAID.replace("soon", "son")
STM = "r A x 0 0.5 a\nr B y 0.5 1 c\nr A x 1 2 b\nr B y 2 3 d\n"
CTM = "r A 0 0.5 a\nr A 1.0 0.5 b\nr B 0.5 0.4 c\nr B 2.0 0.5 x\n"
NAMES = "ann a b\nbob c d\ncat e f\ndan g h\neve i j\n"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, "utf-8")
    return name


def rewritten(text, form):
    return "".join(form.format(*line.split(" ", 1)) + "\n" for line in text.splitlines())


def cues(*texts):
    return "".join(f"0:0{n} --> 0:0{n + 1}\n{text}\n\n" for n, text in enumerate(texts))


def outcome(score):
    return score.counts.words, score.counts.errors


@pytest.mark.parametrize(
    ("ending", "head", "form"),
    [
        ("txt", "Results\n\nID\tSpeaker\tText\n", "{}\tann\t{}"),
        ("txt", "id text\n", "{} {}"),
        ("txt", "# made on Monday\n", "{} {}"),
        ("txt", "", "{},{}"),
        ("txt", "", "{} | {}"),
        ("txt", "", "{} {}\t"),
        ("txt", "", "my take {}.wav\t{}"),
        ("txt", "", "\ufeff{} {}"),
        ("csv", "Datei;Satz\n", "{};{}"),
        ("csv", "clip,seconds,text\n", "{},1.5,{}"),
        ("jsonl", "", '{{"audio_id": "{}", "text": "{}"}}'),
    ],
)
def test_layouts_give_the_counts_of_clean_files(ending, head, form):
    backwards = "\n".join(reversed(HEARD.splitlines()))
    reference = save(f"r.{ending}", head + rewritten(SAID, form))
    score = hearwood.score(reference, save(f"h.{ending}", head + rewritten(backwards, form)))
    assert (outcome(score), score.notes) == ((9, 1), ())


@pytest.mark.parametrize(
    ("reference", "name", "system", "expected"),
    [
        (SAID, "h.txt", rewritten(HEARD, "data/{} {}"), (9, 1)),
        (SAID, "h.json", '["good morning all", null, "thanks a lot"]', (9, 3)),
        ("u1 a\nu2 b\n", "h.json", '{"u2": {"text": NaN}, "u1": {"text": "a"}}', (2, 1)),
        ("08 a b\n09 c d\n10 e f\n", "h.csv", "id,text\n8,a b\n9,c d\n10,e x\n", (6, 1)),
        ("ann a\nbob c\n", "h.txt", "x/ann.wav a\nx/bob.wav x\n", (2, 1)),
        ("ann a\nbob c\ncat e\n", "h.txt", "BOB c\nANN a\nCAT x\n", (3, 1)),
        (NAMES, "h.txt", NAMES.replace("ann a b\n", "") + "fay k\n", (10, 2)),
        ("yes\nno\nstop\n", "h.txt", "no\nyes\nstop\n", (3, 2)),
        ("a b\na c\n", "h.txt", "", (4, 4)),
        (SAID, "h.csv", "", (9, 9)),
        (SAID, "h.srt", "", (9, 9)),
        ("a b c 4\n", "h.txt", "Detecting\n[0:00 --> 0:02] a x c\n[0:02 --> 0:03] 4\n", (4, 1)),
        ("a b c d\n", "h.txt", "0.5\t1.5\ta x\n2.0\t3.0\tc d\n", (4, 1)),
        ("a b c\n", "h.srt", cues("<u>a</u> b x", "a <u>b</u> x", "a b <u>x</u>"), (3, 1)),
        ("a b c\n", "h.srt", cues("a", "a", "a\nb", "b", "b\nx"), (3, 1)),
        ("no no no\n", "h.srt", cues("no", "no", "no"), (3, 0)),
    ],
)
def test_systems_as_tools_write_them(reference, name, system, expected):
    assert outcome(hearwood.score(save("r.txt", reference), save(name, system))) == expected


def test_a_kaldi_folder_gives_its_text():
    save("data/text", SAID)
    assert outcome(hearwood.score("data", save("h.txt", HEARD))) == (9, 1)


def test_a_cut_list_of_best_entries_does_not_promote_the_second_best(tmp_path):
    for rank, names in (1, "a"), (2, "ab"):
        (folder := tmp_path / f"{rank}best_recog").mkdir()
        for file in "text", "score":
            (folder / file).write_text("".join(f"{name} -{rank}\n" for name in names))
    with pytest.raises(InputError, match=r"1best_recog.text: it lacks b"):
        hearwood.read_transcript(tmp_path)


def test_row_numbers_yield_to_file_names():
    reference = save("r.csv", "id,file,text\n1,x.wav,a b\n2,y.wav,c d\n")
    system = save("h.csv", "id,file,text\n1,y.wav,c d\n2,x.wav,a x\n")
    assert outcome(hearwood.score(reference, system)) == (4, 1)


@pytest.mark.parametrize(
    ("name", "text", "whole"),
    [
        ("h.ctm", CTM, True),
        ("h.ctm", CTM.replace("A", "0").replace("B", "1"), False),
        ("h.txt", "r-A a b\nr-B c x\n", False),
        ("r.srt", cues("a c b x"), False),
    ],
)
def test_two_channels_against_other_layouts(name, text, whole):
    assert outcome(hearwood.score(save("r.stm", STM), save(name, text), whole=whole)) == (4, 1)


def test_channels_are_merged_by_time_in_subtitles():
    hearwood.write_transcript(hearwood.read_transcript(save("h.ctm", CTM)), "r.srt")
    assert hearwood.read_transcript("r.srt").texts() == {"r": "a c b x"}


def test_odd_times_and_characters_can_be_written():
    source = save("a.json", '[{"start": -1, "end": 1, "text": "\\ud83d \\ud83d\\ude00"}]')
    hearwood.write_transcript(hearwood.read_transcript(source), "a.srt")
    assert Path("a.srt").read_text("utf-8") == "1\n00:00:00,000 --> 00:00:01,000\n\ufffd 😀\n\n"


def test_a_stray_at_sign_does_not_limit_the_length():
    words = " ".join(f"w{n}" for n in range(20_000))
    assert outcome(hearwood.score({"a": words}, {"a": f"@ {words} x"})) == (20_000, 1)


@pytest.mark.parametrize(
    ("reference", "name", "system", "errors", "warning"),
    [
        ("Set A\n" + SAID, "h.txt", "Model B\n" + HEARD, 1, "left out as a title"),
        ("intro a\n" + SAID, "h.txt", "intro x\n" + HEARD, 2, "'intro' was taken as an id"),
        ("ann a\nbob b\n", "h.txt", "ANN a\nBOB x\n", 1, "If they are ids, give --ids"),
        ("u1 a b\nu2 c\n", "h.csv", "id,text,asr\nu1,a b,a x\nu2,c,c\n", 0, "no errors at all"),
        (SAID, "h.txt", "u1\nu2\nu3\n", 9, "has no words"),
        ("u1 a b c\nu2 d e f\n", "h.txt", "u1 d e f\nu2 a b c\n", 6, "out of step"),
        ("u1 今天 天气 很好\n", "h.txt", "u1 今天天气很好\n", 3, "--characters"),
        ("u1 שלם\n", "h.txt", "u1 \u200fשלם\n", 1, "Formatting alone"),
        ("r A x 0.0 5.0 a\nr A y 1.0 2.0 b\n", "h.ctm", "r A 0 1 a\nr A 1 1 b\n", 2, "overlap"),
    ],
)
def test_doubts_are_told(reference, name, system, errors, warning):
    score = hearwood.score(save("r.txt", reference), save(name, system))
    assert score.counts.errors == errors
    assert warning in " ".join(score.notes)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("h.txt", NAMES.replace("ann a b\n", "") + "eve i j\n", "line 5: the id eve is repeated"),
        ("h.txt", "ann\t1.5\ta b\nbob\t2.5\tc d\n", "Name the columns"),
        ("h.ctm", CTM + CTM, "all the words of r A are repeated"),
        ("h.jsonl", '{"audio": "a", "offset": 0, "duration": 2, "text": "a"}\n' * 2, "line 2"),
        ("h.csv", "id,sentence,transcription\nann,a b,a x\n", "could hold the words"),
    ],
)
def test_what_is_ambiguous_is_refused(name, text, message):
    with pytest.raises(InputError, match=message):
        hearwood.score(save("r.txt", NAMES), save(name, text))


def test_an_empty_file_among_plain_lines_does_not_vote():
    result = hearwood.combine([save("a.txt", "a b\na c\n"), save("b.txt", "")]).transcript
    assert list(result.texts().values()) == ["a b", "a c"]
    assert result.notes == ("b.txt has no words, and did not vote.",)


def test_a_dev_folder_must_have_each_system_once():
    for name in ("x/text", "y/text", "a.txt", "ref.txt"):
        save(f"dev/{name}", SAID if name == "ref.txt" else HEARD)
        save(f"test/{name}", SAID)
    systems = ["test/x/text", "test/y/text", "test/a.txt"]
    assert hearwood.combine(systems, tune="dev").dev_wer == pytest.approx(100 / 9)
    assert "Leave it out" in hearwood.combine([*systems, "test/ref.txt"]).transcript.notes[0]
    for other, message in [
        ("test/ref.txt", "these are references"),
        (save("test/a.trn", "a (u1)\n"), "would stand for both"),
        (save("test/b.txt", SAID), "the folder has a.txt"),
    ]:
        with pytest.raises(InputError, match=message):
            hearwood.combine([*systems, other], tune="dev")


def test_a_folder_of_results_is_neither_an_input_nor_a_file():
    inputs = [Path(save("in/u1.txt", "a b")).parent]
    with pytest.raises(InputError, match="this is an input"):
        output = Output(Path("in"), Format.JSON, Format.TXT, [], inputs)
        output.add_transcript(hearwood.read_transcript("in"))
    with pytest.raises(InputError, match="is a file"):
        Output(Path(save("text", "old")), None, Format.TXT, [], inputs)
