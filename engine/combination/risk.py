"""Minimum Bayes risk combination: one confusion network from all members' lists and lattices."""

from collections.abc import Callable, Sequence
from itertools import zip_longest

import numpy as np

from hearwood.engine.arrays import Doubles, Flags
from hearwood.engine.combination.faults import trusted_members
from hearwood.engine.combination.members import SILENCE, Members, abstains, check_members
from hearwood.engine.combination.network import Key, WordNetwork, build_network
from hearwood.engine.combination.rover import RoverSettings, Tally
from hearwood.engine.formats.lattices import weighted_paths
from hearwood.engine.hypotheses import Hypothesis, Words

BY_POSTERIOR = RoverSettings(alpha=1)
_PATHS = 50  # at most, from one member's list or lattice


def minimum_risk(members: Members, scale: float = 1.0) -> list[Hypothesis]:
    """Return the words with the highest posterior in each slot, which are also the confidences."""
    return Tally(confusion_network(members, scale)).hypotheses(BY_POSTERIOR)


def confusion_network(
    members: Members,
    scale: float = 1.0,
    key: Key = str,
    rewrite: Callable[[Hypothesis], Hypothesis] = lambda heard: heard,
) -> WordNetwork:
    """Line up the members' paths, each after `rewrite`. Members weigh the same.

    Within a member, a path weighs as its posterior to the power of `scale`.
    """
    check_members(members)
    trusted: Flags = trusted_members(
        [[tuple(map(key, rewrite(h).words)) for h in own] for own in members]
    )
    utterances = [
        _pooled(
            [
                path
                for heard, heeded in zip(inputs, flags, strict=True)
                if heeded
                for path in _paths(heard, scale)
            ],
            rewrite,
        )
        for inputs, flags in zip(zip(*members, strict=True), trusted.T, strict=True)
    ]
    absent = Hypothesis(()), 0.0
    columns = list(zip_longest(*utterances, fillvalue=absent)) or [(absent,) * len(utterances)]
    weights: Doubles = np.array([[weight for _, weight in column] for column in columns])
    return build_network([[path for path, _ in column] for column in columns], key, weights)


def _paths(heard: Hypothesis, scale: float) -> list[tuple[Hypothesis, float]]:
    if heard.lattice:
        return weighted_paths(heard.lattice, _PATHS, scale)
    if not heard.nbest:
        return (
            []
            if abstains(heard)
            else [(Hypothesis(heard.words, heard.times, rough_times=heard.rough_times), 1)]
        )
    entries = sorted(heard.nbest, key=lambda each: -each.posterior)[:_PATHS]
    weights = [(each.posterior / entries[0].posterior) ** scale for each in entries]
    total = sum(weights)
    return [
        (Hypothesis(each.words, heard.times if each.words == heard.words else None), weight / total)
        for each, weight in zip(entries, weights, strict=True)
    ]


def _pooled(
    paths: Sequence[tuple[Hypothesis, float]], rewrite: Callable[[Hypothesis], Hypothesis]
) -> list[tuple[Hypothesis, float]]:
    """Make one path of those with the same words, with the times of the heaviest that has any."""
    pooled: dict[Words, tuple[Hypothesis, float]] = {}
    for path, weight in sorted(
        paths, key=lambda p: (not p[0].times, p[0].rough_times, -p[1], p[0].times or ())
    ):
        path = rewrite(path)
        path = path if path.words else SILENCE
        first, total = pooled.get(path.words, (path, 0.0))
        pooled[path.words] = first, total + weight
    return list(pooled.values())
