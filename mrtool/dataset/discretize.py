"""Equal-frequency discretization of numeric columns, as in arules' `method = "frequency"`.

It is exact: a MapReduce job sorts each column's values, and nothing is sampled. Of n values in
order, cut point k is the one at index (n - 1) * k // bins. An interval includes its upper end, and
equal values stay together, so ties can leave fewer intervals than bins.

With 2 bins, the values 1, 2, 2, 5, 9 have the cut point 2, and the intervals [1,2] and (2,9].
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

from mrtool.dataset.baskets import basket_weights
from mrtool.dataset.parts import with_weights
from mrtool.dataset.plan import Kind
from mrtool.dataset.table import Attributes, Table
from mrtool.dataset.values import parse_value, value_text
from mrtool.engine import Groups, Job, Runner, Task
from mrtool.engine.arrays import batch_of, to_numpy
from mrtool.jit import Floats, Longs

_NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?"
_BOUND = rf"{_NUMBER}|\d\d[-:. \d]+"  # or a date, or a time of day
_INTERVAL_NAME = rf"(?P<bracket>[\[(])(?P<low>{_BOUND}),(?P<high>{_BOUND})\]|{_BOUND}"


class Intervals(NamedTuple):
    """A number x is in the interval that is called `names[searchsorted(cut_points, x)]`."""

    cut_points: Floats
    names: list[str]


class _Candidate(NamedTuple):
    """A candidate is a distinct value of a column that may become a cut point or an end."""

    value: float
    cumulative_count: int
    """This many of the column's cells are not above the value."""


def equal_frequency_intervals(table: Table, bins: int, runner: Runner) -> list[Intervals]:
    """Return the intervals of each numeric column.

    A column with no more distinct values than bins gets an interval for each, named by the value.
    """
    numeric = table.attributes.numeric
    if not numeric:
        return []
    candidates: dict[int, list[_Candidate]] = defaultdict(list)
    job = _EqualFrequencyJob(table.attributes, bins)
    for batch in runner.run(job, with_weights(table.parts)).batches():
        positions, values, counts = (to_numpy(column).tolist() for column in batch.columns)
        for position, value, cumulative_count in zip(positions, values, counts, strict=True):
            candidates[position].append(_Candidate(value, cumulative_count))
    return [
        _choose_intervals(
            candidates[position], column.filled, bins, table.plan.type_of(column.name).kind
        )
        for position, column in enumerate(numeric)
    ]


def intervals_from_items(column: str, items: Iterable[str], kind: Kind = Kind.NUMBER) -> Intervals:
    """Return the intervals that existing items give a column, with names for the gaps too.

    >>> intervals_from_items("age", ["age=(30,40]", "town=Ely"]).names
    ['(-inf,30.0]', '(30,40]', '(40.0,inf]']
    """
    prefix = f"{column}="
    known: dict[tuple[float, float], str] = {}
    for item in items:
        name = item[len(prefix) :]
        bounds = _parse_interval(name, kind)
        if bounds is not None and item.casefold().startswith(prefix.casefold()):
            known[bounds] = name
    cut_points = sorted({bound for bounds in known for bound in bounds})
    names = [
        _name_interval(low, high, known)
        for low, high in pairwise([-math.inf, *cut_points, math.inf])
    ]
    return Intervals(np.array(cut_points), names)


def _parse_interval(name: str, kind: Kind) -> tuple[float, float] | None:
    """Return the bounds of `(1,2]`, `[1,2]` or `2` as those of an interval that is open below."""
    match = re.fullmatch(_INTERVAL_NAME, name)
    if match is None:
        return None
    try:
        low, high = (parse_value(match[end] or name, kind) for end in ("low", "high"))
    except ValueError:
        return None
    if match["bracket"] != "(":
        low = math.nextafter(low, -math.inf)
    return low, high


def _name_interval(low: float, high: float, known: dict[tuple[float, float], str]) -> str:
    """Return the name of the first known interval that covers (low, high], or else a new name."""
    for (known_low, known_high), name in known.items():
        if known_low <= low and high <= known_high:
            return name
    return f"({low},{high}]"


def _cut_point_indices(cells: int, bins: int) -> Longs:
    """Return where the cut points are among a column's sorted cells."""
    return (cells - 1) * np.arange(1, bins) // bins


