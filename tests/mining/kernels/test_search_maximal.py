"""What only the maximal search does. `test_search` compares it with its specification."""

import pytest

from mrtool.mining.kernels import state
from tests.support.search_driver import KernelSearch

pytestmark = pytest.mark.oracle


def test_the_look_ahead_passes_over_the_closed_subsets():
    """All 2 ** 40 subsets are closed, and one call could not visit even a thousandth of them."""
    items = set(range(40))
    baskets = [items] + [items - {item} for item in items]
    search = KernelSearch(baskets, state.MAXIMAL, 1)
    assert search.step(capacity=10) == state.FINISHED
    assert search.itemsets == [(sorted(items), 1)]
