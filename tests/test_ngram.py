import numpy as np
import pytest

from hearwood.engine.language.kneser_ney import train_kneser_ney
from hearwood.engine.language.ngram import END, MARKS, NgramModel
from hearwood.engine.packing import pack, unpack

TEXT = [line.split() for line in ["to zürich please", "to 東京", "from zürich to 東京 please"]]


@pytest.fixture(scope="module")
def model():
    return train_kneser_ney(TEXT, 3)


def test_layout_that_the_decoder_relies_on(model):
    states = len(model.backoff_state)
    assert model.words[:3] == MARKS
    assert model.arc_word[: model.first_arc[1]].tolist() == list(range(len(model.words)))
    assert model.first_arc[-1] == len(model.arc_word)
    for state in range(states):
        assert (np.diff(model.arc_word[slice(*model.first_arc[state : state + 2])]) > 0).all()
    assert model.backoff_state[0] == -1
    assert all(0 <= model.backoff_state[state] < state for state in range(1, states))
    for name in ["first_arc", "arc_word", "arc_next", "backoff_state"]:
        assert getattr(model, name).dtype == np.int32
    assert model.arc_logp.dtype == model.backoff_logp.dtype == np.float32


def test_sentences_score_as_their_words_do_one_by_one(model):
    sentences = [*TEXT, [], ["please", "to"]]
    for sentence, total in zip(sentences, model.score_sentences(sentences), strict=True):
        state, expected = np.array([model.start]), 0.0
        for word in [*map(model.words.index, sentence), END]:
            logp, state = model.score(state, np.array([word]))
            expected += logp[0]
        assert total == pytest.approx(expected)


def test_unknown_words_score_as_unk(model):
    unknown, marked = model.score_sentences([["to", "oslo"], ["to", "<unk>"]])
    assert unknown == marked > -np.inf


def test_empty_batches(model):
    assert model.score_sentences([]).shape == (0,)
    assert model.score(np.empty(0, np.int32), np.empty(0, np.int32))[0].shape == (0,)


@pytest.mark.parametrize(("states", "words"), [([-1], [0]), ([0], [999]), ([0, 0], [0])])
def test_bad_ids_never_reach_the_kernel(model, states, words):
    with pytest.raises(ValueError, match=r"ids|states"):
        model.score(np.array(states), np.array(words))


def test_round_trip_through_numeric_arrays(model):
    arrays = pack(model)
    assert all(array.dtype.kind in "iuf" for array in arrays.values())
    copy = unpack(NgramModel, arrays)
    assert (copy.words, copy.start) == (model.words, model.start)
    assert (copy.score_sentences(TEXT) == model.score_sentences(TEXT)).all()