def _choose_intervals(candidates: list[_Candidate], cells: int, bins: int, kind: Kind) -> Intervals:
    values = np.array([candidate.value for candidate in candidates])
    if len(values) <= bins:
        return Intervals(values[:-1], [value_text(value, kind) for value in values.tolist()])
    cumulative_counts = [candidate.cumulative_count for candidate in candidates]
    chosen = np.searchsorted(cumulative_counts, _cut_point_indices(cells, bins), side="right")
    # A cut at the greatest value would leave nothing above it, so it moves to the value below.
    chosen = np.minimum(chosen, len(values) - 2)
    cut_points = values[np.unique(chosen)]

    lowest = value_text(values[0].item(), kind)
    upper_ends = [value_text(end, kind) for end in [*cut_points.tolist(), values[-1].item()]]
    first_name = lowest if lowest == upper_ends[0] else f"[{lowest},{upper_ends[0]}]"
    other_names = [f"({low},{high}]" for low, high in pairwise(upper_ends)]
    return Intervals(cut_points, [first_name, *other_names])


def flip_negative_bits(bits: Longs) -> Longs:
    """Turn the bits of floats into integers that sort as the floats do, or turn those back.

    Negative floats sort backwards as integers, so all of their bits but the sign are inverted.
    """
    return bits ^ ((bits >> 63) & np.iinfo(np.int64).max)


def distinct_values(
    numbers: Floats, weights: Longs | None = None
) -> tuple[NDArray[Any], Floats, NDArray[Any]]:
    """Return the column, the value and the count of each distinct value, in that sort order.

    `numbers` is transposed: it has a row for each column of the table. NaN is left out.
    """
    ordered = np.sort(numbers)
    is_new = np.ones(ordered.shape, bool)
    is_new[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    starts = np.flatnonzero(is_new)
    values = ordered.ravel()[starts]
    if weights is None:
        counts = np.diff(starts, append=ordered.size)
    else:
        counts = np.add.reduceat(weights[np.argsort(numbers)].ravel(), starts)
    is_present = ~np.isnan(values)
    columns = starts[is_present] // ordered.shape[1]
    return columns, values[is_present], counts[is_present]


class CutPointJob(Job):
    """This base for jobs that find cut points sums `count` by a key that starts with `column`.

    One reducer gets all of a column, in order.
    """

    name = "cut"

    def partition(self, batch: pa.RecordBatch, reducers: int) -> NDArray[Any]:
        return np.asarray(to_numpy(batch["column"]) % reducers)

    def combine(self, groups: Groups) -> pa.RecordBatch:
        keys = {name: groups.first(name) for name in self.key}
        return batch_of(**keys, count=groups.sum("count"))


@dataclass
class _EqualFrequencyJob(CutPointJob):
    """This job gives a few of each column's distinct values, each with its cumulative count.

    They include the cut points, the `bins + 1` least values, which show whether there are more
    values than bins, and the two greatest.
    """

    attributes: Attributes
    bins: int
    key = ("column", "value")

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            numbers = self.attributes.cells(batch).numbers.T
            columns, values, counts = distinct_values(numbers, basket_weights(batch))
            sort_keys = flip_negative_bits(values.view(np.int64))
            yield batch_of(column=columns.astype(np.int32), value=sort_keys, count=counts)

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        # A column may span several batches, so these totals are carried from one to the next.
        cells_seen = np.zeros(len(self.attributes.numeric), np.int64)
        values_seen = np.zeros(len(self.attributes.numeric), np.int64)
        for batch in map(self.combine, groups):
            columns, sort_keys, counts = map(to_numpy, batch.columns)
            column_bounds = np.flatnonzero(np.diff(columns, prepend=-1, append=-1))
            for start, stop in pairwise(column_bounds):
                column = columns[start]
                cumulative_counts = cells_seen[column] + np.cumsum(counts[start:stop])
                chosen = self._find_candidates(
                    column, cumulative_counts, cells_seen[column], values_seen[column]
                )
                yield batch_of(
                    column=columns[start + chosen],
                    value=flip_negative_bits(sort_keys[start + chosen]).view(np.float64),
                    end=cumulative_counts[chosen],
                )
                cells_seen[column] = cumulative_counts[-1]
                values_seen[column] += stop - start

    def _find_candidates(
        self, column: int, cumulative_counts: Longs, cells_seen: int, values_seen: int
    ) -> NDArray[Any]:
        """Return the positions of the candidates among the next distinct values of a column."""
        size = len(cumulative_counts)
        # The extra last place takes the marks of cut points that are in later batches.
        is_candidate = np.arange(size + 1) + values_seen <= self.bins
        indices = _cut_point_indices(self.attributes.numeric[column].filled, self.bins)
        indices_ahead = indices[indices >= cells_seen]
        is_candidate[np.searchsorted(cumulative_counts, indices_ahead, side="right")] = True
        is_candidate[-3:] = True  # The last two values may be the column's greatest.
        return np.flatnonzero(is_candidate[:size])
