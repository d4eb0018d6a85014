"""Tiny random recognisers, and a search that tries everything, to check the fast ones against."""

from functools import cache

import numpy as np

from hearwood.engine.acoustic.dictionary import FIRST, LAST, PAUSE, context_shape, number_words

PHONES = ("<sil>", "a", "b", "c")
STATES = 14


def random_dictionary(rng, size=4):
    """Few phones and short words make shared prefixes, homophones and one-phone words common."""

    def pron():
        return tuple(rng.choice(PHONES[1:], rng.integers(1, 4)))

    lexicon = {f"w{i}": sorted({pron() for _ in range(rng.integers(1, 3))}) for i in range(size)}
    return number_words(lexicon, PHONES)


def random_tying(rng):
    tying = rng.integers(3, STATES, context_shape(len(PHONES))).astype(np.int32)
    # Some following phones are tied, as a tree would tie them.
    tying[:, :, :, 2] = tying[:, :, :, rng.integers(4)]
    tying[PAUSE] = [0, 1, 2]
    tying[1, 0, 0, 0, 0] = STATES - 1
    return tying


def states_of(prons, dictionary, tying):
    units = [
        (phone, FIRST * (i == 0) + LAST * (i == len(dictionary.prons[pron]) - 1))
        for pron in prons
        for i, phone in enumerate(dictionary.prons[pron])
    ]
    phones = [PAUSE, *(phone for phone, _ in units), PAUSE]
    return [s for i, unit in enumerate(units) for s in tying[(*unit, phones[i], phones[i + 2])]]


def best_segmentation(states, scores):
    """Return the best score of giving every state, in order, at least one frame."""
    best = np.full(len(states) + 1, -np.inf)
    best[0] = 0
    for row in scores.astype(float):
        best = np.append(-np.inf, np.maximum(best[:-1], best[1:]) + row[states])
    return best[-1]


def pron_sequences(dictionary, frames):
    """Return every sequence of pronunciations and pauses that fits into the frames."""

    @cache
    def within(phones):
        fitting = [p for p, pron in enumerate(dictionary.prons) if len(pron) <= phones]
        return [
            (),
            *((p, *rest) for p in fitting for rest in within(phones - len(dictionary.prons[p]))),
        ]

    return within(frames // 3)[1:]


def words_of(prons, dictionary):
    return tuple(dictionary.words[dictionary.pron_words[p]] for p in prons if p != PAUSE)
