"""Cut points for numeric features: by Fayyad-Irani MDL discretization, and at quantiles.

Fayyad and Irani cut an interval where the class entropy of its two sides is least, keep the cut if
it passes their minimum description length (MDL) criterion, and do the same on each side.

>>> from mrtool.classifier.data.rows import InMemoryRows
>>> from mrtool.classifier.data.schema import Feature
>>> ages, labels = np.array([[21.0, 25, 28, 30, 40, 44, 52, 60]]), np.repeat(np.int32([0, 1]), 4)
>>> rows = InMemoryRows(Block(ages, np.empty((0, 8)), labels), memory_bytes=1 << 20)
>>> find_cuts(rows, FeatureSchema((Feature("age", None),), "buys", ("no", "yes"))).mdl
[[35.0]]

Both methods read a stream of entries (column, value, label, count), sorted in that order. They read
it a chunk at a time, so a column may be larger than memory. The recursion goes breadth first: one
pass over the stream finds the best cut of every open interval of every column. In this module a
column is a position among the numeric features.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.classifier.data.rows import Block, BlockReader, StoredRows, TrainingRows
from mrtool.classifier.data.schema import FeatureSchema
from mrtool.classifier.kernels.discretize import BestCuts, IntervalScans, ValueCounts, scan_cuts
from mrtool.dataset.discretize import CutPointJob, distinct_values, flip_negative_bits
from mrtool.dataset.plan import Kind
from mrtool.engine import Groups, Task
from mrtool.engine.arrays import batch_of, offsets_of, to_numpy
from mrtool.engine.parts import PartWriter
from mrtool.jit import Floats, Ints, Longs

QUANTILES = 16
_TIME_UNITS = ("Y", "M", "D", "h", "m", "s", "ms", "us")
_MICROSECONDS = 10**6
_MAX_SECONDS = 1e12  # far past any date, but still a 64-bit number of microseconds
_EntryStream: TypeAlias = Callable[[], Iterable[pa.RecordBatch]]
"""Each call starts a new pass over the entries."""


class CutPoints(NamedTuple):
    """Two choices of ascending cut points for each numeric feature."""

    mdl: list[list[float]]
    mdl_and_quantiles: list[list[float]]


class _Gaps(NamedTuple):
    """Places to cut: in each of `columns`, between two values that are neighbours."""

    columns: NDArray[Any]
    below: Floats
    above: Floats


def find_cuts(rows: TrainingRows, schema: FeatureSchema) -> CutPoints:
    """Return the cut points of each numeric feature, from rows that are not yet encoded."""
    columns, classes = len(schema.numeric), len(schema.classes)
    if not columns:
        return CutPoints([], [])
    if isinstance(rows, StoredRows):
        batches = list(rows.runner.stream(_FindCutsJob(rows.read, columns, classes), rows.splits))
    else:
        entries = [_sorted_entries(block) for block in rows.blocks()]
        batches = list(_cut_batches(lambda: entries, columns, classes))
    kinds = list(map(schema.kind_of, schema.numeric))
    mdl_cuts: list[set[float]] = [set() for _ in range(columns)]
    all_cuts: list[set[float]] = [set() for _ in range(columns)]
    for batch in batches:
        fields = [to_numpy(field).tolist() for field in batch.columns]
        for column, below, above, is_quantile in zip(*fields, strict=True):
            cut = (_midpoint if kinds[column] == Kind.NUMBER else _roundest_time)(below, above)
            all_cuts[column].add(cut)
            if not is_quantile:
                mdl_cuts[column].add(cut)
    return CutPoints([sorted(cuts) for cuts in mdl_cuts], [sorted(cuts) for cuts in all_cuts])


def _sorted_entries(block: Block) -> pa.RecordBatch:
    """Return a block's entries in order. Values become integers that sort as the floats do."""
    by_class = np.argsort(block.labels.astype(np.int16), kind="stable")
    class_bounds = np.flatnonzero(np.diff(block.labels[by_class], prepend=-1, append=-1))
    class_entries: list[tuple[NDArray[Any], ...]] = []
    for start, stop in pairwise(class_bounds):
        columns, values, counts = distinct_values(block.numbers.take(by_class[start:stop], 1))
        labels = np.full(len(values), block.labels[by_class[start]])
        class_entries.append((columns, values, labels, counts))
    columns, values, labels, counts = map(np.concatenate, zip(*class_entries, strict=True))
    order = np.lexsort((values, columns))
    values = values[order] + 0.0  # which turns -0.0 into 0.0
    return batch_of(
        column=columns[order].astype(np.int32),
        value=flip_negative_bits(values.view(np.int64)),
        label=labels[order],
        count=counts[order],
    )


