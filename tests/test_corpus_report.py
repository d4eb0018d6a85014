"""The corpus report, and the command that prints it."""

import json

import pytest
from corpora import SHARED_DATA, write_noise
from travel import command

import hearwood
from hearwood.engine.errors import InputError
from hearwood.engine.experiment.inputs import read_inputs
from hearwood.engine.experiment.settings import parse_experiment

UNIGRAMS = "\\data\\\nngram 1=3\n\n\\1-grams:\n-1 TO\n-1 TWO\n-1 GO\n\\end\\\n"


def write_folder(root, texts, seconds=1):
    for name, text in texts.items():
        write_noise(root / f"{name}.wav", seconds).with_suffix(".txt").write_text(text, "utf-8")
    return root


def found(report):
    return {each.fault.name: [x.text for x in each.problems] for each in report.findings}


@pytest.fixture
def corpus(tmp_path):
    texts = {f"s{speaker}/u{speaker}-{n}": "Go, two." for speaker in range(10) for n in range(3)}
    return write_folder(tmp_path / "all", texts, 0.5)


def test_figures_and_every_problem_at_once(tmp_path):
    long = "go to go to go"
    write_folder(
        tmp_path / "train",
        {"ann/1": long, "ann/2": "go 2 gone **go**", "bob/3": "", "bob/4": long * 9},
    )
    write_folder(tmp_path / "test", {"ann/5": long, "cy/6": "two zoo zoo"})
    (tmp_path / "words.dic").write_text("go G OW\nto T UW\ntwo T UW\nzoo Z UW\n")
    report = hearwood.check(tmp_path)
    assert (report.utterances, report.speakers, report.seconds) == (6, 3, 6)
    assert [(each.name, each.utterances) for each in report.sets] == [("train", 4), ("test", 2)]
    problems = found(report)
    assert problems["LEAKED_SENTENCE"] == [long]
    assert problems["LEAKED_SPEAKER"] == ["ann: 1 in test, 2 in train"]
    assert problems["SYMBOLS"] == ["**go**"]
    assert problems["UNSEEN_PHONE"] == ["Z, as in zoo"]
    assert (problems["DIGITS"], problems["GUESSED_WORD"]) == (["2"], ["gogo (8 times)", "gone"])
    assert [problems[x][0][0] for x in ("EMPTY_TRANSCRIPT", "LONG_TRANSCRIPT")] == ["3", "4"]
    assert not problems.keys() & {"HOMOPHONES", "UNKNOWN_WORD"}

    (tmp_path / "flat.arpa").write_text(UNIGRAMS)
    report = hearwood.check(tmp_path)
    assert (found(report)["HOMOPHONES"], found(report)["UNKNOWN_WORD"]) == (
        ["to, two"],
        ["zoo (2 times)"],
    )
    assert report.sets[1].unknown == 25
    assert found(report)["LEAKED_SENTENCE"] == [long]


@pytest.mark.parametrize("marks", ["’''", "'’'", "''’"])
def test_apostrophes_match_across_transcripts_lexicon_and_language_model(tmp_path, marks):
    said, listed, modelled = (f"isn{mark}t" for mark in marks)
    write_folder(tmp_path, {"train/1": said, "test/2": said})
    (tmp_path / "words.dic").write_text(f"{listed} IH Z N T", "utf-8")
    (tmp_path / "flat.arpa").write_text(UNIGRAMS.replace("GO", modelled), "utf-8")
    assert [(x.unknown, x.guessed) for x in hearwood.check(tmp_path).sets] == [(None, 0), (0, 0)]


def test_one_folder_is_split_by_speaker_with_one_test_set_for_all_seeds(corpus):
    runs = [
        read_inputs(parse_experiment({"corpus": {"train": corpus}, "seed": n})) for n in range(4)
    ]
    for run in runs:
        speakers = [{each.speaker for each in split} for split in (run.train, run.dev, run.test)]
        assert sorted(map(len, speakers)) == [1, 1, 8]
        assert len(set().union(*speakers)) == 10
        assert run.test == runs[0].test
    assert runs[0].test[0].words == ("Go", "two")


def test_faulty_utterances_are_left_out_only_on_request(corpus):
    (corpus / "s0/u0-0.wav").write_bytes(b"")
    with pytest.raises(InputError, match=r"corpus.train: .*u0-0.wav: the file is empty"):
        read_inputs(parse_experiment({"corpus": {"train": corpus}}))
    run = read_inputs(parse_experiment({"corpus": {"train": corpus, "skip_faulty": True}}))
    assert len(run.train + run.dev + run.test) == 29


def test_three_utterances_get_a_clear_refusal(tmp_path):
    write_folder(tmp_path, dict.fromkeys("abc", "go"))
    with pytest.raises(InputError, match="too little speech to hold out a dev set"):
        read_inputs(parse_experiment({"corpus": {"train": tmp_path}}))


def test_the_command_prints_json_and_fails_only_on_errors(corpus):
    done = command("check", corpus, "--json")
    printed = json.loads(done.stdout)
    assert done.returncode == 0
    assert [printed[key] for key in ("utterances", "speakers", "words")] == [30, 10, 60]
    assert printed["hours"] == pytest.approx(15 / 3600)
    assert printed["problems"] == []
    (corpus / "s0/u0-0.wav").unlink()
    done = command("check", corpus)
    assert done.returncode == 1
    assert "Error: Missing recordings (1)" in done.stdout
    assert "Traceback" not in done.stderr


@pytest.mark.skipif(not SHARED_DATA.exists(), reason="needs the public corpora")
def test_an4():
    report = hearwood.check(SHARED_DATA / "an4")
    assert [each.utterances for each in report.sets] == [948, 130]
    assert found(report)["HOMOPHONES"] == ["o, oh"]
