"""Grouping utterances by voice, on made-up cepstra whose speakers are known."""

import numpy as np
import pytest

from hearwood.engine.acoustic.voices import group_by_voice, timbre_of


def utterance(rng, voice):
    cepstra = voice + rng.standard_normal((rng.integers(100, 900), 13))
    cepstra[: len(cepstra) // 5, 0] -= 12
    return timbre_of(cepstra.astype(np.float32))


@pytest.mark.parametrize("count", [1, 2, 7])
def test_distinct_voices_are_found(count):
    rng = np.random.default_rng(count)
    voices, speakers = 2 * rng.standard_normal((count, 13)), rng.permutation(12 * count) % count
    found = group_by_voice(utterance(rng, voices[speaker]) for speaker in speakers)
    assert np.array_equal(found[:, None] == found, speakers[:, None] == speakers)


def test_empty_and_silent_recordings_are_taken():
    nothing = [np.zeros((0, 13), np.float32), np.zeros((50, 13), np.float32)]
    assert group_by_voice(map(timbre_of, nothing)).tolist() == [0, 0]
