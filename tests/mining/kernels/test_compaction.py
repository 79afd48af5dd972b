"""Compacted frames are read back, and compared with rows that were merged in plain Python."""

from collections import Counter

import pytest

from mrtool.mining.kernels import state
from tests.support.search_driver import KernelSearch, dense_baskets, project_baskets, total_weights

pytestmark = pytest.mark.oracle


def bits_for(weights):
    """Return the rows that take a bit: one for each power of two in each weight."""
    return Counter(
        (1 << power, items)
        for items, weight in weights.items()
        for power in range(weight.bit_length())
        if weight & (1 << power)
    )


def test_equal_rows_are_merged():
    baskets = dense_baskets(0, 6000, 14, 0.6)
    search = KernelSearch(baskets, state.ALL, 200)
    n_compacted = 0
    for depth in search.pauses():
        if depth != 2 or search.frame(2)[state.N_CANDIDATES] < 2:
            continue
        if search.frame(2)[state.N_WORDS] < search.frame(1)[state.N_WORDS]:
            n_compacted += 1
            frame = search.read_frame(2)
            rows = project_baskets(baskets, frame.itemset, frame.candidates)
            assert Counter(search.read_bitsets(2)) == bits_for(total_weights(rows, min_length=1))
    assert n_compacted > 0


def test_the_closed_search_keeps_the_barred_items_that_all_merged_rows_have():
    baskets = dense_baskets(0, 9000, 20, 0.6)
    search = KernelSearch(baskets, state.CLOSED, 100)
    rank = 11
    search.frame(0)[state.NEXT_CANDIDATE] = rank
    assert search.step(capacity=0) == state.PAUSED
    frame = search.read_frame(1)
    barred = search.roots.name_indices[rank + 1 :].tolist()
    assert len(frame.candidates) == rank

    weights = Counter()
    common_items = {}
    for _, items in project_baskets(baskets, frame.itemset, frame.candidates + barred):
        key = tuple(item for item in items if item < rank)
        if key:
            weights[key] += 1
            common_items[key] = common_items.get(key, set(items)) & set(items)
    merged = {tuple(sorted(common_items[key])): weight for key, weight in weights.items()}
    assert Counter(search.read_bitsets(1)) == bits_for(merged)
