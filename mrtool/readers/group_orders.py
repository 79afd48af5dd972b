"""Joining the rows that share a basket id, however many and however scattered they are.

This is a hash-partitioned group-by, followed by a sample sort. Sorting a record for each row would
take several times as long as parsing it. So rows travel through the shuffle in bundles, one for
each bucket (see `kernels.bundles`), and a bucket is small enough to be handled in the cache.

1. The job `group` picks a row's bucket by a hash of its id, and joins the rows of each id. A
   basket gets the position of its first row.
2. The job `order` picks a basket's bucket by that position, and sorts each bucket by it.

So the rows (7, tea), (8, ham) and (7, jam) give the baskets 7: {tea, jam} and 8: {ham}, in that
order. The result does not depend on the buckets or on the splits.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.dataset.baskets import BASKET_ID_COLUMN, basket_batch
from mrtool.dataset.builder import BasketDeduplicator, dataset_from_job
from mrtool.dataset.items import Names, NameTable
from mrtool.dataset.parts import BasketPart
from mrtool.dataset.transactions import MAX_BASKETS, Dataset
from mrtool.engine import Groups, Job, JobResult, Part, Runner, Task
from mrtool.engine.arrays import batch_of, from_bytes, from_numpy, to_bytes, to_lists, to_numpy
from mrtool.engine.keys import stable_hashes
from mrtool.errors import LimitError
from mrtool.jit import BLOCK, Bytes, Ints, Longs
from mrtool.readers.kernels.bundles import (
    HEADER_WORDS,
    WORD_BYTES,
    BundleEntries,
    concatenate_by_basket,
    pack_bundles,
    unpack_bundle,
)
from mrtool.sizes import MIB

_MAX_BUCKET_BYTES = 3 * MIB
_MIN_BUCKETS_PER_TASK_BUDGET = 32
_SAMPLES_PER_BUCKET = 16
_INITIAL_ID_CAPACITY = 1024

_MAX_SPLIT_BYTES = 48 * MIB  # its bundles make about one spill, so one merge is enough
_MAX_SPLIT_SIZE_FACTOR = 6  # times the runner's split size
_MIN_SPLITS = 4


def group_by_id(dataset: Dataset, runner: Runner) -> Dataset:
    """Return a dataset with one basket for each id, in order of first appearance."""
    if dataset.baskets > MAX_BASKETS:
        raise LimitError(f"there are over {MAX_BASKETS:,} order lines; mine a sample of them")
    bucket_bytes = min(
        _MAX_BUCKET_BYTES, runner.settings.task_bytes // _MIN_BUCKETS_PER_TASK_BUDGET
    )
    total_bytes = sum(part.size_bytes for part in dataset.parts)
    buckets = max(1, (total_bytes + bucket_bytes - 1) // bucket_bytes)
    job = _GroupById(
        buckets=buckets,
        reducers=_count_reducers(buckets, runner),
        item_count=len(dataset.names),
        bucket_bytes=bucket_bytes,
    )
    grouped = runner.run(job, _combine_parts(dataset.parts, runner))
    result = dataset_from_job(grouped, dataset.names, runner)
    if buckets > 1:  # a single bucket is in order already
        parts = _restore_order(grouped, runner)
        item_ids = result.parts[0].id_map  # which all parts share
        result = replace(result, parts=[BasketPart(part, item_ids) for part in parts])
    return replace(result, plan=dataset.plan)


def _restore_order(grouped: JobResult, runner: Runner) -> list[Part]:
    """Sort the grouped baskets by position, and discard the unsorted parts."""
    samples = np.concatenate([to_numpy(batch["position"]) for batch in grouped.batches("samples")])
    bounds = np.unique(np.sort(samples)[_SAMPLES_PER_BUCKET::_SAMPLES_PER_BUCKET])
    buckets = len(bounds) + 1
    job = _SortByPosition(buckets, _count_reducers(buckets, runner), bounds)
    parts = runner.run(job, _combine_parts(grouped.parts(), runner)).parts()
    runner.discard(grouped.parts())
    return parts


def _count_reducers(buckets: int, runner: Runner) -> int:
    return min(buckets, runner.settings.reducers or runner.settings.width)


@dataclass(frozen=True)
class _CombinedSplit:
    """A split that reads several consecutive parts."""

    parts: tuple[BasketPart | Part, ...]
    first_row: int
    """The number of rows before these parts."""

    @property
    def size_bytes(self) -> int:
        return sum(part.size_bytes for part in self.parts)

    def read(self, task: Task) -> Iterator[pa.RecordBatch]:
        for part in self.parts:
            yield from part.read(task)

    def __str__(self) -> str:
        return f"the rows from {self.first_row:,} on"


def _combine_parts(parts: list[BasketPart] | list[Part], runner: Runner) -> list[_CombinedSplit]:
    """Return splits of about equal size, each of consecutive parts."""
    ends = np.cumsum([part.size_bytes for part in parts])
    split_bytes = min(
        _MAX_SPLIT_BYTES,
        _MAX_SPLIT_SIZE_FACTOR * runner.settings.split_bytes,
        ends[-1] // _MIN_SPLITS + 1,
    )
    splits = []
    first_row = 0
    for _, indices in groupby(range(len(parts)), lambda index: ends[index] // split_bytes):
        split = _CombinedSplit(tuple(parts[index] for index in indices), first_row)
        splits.append(split)
        first_row += sum(map(_count_rows, split.parts))
    return splits


def _count_rows(part: BasketPart | Part) -> int:
    return part.data.records if isinstance(part, BasketPart) else part.records


@dataclass
class _BundleJob(Job):
    """The base of both jobs, whose records are a bucket's number and a bundle of its rows."""

    buckets: int
    reducers: int = field()  # without the default that Job has
    key = ("bucket",)
    streams_groups = True

    def to_bundles(self, entries: BundleEntries, entry_buckets: Longs) -> pa.RecordBatch:
        """Return a record for each bucket that has any of the entries."""
        words, ends = _pack(entries, entry_buckets, self.buckets)
        used = np.flatnonzero(np.diff(ends, prepend=0))
        bundles = from_bytes(np.append(0, WORD_BYTES * ends[used]), words.view(np.uint8))
        return batch_of(bucket=used.astype(np.int32), bundle=bundles)

    def partition(self, batch: pa.RecordBatch, reducers: int) -> NDArray[Any]:
        """Give each reducer a range of buckets, so that the parts are in the buckets' order."""
        return to_numpy(batch["bucket"]).astype(np.int64) * reducers // self.buckets

    def read_bundles(self, groups: Iterator[Groups]) -> Iterator[tuple[Bytes, bool]]:
        """Yield each bucket as one or more bundles, and whether each is its bucket's last."""
        for batch in groups:
            offsets, data = to_bytes(batch.records["bundle"])
            bounds = offsets[batch.starts]
            for group in range(len(batch)):
                goes_on = batch.continues and group == len(batch) - 1
                yield data[bounds[group] : bounds[group + 1]], not goes_on


