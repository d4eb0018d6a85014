from collections import Counter

import numpy as np
import pytest

from hearwood.engine.language.levels import count_ngrams
from hearwood.engine.language.tables import distinct, rows_of
from hearwood.storage.swap import open_swap


@pytest.mark.parametrize("budget", [1 << 16, 1 << 30])
@pytest.mark.parametrize(("order", "largest"), [(1, 50), (3, 9), (6, 2**32 - 1)])
def test_counts_equal_a_dictionarys_within_any_budget(tmp_path, budget, order, largest):
    rng = np.random.default_rng(order)
    rows = rng.choice(rng.integers(largest, size=12), (12_000, order + 1)).astype(np.uint32)
    rows[:, -1] = rng.integers(1, 5, len(rows))
    expected = Counter()
    for *ngram, count in rows.tolist():
        expected[tuple(ngram)] += count
    with open_swap(budget, 1, tmp_path) as swap:
        counts = count_ngrams(np.split(rows, 80), order, swap)
        found = np.concatenate(list(rows_of(counts.blocks))).tolist()
        asked, places = distinct(rows[:500, :-1].copy())
        looked_up = counts.look_up(asked)[places, 0].tolist()
    assert found == [[*ngram, count] for ngram, count in sorted(expected.items())]
    assert looked_up == [expected[tuple(ngram)] for ngram in rows[:500, :-1].tolist()]


def test_swap_moves_the_oldest_blocks_out_and_frees_dropped_ones(tmp_path):
    with open_swap(100_000, 1, tmp_path) as swap:
        blocks = [swap.put(np.full(1000, i)) for i in range(20)]
        assert swap.use.size == swap.use.written == 15 * 8000
        assert [block.read()[-1] for block in blocks] == list(range(20))
        assert swap.use.read == 15 * 8000
        blocks.clear()
        swap.put(np.zeros(1))
        assert swap.use.size == 0
    assert not list(tmp_path.iterdir())
