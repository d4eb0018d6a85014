"""sclite's alignment of word graphs: alternations, optional words, fragments and lattices.

All the pairs advance together, one anti-diagonal of their tables at a time. Costs are summed in
single precision, because sclite's rounding decides some of its ties.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hearwood.engine.arrays import Floats, offsets_of
from hearwood.engine.errors import InputError
from hearwood.engine.formats.marks import Graph, is_fragment, is_optional
from hearwood.engine.scoring import alignment as step
from hearwood.engine.scoring.encoding import Encoder

MOST_CELLS = 250_000_000
_BATCH_CELLS = 20_000_000
_NULL_COST = 0.001
_WORDLESS = -1


@dataclass(frozen=True)
class Rules:
    """Whether "(word)" may be left out, whether "wo-" matches "word", and what errors cost."""

    optional: bool = False
    fragments: bool = False
    substitution: int = step.SUBSTITUTION_COST
    gap: int = step.GAP_COST
    omission: int = 2  # of an optional word


# The steps, and the arcs of the reference's words and of the hypothesis's along them.
Route = tuple[str, list[int], list[int]]


def align_graphs(pairs: Sequence[tuple[Graph, Graph]], rules: Rules) -> Iterator[Route]:
    """Yield the cheapest route through each (reference, hypothesis) pair."""
    sizes = [_count_states(reference) * _count_states(heard) for reference, heard in pairs]
    for (reference, heard), size in zip(pairs, sizes, strict=True):
        if size > MOST_CELLS:
            raise InputError(
                f"An utterance of {len(reference):,} words against {len(heard):,} is too long for "
                "alternations, optional words or fragments. Cut it into parts of under 15,000."
            )
    begin = cells = 0
    for end, size in enumerate(sizes, 1):
        cells += size
        if cells > _BATCH_CELLS or end == len(sizes):
            yield from _Batch(pairs[begin:end], rules).routes()
            begin, cells = end, 0


def _count_states(graph: Graph) -> int:
    return 1 + 2 * len(graph) - len({target for _, target, _ in graph})


class _States:
    """Several graphs as states: a start, one after each arc, and one where two ways join."""

    def __init__(self, graphs: Sequence[Graph], rules: Rules, encoder: Encoder) -> None:
        # A state's one or two predecessors, counted within its graph, its arc and its word.
        self.rows: list[list[tuple[int, int, int, str]]] = []
        for graph in graphs:
            rows, reached = [(0, 0, -1, "")], {0: 0}
            for arc, (source, target, word) in enumerate(graph):
                rows.append((reached[source], reached[source], arc, word))
                if target in reached:
                    rows.append((reached[target], len(rows) - 1, -1, ""))
                reached[target] = len(rows) - 1
            self.rows.append(rows)
        first, second, arcs, written = zip(*(r for rows in self.rows for r in rows), strict=True)
        self.first, self.second = np.array(first), np.array(second)
        self.counts = np.array([len(rows) for rows in self.rows])
        self.offsets = offsets_of(self.counts)
        self.optional = [rules.optional and is_optional(word) for word in written]
        self.words = [
            w[1:-1] if bare else w for w, bare in zip(written, self.optional, strict=True)
        ]
        spoken = np.array([bool(word) for word in written])
        self.ids = np.where(spoken, encoder.encode([tuple(self.words)]).ids, np.int64(_WORDLESS))
        kinds = [np.array(arcs) < 0, ~spoken, np.array(self.optional)]
        self.gaps = np.select(kinds, [0, _NULL_COST, rules.omission], rules.gap).astype(np.float32)
        self.pairing = np.where(spoken, 0, np.inf).astype(np.float32)


def _completes(said: str, heard: str) -> bool:
    fragment, whole = (said, heard) if is_fragment(said) else (heard, said)
    return whole.endswith(fragment[1:]) if fragment[0] == "-" else whole.startswith(fragment[:-1])


class _Batch:
    def __init__(self, pairs: Sequence[tuple[Graph, Graph]], rules: Rules) -> None:
        encoder = Encoder()
        self._said = _States([reference for reference, _ in pairs], rules, encoder)
        self._heard = _States([hypothesis for _, hypothesis in pairs], rules, encoder)
        self._substitution = np.float32(rules.substitution)
        self._bases = offsets_of(self._said.counts * self._heard.counts)
        self._completions = set(self._find_completions()) if rules.fragments else set()

    def _find_completions(self) -> Iterator[int]:
        """Yield the pairs of word ids that match as fragment and whole, each packed in a number."""
        for pair in range(len(self._bases) - 1):
            said, heard = (
                dict(zip(side.words[own], side.ids[own].tolist(), strict=True))
                for side in (self._said, self._heard)
                for own in [slice(*side.offsets[pair : pair + 2])]
            )
            fragments = list(filter(is_fragment, heard))
            for word, number in said.items():
                for other in heard if is_fragment(word) else fragments:
                    if word and other and _completes(word, other):
                        yield number << 32 | heard[other]

    def routes(self) -> Iterator[Route]:
        costs = self._fill()
        for pair, height in enumerate(self._said.counts):
            table = costs[self._bases[pair] : self._bases[pair + 1]].reshape(height, -1)
            yield self._trace(pair, table)

    def _fill(self) -> Floats:
        said, heard = self._said, self._heard
        completions = np.array([*sorted(self._completions), np.iinfo(np.int64).max])
        costs = np.full(self._bases[-1], np.inf, np.float32)
        costs[self._bases[:-1]] = 0
        pairs, diagonals = np.arange(len(said.counts)), said.counts + heard.counts - 1
        for diagonal in range(1, diagonals.max()):
            pairs = pairs[diagonals[pairs] > diagonal]
            lowest = np.maximum(0, diagonal - heard.counts[pairs] + 1)
            sizes = np.minimum(diagonal + 1, said.counts[pairs]) - lowest
            pair = np.repeat(pairs, sizes) if len(pairs) > 1 else pairs
            i = np.arange(sizes.sum()) + np.repeat(lowest - sizes.cumsum() + sizes, sizes)
            j, base, width = diagonal - i, self._bases[pair], heard.counts[pair]
            a, b = said.offsets[pair] + i, heard.offsets[pair] + j
            row, above, left = base + i * width, base + said.first[a] * width, heard.first[b]
            wrong = said.ids[a] != heard.ids[b]
            if self._completions:
                packed = said.ids[a] << 32 | heard.ids[b]
                wrong &= completions[completions.searchsorted(packed)] != packed
            pairing = said.pairing[a] + heard.pairing[b] + wrong * self._substitution
            deleted = np.minimum(costs[above + j], costs[base + said.second[a] * width + j])
            inserted = np.minimum(costs[row + left], costs[row + heard.second[b]])
            gap = np.minimum(deleted + said.gaps[a], inserted + heard.gaps[b])
            costs[row + j] = np.minimum(costs[above + left] + pairing, gap)
        return costs

    def _trace(self, pair: int, costs: Floats) -> Route:
        said, heard = self._said, self._heard
        rows, columns = said.rows[pair], heard.rows[pair]
        steps, said_arcs, heard_arcs = [], [], []
        i, j = len(rows) - 1, len(columns) - 1
        while i or j:
            (up, other_up, arc, word), (left, other_left, own_arc, own_word) = rows[i], columns[j]
            if up != other_up:
                i = up if costs[up, j] <= costs[other_up, j] else other_up
                continue
            if left != other_left:
                j = left if costs[i, left] <= costs[i, other_left] else other_left
                continue
            a, b = said.offsets[pair] + i, heard.offsets[pair] + j
            ids = int(said.ids[a]), int(heard.ids[b])
            wrong = ids[0] != ids[1] and ids[0] << 32 | ids[1] not in self._completions
            if word and own_word and costs[up, left] + wrong * self._substitution == costs[i, j]:
                steps.append(step.SUBSTITUTED if wrong else step.CORRECT)
                said_arcs.append(arc)
                heard_arcs.append(own_arc)
                i, j = up, left
            elif j and costs[i, left] + heard.gaps[b] == costs[i, j]:
                if own_word:
                    steps.append(step.ADDED if heard.optional[b] else step.INSERTED)
                    heard_arcs.append(own_arc)
                j = left
            else:
                if word:
                    steps.append(step.OMITTED if said.optional[a] else step.DELETED)
                    said_arcs.append(arc)
                i = up
        return "".join(reversed(steps)), said_arcs[::-1], heard_arcs[::-1]
