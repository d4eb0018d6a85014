"""Fit the weights of growing forests on held-out text, and follow their perplexity."""

from collections.abc import Sequence

import numpy as np

from hearwood.engine.arrays import Doubles
from hearwood.engine.forest.blending import USUAL, Evidence, history_visits
from hearwood.engine.forest.corpus import Corpus, Counted
from hearwood.engine.forest.growth import Tree
from hearwood.engine.forest.model import Leaves
from hearwood.engine.forest.pouring import pour
from hearwood.engine.language.kneser_ney import KneserNey
from hearwood.engine.language.tables import Rows
from hearwood.storage.swap import Swap

_FINAL_STEPS, _PASSING_STEPS = 100, 8
_MIXING_STEPS = 50


class _Probe:
    """What one forest says of some n-grams."""

    def __init__(
        self, model: KneserNey, ngrams: Rows, blends: bool, folded: bool, swap: Swap
    ) -> None:
        self._ngrams, self._size, self._folded = ngrams, model.size, folded
        self.kneser_ney = model.probabilities(ngrams)
        self.said: Evidence | Leaves
        if blends:
            self.said = Evidence(model.probabilities(ngrams, 1), model.order, swap)
            for order in range(2, model.order + 1):
                self.said.add(order, history_visits(model.look_up(ngrams, order)), False)
        else:
            self.said = Leaves(model, ngrams, folded)

    def add(self, tree: Tree) -> None:
        if isinstance(self.said, Leaves):
            self.said.add(tree)
        else:
            self.said.add(tree.order, pour(tree, self._ngrams, self._size, self._folded), True)

    def probabilities(self, weights: Doubles) -> Doubles:
        if isinstance(self.said, Leaves):
            return self.said.probabilities()
        return self.said.probabilities(weights)


class Tuner:
    """Held-out text meets the counts that lack it, and test text the counts as they will be."""

    def __init__(self, corpus: Corpus, blends: bool, swap: Swap) -> None:
        held = corpus.tuning

        def probes(text: Counted) -> tuple[_Probe, _Probe]:
            tuning = _Probe(text.clean, held, blends, False, swap)
            return tuning, _Probe(text.folded, corpus.test, blends, True, swap)

        self._probes = [probes(text) for text in corpus.texts]
        self._usual = np.stack([USUAL] * (held.shape[1] - 1))
        self._weights = [self._usual for _ in self._probes]
        lines = [[probe.kneser_ney for probe in pair] for pair in self._probes]
        self.shares, self.kneser_ney = _interpolated(lines)
        self.forest = self.kneser_ney

    def add(self, text: int, tree: Tree) -> None:
        for probe in self._probes[text]:
            probe.add(tree)

    def fit(self, final: bool) -> None:
        """Update the weights, `shares` and the held-out and test perplexities in `forest`.

        The final fit starts afresh, so that it does not depend on those that went before.
        """
        for text, (held, _) in enumerate(self._probes):
            if isinstance(held.said, Evidence):
                start, steps = (
                    (self._usual, _FINAL_STEPS) if final else (self._weights[text], _PASSING_STEPS)
                )
                self._weights[text] = held.said.fit(start, steps)
        pairs = zip(self._probes, self._weights, strict=True)
        said = [[probe.probabilities(weights) for probe in pair] for pair, weights in pairs]
        self.shares, self.forest = _interpolated(said)

    def weights(self, text: int) -> Doubles | None:
        said = self._probes[text][0].said
        return said.per_tree(self._weights[text]) if isinstance(said, Evidence) else None


def _interpolated(said: Sequence[Sequence[Doubles]]) -> tuple[list[float], list[float | None]]:
    """Fit shares to each text's held-out and test probabilities; return both perplexities too."""
    held, test = (np.array(each) for each in zip(*said, strict=True))
    shares = np.full(len(said), 1 / len(said))
    for _ in range(_MIXING_STEPS * (len(said) > 1)):
        # One made-up token for each text keeps every share above zero.
        shares = shares * (held @ (1 / (shares @ held))) + 1
        shares /= shares.sum()
    figures = [float(np.exp(-np.log(shares @ p).mean())) if p.size else None for p in (held, test)]
    return shares.tolist(), figures
