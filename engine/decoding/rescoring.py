"""Giving a lattice the scores of another language model or acoustic model."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Protocol

import numpy as np

from hearwood.engine.acoustic.alignment import align
from hearwood.engine.acoustic.dictionary import PAUSE, Dictionary
from hearwood.engine.acoustic.model import AcousticModel
from hearwood.engine.acoustic.transcript_graph import word_graph
from hearwood.engine.arrays import Floats, Ints, Longs, offsets_of
from hearwood.engine.decoding.lattice import Lattice
from hearwood.engine.language.ngram import END, UNKNOWN


class LanguageModel(Protocol):
    """Scores batches of words in context. A state stands for all that matters of a history."""

    @property
    def start(self) -> int: ...

    @property
    def word_ids(self) -> Mapping[str, int]: ...

    def score(self, states: Ints, words: Ints) -> tuple[Floats, Ints]: ...


class LanguageRescorer:
    """Replaces language scores, in lattices whose word ids refer to `words`."""

    def __init__(self, model: LanguageModel, words: Sequence[str]) -> None:
        self._model = model
        self._ids = np.array([model.word_ids.get(word, UNKNOWN) for word in words], np.int32)

    def __call__(self, lattice: Lattice) -> Lattice:
        """Split nodes until each has one history, and score every arc in its own."""
        if not len(lattice):
            return lattice
        ending = lattice["target"] == lattice["target"][-1]
        words = np.where(ending, np.int32(END), self._ids[lattice["word"]])
        spoken = ending | (lattice["word"] != PAUSE)

        def score(states: Ints, arcs: Longs) -> tuple[Floats, Ints]:
            logp, after = self._model.score(states, words[arcs])
            return np.where(spoken[arcs], logp, 0), np.where(spoken[arcs], after, states)

        expanded, arcs, states = _expand(lattice, self._model.start, lambda *a: score(*a)[1])
        expanded["language"] = score(states, arcs)[0]
        return expanded


def rescore_acoustics(
    lattice: Lattice, model: AcousticModel, features: Floats, dictionary: Dictionary
) -> Lattice:
    """Replace acoustic scores, from (frames, dimensions) features. Words keep their times.

    The model may tie states in any way, so nodes are split until each lies between two phones.
    """
    if not len(lattice):
        return lattice
    size = len(dictionary.phones)
    firsts = dictionary.pron_phones[dictionary.first_phone[lattice["pron"]]]
    lasts = dictionary.pron_phones[dictionary.first_phone[lattice["pron"] + 1] - 1]
    lefts = np.full(lattice["target"][-1] + 1, PAUSE)
    lefts[lattice["target"]] = lasts
    # Nothing precedes the first word and nothing follows the last, so those nodes stay whole.
    leaving = lattice["source"].astype(np.int64) * size + np.where(lattice["source"], firsts, 0)
    nodes = np.append(np.unique(leaving), (len(lefts) - 1) * size)
    arcs, targets = _ranges(
        *(np.searchsorted(nodes, (lattice["target"] + i) * size) for i in (0, 1))
    )

    @cache
    def likelihood(pron: int, left: int, right: int, start: int, end: int) -> float:
        graph = word_graph(dictionary, pron, left, right)
        found = align(model, graph, features[start:end], beams=(np.inf,))
        return found.likelihood if found else 0.0

    split = lattice[arcs]
    contexts = (
        split["pron"],
        lefts[split["source"]],
        nodes[targets] % size,
        split["start"],
        split["end"],
    )
    spoken = targets < len(nodes) - 1
    split["acoustic"][spoken] = [*map(likelihood, *(each[spoken].tolist() for each in contexts))]
    split["source"], split["target"] = np.searchsorted(nodes, leaving[arcs]), targets
    return split[np.argsort(targets, kind="stable")]


def _expand(
    lattice: Lattice, start: int, follow: Callable[[Ints, Longs], Ints]
) -> tuple[Lattice, Longs, Ints]:
    """Pair nodes with the states that reach them, a word's distance from the start at a time.

    Returns the new lattice, and for each of its arcs the old arc and the state at its source.
    """
    final = lattice["target"][-1]
    by_source = np.argsort(lattice["source"], kind="stable")
    first = np.searchsorted(lattice["source"][by_source], np.arange(final + 2))
    seen = frontier = np.array([start], np.int64)
    found = []
    while len(frontier):
        owners, places = _ranges(first[frontier >> 32], first[(frontier >> 32) + 1])
        arcs, sources = by_source[places], frontier[owners]
        nodes = lattice["target"][arcs].astype(np.int64)
        targets = nodes << 32 | follow(sources.astype(np.int32), arcs) * (nodes != final)
        found.append(np.stack([arcs, sources, targets]))
        frontier = np.setdiff1d(targets, seen)
        seen = np.append(seen, frontier)
    columns = np.hstack(found)
    arcs, sources, targets = columns[:, np.argsort(columns[2], kind="stable")]
    expanded = lattice[arcs]
    expanded["source"], expanded["target"] = np.searchsorted(np.sort(seen), [sources, targets])
    return expanded, arcs, sources.astype(np.int32)


def _ranges(starts: Longs, ends: Longs) -> tuple[Longs, Longs]:
    """Return all the numbers of some ranges: which range each is from, and the numbers."""
    owners = np.repeat(np.arange(len(starts)), ends - starts)
    return owners, np.arange(len(owners)) + (starts - offsets_of(ends - starts)[:-1])[owners]
