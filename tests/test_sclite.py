"""Whole files scored and compared beside NIST's own programs."""

import random
import re
import shutil
import subprocess

import pytest
from corpora import SHARED_DATA

import hearwood

CASES = SHARED_DATA / "formats/sclite"
needs_sctk = pytest.mark.skipif(not shutil.which("sctk"), reason="needs NIST's SCTK")


def sctk(folder, command, given=None):
    words = ["sctk", *command.split()]
    return subprocess.run(words, cwd=folder, input=given, capture_output=True, text=True).stdout


def counts_by_id(report):
    rows = re.findall(
        r"id: \((\S+)\)\n(?:.*\n)*?Scores: \(#C #S #D #I\) (\d+) (\d+) (\d+) (\d+)", report
    )
    return {name: tuple(map(int, counts)) for name, *counts in rows}


def counts_of(utterance):
    words, wrong = utterance.counts.words, utterance.counts
    right = words - wrong.substitutions - wrong.deletions
    return right, wrong.substitutions, wrong.deletions, wrong.insertions


def marked_text(rng, longest, depth=0):
    def item():
        if depth < 2 and rng.random() < 0.2:
            choices = (marked_text(rng, 2, depth + 1) or "@" for _ in range(rng.randint(2, 3)))
            return f"{{ {' / '.join(choices)} }}"
        return rng.choice(["a", "b", "ab", "ba", "c", "a", "b", "(a)", "(c)", "a-", "-a", "(b-)"])

    return " ".join(item() for _ in range(rng.randint(0, longest)))


@needs_sctk
@pytest.mark.parametrize("flags", ["", "-D", "-F", "-D -F"])
def test_marked_words_count_as_in_sclite(tmp_path, flags):
    rng = random.Random(flags)
    for name in ("ref", "hyp"):
        (tmp_path / name).write_text(
            "".join(f"{marked_text(rng, 9)} (s_{n})\n" for n in range(600))
        )
    expected = counts_by_id(sctk(tmp_path, f"sclite -r ref -h hyp -i spu_id {flags} -o pra stdout"))
    options = {"optional_words": "-D" in flags, "fragments": "-F" in flags}
    score = hearwood.score(tmp_path / "ref", tmp_path / "hyp", **options)
    assert {each.id: counts_of(each) for each in score.utterances} == expected


@needs_sctk
def test_words_meet_segments_by_time_as_in_sclite(tmp_path):
    rng, segments, words = random.Random(0), [], []
    for recording in range(40):
        now = 0
        for _ in range(6):
            start, now = now + rng.choice([0, 0, 7]), now + rng.randint(10, 25)
            said = " ".join(rng.choices("abc", k=rng.randint(1, 5)))
            said = rng.choice([said] * 5 + ["IGNORE_TIME_SEGMENT_IN_SCORING"])
            segments.append(
                f"r{recording:02} A s{rng.randint(1, 3)} {start / 10} {now / 10} {said}\n"
            )
        for start in sorted(rng.sample(range(0, now + 10, 2), 20)):
            word, sure = rng.choice("abc"), rng.randint(0, 10) / 10
            words.append(f"r{recording:02} A {start / 10} 0.2 {word} {sure}\n")
    (tmp_path / "ref.stm").write_text("".join(segments))
    (tmp_path / "hyp.ctm").write_text("".join(words))
    report = sctk(tmp_path, "sclite -r ref.stm stm -h hyp.ctm ctm -o rsum stdout")
    rows = {
        row[0]: row[1:]
        for row in (line.replace("|", " ").split() for line in report.split("\n"))
        if row
    }
    score = hearwood.score(tmp_path / "ref.stm", tmp_path / "hyp.ctm")
    names = "sentences", "words", "correct", "sub", "del", "ins", "errors", "sentence_errors"
    for speaker, figures in (score.speakers() | {"Sum": score.summary()}).items():
        assert [figures[name] for name in names] == list(map(int, rows[speaker][:8]))
    assert score.nce == pytest.approx(float(rows["Sum"][8]), abs=2e-3)


@needs_sctk
def test_matched_pairs_are_those_of_sc_stats(tmp_path):
    rng = random.Random(0)
    said = [rng.choices("abcdefghijklmnop", k=rng.randint(1, 15)) for _ in range(200)]
    for name, right in {"ref": 10**9, "one": 14, "two": 18}.items():
        heard = (
            (rng.choices([w, "x", "", f"{w} y"], [right, 1, 1, 1])[0] for w in s) for s in said
        )
        lines = (f"{' '.join(words)} (s{n % 12}_{n})\n" for n, words in enumerate(heard))
        (tmp_path / name).write_text("".join(lines))
    both = "".join(
        sctk(tmp_path, f"sclite -r ref -h {h} -i spu_id -o sgml stdout") for h in ("one", "two")
    )
    report = sctk(tmp_path, "sc_stats -p -t mapsswe -v -n -", both)
    segments, mean, deviation, z = re.search(
        r"# segs: (\d+).*mean: (\S+)\) \(std dev: (\S+)\) \(Z Stat: (\S+)\)", report
    ).groups()
    test = hearwood.compare(*(tmp_path / name for name in ("ref", "one", "two"))).matched_pairs
    expected = int(segments), -float(mean), float(deviation), -float(z)
    assert (test.segments, test.mean, test.deviation, test.z) == pytest.approx(expected, abs=1e-3)


@pytest.mark.skipif(not CASES.exists(), reason="needs the shared data")
def test_the_totals_of_nists_own_cases():
    for name, *words in map(str.split, (CASES / "cases.tsv").read_text().splitlines()):
        files = (CASES / words[words.index(flag) + 1] for flag in ("-r", "-h"))
        flags = {"optional_words": "-D", "fragments": "-F", "characters": "-c"}
        found = hearwood.score(*files, **{k: flag in words for k, flag in flags.items()}).summary()
        total = re.search(r"\| Sum.*", (CASES / f"expected/{name}.raw").read_text())[0]
        assert list(map(int, re.findall(r"\d+", total))) == [
            found[each]
            for each in (
                "sentences",
                "words",
                "correct",
                "sub",
                "del",
                "ins",
                "errors",
                "sentence_errors",
            )
        ]
