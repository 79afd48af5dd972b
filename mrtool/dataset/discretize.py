"""Cutting numeric columns into intervals of equal frequency, exactly, by sorting their values.

Of n values in order, cut k of `bins` is the one at index (n - 1) * k // bins. An interval holds
its upper end, and equal values stay together, so ties can leave fewer intervals than bins.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.dataset.table import Attributes, Table
from mrtool.engine import Groups, Job, Runner, Task
from mrtool.engine.arrays import batch_of, to_numpy
from mrtool.jit import Floats, Longs
from mrtool.readers.to_text import cell_text

_NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?"


class Intervals(NamedTuple):
    """A number x is in interval `searchsorted(cuts, x)`."""

    cuts: Floats
    labels: list[str]


def equal_frequency(table: Table, bins: int, runner: Runner) -> list[Intervals]:
    """The intervals of each numeric column. One with no more values than bins keeps them."""
    numeric = table.attributes.numeric
    found: dict[int, list[tuple[float, int]]] = defaultdict(list)
    for batch in (
        runner.run(_FindCuts(table.attributes, bins), table.parts).batches() if numeric else ()
    ):
        for column, value, end in zip(
            *(to_numpy(one).tolist() for one in batch.columns), strict=True
        ):
            found[column].append((value, end))
    return [_intervals(found[at], column.filled, bins) for at, column in enumerate(numeric)]


def named_intervals(column: str, items: Iterable[str]) -> Intervals:
    """The intervals that some items give a column. The gaps between them get labels too."""
    labels: dict[tuple[float, float], str] = {}
    for item in items:
        label = item[len(column) + 1 :]
        found = re.fullmatch(rf"([\[(])({_NUMBER}),({_NUMBER})\]|{_NUMBER}", label)
        if found and item.casefold().startswith(f"{column}=".casefold()):
            low, high = map(float, found.groups()[1:] if found[1] else [label, label])
            labels[low if found[1] == "(" else math.nextafter(low, -math.inf), high] = label
    cuts = sorted({end for ends in labels for end in ends})
    named = [
        next((one for (a, b), one in labels.items() if a <= low and high <= b), f"({low},{high}]")
        for low, high in pairwise([-math.inf, *cuts, math.inf])
    ]
    return Intervals(np.array(cuts), named)


def _cut_indices(filled: int, bins: int) -> Longs:
    return (filled - 1) * np.arange(1, bins) // bins


def _intervals(found: list[tuple[float, int]], filled: int, bins: int) -> Intervals:
    values = np.array([value for value, _ in found])
    if len(values) <= bins:
        return Intervals(values[:-1], list(map(cell_text, values.tolist())))
    chosen = np.searchsorted([end for _, end in found], _cut_indices(filled, bins), side="right")
    # A cut at the greatest value would part nothing from it, so it moves to the one below.
    cuts = values[np.unique(np.minimum(chosen, len(values) - 2))]
    ends = list(map(cell_text, [values[0].item(), *cuts.tolist(), values[-1].item()]))
    first = ends[0] if ends[0] == ends[1] else f"[{ends[0]},{ends[1]}]"
    return Intervals(cuts, [first, *(f"({low},{high}]" for low, high in pairwise(ends[1:]))])


def flipped(bits: Longs) -> Longs:
    """Between the bits of floats and integers that are in the same order, either way."""
    return bits ^ (bits >> 63 & np.iinfo(np.int64).max)


def distinct_values(numbers: Floats) -> tuple[NDArray[Any], Floats, NDArray[Any]]:
    """`numbers` has a row for each column. Gives columns, values and counts in order, less NaN."""
    ordered = np.sort(numbers)
    is_new = np.ones(ordered.shape, bool)
    is_new[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    starts = np.flatnonzero(is_new)
    values, counts = ordered.ravel()[starts], np.diff(starts, append=ordered.size)
    kept = ~np.isnan(values)
    return starts[kept] // ordered.shape[1], values[kept], counts[kept]


class CutJob(Job):
    """Sums `count` by a key that starts with `column`. One reducer gets all of a column."""

    name = "cut"

    def partition(self, batch: pa.RecordBatch, reducers: int) -> NDArray[Any]:
        return np.asarray(to_numpy(batch["column"]) % reducers)

    def combine(self, groups: Groups) -> pa.RecordBatch:
        keys = {name: groups.first(name) for name in self.key}
        return batch_of(**keys, count=groups.sum("count"))


@dataclass
class _FindCuts(CutJob):
    """Gives some of each column's distinct values, with how many cells are not above each.

    They include the cuts, the `bins + 1` least and the two greatest.
    """

    attributes: Attributes
    bins: int
    key = ("column", "value")

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            columns, values, counts = distinct_values(self.attributes.cells(batch).numbers.T)
            bits = flipped(values.view(np.int64))
            yield batch_of(column=columns.astype(np.int32), value=bits, count=counts)

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        cells, distinct = np.zeros((2, len(self.attributes.numeric)), np.int64)
        for batch in map(self.combine, groups):
            columns, bits, counts = map(to_numpy, batch.columns)
            starts = np.flatnonzero(np.diff(columns, prepend=-1, append=-1))
            for start, stop in pairwise(starts):
                column, size = columns[start], stop - start
                ends = cells[column] + np.cumsum(counts[start:stop])
                wanted = _cut_indices(self.attributes.numeric[column].filled, self.bins)
                is_kept = np.arange(size + 1) + distinct[column] <= self.bins
                is_kept[np.searchsorted(ends, wanted[wanted >= cells[column]], side="right")] = True
                is_kept[-3:] = True
                kept = np.flatnonzero(is_kept[:size])
                values = flipped(bits[start + kept]).view(np.float64)
                yield batch_of(column=columns[start + kept], value=values, end=ends[kept])
                cells[column], distinct[column] = ends[-1], distinct[column] + size
