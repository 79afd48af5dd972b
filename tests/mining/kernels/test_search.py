"""In every mode, the kernel gives the itemsets of its specification, in the same order."""

import random

import pytest

from mrtool.mining.kernels import state
from tests.support.search_driver import (
    MODES,
    KernelSearch,
    dense_baskets,
    small_baskets,
    sparse_baskets,
    specified_itemsets,
)

pytestmark = [pytest.mark.oracle, pytest.mark.parametrize("mode", MODES.values(), ids=MODES)]


def test_the_kernel_matches_its_specification(mode):
    for seed in range(60):
        baskets = small_baskets(seed)
        min_count = 1 + seed // 20
        search = KernelSearch(baskets, mode, min_count, weighted=seed % 4 < 2)
        assert search.run() == specified_itemsets(baskets, mode, min_count), seed


def test_limits_on_length_only_filter_the_output(mode):
    for seed in range(60):
        generator = random.Random(seed)
        baskets = small_baskets(seed)
        min_length = generator.randint(1, 5)
        max_length = min_length + generator.randint(0, 3)
        expected = [
            (itemset, count)
            for itemset, count in specified_itemsets(baskets, mode, 2)
            if min_length <= len(itemset) <= max_length
        ]
        search = KernelSearch(baskets, mode, 2, min_length=min_length, max_length=max_length)
        assert search.run() == expected, seed


def test_the_search_resumes_wherever_the_output_or_the_arena_runs_out(mode):
    inputs = [small_baskets(seed) for seed in range(12)] + [sparse_baskets(0, 600, 300, 5)]
    for number, baskets in enumerate(inputs):
        search = KernelSearch(baskets, mode, 2, weighted=number % 4 < 2, arena_size=0)
        assert search.run(capacity=1) == specified_itemsets(baskets, mode, 2), number


def correlated_baskets(seed, *shape):
    """Return dense baskets with a rarer item that a pair implies, so that not all is closed."""
    baskets = dense_baskets(seed, *shape)
    for basket in baskets:
        if {2, 5} <= basket:
            basket.add(100)
    return baskets


def ways_on_the_stack(search, top):
    """Return the ways in which the frames up to a depth hold their projections."""
    ways = set()
    for depth in range(1, top + 1):
        parent = search.frame(depth - 1)
        frame = search.frame(depth)
        if frame[state.N_CANDIDATES] < 2:
            continue  # it may hold no projection at all
        if depth == 1 and search.search.arena[frame[state.ROWS_AT]] < -1:
            ways.add("merged rows")  # every row was given with the weight 1
        if frame[state.LAYOUT] == state.ROWS:
            ways.add("indexed rows")
            continue
        ways.add("weighted bitsets" if frame[state.SHIFTS_AT] > 0 else "plain bitsets")
        if parent[state.LAYOUT] == state.ROWS:
            ways.add("bitsets under rows")
        if parent[state.LAYOUT] == state.BITSETS and frame[state.N_WORDS] < parent[state.N_WORDS]:
            ways.add("compacted bitsets")
    return ways


@pytest.mark.parametrize(
    ("make_baskets", "shape", "min_count", "expected_ways"),
    [
        (dense_baskets, (300, 10, 0.5), 5, {"plain bitsets"}),
        (dense_baskets, (3000, 7, 0.6), 5, {"merged rows", "weighted bitsets"}),
        (correlated_baskets, (6000, 14, 0.6), 250, {"compacted bitsets"}),
        (sparse_baskets, (700, 150, 6), 1, {"indexed rows", "bitsets under rows"}),
    ],
    ids=["bitsets", "merging", "compaction", "rows"],
)
def test_every_way_of_holding_a_projection(mode, make_baskets, shape, min_count, expected_ways):
    baskets = make_baskets(1, *shape)
    search = KernelSearch(baskets, mode, min_count)
    ways = set()
    for depth in search.pauses(capacity=5):
        ways |= ways_on_the_stack(search, depth)
    assert ways >= expected_ways
    assert search.itemsets == specified_itemsets(baskets, mode, min_count)
