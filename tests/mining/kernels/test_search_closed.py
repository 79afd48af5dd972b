"""What only the closed search does. `test_search` compares it with its specification."""

import pytest

from mrtool.mining.kernels import state
from tests.support.search_driver import KernelSearch, dense_baskets, specified_itemsets

pytestmark = pytest.mark.oracle


def test_closures_of_hundreds_of_items_are_written_sorted():
    baskets = dense_baskets(0, 4, 400, 0.8)
    expected = specified_itemsets(baskets, state.CLOSED, 1)
    assert max(len(itemset) for itemset, _ in expected) > 256
    assert KernelSearch(baskets, state.CLOSED, 1).run() == expected


def test_the_search_stops_when_the_frames_run_out():
    search = KernelSearch(dense_baskets(0, 100, 6, 0.7), state.CLOSED, 1)
    search.search = search.search._replace(frames=search.search.frames[: 3 * state.FRAME_FIELDS])
    assert search.step(capacity=100) == state.TOO_DEEP
