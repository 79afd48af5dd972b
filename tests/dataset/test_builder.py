from dataclasses import replace
from math import nan

import pytest

import mrtool
from mrtool.dataset.builder import DatasetBuilder
from mrtool.dataset.items import Names
from tests.support import oracle
from tests.support.datasets import columns_of, dataset_of, new_runner
from tests.support.oracle import as_mapping, random_baskets, write_baskets


@pytest.mark.oracle
def test_datasets_and_text_can_be_mixed(tmp_path):
    first, second = random_baskets(1, 50, 9), random_baskets(2, 50, 12)
    mrtool.init(first, tmp_path / "first")
    inputs = [write_baskets(tmp_path / "second.dat", second), tmp_path / "first"]
    result = mrtool.mine(inputs, min_count=2, target="itemsets")
    assert as_mapping(result) == oracle.itemsets(first + second, 2)


def renamed(dataset, *names):
    return replace(dataset, names=Names.from_iterable(name.encode() for name in names))


@pytest.mark.parametrize("drop_emptied", [False, True])
def test_weights_and_details_follow_items_that_merge_or_vanish(drop_emptied):
    baskets = [["tea", "post", "jam", "Tea"], ["post"], [], ["Tea", "tea"], ["tea", "Tea"]]
    details = {
        "values": [[1, 2, 4, 8], [16], [], [nan, 32], [nan, nan]],
        "customer": list("vwxyz"),
    }
    with new_runner() as runner:
        builder = DatasetBuilder(runner)
        builder.add(dataset_of(runner, [["jam"]], ids=["0"]))
        orders = dataset_of(runner, baskets, [2, 3, 1, 1, 1], ids=list("12345"), details=details)
        builder.add(renamed(orders, "tea", "", "jam", "tea"), drop_emptied=drop_emptied)
        builder.add(dataset_of(runner, [["tea"]], [2], ids=["6"], details={"values": [[5]]}))
        dataset = builder.build()
        columns = columns_of(dataset.with_details("values", "customer"), runner)
    emptied = 0 if drop_emptied else 3
    assert list(zip(*columns.values(), strict=True)) == [
        (["jam"], "0", [None], ""),
        *[(["tea", "jam"], "1", [9, 4], "v")] * 2,
        *[([], "2", [], "w")] * emptied,
        ([], "3", [], "x"),
        (["tea"], "4", [32], "y"),
        (["tea"], "5", [None], "z"),
        *[(["tea"], "6", [5], "")] * 2,
    ]
    assert dataset.counts.tolist() == [3, 6]
    assert dataset.lengths == {0: 1 + emptied, 1: 5, 2: 2}
    assert [part.rows for part in dataset.parts] == [1, 5 + emptied, 2]


def test_a_part_that_loses_every_basket_is_gone():
    with new_runner() as runner:
        builder = DatasetBuilder(runner)
        builder.add(renamed(dataset_of(runner, [["post"]], [4], details={"time": [1.0]}), ""))
        assert (builder.build().parts, builder.build().baskets) == ([], 0)
