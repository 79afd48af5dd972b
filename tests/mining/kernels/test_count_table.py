"""The hash table of counts against a dict."""

from functools import reduce
from operator import xor

import numpy as np
import pytest

from mrtool.mining.kernels.count_table import CountTable, draw_item_keys, fill_table
from tests.support.rules import count_subsets, count_table_of, random_itemsets, to_itemsets

pytestmark = pytest.mark.oracle


def test_item_keys_depend_only_on_the_seed_and_the_item():
    first, again, other = np.empty((3, 1000), np.int64)
    draw_item_keys(0, first)
    draw_item_keys(0, again[:10])
    draw_item_keys(1, other)
    assert again[:10].tolist() == first[:10].tolist()
    assert len({*first.tolist(), *other.tolist()}) == 2000


@pytest.mark.parametrize("spare_slots", [1, 500])
def test_the_table_holds_each_count_under_the_xor_of_its_items(spare_slots):
    counts = count_subsets(random_itemsets(0, 60, 12, 5))
    table = count_table_of(counts, 12, len(counts) + spare_slots)
    item_keys = table.item_keys.tolist()
    expected = {reduce(xor, (item_keys[x] for x in items)): counts[items] for items in counts}
    assert {key: count for key, count in table.slots.reshape(-1, 2).tolist() if count} == expected


def test_equal_keys_are_reported():
    table = CountTable(item_keys=np.array([1, 2, 3]), slots=np.zeros(10, np.int64))
    counts = {(0, 1): 5, (2,): 7}
    assert fill_table(table, to_itemsets(counts, counts), np.empty(2, np.int64)) == 1
