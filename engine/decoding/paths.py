"""What is read off a lattice: the best distinct word sequences, and how sure each word is."""

from collections.abc import Sequence

import numpy as np

from hearwood.engine.acoustic.mfcc import FRAMES_PER_SECOND
from hearwood.engine.arrays import Doubles, Index, Ints, Longs, Records
from hearwood.engine.decoding.lattice import Lattice, Weights
from hearwood.engine.hypotheses import Alternative, Hypothesis
from hearwood.engine.kernels import tight_kernel

# A way to a node: its last arc, its rank at that arc's source, and a hash of its words.
_WAY = np.dtype([("score", "f8"), ("words", "u8"), ("arc", "i4"), ("rank", "i4")], align=True)
# The hash of no words. It must be far from every word id, or one would cancel it.
_NO_WORDS = 0x2545F4914F6CDD1D
# Homophones tie exactly. This makes every member prefer the same one, the dictionary's first.
_TIE_BREAK = 1e-10


def read_hypothesis(
    lattice: Lattice, weights: Weights, words: Sequence[str], nbest: int = 1, rank: int = 0
) -> Hypothesis:
    """Return a lattice's best words with times and posteriors, and up to `nbest` alternatives.

    With a `rank`, the words are those of that alternative.
    """
    if not len(lattice):
        return Hypothesis((), (), ())
    scores = arc_scores(lattice, weights)
    paths = best_paths(lattice, scores, nbest)
    taken = lattice[np.concatenate(paths)]
    starts = np.cumsum([0, *map(len, paths)])[:-1]
    totals = np.add.reduceat(scores[np.concatenate(paths)], starts)
    posteriors = np.exp(weights.posterior_scale * (totals - totals[0]))
    alternatives = tuple(
        Alternative(tuple(words[word] for word in path.tolist() if word), acoustic, language, share)
        for path, acoustic, language, share in zip(
            np.split(taken["word"], starts[1:]),
            np.add.reduceat(taken["acoustic"], starts, dtype=float).tolist(),
            np.add.reduceat(taken["language"], starts, dtype=float).tolist(),
            (posteriors / posteriors.sum()).tolist(),
            strict=True,
        )
    )
    spoken = spoken_arcs(lattice, paths[rank])
    times = (spoken[edge] / FRAMES_PER_SECOND for edge in ("start", "end"))
    return Hypothesis(
        alternatives[rank].words,
        tuple(zip(*(edges.tolist() for edges in times), strict=True)),
        tuple(word_posteriors(lattice, weights.posterior_scale * scores, spoken).tolist()),
        alternatives,
    )


def arc_scores(lattice: Lattice, weights: Weights) -> Doubles:
    scores = np.empty(len(lattice))
    _weigh(lattice, float(weights.lm_weight), float(weights.word_penalty), scores)
    return scores


def spoken_arcs(lattice: Lattice, path: Ints) -> Records:
    return lattice[path[lattice["word"][path] > 0]]


def best_paths(lattice: Lattice, scores: Doubles, count: int) -> list[Ints]:
    """Return the arcs of the best path of each of the `count` best word sequences, best first."""
    nodes = lattice["target"][-1] + 1
    ways, sizes = np.empty((nodes, count), _WAY), np.empty(nodes, np.int32)
    _best_ways(lattice, scores, ways, sizes)
    scratch = np.empty(nodes, np.int32)
    return [scratch[_follow(lattice, ways, rank, scratch) :].copy() for rank in range(sizes[-1])]


def best_words(lattice: Lattice, grid: Doubles) -> list[list[int]]:
    """Return the best word ids under each (LM weight, word penalty) row of `grid`."""
    if not len(lattice):
        return [[] for _ in grid]
    nodes = lattice["target"][-1] + 1
    ways, sizes = np.empty((nodes, 1), _WAY), np.empty(nodes, np.int32)
    words, starts = np.empty((len(grid), nodes), np.int32), np.empty(len(grid), np.int64)
    _best_words(lattice, grid, np.empty(len(lattice)), ways, sizes, words, starts)
    return [row[start:].tolist() for row, start in zip(words, starts.tolist(), strict=True)]


