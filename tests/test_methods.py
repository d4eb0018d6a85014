"""The weight updates, against small cases worked out from the formulas."""

import numpy as np
import pytest

from hearwood.engine.ensemble.methods import HEAVIEST, Bagging, Boosting, NonBoosting, Outcome
from hearwood.engine.hypotheses import Alternative, Hypothesis


def heard(**posteriors):
    entries = tuple(Alternative(tuple(text), 0, 0, share) for text, share in posteriors.items())
    return Hypothesis(entries[0].words, nbest=entries)


class Expectation:
    """Stands in for a random generator, and draws exactly the expected counts."""

    def multinomial(self, size, chances):
        return size * chances


# The reference is always "a": first in its list, second, absent, and without rivals.
LISTS = Outcome(
    [("a",)] * 4,
    [heard(a=0.7, b=0.2, c=0.1), heard(b=0.6, a=0.4), heard(b=0.75, c=0.25), heard(a=1)],
)


def test_literal_boosting_is_figure_one():
    emphasis = Boosting(3, literal=True).update(np.ones(4), LISTS, Expectation())
    # The absent reference takes the last entry's score, so that list becomes 0.6, 0.2, 0.2.
    loss = ((1 - 0.7 + 0.2) + (1 - 0.7 + 0.1) + (1 - 0.4 + 0.6) + (1 - 0.2 + 0.6) + 1) / (2 * 3 * 4)
    assert loss == pytest.approx(0.1875)
    c = 3 / 13
    stress = np.array([c**0.75 + c**0.8, c**0.4, c**0.3 + c**0.5, 0])
    assert (emphasis.pseudo_loss, emphasis.c) == pytest.approx((loss, c))
    assert emphasis.training == pytest.approx(4 * stress / stress.sum())


def test_literal_boosting_draws_from_the_previous_draw():
    emphasis = Boosting(3, literal=True).update(np.array([3.0, 1, 0, 0]), LISTS, Expectation())
    loss = (3 * 0.9 + 1.2) / 24
    c = loss / (1 - loss)
    stress = np.array([3 * (c**0.75 + c**0.8), c**0.4, 0, 0])
    assert emphasis.pseudo_loss == pytest.approx(loss)
    assert emphasis.training == pytest.approx(4 * stress / stress.sum())


def test_literal_boosting_survives_a_round_without_rivals():
    perfect = Outcome([("a",)] * 2, [heard(a=1)] * 2)
    emphasis = Boosting(3, literal=True).update(np.ones(2), perfect, np.random.default_rng(0))
    assert emphasis.training.sum() == 2
    assert 0 < emphasis.c < 1


def test_default_boosting_pads_lists_and_accumulates():
    before = np.array([2.0, 1, 0.5, 0.5])
    emphasis = Boosting(3).update(before, LISTS, None)
    loss = (2 * (0.5 + 0.4) + (1.2 + 0.6) + 0.5 * (1.75 + 1.25) + 0.5 * 0) / (2 * 2 * 4)
    c = loss / (1 - loss)
    after = before * [c**0.75 + c**0.8, c**0.4 + c**0.7, c**0.125 + c**0.375, 2 * c]
    assert emphasis.pseudo_loss == pytest.approx(0.31875) == loss
    assert emphasis.training == pytest.approx(after / after.mean())


def test_default_boosting_loses_no_utterance_and_lets_none_take_over():
    outcome = Outcome([("a",)] * 50, [heard(b=1), *[heard(a=1)] * 49])
    weights = np.append(np.ones(49), 0)
    for _ in range(20):
        weights = Boosting(10).update(weights, outcome, None).weights
    assert weights[0] == HEAVIEST
    assert weights[1:-1].min() > 0.1
    assert weights[-1] == 0


def test_a_member_that_is_always_wrong_keeps_a_positive_vote():
    emphasis = Boosting(2).update(np.ones(2), Outcome([("a",)] * 2, [heard(b=1)] * 2), None)
    assert emphasis.c < 1


# Error rates 0, 1/2 and 3.
ERRORS = Outcome([("a", "b"), ("a", "b"), ("a",)], [heard(ab=1), heard(ac=1), heard(xyz=1)])


def test_literal_non_boosting_is_figure_two():
    emphasis = NonBoosting(2, literal=True).update(np.array([1.0, 2, 1]), ERRORS, Expectation())
    assert emphasis.weights == pytest.approx([1, 4, 7])
    assert emphasis.training == pytest.approx([1, 4, 7])
    assert emphasis.c is None


def test_default_non_boosting_caps_the_error_rate():
    emphasis = NonBoosting(2).update(np.array([1.0, 2, 1]), ERRORS, None)
    assert emphasis.training == pytest.approx(np.array([1, 4, 3]) * 3 / 8)


def test_literal_bagging_is_a_bootstrap_of_the_whole_set_each_round():
    emphasis = Bagging(literal=True).update(np.ones(5000), ERRORS, np.random.default_rng(0))
    assert emphasis.training.sum() == 5000
    assert np.mean(emphasis.training > 0) == pytest.approx(1 - 1 / np.e, abs=0.02)
    assert (emphasis.weights == 1).all()


def test_default_bagging_varies_as_much_but_keeps_everything():
    training = Bagging().update(np.ones(5000), ERRORS, np.random.default_rng(0)).training
    assert training.min() > 0
    assert (training.mean(), training.std()) == pytest.approx((1, 1), abs=0.05)
