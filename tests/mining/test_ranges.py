from itertools import pairwise

import numpy as np
import pytest

from mrtool.mining.ranges import balanced_bounds, partition_by_range, ranges_within


@pytest.mark.parametrize("max_ranges", [1, 3, 16, 200])
def test_balanced_ranges_cover_every_item_once(max_ranges):
    weights = np.random.default_rng(0).integers(0, 100, 50)
    bounds = balanced_bounds(weights, max_ranges)
    ranges = [range(start, stop) for start, stop in pairwise(bounds)]
    assert [item for items in ranges for item in items] == list(range(50))
    assert len(ranges) <= max_ranges
    for number, items in enumerate(ranges):
        assert weights[items].sum() <= weights.sum() / max_ranges + weights.max()
        assert set(partition_by_range(bounds, np.array(items))) == {number}


@pytest.mark.parametrize("max_size", [1, 60, 300, 10_000])
def test_each_range_is_as_long_as_the_size_allows(max_size):
    sizes = np.random.default_rng(0).integers(0, 100, 50)
    ranges = list(ranges_within(sizes, range(5, 45), max_size))
    assert [item for items in ranges for item in items] == list(range(5, 45))
    assert all(len(items) == 1 or sizes[items].sum() <= max_size for items in ranges)
    assert all(sizes[items.start : items.stop + 1].sum() > max_size for items in ranges[:-1])
