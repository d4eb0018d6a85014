"""Combining and comparing whole transcripts, through the API and the commands."""

import itertools
import json
import random
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

import hearwood
from hearwood.cli import app
from hearwood.engine.combination.modelled import row_scorer, with_lattice
from hearwood.engine.combination.risk import minimum_risk
from hearwood.engine.decoding.lattice import ARC, Weights
from hearwood.engine.errors import InputError
from hearwood.engine.hypotheses import Alternative, Hypothesis
from hearwood.engine.language.arpa import read_arpa

VOCABULARY = [a + b + c for a in "bdgklmps" for b in "aeiou" for c in "nrtx"]


def sentences(seed, count, length=12):
    rng = random.Random(seed)
    return {f"s{n % 12}_{n}": " ".join(rng.choices(VOCABULARY, k=length)) for n in range(count)}


def misheard(texts, seed, rate):
    rng = random.Random(seed)

    def heard(word):
        other = rng.choice(VOCABULARY)
        return rng.choice([other, other, "", f"{word} {other}"]) if rng.random() < rate else word

    return {name: " ".join(map(heard, text.split())) for name, text in texts.items()}


def save(path, texts):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{name} {text}\n" for name, text in texts.items()))
    return path


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def listing(*entries):
    nbest = tuple(Alternative(tuple(text.split()), 0, 0, share) for text, share in entries)
    return Hypothesis(nbest[0].words, nbest=nbest)


@pytest.mark.parametrize("method", ["vote", "rover", "mbr"])
def test_order_does_not_matter(tmp_path, method):
    said = sentences(0, 30)
    paths = [save(tmp_path / f"{n}.txt", misheard(said, n, 0.3)) for n in range(3)]
    orders = itertools.permutations(paths)
    assert len({hearwood.combine(order, method).transcript for order in orders}) == 1


@pytest.mark.parametrize("method", ["vote", "rover", "mbr"])
@pytest.mark.parametrize("fault", ["loop", "other", "empty"])
def test_a_broken_input_does_not_spoil_the_result(method, fault):
    said = sentences(0, 40)
    sound = [misheard(said, n, 0.1) for n in range(2)]
    broken = {
        "loop": {name: text[:15] + " thank you" * 200 for name, text in said.items()},
        "other": sentences(1, 40),
        "empty": {},
    }[fault]
    without, despite = (
        hearwood.combine(own, method).transcript for own in (sound, [*sound, broken])
    )
    assert hearwood.score(said, despite).wer <= hearwood.score(said, without).wer + 0.5


@pytest.mark.parametrize("method", ["vote", "rover", "mbr"])
def test_an_empty_line_votes_for_silence_but_a_missing_one_does_not(method):
    quiet, loud = {"a": "yes", "b": ""}, {"a": "yes", "b": "thank you", "c": "so"}
    result = hearwood.combine([quiet, quiet, loud], method).transcript
    assert result.texts() == {"a": "yes", "b": "", "c": "so"}
    assert hearwood.combine([loud, dict.fromkeys(loud, "")], method).transcript.texts() == loud


@pytest.mark.parametrize("tail", ["", " thank you" * 100])
def test_a_system_that_stops_halfway_does_not_vote_for_silence(tail):
    (words,) = (text.split() for text in sentences(0, 1, 200).values())
    whole, gapped = " ".join(words), " ".join(words[:150] + words[151:])
    systems = [{"a": text} for text in (whole, gapped, " ".join(words[:100]) + tail)]
    assert hearwood.combine(systems).transcript.texts() == {"a": whole}


def test_order_does_not_matter_for_inputs_without_names():
    first, second = {"a": "x", "b": "y"}, {"b": "y", "a": "z"}
    results = [hearwood.combine(each).transcript for each in ([first, second], [second, first])]
    assert results[0] == results[1]


def test_a_loop_is_dropped_beside_one_other_but_true_repeats_stay():
    looped = hearwood.combine([{"a": "we go " + "on and " * 50}, {"a": "we go on and home"}])
    assert looped.transcript.texts() == {"a": "we go on and home"}
    chant = {"a": " ".join(["no"] * 12)}
    assert hearwood.combine([chant, chant, {"a": "no"}]).transcript.texts() == chant