def _read_entries(stream: _EntryStream) -> Iterator[tuple[Ints, ValueCounts]]:
    """Make one pass, and yield the columns and the rest of the entries of each chunk."""
    position = 0
    for chunk in stream():
        columns, bits, labels, counts = map(to_numpy, chunk.columns)
        yield (
            columns,
            ValueCounts(position, flip_negative_bits(bits).view(np.float64), labels, counts),
        )
        position += len(columns)


def _cut_batches(stream: _EntryStream, columns: int, classes: int) -> Iterator[pa.RecordBatch]:
    """Yield the gaps that both methods cut, as records (column, below, above, is_quantile)."""
    class_counts = np.zeros((columns, classes), np.int64)
    entry_counts = np.zeros(columns, np.int64)
    for entry_columns, entries in _read_entries(stream):
        cells = entry_columns * classes + entries.labels
        rows = np.bincount(cells, weights=entries.counts, minlength=class_counts.size)
        class_counts += rows.astype(np.int64).reshape(columns, classes)
        entry_counts += np.bincount(entry_columns, minlength=columns)
    for gaps in _mdl_gaps(stream, class_counts, entry_counts):
        yield _cut_batch(gaps, is_quantile=False)
    for gaps in _quantile_gaps(stream, class_counts.sum(axis=1)):
        yield _cut_batch(gaps, is_quantile=True)


def _cut_batch(gaps: _Gaps, *, is_quantile: bool) -> pa.RecordBatch:
    columns = gaps.columns.astype(np.int64)
    flags = np.full(len(columns), int(is_quantile))
    return batch_of(column=columns, below=gaps.below, above=gaps.above, is_quantile=flags)


def _midpoint(below: float, above: float) -> float:
    """Return a cut between two values: 5.55 rather than 5.550000000000001, and never `above`."""
    middle = below / 2 + above / 2
    for cut in (float(f"{middle:.13g}"), middle):
        if below <= cut < above:
            return cut
    return below


def _roundest_time(below: float, above: float) -> float:
    """Return a cut between two times: the start of the longest unit, nearest to their middle.

    >>> _roundest_time(8.25 * 3600, 10.5 * 3600) / 3600
    9.0
    """
    middle = below / 2 + above / 2
    if abs(middle) > _MAX_SECONDS:
        return _midpoint(below, above)
    moment = np.datetime64(round(middle * _MICROSECONDS), "us")
    for unit in _TIME_UNITS:
        starts = moment.astype(f"M8[{unit}]") + np.arange(2)
        times = [ticks / _MICROSECONDS for ticks in starts.astype("M8[us]").view("i8").tolist()]
        if cuts := [time for time in times if below <= time < above]:
            return float(min(cuts, key=lambda cut: abs(cut - middle)))
    return round(middle, 6)  # a model's file has no finer times than microseconds


def _mdl_gaps(stream: _EntryStream, class_counts: Longs, entry_counts: Longs) -> Iterator[_Gaps]:
    """Yield Fayyad and Irani's cuts, one level of the recursion at a time.

    The arguments have a row for each column. At first each whole column is an interval.
    """
    bounds = offsets_of(entry_counts)
    columns = np.arange(len(entry_counts))
    starts, ends = bounds[:-1], bounds[1:]
    while (is_mixed := np.count_nonzero(class_counts, axis=1) > 1).any():
        columns, class_counts = columns[is_mixed], class_counts[is_mixed]
        starts, ends = starts[is_mixed], ends[is_mixed]
        best = _best_cuts(stream, starts, ends, class_counts)
        accepted = _passes_mdl(class_counts, best.left_counts)
        yield _Gaps(columns[accepted], best.below[accepted], best.above[accepted])
        # The next level has the left sides of the accepted cuts, and then their right sides.
        middles = best.positions[accepted]
        left_counts = best.left_counts[accepted]
        columns = np.tile(columns[accepted], 2)
        class_counts = np.vstack([left_counts, class_counts[accepted] - left_counts])
        starts, ends = np.append(starts[accepted], middles), np.append(middles, ends[accepted])


