from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hearwood.engine.corpus.splits import hold_out
from hearwood.engine.corpus.utterance import Utterance
from hearwood.engine.errors import InputError


def corpus(counts, seconds=10.0, words=("A",)):
    """Give speaker s as many utterances as counts[s]."""
    return [
        Utterance(f"{speaker}-{n}", str(speaker), Path(), words, seconds, 16_000, "")
        for speaker, count in enumerate(counts)
        for n in range(count)
    ]


def speakers(split):
    return {each.speaker for each in split}


@pytest.mark.parametrize(
    ("counts", "held"), [([5] * 30, 15), ([10] * 3, 10), ([30] * 200, 180), ([1] * 50, 5)]
)
def test_whole_speakers_are_held_out(counts, held):
    train, dev = hold_out(corpus(counts), seed=1)
    assert len(dev) == held
    assert not speakers(train) & speakers(dev)


@pytest.mark.parametrize(
    ("counts", "held"), [([50], 5), ([25, 25], 5), ([100, 99, 1], 20), ([1000] * 4, 180)]
)
def test_utterances_are_held_out_when_speakers_cannot_be(counts, held):
    assert len(hold_out(corpus(counts), seed=1)[1]) == held


def test_the_seed_decides():
    assert hold_out(corpus([2] * 50), 1) != hold_out(corpus([2] * 50), 2)


@pytest.mark.parametrize("utterances", [[], corpus([1, 1]), corpus([9], words=())])
def test_too_little_speech(utterances):
    with pytest.raises(InputError, match=r"give corpus\.dev"):
        hold_out(utterances, seed=1)


@given(st.lists(st.integers(3, 30), min_size=1, max_size=12), st.integers(0, 99))
def test_any_corpus_is_parted_whatever_its_order(counts, seed):
    utterances = corpus(counts)
    train, dev = hold_out(utterances, seed)
    assert sorted(u.id for u in train + dev) == sorted(u.id for u in utterances)
    assert 0.05 <= len(dev) / len(utterances) <= 0.4
    assert hold_out(reversed(utterances), seed) == (train, dev)
