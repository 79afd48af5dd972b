"""Joining the rows that share a basket id, however many and however scattered they are.

Sorting a record for each row would take several times as long as parsing it. So rows travel in
bundles, one for each bucket, and a bucket is small enough to be handled in the cache:

1. `group` picks buckets by a hash of the id, and joins the rows of each id.
2. `order` picks them by where a basket was first seen, and puts the baskets back in that order.

Neither the buckets nor the splits leave any trace in the result.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.dataset.builder import SetMaker, counted
from mrtool.dataset.items import Names, NameTable
from mrtool.dataset.transactions import ID, MOST_BASKETS, Dataset, LinePart, lines_of
from mrtool.engine import Groups, Job, Part, Runner, Task
from mrtool.engine.arrays import batch_of, from_bytes, to_bytes, to_lists, to_numpy
from mrtool.engine.keys import stable_hashes
from mrtool.errors import LimitError
from mrtool.jit import BLOCK, Bytes, Ints, Longs
from mrtool.readers.kernels.bundles import HEAD_WORDS, BundleEntries, bundle, gather, unbundle
from mrtool.sizes import MIB

_LARGEST_BUCKET_BYTES = 3 * MIB
_LARGEST_SPLIT_BYTES = 48 * MIB  # its bundles make about one spill, so one merge is enough
_SAMPLES_PER_BUCKET = 16


def group_by_id(dataset: Dataset, runner: Runner) -> Dataset:
    """One basket for each id, in order of first appearance."""
    if dataset.baskets > MOST_BASKETS:
        raise LimitError(f"there are over {MOST_BASKETS:,} order lines; mine a sample of them")
    bucket_bytes = min(_LARGEST_BUCKET_BYTES, runner.settings.task_bytes // 32)
    buckets = max(1, -(-sum(part.size_bytes for part in dataset.parts) // bucket_bytes))
    job = _Group(buckets, _reducers(buckets, runner), len(dataset.names), bucket_bytes)
    grouped = runner.run(job, _stretches(dataset.parts, runner))
    result = counted(grouped, dataset.names, runner)
    if buckets > 1:
        samples = np.sort(np.concatenate([to_numpy(one[0]) for one in grouped.batches("samples")]))
        bounds = np.unique(samples[_SAMPLES_PER_BUCKET::_SAMPLES_PER_BUCKET])
        order = _Order(len(bounds) + 1, _reducers(len(bounds) + 1, runner), bounds)
        parts = runner.run(order, _stretches(grouped.parts(), runner)).parts()
        runner.discard(grouped.parts())
        pairs = result.parts[0].ids
        result = replace(result, parts=[LinePart(part, pairs) for part in parts])
    return replace(result, origin=dataset.origin)


def _reducers(buckets: int, runner: Runner) -> int:
    return min(buckets, runner.settings.reducers or runner.settings.width)


@dataclass(frozen=True)
class _Stretch:
    """Some parts in a row. `first` is the number of records before them."""

    parts: tuple[LinePart | Part, ...]
    first: int

    @property
    def size_bytes(self) -> int:
        return sum(part.size_bytes for part in self.parts)

    def read(self, task: Task) -> Iterator[pa.RecordBatch]:
        for part in self.parts:
            yield from part.read(task)

    def __str__(self) -> str:
        return f"the rows from {self.first:,} on"


def _stretches(parts: list[LinePart] | list[Part], runner: Runner) -> list[_Stretch]:
    settings, ends = runner.settings, np.cumsum([part.size_bytes for part in parts])
    size_bytes = min(_LARGEST_SPLIT_BYTES, 6 * settings.split_bytes, ends[-1] // 4 + 1)
    stretches, first = [], 0
    for _, some in groupby(range(len(parts)), lambda part: ends[part] // size_bytes):
        stretches.append(_Stretch(tuple(parts[part] for part in some), first))
        files = (one.lines if isinstance(one, LinePart) else one for one in stretches[-1].parts)
        first += sum(file.records for file in files)
    return stretches


@dataclass
class _Bundling(Job):
    buckets: int
    reducers: int = field()  # without the default that Job has
    key = ("bucket",)
    streams_groups = True

    def bundled(self, entries: BundleEntries, buckets: Longs) -> pa.RecordBatch:
        words, ends = _bundle(entries, buckets, self.buckets)
        used = np.flatnonzero(np.diff(ends, prepend=0))
        bundles = from_bytes(np.append(0, 4 * ends[used]), words.view(np.uint8))
        return batch_of(bucket=used.astype(np.int32), bundle=bundles)

    def partition(self, batch: pa.RecordBatch, reducers: int) -> NDArray[Any]:
        return to_numpy(batch["bucket"]).astype(np.int64) * reducers // self.buckets

    def pieces(self, groups: Iterator[Groups]) -> Iterator[tuple[Bytes, bool]]:
        """The buckets' bytes, each piece with whether it is its bucket's last."""
        for some in groups:
            offsets, data = to_bytes(some.records["bundle"])
            bounds = offsets[some.starts]
            for group in range(len(some)):
                goes_on = some.continues and group == len(some) - 1
                yield data[bounds[group] : bounds[group + 1]], not goes_on


@dataclass
class _Group(_Bundling):
    items: int
    bucket_bytes: int
    name = "group"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        assert isinstance(task.split, _Stretch)
        first = task.split.first
        for batch in batches:
            positions = np.arange(first, first + batch.num_rows, dtype=np.int32)
            buckets = (stable_hashes(batch, [ID]) & 0x7FFFFFFF) * self.buckets >> 31
            yield self.bundled(_entries(batch, positions), buckets)
            first += batch.num_rows

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        sets, random = SetMaker(task), np.random.default_rng(task.index)
        held: list[Bytes] = []
        limit_bytes, capacity = 2 * self.bucket_bytes, 1024
        for piece, is_last in self.pieces(groups):
            held.append(piece)
            if not is_last and sum(map(len, held)) < limit_bytes:
                continue
            table = NameTable(capacity)
            entries = _unbundle(held)
            owners = table.add(_keys(entries))
            positions, offsets, items = _gather(entries, owners, len(table))
            capacity = table.capacity
            # An id with very many rows overfills its bucket, but only with repeated items.
            maker = sets if is_last else SetMaker(None)
            lines = maker.make(offsets, items, self.items, table.names())
            if is_last:
                held, limit_bytes = [], 2 * self.bucket_bytes
                if self.buckets > 1:
                    task.write("samples", self._samples(lines, positions, random))
                    lines = lines.append_column("position", batch_of(p=positions)[0])
                yield lines
            else:
                words = _bundle(_entries(lines, positions), np.zeros(len(table), np.int64), 1)[0]
                held, limit_bytes = [words.view(np.uint8)], max(limit_bytes, 2 * words.nbytes)
        sets.write_counts()

    def _samples(
        self, lines: pa.RecordBatch, positions: Ints, random: np.random.Generator
    ) -> pa.RecordBatch:
        """Positions drawn in proportion to the size of their baskets."""
        sizes = 4 * (to_lists(lines["items"])[0] + HEAD_WORDS * np.arange(len(positions) + 1))
        ends = (sizes + to_bytes(lines[ID])[0])[1:]
        drawn = random.integers(
            0, ends[-1], 1 + _SAMPLES_PER_BUCKET * ends[-1] // self.bucket_bytes
        )
        return batch_of(position=positions[np.searchsorted(ends, drawn)])


@dataclass
class _Order(_Bundling):
    bounds: Ints
    name = "order"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            positions = to_numpy(batch["position"])
            yield self.bundled(_entries(batch, positions), np.searchsorted(self.bounds, positions))

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        held: list[Bytes] = []
        for piece, is_last in self.pieces(groups):
            held.append(piece)
            if is_last:
                entries = _unbundle(held)
                count = len(entries.positions)
                ranks = np.empty(count, np.int64)
                ranks[np.argsort(entries.positions)] = np.arange(count)
                entries = _unbundle([_bundle(entries, ranks, count)[0].view(np.uint8)])
                yield lines_of(entries.offsets, entries.items, _keys(entries))
                held = []


def _entries(lines: pa.RecordBatch, positions: Ints) -> BundleEntries:
    keys = Names.from_arrow(lines[ID]).padded()
    return BundleEntries(positions, keys.offsets, keys.data, *to_lists(lines["items"]))


def _keys(entries: BundleEntries) -> Names:
    return Names(entries.key_offsets, entries.keys[: entries.key_offsets[-1]])


def _bundle(entries: BundleEntries, buckets: Longs, count: int) -> tuple[Ints, Longs]:
    """The words of all buckets, and where each ends."""
    most = (HEAD_WORDS + 1) * len(buckets) + len(entries.keys) // 4 + len(entries.items)
    words, ends = np.empty(most, np.int32), np.zeros(count, np.int64)
    return words[: bundle(entries, buckets, ends, words)], ends


def _unbundle(pieces: list[Bytes]) -> BundleEntries:
    data = np.concatenate([*pieces, np.zeros(4 * BLOCK, np.uint8)])
    words = data.view(np.int32)
    most = len(words) // HEAD_WORDS
    positions, offsets = np.empty((2, most), np.int32)
    key_offsets, keys, items = np.empty(most, np.int64), np.empty_like(data), np.empty_like(words)
    count = unbundle(
        words, len(words) - BLOCK, data, BundleEntries(positions, key_offsets, keys, offsets, items)
    )
    keys, items = keys[: key_offsets[count] + BLOCK], items[: offsets[count]]
    return BundleEntries(
        positions[:count], key_offsets[: count + 1], keys, offsets[: count + 1], items
    )


def _gather(entries: BundleEntries, owners: Ints, count: int) -> tuple[Ints, Ints, Ints]:
    """The first position, the offsets and the items of each owner."""
    joined = np.empty(count, np.int32), np.zeros(count + 1, np.int32), np.empty_like(entries.items)
    gather(entries, owners, *joined)
    return joined