def _best_cuts(stream: _EntryStream, starts: Longs, ends: Longs, class_counts: Longs) -> BestCuts:
    """Return the cut of least entropy in each of some intervals of the stream, from one pass."""
    intervals, classes = class_counts.shape
    scans = IntervalScans(
        starts,
        ends,
        totals=class_counts,
        passed=np.zeros_like(class_counts),
        last_values=np.full(intervals, np.inf),
    )
    best = BestCuts(
        scores=np.full(intervals, np.inf),
        positions=np.zeros_like(starts),
        below=np.full(intervals, np.inf),
        above=np.full(intervals, np.inf),
        left_counts=np.zeros_like(class_counts),
    )
    for _, entries in _read_entries(stream):
        scan_cuts(entries, scans, best, np.empty(classes))
    return best


def _passes_mdl(class_counts: Longs, left_counts: Longs) -> NDArray[np.bool_]:
    """Tell for each cut whether its information gain is more than it takes to describe it.

    For n rows of k classes with entropy E, cut into sides 1 and 2, the gain must be over
    (log2(n - 1) + log2(3^k - 2) - k E + k1 E1 + k2 E2) / n.
    """
    n, k, entropy = _entropy_statistics(class_counts)
    n1, k1, entropy1 = _entropy_statistics(left_counts)
    n2, k2, entropy2 = _entropy_statistics(class_counts - left_counts)
    gain = entropy - (n1 * entropy1 + n2 * entropy2) / n
    code_bits = k * np.log2(3) + np.log2(1 - 2 * (1 / 3) ** k)  # log2(3^k - 2), with no overflow
    delta = code_bits - k * entropy + (k1 * entropy1 + k2 * entropy2)
    has_cut = n1 > 0
    return np.asarray(has_cut & (gain > (np.log2(n - 1) + delta) / n))


def _entropy_statistics(class_counts: Longs) -> tuple[Longs, Longs, Floats]:
    """Return each interval's number of rows, number of classes, and class entropy in bits."""
    rows = class_counts.sum(axis=1)
    shares = class_counts / np.maximum(rows, 1)[:, None]
    entropy = -(shares * np.log2(np.where(class_counts, shares, 1))).sum(axis=1)
    return rows, np.count_nonzero(class_counts, axis=1), entropy


def _quantile_gaps(stream: _EntryStream, column_rows: Longs) -> Iterator[_Gaps]:
    """Yield the first change of value at or after each quantile of each column, from one pass.

    `column_rows` has the number of each column's cells that are not missing.
    """
    # Each quantile still to be found is a number of rows from the start of the whole stream.
    shares = np.arange(1, QUANTILES) / QUANTILES
    targets = (offsets_of(column_rows)[:-1, None] + column_rows[:, None] * shares).ravel()
    last_column, last_value = -1, 0.0
    rows_passed = 0
    for chunk_columns, entries in _read_entries(stream):
        # With the last chunk's last entry in front, gap g lies between entries g and g + 1.
        columns = np.append(last_column, chunk_columns)
        values = np.append(last_value, entries.values)
        is_within_column = columns[1:] == columns[:-1]
        changes = np.flatnonzero(~is_within_column | (values[1:] != values[:-1]))
        rows_before = rows_passed + offsets_of(entries.counts)
        next_changes = np.searchsorted(rows_before[changes], targets)
        is_reached = next_changes < len(changes)
        gaps = changes[next_changes[is_reached]]
        gaps = np.unique(gaps[is_within_column[gaps]])
        yield _Gaps(columns[gaps], values[gaps], values[gaps + 1])
        targets = targets[~is_reached]
        last_column, last_value = columns[-1], values[-1]
        rows_passed = rows_before[-1]


@dataclass
class _FindCutsJob(CutPointJob):
    """The shuffle sorts and sums the entries. Each reducer saves its own, and makes passes."""

    read: BlockReader
    columns: int
    classes: int
    key = ("column", "value", "label")

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        return map(_sorted_entries, self.read(batches, task))

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        writer = None
        for batch in map(self.combine, groups):
            if writer is None:
                writer = PartWriter(task.files, task.temporary_path("entries"), batch.schema)
            writer.write(batch)
        if writer is not None:
            part = writer.commit()
            yield from _cut_batches(lambda: part.batches(task.files), self.columns, self.classes)
            task.files.delete(part.path)
