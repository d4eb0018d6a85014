"""Tiny random recognisers, and a search that tries everything, to check the fast ones against."""

from functools import cache

import numpy as np

from hearwood.engine.acoustic.dictionary import FIRST, LAST, PAUSE, context_shape, number_words
from hearwood.engine.acoustic.mixtures import Mixtures
from hearwood.engine.arrays import offsets_of
from hearwood.engine.decoding.decoder import Decoder, Limits
from hearwood.engine.decoding.lattice import Weights
from hearwood.engine.decoding.lexical_tree import build_lexical_tree
from hearwood.engine.decoding.paths import read_hypothesis
from hearwood.engine.language.kneser_ney import train_kneser_ney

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


WIDE = Limits(beam=500, max_active=20_000, lattice_beam=8)


class Case:
    def __init__(self, seed, frames=None, limits=WIDE):
        rng = np.random.default_rng(seed)
        self.dictionary = random_dictionary(rng)
        words = self.dictionary.words[1:]
        text = [list(rng.choice(words, rng.integers(1, 5))) for _ in range(6)]
        self.lm = train_kneser_ney(text, 1 + seed % 4, words)
        self.tying = random_tying(rng)
        frames = frames or rng.integers(6, 17)
        self.scores = rng.normal(-50, 4, (frames, STATES)).astype(np.float32)
        self.weights = Weights(rng.uniform(1, 5), rng.uniform(-2, 1), 0.7)
        lexical = build_lexical_tree(self.dictionary, self.lm)
        self.decoder = Decoder(lexical, self.tying, self.weights, limits)

    def lattice(self):
        return self.decoder.decode(np.array_split(self.scores, 3), len(self.scores))

    def hypothesis(self, nbest=5):
        return read_hypothesis(self.lattice(), self.weights, self.dictionary.words, nbest)

    def everything(self):
        """Map each word sequence to its best total score, and that path's acoustic score."""
        found = {}
        for prons in pron_sequences(self.dictionary, len(self.scores)):
            states = states_of(prons, self.dictionary, self.tying)
            acoustic = best_segmentation(states, self.scores)
            words = words_of(prons, self.dictionary)
            rest = self.dictionary.pron_logp[list(prons)].sum()
            rest -= self.weights.word_penalty * len(words)
            scored = acoustic / self.weights.lm_weight + rest, acoustic
            found[words] = max(found.get(words, scored), scored)
        language = self.lm.score_sentences(list(found))
        return {w: (found[w][0] + lm, found[w][1]) for w, lm in zip(found, language, strict=True)}


def lattice_paths(lattice, node=0):
    if node == lattice["target"][-1]:
        return [()]
    leaving = np.flatnonzero(lattice["source"] == node)
    return [
        (arc, *rest) for arc in leaving for rest in lattice_paths(lattice, lattice["target"][arc])
    ]


def random_mixtures(rng, states, dimensions=5, most=4):
    sizes = rng.integers(1, most + 1, states)
    weights = np.concatenate([rng.dirichlet(np.ones(size)) for size in sizes])
    shape = sizes.sum(), dimensions
    arrays = weights, rng.normal(size=shape), rng.uniform(0.5, 2, shape)
    return Mixtures(offsets_of(sizes).astype("i4"), *(array.astype("f4") for array in arrays))
