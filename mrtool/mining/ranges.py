"""Sharing items out in runs, so that the tasks' outputs, end to end, are in item order."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrtool.engine import Settings
from mrtool.engine.arrays import offsets_of
from mrtool.jit import Longs
from mrtool.sizes import MIB

_REDUCER_BYTES = MIB


def even_cuts(weights: NDArray[Any], runs: int) -> Longs:
    """Bounds from 0 to `len(weights)`, of at most `runs` runs with about equal weights."""
    totals = np.cumsum(weights, dtype=np.float64)
    middles = totals - weights / 2
    cuts = np.searchsorted(middles, np.arange(1, runs) * (weights.sum() / runs))
    return np.array([0, *sorted({*cuts.tolist()} - {0, len(weights)}), len(weights)])


def runs_within(sizes: Longs, wanted: range, most: int) -> Iterator[range]:
    """Cut items into runs whose sizes add up to at most `most`, or that are single items."""
    totals, first = offsets_of(sizes[wanted.start : wanted.stop]), 0
    while first < len(wanted):
        stop = max(first + 1, int(np.searchsorted(totals, totals[first] + most, "right")) - 1)
        yield wanted[first:stop]
        first = stop


def reducers_for(shuffled_bytes: float, settings: Settings) -> int:
    """A small shuffle is quickest with few reducers."""
    return settings.reducers or min(settings.width, 1 + int(shuffled_bytes // _REDUCER_BYTES))


def run_of(cuts: Longs, items: NDArray[Any]) -> Longs:
    """The run that holds each item."""
    return np.searchsorted(cuts[1:-1], items, "right")
