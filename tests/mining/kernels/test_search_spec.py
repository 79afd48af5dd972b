"""The specification of the search is itself checked against brute force."""

import pytest

from tests.support import oracle, search_spec
from tests.support.search_driver import small_baskets

pytestmark = pytest.mark.parametrize("seed", range(15))


def run(search, baskets, min_count):
    """Return the count of each itemset that a search yields. None may come twice."""
    itemsets = list(search(search_spec.find_roots(baskets, min_count), min_count))
    counts = {frozenset(itemset): count for itemset, count in itemsets}
    assert len(counts) == len(itemsets)
    return counts


def test_all_closed_and_maximal_itemsets(seed):
    baskets = small_baskets(seed)
    min_count = 1 + seed // 5
    frequent = oracle.itemsets(baskets, min_count)
    closed = oracle.condensed("closed", frequent, baskets)
    maximal = oracle.condensed("maximal", frequent, baskets)
    assert run(search_spec.all_itemsets, baskets, min_count) == frequent
    assert run(search_spec.closed_itemsets, baskets, min_count) == closed
    assert run(search_spec.maximal_itemsets, baskets, min_count) == maximal


def test_the_generators_can_be_told_from_the_possible_ones_alone(seed):
    baskets = small_baskets(seed)
    min_count = 1 + seed // 5
    frequent = oracle.itemsets(baskets, min_count)
    possible = run(search_spec.possible_generators, baskets, min_count)
    assert possible.items() <= frequent.items()
    generators = oracle.condensed("generators", frequent, baskets)
    assert oracle.condensed("generators", possible, baskets) == generators
