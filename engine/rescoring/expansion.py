"""Split a lattice's nodes by the words that lead to them, as far as it can matter."""

import numpy as np

from hearwood.engine.arrays import Doubles, Ints, Longs
from hearwood.engine.decoding.lattice import Lattice
from hearwood.engine.kernels import inner_kernel, tight_kernel
from hearwood.engine.language.ngram import START
from hearwood.engine.language.tables import Rows

SILENT = -1  # the word of an arc that leaves the history as it is


def expand(
    lattice: Lattice, words: Ints, scores: Doubles, order: int, beam: float, most: int
) -> tuple[Lattice, Rows, Ints]:
    """Return a lattice with the same paths, each arc's history, and each arc's word.

    `words` and `scores` are the arcs'. A node gets up to `most` histories, of the paths that score
    within `beam` of the best. Any other path goes on with the history most like its own.
    """
    nodes = int(lattice["target"][-1]) + 1
    sources, targets = lattice["source"].copy(), lattice["target"].copy()
    histories = np.empty((nodes * most + 1, max(order - 1, 1)), np.uint32)
    histories[0] = START
    first, forward = np.zeros(nodes + 1, np.int64), np.empty(len(histories))
    best, found = np.full((2, nodes), -np.inf), np.empty((len(lattice) * most, 3), np.int32)
    size = _expand(
        sources, targets, words, scores, float(beam), most, best, first, histories, forward, found
    )
    arcs, starts, ends = found[np.argsort(found[:size, 2], kind="stable")].T
    expanded = lattice[arcs]
    expanded["source"], expanded["target"] = starts, ends
    return expanded, histories[starts, : order - 1], words[arcs]


@inner_kernel
def _follow(histories: Rows, state: int, word: int) -> None:
    """Put the history after a word in the last row, which is spare."""
    moved = word != SILENT
    histories[-1, 0] = word
    for back in range(moved, histories.shape[1]):
        histories[-1, back] = histories[state, back - moved]


@inner_kernel
def _nearest(histories: Rows, forward: Doubles, begin: int, end: int) -> tuple[int, int]:
    """Return the likeliest state that shares the most words with the spare row, and how many."""
    nearest, longest = begin, -1
    for state in range(begin, end):
        shared = 0
        while shared < histories.shape[1] and histories[state, shared] == histories[-1, shared]:
            shared += 1
        if shared > longest or (shared == longest and forward[state] > forward[nearest]):
            nearest, longest = state, shared
    return nearest, longest


@inner_kernel
def _offer(histories: Rows, forward: Doubles, begin: int, end: int, room: int, score: float) -> int:
    """Keep the spare row if it is among a node's best, and return where the node's states end."""
    place, shared = _nearest(histories, forward, begin, end)
    if shared < histories.shape[1]:
        if end - begin < room:
            forward[end] = -np.inf
            place, end = end, end + 1
        for other in range(begin, end):
            place = other if forward[other] < forward[place] else place
    if score >= forward[place]:
        forward[place] = score
        for back in range(histories.shape[1]):
            histories[place, back] = histories[-1, back]
    return end


@tight_kernel
def _expand(
    sources: Ints,
    targets: Ints,
    words: Ints,
    scores: Doubles,
    beam: float,
    most: int,
    best: Doubles,
    first: Longs,
    histories: Rows,
    forward: Doubles,
    found: Ints,
) -> int:
    behind, ahead = best[0], best[1]  # the best score from the start to a node, and on to the end
    behind[0] = ahead[-1] = 0
    for arc in range(len(sources)):
        behind[targets[arc]] = max(behind[targets[arc]], behind[sources[arc]] + scores[arc])
    for arc in range(len(sources) - 1, -1, -1):
        ahead[sources[arc]] = max(ahead[sources[arc]], scores[arc] + ahead[targets[arc]])
    forward[0], first[1], size, after = 0, 1, 0, 0
    for node in range(1, len(ahead)):
        entering = after
        while after < len(targets) and targets[after] == node:
            after += 1
        begin = end = first[node]
        room = most if node < len(ahead) - 1 else 1
        least = min(behind[node], ahead[0] - beam - ahead[node])
        for arc in range(entering, after):
            for state in range(first[sources[arc]], first[sources[arc] + 1]):
                if forward[state] + scores[arc] >= least:
                    _follow(histories, state, words[arc])
                    end = _offer(histories, forward, begin, end, room, forward[state] + scores[arc])
        first[node + 1] = end
        for arc in range(entering, after):
            for state in range(first[sources[arc]], first[sources[arc] + 1]):
                _follow(histories, state, words[arc])
                found[size, 0], found[size, 1] = arc, state
                found[size, 2] = _nearest(histories, forward, begin, end)[0]
                size += 1
    return size
