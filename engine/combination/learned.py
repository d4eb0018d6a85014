"""Learned combination: fit on a dev set how far to trust each word of a word network.

A first round of choosers weighs each candidate against a path taken by vote. A second round sees
the first one's beliefs about the neighbouring slots, which keeps phrases together.
"""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from hearwood.engine.arrays import Doubles, Flags, Floats, Ints, Longs, chances
from hearwood.engine.combination import evidence
from hearwood.engine.combination.candidates import Candidates
from hearwood.engine.combination.chooser import Choices, fit_chooser
from hearwood.engine.combination.evidence import Feature
from hearwood.engine.combination.gaps import NOTHING
from hearwood.engine.combination.members import RowScorer
from hearwood.engine.combination.memory import Outcomes, Phrases, Text, nearby_parts, text_of
from hearwood.engine.combination.network import WordNetwork
from hearwood.engine.hypotheses import Words
from hearwood.engine.progress import Progress

_ROUNDS, _FOLDS, _PARTS = 2, 5, 20
_ODDS_OF_ALL_VOTES, _EDGE_OF_A_WORD = 5.0, 0.1  # before any learning

# Each slot's word id, or NOTHING, and its probability.
Path = tuple[Ints, Doubles]


def choose_words(
    dev: WordNetwork,
    references: Sequence[Words],
    network: WordNetwork,
    scorer: RowScorer | None = None,
    progress: Progress | None = None,
) -> tuple[Path, Path]:
    """Return the path through `network`, and a cross-validated one through `dev`.

    Both have the same members in the same order. The references are in the networks' keys.
    """
    progress = progress or Progress()
    sides = [_Side(dev, 0), _Side(network, 1)]
    taught = sides[0]
    truth, said, said_slots = taught.found.truth(references)
    right = truth[taught.found.slot] == taught.found.word
    # Whole stretches are held out together, since neighbours share their speaker and subject.
    taught.parts = np.arange(len(truth)) * _PARTS // max(1, len(truth))
    if right.any() and len(sides[1].found.word):
        written = Phrases(
            [text_of(taught.found, said, taught.parts[said_slots], np.ones(len(said.ids)))]
        )
        for round_number in progress.steps(range(_ROUNDS)):
            agreed = Phrases([side.text() for side in sides])
            outcomes = Outcomes(taught.found, taught.path()[0], right, taught.parts)
            features = [side.features(written, agreed, outcomes, scorer) for side in sides]
            _learn(sides, features, right, round_number, progress)
    held_out, path = (side.path() for side in sides)
    # Where all members agree, they are as sure as they were right on dev.
    unanimous = np.delete(truth == held_out[0], taught.found.disputed)
    agreeing = np.delete(np.arange(len(path[1])), sides[1].found.disputed)
    path[1][agreeing] = (unanimous.sum() + 1) / (len(unanimous) + 2)
    # The choosers take it that one candidate is right, which holds less often for a weak winner.
    path[1][sides[1].found.disputed] = _calibrated(
        path[1][sides[1].found.disputed], held_out, truth, taught.found.disputed
    )
    return path, held_out


class _Side:
    """The dev set or the set to be combined, with the present belief in each candidate."""

    def __init__(self, network: WordNetwork, number: int) -> None:
        self.found = found = Candidates(network)
        self.parts = np.full(len(network.words), -1, np.int64)
        self.prior = _ODDS_OF_ALL_VOTES * found.share + np.float32(_EDGE_OF_A_WORD) * (
            found.word != NOTHING
        )
        self.chances = chances(self.prior, found.offsets)
        self._nearby = nearby_parts(found, number)
        self._fixed: list[Feature] = []

    def path(self) -> Path:
        return self.found.path(self.chances)

    def text(self) -> Text:
        words, sure = self.path()
        spoken = words != NOTHING
        sequences = self.found.network.sequences(words)
        return text_of(self.found, sequences, self._nearby[spoken], sure[spoken] ** 4)

    def features(
        self, written: Phrases, agreed: Phrases, outcomes: Outcomes, scorer: RowScorer | None
    ) -> Floats:
        found, path = self.found, self.path()[0]
        self._fixed = self._fixed or [*evidence.votes(found), *evidence.spelling(found)]
        columns: Iterator[Feature] = chain(
            self._fixed,
            [np.log(self.chances + 1e-3)],
            evidence.records(found, self.chances),
            evidence.fit_with_neighbours(found, path),
            evidence.language(found, path, scorer) if scorer else (),
            written.features(found, path, self.parts),
            agreed.features(found, path, self._nearby),
            outcomes.features(found, path, self.parts),
        )
        return np.stack([column.astype(np.float32) for column in columns], axis=1)


def _learn(
    sides: Sequence[_Side], features: Sequence[Floats], right: Flags, seed: int, progress: Progress
) -> None:
    """Update both sides' chances. A slot of dev is judged by the chooser that did not see it."""
    taught, other = sides
    mean, spread = features[0].mean(axis=0), features[0].std(axis=0)
    varying = spread > 1e-4
    dev, rest = (
        Choices(
            np.ascontiguousarray(((own - mean)[:, varying] / spread[varying]).clip(-6, 6)),
            side.prior,
            side.found.offsets,
        )
        for side, own in zip(sides, features, strict=True)
    )
    folds: Longs = taught.parts[taught.found.disputed] % _FOLDS
    solvable = np.add.reduceat(right, dev.offsets[:-1]) > 0
    held_out, summed = dev.prior.copy(), np.zeros_like(rest.prior)
    for fold in progress.steps(range(_FOLDS)):
        seen, unseen = (
            np.flatnonzero(solvable & which) for which in (folds != fold, folds == fold)
        )
        chooser = fit_chooser(dev, right, seen, unseen, seed=_FOLDS * seed + fold)
        own = np.flatnonzero(folds == fold)
        held_out[dev.rows_of(own)[0]] = chooser.log_odds(dev.only(own))
        summed += chooser.log_odds(rest)
    taught.chances = chances(held_out, dev.offsets)
    other.chances = chances(summed / np.float32(_FOLDS), rest.offsets)


def _calibrated(sure: Doubles, held_out: Path, truth: Ints, disputed: Longs) -> Doubles:
    """Map beliefs to how often such a word was right on dev."""
    spoken = disputed[held_out[0][disputed] != NOTHING]
    ranked = spoken[np.argsort(held_out[1][spoken])]
    if len(ranked) < 100:
        return sure
    bins = np.array_split(ranked, min(20, len(ranked) // 50))
    rates = [((held_out[0] == truth)[own].sum() + 0.5) / (len(own) + 1) for own in bins]
    return np.interp(sure, [held_out[1][own].mean() for own in bins], np.maximum.accumulate(rates))