@dataclass
class _GroupById(_BundleJob):
    item_count: int
    bucket_bytes: int
    name = "group"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        assert isinstance(task.split, _CombinedSplit)
        first_row = task.split.first_row
        for batch in batches:
            positions = np.arange(first_row, first_row + batch.num_rows, dtype=np.int32)
            # A multiplication and a shift scale 31 bits of the hash, without a division.
            buckets = ((stable_hashes(batch, [BASKET_ID_COLUMN]) & 0x7FFFFFFF) * self.buckets) >> 31
            yield self.to_bundles(_to_entries(batch, positions), buckets)
            first_row += batch.num_rows

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        sets = BasketDeduplicator(task)
        random = np.random.default_rng(task.index)
        pending: list[Bytes] = []
        max_pending_bytes = 2 * self.bucket_bytes
        id_capacity = _INITIAL_ID_CAPACITY
        for bundle, is_last in self.read_bundles(groups):
            pending.append(bundle)
            if not is_last and sum(map(len, pending)) < max_pending_bytes:
                continue
            ids = NameTable(id_capacity)
            positions, offsets, items = _join_entries(_unpack(pending), ids)
            id_capacity = ids.capacity  # the next bucket will need about as much
            if not is_last:
                # An id with very many rows overfills its bucket, but only with repeated items.
                # Those are dropped early, and nothing is counted until the bucket is complete.
                baskets = BasketDeduplicator(None).deduplicate(
                    offsets, items, self.item_count, ids.names()
                )
                one_bucket = np.zeros(len(ids), np.int64)
                words, _ = _pack(_to_entries(baskets, positions), one_bucket, 1)
                pending = [words.view(np.uint8)]
                max_pending_bytes = max(max_pending_bytes, 2 * words.nbytes)
                continue
            baskets = sets.deduplicate(offsets, items, self.item_count, ids.names())
            pending = []
            max_pending_bytes = 2 * self.bucket_bytes
            if self.buckets > 1:
                task.write("samples", self._sample_positions(baskets, positions, random))
                baskets = baskets.append_column("position", from_numpy(positions))
            yield baskets
        sets.write_counts()

    def _sample_positions(
        self, baskets: pa.RecordBatch, positions: Ints, random: np.random.Generator
    ) -> pa.RecordBatch:
        """Draw positions in proportion to their baskets' bytes, so the next buckets are even."""
        item_offsets, _ = to_lists(baskets["items"])
        id_offsets, _ = to_bytes(baskets[BASKET_ID_COLUMN])
        word_offsets = item_offsets + HEADER_WORDS * np.arange(len(positions) + 1)
        ends = (WORD_BYTES * word_offsets + id_offsets)[1:]
        count = 1 + _SAMPLES_PER_BUCKET * ends[-1] // self.bucket_bytes
        drawn_bytes = random.integers(0, ends[-1], count)
        return batch_of(position=positions[np.searchsorted(ends, drawn_bytes)])


