import itertools
import random
from pathlib import Path

import pytest
from rapidfuzz.distance import Levenshtein

from hearwood.engine.combination.network import build_network
from hearwood.engine.combination.rover import RoverSettings, Tally, rover, tune_rover
from hearwood.engine.hypotheses import Alternative, Hypothesis
from hearwood.engine.scoring.errors import ErrorCounts, count_all

CROWDSPEECH = Path(__file__).parents[2] / "shared/data/crowdspeech/dev-clean"
BY_FREQUENCY = RoverSettings(alpha=1, null_confidence=0)
FAILED = Hypothesis(())


def said(text, confidences=None, starts=None):
    times = starts and tuple((start, start + 0.5) for start in starts)
    return Hypothesis(tuple(text.split()), times, confidences)


def combine(*hypotheses, settings=BY_FREQUENCY):
    return rover([[hypothesis] for hypothesis in hypotheses], settings)[0]


def total(references, hypotheses):
    return sum(count_all(references, [h.words for h in hypotheses]), ErrorCounts())


def simulate(seed, count, utterances=100):
    """Return members that are less sure of their errors, and the references."""
    rng = random.Random(seed)
    vocabulary = ["to", "two", "too", "oslo", "rome", "roam", "from", "four"]
    references = [tuple(rng.choices(vocabulary, k=rng.randrange(9))) for _ in range(utterances)]

    def recognise(reference):
        heard = []
        for start, word in enumerate(reference):
            if (luck := rng.random()) < 0.25:
                heard.append((rng.choice(vocabulary), rng.choice([0.1, 0.2, 0.3]), start))
            elif luck < 0.9:
                heard.append((word, rng.choice([0.7, 0.8, 0.9]), start))
            if rng.random() < 0.1:
                heard.append((rng.choice(vocabulary), 0.2, start + 0.5))
        words, confidences, starts = zip(*heard, strict=True) if heard else ((), (), ())
        return said(" ".join(words), confidences, starts)

    return [[recognise(reference) for reference in references] for _ in range(count)], references


def test_the_result_can_be_right_where_every_member_is_wrong():
    result = combine(said("fly two rome now"), said("fly to rome"), said("uh fly to roam now"))
    assert result.words == ("fly", "to", "rome", "now")


@pytest.mark.parametrize(("alpha", "expected"), [(0, "b"), (0.19, "b"), (0.21, "a"), (1, "a")])
def test_alpha_trades_frequency_against_confidence(alpha, expected):
    # 2 alpha + 0.65 (1 - alpha) meets alpha + 0.9 (1 - alpha) at 0.2.
    hypotheses = said("a", (0.25,)), said("a", (0.4,)), said("b", (0.9,))
    assert combine(*hypotheses, settings=RoverSettings(alpha, 0)).words == (expected,)


@pytest.mark.parametrize(("null", "expected"), [(0.39, ("a", "b")), (0.41, ("a",))])
def test_null_confidence_is_the_price_of_a_lone_word(null, expected):
    hypotheses = said("a", (1,)), said("a", (1,)), said("a b", (1, 0.8))
    assert combine(*hypotheses, settings=RoverSettings(0, null)).words == expected


def test_times_and_confidences_come_from_the_voters():
    result = combine(said("a", (0.9,), [1]), said("a", (0.6,), [1.25]), said("b", (1,), [1]))
    assert result == said("a", (0.5,), [1.125])


def test_members_without_times_mix_with_the_others():
    assert combine(said("a b", starts=[0, 1]), said("a b")).times == ((0, 0.5), (1, 1.5))
    between = combine(said("a c", starts=[0, 2]), said("a b c"), said("a b c"))
    assert between.times == ((0, 0.5), (1, 1.5), (2, 2.5))


def test_words_that_are_timed_by_different_members_do_not_overlap():
    members = said("a", starts=[0.3]), said("a b", starts=[0.1, 0.6]), said("a b")
    assert combine(*members).times == ((0.2, 0.6), (0.6, 1.1))
    assert combine(said("a b", starts=[1, 1])).times == ((1, 1.01), (1.01, 1.5))