def word_posteriors(lattice: Lattice, scores: Doubles, spoken: Records) -> Doubles:
    """Return, for each of a path's arcs, the posterior of its word at its middle frame."""
    forward, backward = np.full((2, lattice["target"][-1] + 1), -np.inf)
    middles = (spoken["start"] + spoken["end"]) // 2
    following = np.searchsorted(middles, np.arange(lattice["end"][-1] + 1))
    posteriors = np.zeros(len(spoken))
    words = spoken["word"].copy()
    _add_posteriors(lattice, scores, forward, backward, words, following, posteriors)
    return np.minimum(posteriors, 1)


@tight_kernel
def _weigh(arcs: Records, lm_weight: float, word_penalty: float, scores: Doubles) -> None:
    for i in range(len(arcs)):
        arc = arcs[i]
        scores[i] = arc["acoustic"] / lm_weight + max(arc["language"], -1e3) + arc["lexical"]
        scores[i] -= word_penalty * (arc["word"] > 0) + _TIE_BREAK * arc["word"]


@tight_kernel
def _best_ways(arcs: Records, scores: Doubles, ways: Records, sizes: Ints) -> None:
    """Keep at each node its best ways with distinct words, in falling order."""
    for node in range(len(sizes)):
        sizes[node] = 0
    ways[0, 0]["score"], ways[0, 0]["words"], ways[0, 0]["arc"], sizes[0] = 0, _NO_WORDS, -1, 1
    most = ways.shape[1]
    for i in range(len(arcs)):
        source, target, word = arcs[i]["source"], arcs[i]["target"], np.uint64(arcs[i]["word"])
        here = ways[target]
        for rank in range(sizes[source]):
            score, words = ways[source, rank]["score"] + scores[i], ways[source, rank]["words"]
            if sizes[target] == most and score <= here[most - 1]["score"]:
                break
            if word:
                words = (words ^ words >> np.uint64(29) ^ word) * np.uint64(0x9E3779B97F4A7C15)
            place = 0
            while place < sizes[target] and here[place]["words"] != words:
                place += 1
            if place < sizes[target] and score <= here[place]["score"]:
                continue
            if place == sizes[target]:
                sizes[target] = min(most, place + 1)
                place = sizes[target] - 1
            while place and here[place - 1]["score"] < score:
                here[place] = here[place - 1]
                place -= 1
            way = here[place]
            way["score"], way["words"], way["arc"], way["rank"] = score, words, i, rank


@tight_kernel
def _follow(arcs: Records, ways: Records, rank: Index, path: Ints) -> int:
    """Fill the end of `path` with a way to the final node; return where it begins."""
    start, way = len(path), ways[-1, rank]
    while way["arc"] >= 0:
        start -= 1
        path[start] = way["arc"]
        way = ways[arcs[way["arc"]]["source"], way["rank"]]
    return start


@tight_kernel
def _best_words(
    arcs: Records,
    grid: Doubles,
    scores: Doubles,
    ways: Records,
    sizes: Ints,
    words: Ints,
    starts: Longs,
) -> None:
    for point in range(len(grid)):
        _weigh(arcs, grid[point, 0], grid[point, 1], scores)
        _best_ways(arcs, scores, ways, sizes)
        path, starts[point] = words[point], len(sizes)
        for i in range(len(path) - 1, _follow(arcs, ways, np.int64(0), path) - 1, -1):
            word = arcs[path[i]]["word"]
            if word:
                starts[point] -= 1
                path[starts[point]] = word


@tight_kernel
def _add_posteriors(
    arcs: Records,
    scores: Doubles,
    forward: Doubles,
    backward: Doubles,
    words: Ints,
    following: Longs,
    posteriors: Doubles,
) -> None:
    forward[0] = backward[-1] = 0
    for i in range(len(arcs)):
        arc = arcs[i]
        through = forward[arc["source"]] + scores[i]
        forward[arc["target"]] = np.logaddexp(forward[arc["target"]], through)
    for i in range(len(arcs) - 1, -1, -1):
        arc = arcs[i]
        onward = backward[arc["target"]] + scores[i]
        backward[arc["source"]] = np.logaddexp(backward[arc["source"]], onward)
        for k in range(following[arc["start"]], following[arc["end"]]):
            if words[k] == arc["word"]:
                posteriors[k] += np.exp(forward[arc["source"]] + onward - forward[-1])
