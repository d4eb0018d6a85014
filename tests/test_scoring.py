import random
import re
import shutil
import subprocess
from functools import cache

import pytest

from hearwood.engine.errors import InputError
from hearwood.engine.formats.marks import as_graph
from hearwood.engine.scoring import alignment
from hearwood.engine.scoring.errors import ErrorCounts, count_all, count_errors
from hearwood.engine.scoring.graphs import Rules, align_graphs


def random_pairs(count, longest):
    rng = random.Random(0)
    sentences = [tuple(rng.choices("abcde", k=rng.randint(0, longest))) for _ in range(2 * count)]
    return sentences[:count], sentences[count:]


@cache
def all_alignments(reference, hypothesis):
    """Return every (substitutions, deletions, insertions) that some alignment has."""
    if not reference or not hypothesis:
        return {(0, len(reference), len(hypothesis))}
    wrong = reference[0] != hypothesis[0]
    return (
        {(s + wrong, d, i) for s, d, i in all_alignments(reference[1:], hypothesis[1:])}
        | {(s, d + 1, i) for s, d, i in all_alignments(reference[1:], hypothesis)}
        | {(s, d, i + 1) for s, d, i in all_alignments(reference, hypothesis[1:])}
    )


def test_counts_are_those_of_a_cheapest_alignment():
    references, hypotheses = random_pairs(500, 7)
    for *pair, counts in zip(
        references, hypotheses, count_all(references, hypotheses), strict=True
    ):
        costs = {(s, d, i): 4 * s + 3 * (d + i) for s, d, i in all_alignments(*pair)}
        assert costs[counts.substitutions, counts.deletions, counts.insertions] == min(
            costs.values()
        )
        assert counts.words == len(pair[0])


@pytest.mark.skipif(not shutil.which("sctk"), reason="needs NIST's SCTK")
def test_ties_break_as_in_sclite(tmp_path):
    references, hypotheses = random_pairs(3000, 20)
    for name, sentences in [("ref", references), ("hyp", hypotheses)]:
        lines = [f"{' '.join(words)} (s_{i:05})\n" for i, words in enumerate(sentences)]
        (tmp_path / name).write_text("".join(lines))
    command = "sctk sclite -r ref trn -h hyp trn -i spu_id -o pra stdout"
    report = subprocess.check_output(command.split(), cwd=tmp_path, text=True)
    rows = re.findall(r"Scores: \(#C #S #D #I\) (\d+) (\d+) (\d+) (\d+)", report)
    expected = [ErrorCounts(c + s + d, s, d, i) for c, s, d, i in (map(int, row) for row in rows)]
    assert count_all(references, hypotheses) == expected


@pytest.mark.parametrize(
    ("reference", "hypothesis", "expected"),
    [
        ("", "", (0, 0, 0, 0)),
        ("a b", "", (2, 0, 2, 0)),
        ("", "a", (0, 0, 0, 1)),
        ("a", "A", (1, 1, 0, 0)),
        ("a b", "b c", (2, 0, 1, 1)),  # two gaps cost less than two substitutions
        ("a b c", "c d e", (3, 3, 0, 0)),  # four gaps tie with three substitutions
    ],
)
def test_worked_cases(reference, hypothesis, expected):
    counts = count_errors(tuple(reference.split()), tuple(hypothesis.split()))
    assert counts == ErrorCounts(*expected)


def test_rates_come_from_added_counts():
    total = sum([ErrorCounts(1, 1, 0, 2), ErrorCounts(9, 0, 1, 0)], ErrorCounts())
    assert (total, total.errors, total.rate) == (ErrorCounts(10, 1, 1, 2), 4, 40.0)
    assert ErrorCounts(0, 0, 0, 3).rate is None


def test_batches_must_pair_up():
    assert count_all([], []) == []
    with pytest.raises(ValueError, match="1 references for 0 hypotheses"):
        count_all([("a",)], [])


@pytest.mark.parametrize("seed", range(6))
def test_windows_and_recomputed_rows_change_nothing(seed, monkeypatch):
    rng = random.Random(seed)
    reference = rng.choices("abcdefgh", k=400)
    edited = (rng.choice([[word]] * 6 + [[], ["a"], [word, "b"]]) for word in reference)
    hypothesis = [word for words in edited for word in words]
    del hypothesis[50 : 50 + 20 * seed]
    pairs = [(reference, hypothesis), (hypothesis, reference)]
    expected = [alignment.align(*pair) for pair in pairs]
    for name, value in {"_CHUNK": 8, "_BLOCK": 16, "_KEPT_BITS": 20_000}.items():
        monkeypatch.setattr(alignment, name, value)
    assert [alignment.align(*pair) for pair in pairs] == expected


def test_graphs_of_plain_words_align_as_sequences_do():
    pairs = list(zip(*random_pairs(500, 12), strict=True))
    routes = align_graphs([(as_graph(a)[0], as_graph(b)[0]) for a, b in pairs], Rules())
    assert [steps for steps, _, _ in routes] == [alignment.align(*pair) for pair in pairs]


def test_marked_utterances_past_the_limit_are_refused():
    graph = as_graph(("a",) * 16_000)[0]
    with pytest.raises(InputError, match="16,000 words"):
        list(align_graphs([(graph, graph)], Rules()))
