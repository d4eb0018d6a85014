import itertools
import random
from collections import Counter

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from hearwood.engine.combination.voting import VoteTable, fit_vote_weights, vote
from hearwood.engine.hypotheses import Alternative, Hypothesis

FAILED = Hypothesis(())


def listed(**posteriors):
    """Each letter of a name is a word; the first name is the best."""
    nbest = tuple(Alternative(tuple(words), 0, 0, p) for words, p in posteriors.items())
    return Hypothesis(nbest[0].words, nbest=nbest)


def vote_once(*hypotheses, weights=None):
    return "".join(vote([[hypothesis] for hypothesis in hypotheses], weights)[0])


def random_members(seed, count=4):
    rng = random.Random(seed)

    def hypothesis():
        posteriors = rng.choice([[1.0], [0.5, 0.5], [0.7, 0.2, 0.1], [0.4, 0.3, 0.3]])
        names = rng.sample(["a", "b", "ab", "ba", "c"], len(posteriors))
        return listed(**dict(zip(names, posteriors, strict=True)))

    return [[hypothesis() for _ in range(200)] for _ in range(count)]


def noisy_members(seed, error_rates, utterances):
    rng = random.Random(seed)
    members = [
        [Hypothesis(("b",) if rng.random() < rate else ("a",)) for _ in range(utterances)]
        for rate in error_rates
    ]
    return members, [("a",)] * utterances


def test_the_winner_has_the_highest_weighted_posterior():
    members, weights = random_members(0), [0.3, 1.1, 0.7, 2.0]
    for winner, *hypotheses in zip(vote(members, weights), *members, strict=True):
        scores = Counter()
        for weight, hypothesis in zip(weights, hypotheses, strict=True):
            scores.update({entry.words: weight * entry.posterior for entry in hypothesis.nbest})
        assert scores[winner] == pytest.approx(max(scores.values()))


def test_a_shared_second_choice_can_win():
    assert vote_once(listed(a=0.6, c=0.4), listed(b=0.6, c=0.4)) == "c"
    assert vote_once(listed(a=0.6, c=0.4), listed(b=0.6, c=0.4), weights=[1, 3]) == "b"
    assert vote_once(listed(a=0.6, c=0.4), Hypothesis(("b",))) == "b"


def test_the_order_of_members_does_not_matter():
    members = random_members(1)
    assert len({tuple(vote(order)) for order in itertools.permutations(members)}) == 1


def test_agreed_words_stand_even_if_the_list_ties_or_differs():
    tied = listed(z=0.5, a=0.5)
    assert vote_once(tied) == vote_once(tied, tied, FAILED) == "z"
    assert vote_once(Hypothesis(("q",), nbest=tied.nbest)) == "q"


def test_a_failed_decode_abstains_but_silence_votes():
    silence = Hypothesis((), nbest=(Alternative((), 0, 0, 1.0),))
    assert vote_once(FAILED, FAILED, listed(a=1.0)) == "a"
    assert vote_once(silence, silence, listed(a=1.0)) == ""
    assert vote_once(FAILED, FAILED) == ""
    assert vote_once(FAILED, listed(a=0.6, b=0.4), listed(b=1.0), weights=[1, 0, 0]) == "b"


@pytest.mark.parametrize("weights", [[1], [1, -1], [1, float("nan")]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match="2 weights"):
        vote_once(FAILED, FAILED, weights=weights)


def test_no_utterances():
    assert vote([[], []]) == []
    assert fit_vote_weights([[], []], []) == (0.5, 0.5)


def test_fitting_lets_one_good_member_outvote_two_bad_ones():
    members, references = noisy_members(0, [0.4, 0.03, 0.4], 500)
    weights = fit_vote_weights(members, references)
    assert sum(weights) == pytest.approx(1)
    assert vote(members, weights) == [hypothesis.words for hypothesis in members[1]]


@pytest.mark.parametrize("seed", range(5))
def test_little_evidence_leaves_weights_near_equal(seed):
    weights = fit_vote_weights(*noisy_members(seed, [0.1] * 5, 50))
    assert max(weights) < 2 * min(weights)


def test_one_member_has_all_the_weight():
    assert fit_vote_weights(*noisy_members(0, [0.1], 20)) == (1.0,)


def test_the_gradient_matches_finite_differences():
    table, rng = VoteTable(random_members(2)), np.random.default_rng(0)
    errors, point = rng.integers(0, 4, len(table._words)), rng.normal(size=4)
    expected = approx_fprime(point, lambda x: table._smooth_errors(x, errors)[0], 1e-6)
    np.testing.assert_allclose(table._smooth_errors(point, errors)[1], expected, atol=1e-3)