@pytest.mark.parametrize("shift", [0, 100])
def test_a_long_recording_combines_across_formats_cuts_and_clocks(tmp_path, shift):
    said = {"talk": sentences(0, 1, 4000)["s0_0"]}
    timed = [misheard(dict(enumerate(said["talk"].split())), n, 0.15) for n in range(4)]
    for n in range(2):
        rows = (
            f"talk A {t * 0.4 + n * shift:.1f} 0.3 {w}\n"
            for t, s in timed[n].items()
            for w in s.split()
        )
        (tmp_path / f"{n}.ctm").write_text("".join(rows))
    cues = (
        f"{t}\n{t * 0.4} --> {(t + 8) * 0.4}\n"
        f"{' '.join(timed[2][t + k] for k in range(8)).upper()}\n\n"
        for t in range(0, 4000, 8)
    )
    (tmp_path / "2.srt").write_text("".join(cues))
    save(tmp_path / "3.txt", {"talk": " ".join(list(timed[3].values())[:2500])})
    result = hearwood.combine(sorted(tmp_path.iterdir())).transcript
    assert hearwood.score(said, result).wer < 4
    starts = [start for start, _ in result.segments[0].heard.times]
    assert starts == sorted(starts)
    assert starts[-1] - starts[0] == pytest.approx(1600, abs=2)


@pytest.mark.parametrize(
    ("pooling", "expected"), [("sum", "a"), ("average", "b"), ("maximum", "c")]
)
def test_confidences_pool_three_ways(pooling, expected):
    votes = [("a", 0.5)] * 4 + [("b", 0.7), ("c", 0.9), ("c", 0.1)]
    systems = [{"u": Hypothesis((word,), None, (sure,))} for word, sure in votes]
    assert hearwood.combine(systems, alpha=0, confidence=pooling).transcript.texts() == {
        "u": expected
    }


def test_normalisation_applies_to_combination():
    systems = [["Paid $5, thanks."], ["paid five dollars thanks"], ["paid nine collars tanks"]]
    everything = hearwood.Normalisation(punctuation=True, numbers=True)
    (text,) = hearwood.combine(systems, normalisation=everything).transcript.texts().values()
    assert text.lower() == "paid five dollars thanks"


def test_minimum_risk_finds_words_that_no_entry_has():
    entries = ("a b x", 0.4), ("a y c", 0.3), ("z b c", 0.3)
    (heard,) = minimum_risk([[listing(*entries)]])
    assert (heard.words, heard.confidences) == (("a", "b", "c"), pytest.approx((0.7, 0.7, 0.6)))
    assert minimum_risk([[listing(*entries)]], scale=10)[0].words == ("a", "b", "x")
    assert minimum_risk([[listing(("a", 0.4), ("", 0.6))]])[0].words == ()


def test_our_own_lattices_combine_with_lists():
    arcs = [(0, 1, 1, 0, 0, 50, 0, np.log(0.6), 0), (0, 1, 2, 0, 0, 50, 0, np.log(0.4), 0)]
    lattice = np.array([*arcs, (1, 2, 0, 0, 50, 50, 0, 0, 0)], ARC)
    ours = with_lattice(lattice, Weights(), ["", "rome", "roam"])
    (heard,) = minimum_risk([[ours], [listing(("home", 0.5), ("roam", 0.5))]])
    assert (ours.words, heard.words, heard.times) == (("rome",), ("roam",), ((0, 0.5),))
    assert heard.confidences == pytest.approx((0.45,), abs=0.01)


def test_a_language_model_scores_rows_across_gaps_and_edges(tmp_path):
    unigrams = "-1 <s> 0\n-1 </s>\n-1 <unk>\n-1 a 0\n-1 b 0\n"
    bigrams = "-0.1 <s> a\n-0.2 a b\n-0.3 b </s>\n"
    text = f"\\data\\\nngram 1=5\nngram 2=3\n\\1-grams:\n{unigrams}\\2-grams:\n{bigrams}\\end\\\n"
    (tmp_path / "lm").write_text(text)
    rows = np.array([[-2, 0, -1, 1, -2, -2], [1, -1, 0, 1, -1, -1]], np.int32)
    scores = row_scorer(read_arpa(tmp_path / "lm"))(["A", "b", " ", ""], rows)
    expected = np.array([[0, -0.1, 0, -0.2, -0.3, 0], [-1, 0, -1, -0.2, 0, 0]])
    assert scores / np.log(10) == pytest.approx(expected, abs=1e-5)


@pytest.fixture
def folders(tmp_path):
    """One good system, and two poor ones that make the same errors."""
    for seed, split in enumerate(["dev", "test"]):
        said = sentences(seed, 120)
        poor = misheard(said, seed + 10, 0.25)
        texts = {"ref": said, "a": poor, "b": poor, "good": misheard(said, seed + 20, 0.04)}
        for name, own in texts.items():
            save(tmp_path / split / f"{name}.txt", own)
    return tmp_path / "dev", tmp_path / "test"


