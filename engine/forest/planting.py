"""Which trees a text's forest has, and what each is grown from."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from hearwood.engine.forest.corpus import Counted
from hearwood.engine.forest.exchange import entropy_table
from hearwood.engine.forest.files import Nursery
from hearwood.engine.forest.growth import Tree, grow_tree
from hearwood.engine.forest.pouring import MOST_VISITS
from hearwood.engine.forest.settings import ForestSettings
from hearwood.engine.forest.steps import STEP, Rules
from hearwood.engine.language.levels import COUNT
from hearwood.engine.language.tables import Rows, rows_of, sum_rows
from hearwood.engine.language.text import is_whole, shortened
from hearwood.storage.artefacts import fingerprint
from hearwood.storage.blockfiles import BlockFile, write_blocks
from hearwood.storage.swap import Swap

_VERSION = 1  # of the way trees are grown
_SMALLEST = (64, 128, 256)  # trees take turns, so that the forest has counts at every scale
_SWEEPS = 3  # more make no better a forest
_EVENTS = "events of a forest"


class Planting:
    """The trees of one text. Each depends on its number, but not on how many there are."""

    def __init__(
        self, text: Counted, held: Rows, settings: ForestSettings, seed: int, swap: Swap
    ) -> None:
        self._settings, self._seed, self._swap = settings, seed, swap
        self._size, self._discounts = text.clean.size, text.clean.discounts[-1]
        self._orders = [settings.order] if settings.plain else range(settings.order, 1, -1)
        self._held = {
            order: self._held_rows(text, held, order) for order in self._orders[: settings.trees]
        }
        self._events = {order: text.clean.levels[order - 1].blocks for order in self._held}
        self._grounds = {
            order: fingerprint(_VERSION, text.digest, order, rows, settings.plain, settings.sample)
            for order, rows in self._held.items()
        }

    def name(self, number: int) -> tuple[str, int]:
        """Return a tree's key and order."""
        order = self._orders[number % len(self._orders)]
        return fingerprint(self._grounds[order], self._seed, number), order

    def move_to(self, path: Path) -> None:
        """Read the events from a file from now on, since other machines cannot reach the swap."""
        write_blocks(path, _EVENTS, {}, {str(n): rows_of(each) for n, each in self._events.items()})
        with closing(BlockFile(path, _EVENTS)) as file:
            self._events = {order: file.blocks(str(order)) for order in self._events}

    def provide(self, number: int, nursery: Nursery, pulse: Callable[[], None]) -> Path:
        return nursery.provide(*self.name(number), partial(self._grow, number, pulse))

    def _grow(self, number: int, pulse: Callable[[], None]) -> Tree:
        settings, (_, order) = self._settings, self.name(number)
        random = np.random.default_rng([self._seed % 2**64, number])
        seed, events = int(random.integers(2**63)), self._events[order]
        if settings.plain or settings.sample < 1:

            def chosen(rows: Rows) -> Rows:
                keep = is_whole(rows, order) | (not settings.plain)
                return rows.compress(keep & (random.random(len(rows)) < settings.sample), axis=0)

            events = [self._swap.put(chosen(rows)) for rows in rows_of(events)]
        else:
            events = list(events)
        smallest = _SMALLEST[number // len(self._orders) % len(_SMALLEST)]
        rules = Rules(settings.plain, smallest, _SWEEPS, self._discounts, entropy_table())
        limit = smallest * STEP ** (MOST_VISITS - 1)
        return grow_tree(
            events, self._held[order], self._size, seed, limit, rules, self._swap, pulse
        )

    def _held_rows(self, text: Counted, held: Rows, order: int) -> Rows:
        """Return rows as `steps` describes them: those that prune, or that are to be folded."""
        clean, folded = text.clean, text.folded
        counted = sum_rows(np.column_stack([shortened(held, order), np.ones(len(held), np.uint32)]))
        ngrams = counted[:, :-1]
        lower = clean.probabilities(ngrams, order - 1).astype(np.float32)
        after, before = (
            each.levels[order - 1].look_up(ngrams)[:, COUNT] for each in (folded, clean)
        )
        rows = np.column_stack([ngrams, lower.view(np.uint32), counted[:, -1], after - before])
        return rows[is_whole(rows, order) if self._settings.plain else after > before]
