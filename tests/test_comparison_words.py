"""Comparing runs utterance by utterance."""

import os
import random
import threading
from collections import Counter

import numpy as np
import pytest
import soundfile
from compared import imported, results, rows, study, trained

import hearwood
from hearwood.engine.child import Child
from hearwood.engine.comparison import changes
from hearwood.engine.comparison.changes import Query
from hearwood.engine.comparison.clips import LONGEST_S, Source, clip_of
from hearwood.engine.comparison.words import detail_of
from hearwood.engine.progress import Cancelled
from hearwood.storage.workspace import Workspace


@pytest.fixture(scope="module")
def babble(tmp_path_factory):
    """Two systems on random words. The second's files are in another order and in capitals."""
    draw, workspace = random.Random(1), Workspace(tmp_path_factory.mktemp("babble"))
    said, first, second = (
        {f"s{n % 4}-{n}": " ".join(draw.choices("abc", k=draw.randint(0, 7))) for n in range(150)}
        for _ in range(3)
    )
    turned = ({key: each[key].upper() for key in reversed(each)} for each in (said, second))
    runs = imported(workspace, "one", said, first), imported(workspace, "two", *turned)
    return results(workspace, *runs), [hearwood.score(said, each) for each in (first, second)]


def spots(scored):
    found, passed = Counter(), 0
    for step in scored.steps:
        passed += step != "I"
        found[passed, step == "I"] += step != "C"
    return found


def test_fixed_and_broken_words_are_counted_and_sorted(babble):
    pair, scores = babble
    expected = {}
    for old, new in zip(*(each.utterances for each in scores), strict=True):
        fixed, broken = (spots(old) - spots(new)).total(), (spots(new) - spots(old)).total()
        expected[old.id] = [fixed, broken, new.counts.errors]
    for order, sign in (("fixed", -1), ("broken", 1)):
        listed = rows(changes.utterances(*pair, Query(order)).sheet)
        assert {name: counts for name, *counts in listed} == expected
        gains = [sign * (fixed - broken) for _, fixed, broken, _ in listed]
        assert gains == sorted(gains)


def test_each_row_of_the_alignment_spells_its_transcript(babble):
    pair, scores = babble
    for number in range(150):
        detail = detail_of(pair, pair[1], number)
        old, new = (next(u for u in each.utterances if u.id == detail.id) for each in scores)
        for row, words in enumerate([old.reference, old.hypothesis, new.hypothesis]):
            cells = [column[row] for column in detail.transcripts.columns]
            assert tuple(cell.word.lower() for cell in cells if cell.word) == words
        for said, *heard in detail.transcripts.columns:
            assert all(each.word.lower() == said.word.lower() for each in heard if each.kind == "C")


def test_speakers_and_confusions_are_the_scorers(babble):
    pair, scores = babble
    for name, words, *rates, _ in rows(changes.speakers(*pair)):
        figures = [each.speakers()[name] for each in scores]
        assert [words, *(round(r, 2) for r in rates)] == [
            figures[0]["words"],
            *(f["wer"] for f in figures),
        ]
    listed = rows(changes.confusions(*pair))
    for place, score in enumerate(scores, 2):
        expected = {each for kind in "SDI" for each in score.confusions(kind)}
        assert {(r[0].lower(), r[1].lower(), r[place]) for r in listed if r[place]} == expected


@pytest.mark.parametrize(
    ("query", "fits"),
    [
        (Query(speaker="s2"), lambda u: u.speaker == "s2"),
        (
            Query(text="A b C"),
            lambda u: any("a b c" in " ".join(w) for w in (u.reference, u.hypothesis)),
        ),
        (Query(confusion=("A", "B")), lambda u: ("S", "a", "b") in u.columns()),
        (Query(confusion=("", "c")), lambda u: ("I", "", "c") in u.columns()),
    ],
)
def test_queries_find_their_utterances(babble, query, fits):
    pair, scores = babble
    found = changes.utterances(*pair, query).sheet.columns[0].values
    assert found and set(found) == {u.id for each in scores for u in each.utterances if fits(u)}