def test_learning_finds_whom_to_trust_in_any_order(folders):
    dev, test = folders
    systems = [test / f"{name}.txt" for name in ("a", "b", "good")]
    results = [hearwood.combine(own, "learned", tune=dev) for own in (systems, systems[::-1])]
    score = hearwood.score(test / "ref.txt", results[0].transcript)
    assert results[0] == results[1]
    assert (
        score.wer
        < 5
        < 20
        < hearwood.score(test / "ref.txt", hearwood.combine(systems).transcript).wer
    )
    assert score.nce > 0


@pytest.mark.parametrize("method", ["vote", "rover", "mbr", "learned"])
@pytest.mark.parametrize("heard", [["a b"] * 3, ["a b", "a b", "a c"], ["", "", ""], ["a b"]])
def test_a_tiny_dev_set_leaves_the_majority_in_charge(method, heard):
    systems = [{"u": text} for text in ["x y", "x y", "x z"][: len(heard)]]
    dev = {"d": "a b"}, [{"d": text} for text in heard]
    assert hearwood.combine(systems, method, tune=dev).transcript.texts() == {"u": "x y"}


def test_the_commands_work_together(folders, tmp_path):
    dev, test = folders
    systems = [test / f"{name}.txt" for name in ("a", "b", "good")]
    fitted = json.loads(
        run(
            "combine",
            *systems,
            "-o",
            tmp_path / "v.txt",
            "--method",
            "vote",
            "--tune",
            dev,
            "--json",
        )
    )
    assert fitted["settings"]["weights"][str(systems[2])] > 0.5
    run("combine", *systems, "-o", tmp_path / "r.slf")
    run("convert", tmp_path / "r.slf", "-o", tmp_path / "r.trn")
    assert (
        hearwood.read_transcript(tmp_path / "r.trn").texts()
        == hearwood.combine(systems).transcript.texts()
    )
    score = json.loads(run("score", test / "ref.txt", tmp_path / "r.slf", "--json", "--cer"))
    assert score["wer"] == round(100 * (score["sub"] + score["del"] + score["ins"]) / 1440, 2)
    assert score["oracle_wer"] < 5 < score["cer"]
    report = run("compare", test / "ref.txt", *systems)
    assert (report.count("good.txt is better than"), report.count("do not differ")) == (2, 1)
    assert "by speaker, n = 12" in report


def test_the_report_shows_where_the_errors_are(tmp_path):
    files = (
        save(tmp_path / "r", {"s_1": "the cat sat"}),
        save(tmp_path / "h", {"s_1": "a cat sat up"}),
    )
    report = run("score", *files, "--alignments", "--confusions", 5, "--by-speaker")
    assert "REF the cat sat **\nHYP a   cat sat up\n    S           I" in report
    assert "1  the -> a" in report


def test_inputs_are_never_overwritten_or_tuned_on(folders):
    dev, test = folders
    for out in (test / "a.txt", dev / "ref.txt"):
        with pytest.raises(InputError, match="this is an input"):
            run("combine", test / "a.txt", test / "b.txt", "-o", out, "--tune", dev)
    with pytest.raises(InputError, match="also the dev set"):
        hearwood.combine([test / "a.txt", test / "b.txt"], tune=test)
    with pytest.raises(InputError, match="give --tune"):
        hearwood.combine([test / "a.txt", test / "b.txt"], "learned")


def test_scoring_and_rover_load_nothing_that_compiles(folders):
    code = (
        "import hearwood, sys; hearwood.score(['a'], hearwood.combine([['a'], ['b']]).transcript);"
        "assert not {'numba', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_intervals_seldom_tell_equal_systems_apart():
    said = sentences(0, 60)
    found = [
        hearwood.compare(said, misheard(said, n, 0.2), misheard(said, -n, 0.2))
        for n in range(1, 61)
    ]
    assert sum(each.interval[0] * each.interval[1] > 0 for each in found) <= 7
    spread = np.std([each.difference for each in found])
    assert np.mean([np.diff(each.interval) for each in found]) == pytest.approx(
        4.4 * spread, rel=0.25
    )


def test_one_long_recording_is_resampled_in_stretches():
    said = sentences(0, 1, 3000)
    found = hearwood.compare(said, misheard(said, 1, 0.2), misheard(said, 2, 0.1))
    assert (found.resampled, found.significant) == ("stretch", True)
    assert found.interval[0] < found.difference < found.interval[1] < 0
