"""Cutting numeric columns by Fayyad and Irani's method, and at quantiles.

Both read entries (column, value, label, count) in that order, a chunk at a time, so a column may
be larger than memory. One pass over the entries finds the best cut of every open interval.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.classifier.data.rows import Block, Reader, StoredRows, TrainingRows
from mrtool.classifier.data.schema import FeatureSchema
from mrtool.classifier.kernels.discretize import Best, Scan, ValueCounts, scan_cuts
from mrtool.dataset.discretize import CutJob, distinct_values, flipped
from mrtool.engine import Groups, Task
from mrtool.engine.arrays import batch_of, offsets_of, to_numpy
from mrtool.engine.parts import PartWriter
from mrtool.jit import Floats, Ints, Longs

QUANTILES = 16
_Chunks: TypeAlias = Callable[[], Iterable[pa.RecordBatch]]
_Found: TypeAlias = Iterator[tuple[NDArray[Any], Floats, Floats]]
"""Columns, with the values below and above a cut in each."""


class Cuts(NamedTuple):
    """For each numeric column."""

    by_entropy: list[list[float]]
    with_quantiles: list[list[float]]


def find_cuts(rows: TrainingRows, heading: FeatureSchema) -> Cuts:
    shape = len(heading.numeric), len(heading.classes)
    cuts = Cuts([[] for _ in heading.numeric], [[] for _ in heading.numeric])
    if not heading.numeric:
        return cuts
    if isinstance(rows, StoredRows):
        found = list(rows.runner.stream(_FindCuts(rows.read, shape), rows.splits))
    else:
        entries = [_entries(block) for block in rows.blocks()]
        found = list(_cuts_of(lambda: entries, shape))
    for batch in found:
        for column, cut, is_quantile in zip(*(to_numpy(c).tolist() for c in batch), strict=True):
            cuts.with_quantiles[column].append(cut)
            cuts.by_entropy[column] += [cut] * (not is_quantile)
    return Cuts(*([sorted(set(one)) for one in kind] for kind in cuts))


def _entries(block: Block) -> pa.RecordBatch:
    """A block's entries, in order. Values are integers that sort as they do."""
    order = np.argsort(block.labels.astype(np.int16), kind="stable")
    parts: list[tuple[NDArray[Any], ...]] = []
    bounds = np.flatnonzero(np.diff(block.labels[order], prepend=-1, append=-1))
    for start, stop in pairwise(bounds):
        columns, values, counts = distinct_values(block.numbers.take(order[start:stop], 1))
        parts.append((columns, values, np.full(len(values), block.labels[order[start]]), counts))
    columns, values, labels, counts = map(np.concatenate, zip(*parts, strict=True))
    order = np.lexsort((values, columns))
    return batch_of(
        column=columns[order].astype(np.int32),
        value=flipped((values[order] + 0.0).view(np.int64)),
        label=labels[order],
        count=counts[order],
    )


def _read(chunks: _Chunks) -> Iterator[tuple[Ints, ValueCounts]]:
    first = 0
    for chunk in chunks():
        columns, bits, labels, counts = map(to_numpy, chunk.columns)
        yield columns, ValueCounts(first, flipped(bits).view(np.float64), labels, counts)
        first += len(columns)


def _cuts_of(chunks: _Chunks, shape: tuple[int, int]) -> Iterator[pa.RecordBatch]:
    totals, sizes = np.zeros(shape, np.int64), np.zeros(shape[0], np.int64)
    for columns, entries in _read(chunks):
        cells = np.bincount(columns * shape[1] + entries.labels, entries.counts, totals.size)
        totals += cells.astype(np.int64).reshape(shape)
        sizes += np.bincount(columns, minlength=len(sizes))
    kinds = _by_entropy(chunks, totals, sizes), _at_quantiles(chunks, totals.sum(1))
    for is_quantile, found in enumerate(kinds):
        for columns, below, above in found:
            cuts = np.array(list(map(_midpoint, below.tolist(), above.tolist())), np.float64)
            marks = np.full(len(cuts), is_quantile)
            yield batch_of(column=columns.astype(np.int64), cut=cuts, is_quantile=marks)


