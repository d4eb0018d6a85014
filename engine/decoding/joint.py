"""Scoring one lattice with several acoustic models at once, each with a share fitted on dev."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TypeVar

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.optimize import minimize

from hearwood.engine.arrays import Doubles, Floats, chances, offsets_of
from hearwood.engine.decoding.lattice import Lattice, Weights
from hearwood.engine.decoding.paths import arc_scores, best_paths

T = TypeVar("T")
_PATHS = 50
# The word errors that a squared unit of share must save. That rules a small dev set only.
_PULL = 30.0
# A member with less costs as much time as any other, and changes next to nothing.
_LEAST_SHARE = 0.04


@dataclass(frozen=True)
class Joint:
    """The members' `shares` of the acoustic score sum to one."""

    shares: Doubles
    weights: Weights


def with_a_share(members: Sequence[T], shares: Doubles) -> tuple[list[T], Doubles]:
    """Leave out the members that need not be asked."""
    return list(compress(members, shares)), shares[shares > 0]


def mixed(lattice: Lattice, scores: Floats, shares: Doubles) -> Lattice:
    """Return the lattice with the weighted sum of (members, arcs) acoustic scores."""
    lattice = lattice.copy()
    lattice["acoustic"] = shares @ scores
    return lattice


def contenders(lattice: Lattice, scores: Floats, reference: Sequence[int], joint: Joint) -> Doubles:
    """Return a row for each of the best paths: members' weighted scores, all the rest, errors."""
    if not len(lattice):
        return np.zeros((1, len(scores) + 2))
    acoustic = scores / joint.weights.lm_weight
    rest = arc_scores(mixed(lattice, scores, 0 * joint.shares), joint.weights)
    columns, words = np.vstack([acoustic, rest]), lattice["word"]
    rows = [
        (
            *columns[:, path].sum(axis=1),
            Levenshtein.distance(reference, _said(words[path].tolist())),
        )
        for path in best_paths(lattice, joint.shares @ acoustic + rest, _PATHS)
    ]
    return np.subtract(rows, rows[0])


def fit_shares(utterances: Sequence[Doubles], usual: Doubles) -> Doubles:
    """Minimise the expected errors of each utterance's `contenders`, pulled towards `usual`."""
    rows, sizes = np.concatenate(utterances), [len(each) for each in utterances]
    offsets, acoustic, rest, errors = offsets_of(sizes), rows[:, :-2], rows[:, -2], rows[:, -1]

    def cost(shares: Doubles) -> tuple[float, Doubles]:
        posteriors = chances(acoustic @ shares + rest, offsets)
        expected, away = np.add.reduceat(posteriors * errors, offsets[:-1]), shares - usual
        slopes = (posteriors * (errors - np.repeat(expected, sizes))) @ acoustic
        return expected.sum() + _PULL * away @ away, slopes + 2 * _PULL * away

    found: Doubles = minimize(cost, usual, jac=True, bounds=[(1e-6, None)] * len(usual)).x
    found[found < _LEAST_SHARE * found.max()] = 0
    return np.round(found / float(found.sum()), 4)


def _said(words: list[int]) -> list[int]:
    return [word for word in words if word]