def test_the_votes_shown_give_the_runs_own_rover(tmp_path_factory):
    workspace, (run, _) = trained(tmp_path_factory)
    systems = study(workspace, run).arenas[0].groups[0].entries[0].systems
    outputs = systems["ROVER"].outputs
    assert round(outputs.score("ROVER").wer, 2) == run.rounds[-1]["test"]["rover"]
    for number in range(len(outputs.listing.ids)):
        votes = detail_of([systems["ROVER"]], systems["ROVER"], number).votes
        for row, title in enumerate(votes.titles):
            words = tuple(column[row].word for column in votes.columns if column[row].word)
            assert words == outputs.hypothesis(title, number).words
        for *cells, winner in votes.columns:
            assert all((c.word == winner.word) == (c.kind == "won") for c in cells if c.word)


def test_a_word_in_a_long_call_is_found_in_its_channel(workspace, tmp_path):
    samples = np.zeros((8000 * 60, 2))
    samples[8000 * 51 : 8000 * 52, 1] = 0.5 * np.sin(np.arange(8000) * np.pi / 4)
    soundfile.write(tmp_path / "call.wav", samples, 8000)
    (tmp_path / "ref.stm").write_text("call B bo 50 54 twenty one dogs\ncall A al 1 3 hello\n")
    (tmp_path / "out.ctm").write_text(
        "call A 1 1 Hello, 0.9\ncall B 50.2 0.6 21 0.8\ncall B 51 1 Dogs. 0.7\n"
    )
    settings = {
        "reference": tmp_path / "ref.stm",
        "outputs": tmp_path / "out.ctm",
        "audio": tmp_path,
    }
    normalisation = {"normalisation": {"punctuation": True, "numbers": True}}
    [system] = results(workspace, hearwood.run(settings | normalisation, workspace.folder))
    detail = detail_of([system], system, 0)
    dogs = detail.transcripts.columns[2][1]
    assert (detail.speaker, *dogs) == ("bo", "dogs", "C", (1, 2), pytest.approx(0.7))
    clip = clip_of(detail.source)
    assert clip.whole == 4 and not clip.between(0, 1).any()
    assert clip.between(*dogs.span).max() == pytest.approx(0.5, abs=0.01)
    loudest = clip.spectrogram.sum(axis=1).argmax() / (len(clip.spectrogram) - 1)
    assert 4000 * (1 - loudest) == pytest.approx(1000, abs=40)
    late = clip_of(Source(tmp_path / "call.wav"), start=55)
    assert (late.start, late.end) == (60 - LONGEST_S, 60)
    assert not len(clip_of(Source(tmp_path / "call.wav", (70, 80))).samples)


def test_a_long_utterance_comes_in_parts_and_characters_in_columns(workspace):
    said, heard = {"u": "天气很好 " * 50}, {"u": "天很好啊 " * 50}
    run = imported(workspace, "zh", said, heard, scoring={"characters": True, "ids": "yes"})
    [system] = results(workspace, run)
    parts = [detail_of([system], system, 0, n) for n in range(detail_of([system], system, 0).parts)]
    columns = [column for each in parts for column in each.transcripts.columns]
    assert len(parts) > 1
    assert ["".join(c[row].word for c in columns) for row in (0, 1)] == [
        "天气很好" * 50,
        "天很好啊" * 50,
    ]


def test_a_child_passes_errors_on_and_recovers_from_a_stop_or_a_crash(tmp_path):
    child = Child()
    first = child.call("os:getpid")
    with pytest.raises(FileNotFoundError):
        child.call("os:stat", tmp_path / "absent")
    assert child.call("os:getpid") == first != os.getpid()
    threading.Timer(0.2, child.stop).start()
    with pytest.raises(Cancelled):
        child.call("time:sleep", 60)
    with pytest.raises(OSError, match="stopped short"):
        child.call("os:_exit", 1)
    assert child.call("os:getpid") != first
    child.stop()
