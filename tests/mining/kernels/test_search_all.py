"""What only the search for all itemsets does. `test_search` compares it with its specification."""

import pytest

from mrtool.mining.kernels import state
from tests.support.search_driver import KernelSearch, dense_baskets, specified_itemsets

pytestmark = pytest.mark.oracle


def test_an_item_is_not_written_with_its_ancestor():
    # The items 2 and 3 are under 0, and 4 and 5 are under 1.
    ancestors = [[], [], [0], [0], [1], [1], []]
    baskets = dense_baskets(0, 200, 7, 0.4)
    for basket in baskets:
        basket.update([ancestor for item in basket for ancestor in ancestors[item]])
    expected = [
        (itemset, count)
        for itemset, count in specified_itemsets(baskets, state.ALL, 2)
        if not any(ancestor in itemset for item in itemset for ancestor in ancestors[item])
    ]
    assert KernelSearch(baskets, state.ALL, 2, ancestors=ancestors).run() == expected


@pytest.mark.parametrize(
    ("limit", "status"),
    [
        ({"abort_at_length": 5}, state.TOO_MANY_ITEMSETS),
        ({"abort_at_length": 6}, state.FINISHED),
        ({"abort_at_perfect": 4}, state.TOO_MANY_RULES),
        ({"abort_at_perfect": 5}, state.FINISHED),
    ],
)
def test_a_basket_of_five_items_reaches_the_limits(limit, status):
    search = KernelSearch([set(range(5))], state.ALL, 1, **limit)
    assert search.step(capacity=100) == status