def test_times_decide_which_words_meet():
    both, early, late = (said("no no", starts=[0, 3]), *(said("no", starts=[t]) for t in (0, 3)))
    assert combine(both, early, late).times == both.times
    assert combine(both, early, early).times == early.times


@pytest.mark.parametrize("longer", ["boston uh", "uh boston"])
def test_spelling_decides_which_words_meet(longer):
    network = build_network([[said(longer)], [said("bolton")]])
    encoder = network.encoder
    slots = [{encoder.words[word] for word in slot if word >= 0} for slot in network.words]
    assert {"boston", "bolton"} in slots


@pytest.mark.parametrize("seed", range(5))
def test_the_network_holds_every_members_words_in_order(seed):
    members, _ = simulate(seed, 1 + seed)
    network = build_network(members)
    encoder = network.encoder
    assert (network.words >= 0).any(axis=1).all()
    for utterance, (begin, end) in enumerate(itertools.pairwise(network.offsets)):
        columns = network.words[begin:end].T
        paths = [tuple(encoder.words[word] for word in column if word >= 0) for column in columns]
        assert sorted(paths) == sorted(member[utterance].words for member in members)


@pytest.mark.parametrize("settings", [BY_FREQUENCY, RoverSettings(), RoverSettings(0, 1)])
def test_order_does_not_matter_and_one_member_is_unchanged(settings):
    members, _ = simulate(0, 4)
    results = {tuple(rover(order, settings)) for order in itertools.permutations(members)}
    assert len(results) == 1
    assert rover(members[:1], settings) == members[0]
    for hypothesis in results.pop():
        assert all(a[0] < a[1] <= b[0] for a, b in itertools.pairwise(hypothesis.times))


def test_a_failed_decode_abstains_but_silence_votes():
    silence = Hypothesis((), nbest=(Alternative((), 0, 0, 1.0),))
    assert combine(FAILED, FAILED, said("a", (0.5,))) == said("a", (0.5,))
    assert combine(silence, silence, said("a")).words == ()
    assert combine(FAILED, FAILED).words == ()


def test_the_grid_counts_the_errors_that_rover_makes():
    members, references = simulate(1, 3)
    grid = [RoverSettings(alpha, null) for alpha in (0, 0.4, 1) for null in (0, 0.5, 1)]
    errors = Tally(build_network(members)).count_errors_at(grid, references)
    heard = ([each.words for each in rover(members, point)] for point in grid)
    assert errors == [sum(map(Levenshtein.distance, references, words)) for words in heard]


def test_tuning_on_little_data_helps_on_other_data():
    settings = tune_rover(*simulate(2, 3))
    members, references = simulate(3, 3, utterances=1000)
    tuned, plain = (total(references, rover(members, s)).rate for s in (settings, BY_FREQUENCY))
    assert tuned < 0.8 * plain


def test_without_evidence_tuning_keeps_the_default():
    assert tune_rover(*simulate(0, 1)) == tune_rover([[], []], []) == RoverSettings()


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match="differ"):
        rover([[FAILED], []], BY_FREQUENCY)
    with pytest.raises(ValueError, match="one confidence for each"):
        combine(said("a b", (1,)))
    with pytest.raises(ValueError, match="from 0 to 1"):
        RoverSettings(alpha=1.5)


@pytest.mark.skipif(not CROWDSPEECH.exists(), reason="needs the shared data")
def test_crowd_transcripts_combine_at_least_as_well_as_with_nist_rover():
    def read(path):
        return [said(line.partition(" ")[2]) for line in path.read_text().splitlines()]

    members = [read(path) for path in CROWDSPEECH.glob("hyp*.txt")]
    references = [hypothesis.words for hypothesis in read(CROWDSPEECH / "ref.txt")]
    assert total(references, rover(members, RoverSettings())).rate < 6.01  # SCTK 2.4
