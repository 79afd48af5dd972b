"""Range partitioning: sharing items out so that the tasks' outputs, end to end, are in order."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrtool.engine import Settings
from mrtool.engine.arrays import offsets_of
from mrtool.jit import Longs
from mrtool.sizes import MIB

_BYTES_PER_REDUCER = MIB


def balanced_bounds(weights: NDArray[Any], max_ranges: int) -> Longs:
    """Return the bounds, from 0 to `len(weights)`, of ranges whose weights are about equal.

    There are fewer than `max_ranges` if some would be empty.

    >>> balanced_bounds(np.array([1, 1, 1, 1, 4]), 2).tolist()
    [0, 4, 5]
    """
    # An item goes to the range in which the middle of its weight falls.
    middles = np.cumsum(weights, dtype=np.float64) - weights / 2
    ideal_bounds = np.arange(1, max_ranges) * (weights.sum() / max_ranges)
    inner_bounds = set(np.searchsorted(middles, ideal_bounds).tolist()) - {0, len(weights)}
    return np.array([0, *sorted(inner_bounds), len(weights)])


def partition_by_range(bounds: Longs, items: NDArray[Any]) -> Longs:
    """Return the number of the range that holds each item.

    >>> partition_by_range(np.array([0, 4, 5]), np.array([4, 0, 3])).tolist()
    [1, 0, 0]
    """
    return np.searchsorted(bounds[1:-1], items, "right")


def ranges_within(sizes: Longs, items: range, max_size: int) -> Iterator[range]:
    """Cut a range of items into ranges whose sizes add up to at most `max_size`.

    An item that is larger than that has a range to itself.

    >>> list(ranges_within(np.array([2, 2, 9, 1, 1]), range(5), 4))
    [range(0, 2), range(2, 3), range(3, 5)]
    """
    offsets = offsets_of(sizes[items.start : items.stop])
    start = 0
    while start < len(items):
        stop = int(np.searchsorted(offsets, offsets[start] + max_size, "right")) - 1
        stop = max(stop, start + 1)
        yield items[start:stop]
        start = stop


def choose_reducers(shuffled_bytes: float, settings: Settings) -> int:
    """Return the number of reducers for a shuffle. A small one is quickest with few."""
    if settings.reducers:
        return settings.reducers
    return min(settings.width, 1 + int(shuffled_bytes // _BYTES_PER_REDUCER))
