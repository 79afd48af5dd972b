"""The in-memory search, on inputs that outgrow its first arena, its batches and its frames."""

import random

import pytest

import mrtool
from mrtool.mining.hybrid.search import new_arena
from mrtool.mining.kernels import state
from tests.support import oracle
from tests.support.oracle import as_mapping, random_baskets, write_baskets
from tests.support.search_driver import dense_baskets
from tests.support.search_runs import mine_ints


@pytest.mark.parametrize(
    ("rows", "items", "min_count"),
    [(6000, 10, 3), (6000, 60, 2), (5000, 1500, 1), (5000, 3000, 2)],
    ids=["very dense", "dense", "sparse", "very sparse"],
)
@pytest.mark.parametrize("seed", [1, 2, 4])
def test_thousands_of_baskets_match_brute_force(tmp_path, rows, items, min_count, seed):
    baskets = random_baskets(seed, rows, items, longest=6)
    path = write_baskets(tmp_path / "baskets.dat", baskets)
    result = mrtool.mine(path, target="itemsets", min_count=min_count, split_size="20K")
    assert as_mapping(result) == oracle.itemsets(baskets, min_count)


@pytest.mark.oracle
def test_baskets_of_hundreds_of_items():
    generator = random.Random(0)
    baskets = [list(map(str, generator.sample(range(420), size))) for size in (17, 33, 300, 400)]
    result = mrtool.mine(baskets, target="itemsets", min_count=2, max_length=2)
    assert as_mapping(result) == oracle.itemsets(baskets, 2, 2)


def test_itemsets_longer_than_a_block():
    baskets = [list(range(18)), list(range(1, 19))]
    table = mrtool.mine(baskets, target="itemsets", min_count=1).to_arrow()
    itemsets = [tuple(map(int, items)) for items in table["items"].to_pylist()]
    assert len(set(itemsets)) == len(itemsets) == 2**18 + 2**17 - 1
    assert all(list(items) == sorted(items) for items in itemsets)


def test_a_search_that_is_too_deep_is_refused(monkeypatch):
    monkeypatch.setattr(state, "MAX_CLOSED_DEPTH", 2)
    with pytest.raises(mrtool.LimitError, match="has over 2 items, which is too many to search"):
        mine_ints(dense_baskets(0, 100, 6, 0.7), target="closed", min_count=1)


@pytest.mark.parametrize("size", [1, 100, 1 << 18])
def test_an_arena_starts_on_a_cache_line(size):
    arena = new_arena(size)
    assert len(arena) == size
    assert arena.ctypes.data % 64 == 0