def _midpoint(below: float, above: float) -> float:
    """5.55 rather than 5.550000000000001, and never the value above."""
    middle = below / 2 + above / 2
    return next(x for x in (float(f"{middle:.13g}"), middle, below) if below <= x < above)


def _by_entropy(chunks: _Chunks, totals: Longs, sizes: Longs) -> _Found:
    bounds = offsets_of(sizes)
    columns, starts, ends = np.arange(len(sizes)), bounds[:-1], bounds[1:]
    while (is_open := np.count_nonzero(totals, axis=1) > 1).any():
        columns, starts, ends, totals = (one[is_open] for one in (columns, starts, ends, totals))
        scores, below, above, previous = np.full((4, len(columns)), np.inf)
        best = Best(scores, np.zeros_like(starts), below, above, np.zeros_like(totals))
        scan = Scan(starts, ends, totals, np.zeros_like(totals), previous)
        for _, entries in _read(chunks):
            scan_cuts(entries, scan, best, np.empty(totals.shape[1]))
        stands = _pays(totals, best.left)
        yield columns[stands], below[stands], above[stands]
        middles, left = best.positions[stands], best.left[stands]
        columns, totals = np.tile(columns[stands], 2), np.vstack([left, totals[stands] - left])
        starts, ends = np.append(starts[stands], middles), np.append(middles, ends[stands])


def _pays(totals: Longs, left: Longs) -> NDArray[np.bool_]:
    """Whether each cut gains more than it takes to describe."""
    counts = np.array([totals, left, totals - left])
    rows, classes = counts.sum(2), np.count_nonzero(counts, axis=2)
    shares = counts / np.maximum(rows, 1)[..., None]
    entropy = -(shares * np.log2(np.where(counts, shares, 1))).sum(2)
    gain = entropy[0] - (rows[1:] * entropy[1:]).sum(0) / rows[0]
    choices = classes[0] * np.log2(3) + np.log2(1 - 2 * (1 / 3) ** classes[0])  # log2(3^k - 2)
    cost = choices - classes[0] * entropy[0] + (classes[1:] * entropy[1:]).sum(0)
    return np.asarray((rows[1] > 0) & (gain > (np.log2(rows[0] - 1) + cost) / rows[0]))


def _at_quantiles(chunks: _Chunks, filled: Longs) -> _Found:
    """The first change of value at or after each quantile."""
    shares = np.arange(1, QUANTILES) / QUANTILES
    wanted = (offsets_of(filled)[:-1, None] + filled[:, None] * shares).ravel()
    last_column, last_value, passed = -1, 0.0, 0
    for columns, entries in _read(chunks):
        columns, values = np.append(last_column, columns), np.append(last_value, entries.values)
        is_inside = columns[1:] == columns[:-1]
        changes = np.flatnonzero(~is_inside | (values[1:] != values[:-1]))
        before = passed + offsets_of(entries.counts)
        chosen = np.searchsorted(before[changes], wanted)
        wanted, chosen = wanted[chosen == len(changes)], changes[chosen[chosen < len(changes)]]
        chosen = np.unique(chosen[is_inside[chosen]])
        yield columns[chosen], values[chosen], values[chosen + 1]
        last_column, last_value, passed = columns[-1], values[-1], before[-1]


@dataclass
class _FindCuts(CutJob):
    read: Reader
    shape: tuple[int, int]
    key = ("column", "value", "label")

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        return map(_entries, self.read(batches, task))

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        writer = None
        for batch in map(self.combine, groups):
            writer = writer or PartWriter(task.files, task.temporary_path("entries"), batch.schema)
            writer.write(batch)
        if writer:
            part = writer.publish()
            yield from _cuts_of(lambda: part.batches(task.files), self.shape)
            task.files.delete(part.path)