@dataclass
class _SortByPosition(_BundleJob):
    bounds: Ints
    """The last position of each bucket but the last."""
    name = "order"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            positions = to_numpy(batch["position"])
            buckets = np.searchsorted(self.bounds, positions)
            yield self.to_bundles(_to_entries(batch, positions), buckets)

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        pending: list[Bytes] = []
        for bundle, is_last in self.read_bundles(groups):
            pending.append(bundle)
            if is_last:
                entries = _sort_entries(_unpack(pending))
                yield basket_batch(entries.offsets, entries.items, _entry_ids(entries))
                pending = []


def _to_entries(baskets: pa.RecordBatch, positions: Ints) -> BundleEntries:
    ids = Names.from_arrow(baskets[BASKET_ID_COLUMN]).with_padding()
    offsets, items = to_lists(baskets["items"])
    return BundleEntries(positions, ids.offsets, ids.data, offsets, items)


def _entry_ids(entries: BundleEntries) -> Names:
    return Names(entries.key_offsets, entries.keys[: entries.key_offsets[-1]])


def _pack(entries: BundleEntries, entry_buckets: Longs, buckets: int) -> tuple[Ints, Longs]:
    """Return the bundles of all buckets, end to end, and the word at which each ends."""
    max_key_words = len(entries.keys) // WORD_BYTES + len(entry_buckets)  # each may be padded
    words = np.empty(
        HEADER_WORDS * len(entry_buckets) + max_key_words + len(entries.items), np.int32
    )
    ends = np.zeros(buckets, np.int64)
    size = pack_bundles(entries, entry_buckets, ends, words)
    return words[:size], ends


def _unpack(bundles: list[Bytes]) -> BundleEntries:
    """Return the entries of some bundles, in order."""
    data = np.concatenate([*bundles, np.zeros(WORD_BYTES * BLOCK, np.uint8)])
    words = data.view(np.int32)
    max_entries = len(words) // HEADER_WORDS
    positions, offsets = np.empty((2, max_entries), np.int32)
    out = BundleEntries(
        positions=positions,
        key_offsets=np.empty(max_entries, np.int64),
        keys=np.empty_like(data),
        offsets=offsets,
        items=np.empty_like(words),
    )
    count = unpack_bundle(words, len(words) - BLOCK, data, out)
    return BundleEntries(
        positions=out.positions[:count],
        key_offsets=out.key_offsets[: count + 1],
        keys=out.keys[: out.key_offsets[count] + BLOCK],
        offsets=out.offsets[: count + 1],
        items=out.items[: out.offsets[count]],
    )


def _join_entries(entries: BundleEntries, ids: NameTable) -> tuple[Ints, Ints, Ints]:
    """Number the entries' ids in an empty table. Return each id's position, offset and items."""
    baskets = ids.add(_entry_ids(entries))
    positions = np.empty(len(ids), np.int32)
    offsets = np.zeros(len(ids) + 1, np.int32)
    items = np.empty_like(entries.items)
    concatenate_by_basket(entries, baskets, positions, offsets, items)
    return positions, offsets, items


def _sort_entries(entries: BundleEntries) -> BundleEntries:
    """Sort entries by position, by packing each into a bucket of its own."""
    count = len(entries.positions)
    sorted_places = np.empty(count, np.int64)
    sorted_places[np.argsort(entries.positions)] = np.arange(count)
    words, _ = _pack(entries, sorted_places, count)
    return _unpack([words.view(np.uint8)])
