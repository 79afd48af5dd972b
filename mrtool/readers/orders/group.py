"""Joining the rows that share a basket id, however many and however scattered they are.

The rows (7, tea), (8, ham) and (7, jam) give the baskets 7: {tea, jam} and 8: {ham}, in that order.
The result does not depend on the splits or on the memory budget.

If equal ids are known to be adjacent, the map-only job `join` does it. Otherwise it takes a
hash-partitioned group-by, followed by a sample sort:

1. The job `group` picks a row's bucket by a hash of its id, and joins the rows of each id. A
   basket gets the position of its first row.
2. The job `order` picks a basket's bucket by that position, and sorts each bucket by it.

Sorting a record for each row would take several times as long as parsing it. So rows travel through
the shuffle in `bundles`, one for each bucket, and a bucket is small enough to stay in the cache.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.dataset.baskets import BASKET_ID_COLUMN, WEIGHT_COLUMN
from mrtool.dataset.builder import dataset_from_job
from mrtool.dataset.items import Names, NameTable
from mrtool.dataset.parts import BasketPart, with_weights
from mrtool.dataset.transactions import MAX_BASKETS, Dataset
from mrtool.engine import Groups, Job, JobResult, Runner, Task
from mrtool.engine.arrays import batch_of, from_numpy, to_numpy
from mrtool.engine.batches import coalesce_batches
from mrtool.engine.groups import regroup_batches
from mrtool.engine.keys import group_starts, key_reader, stable_hashes
from mrtool.engine.task import MAIN_OUTPUT
from mrtool.errors import LimitError
from mrtool.jit import Ints
from mrtool.readers.orders.bundles import from_bundles, group_rows, row_ends, take_rows, to_bundles
from mrtool.readers.orders.join import (
    POSITION_COLUMN,
    SCATTERED_COUNTER,
    VARYING_COUNTER_PREFIX,
    Grouping,
    RowJoiner,
    write_details,
)
from mrtool.sizes import MIB

_MAX_BUCKET_BYTES = 3 * MIB
_MIN_BUCKETS_PER_TASK_BUDGET = 32
_SAMPLES_PER_BUCKET = 16

_MAX_SPLIT_BYTES = 48 * MIB  # its bundles make about one spill, so one merge is enough
_MAX_SPLIT_SIZE_FACTOR = 6  # times the runner's split size
_MIN_SPLITS = 4

_ID_KEY = (BASKET_ID_COLUMN,)


class JoinedOrders(NamedTuple):
    """The baskets, and what was noticed while their rows were joined."""

    dataset: Dataset
    varying: Counter[str]
    """For each column, the number of baskets in which it had two different values."""
    rows_joined: int
    """The number of baskets whose rows were not all adjacent."""


def join_order_lines(
    parts: list[BasketPart], names: Names, runner: Runner, *, ids_ascend: bool
) -> JoinedOrders:
    """Return one basket for each id, in order of first appearance. The parts are left as they are.

    A row's items may repeat, or be -1 for none. The values of equal items are added up. A basket
    takes the least time, and of any other column the first value that is not missing. `ids_ascend`
    promises that equal ids are adjacent throughout the parts.
    """
    parts = with_weights([part for part in parts if part.data.records])
    if sum(part.data.records for part in parts) > MAX_BASKETS:
        raise LimitError(f"there are over {MAX_BASKETS:,} order lines; mine a sample of them")
    bucket_bytes = min(
        _MAX_BUCKET_BYTES, runner.settings.task_bytes // _MIN_BUCKETS_PER_TASK_BUDGET
    )
    if not parts:
        result = JobResult(runner.files, {}, [])
    elif ids_ascend:
        job = _JoinAdjacent(parts, len(names), bucket_bytes)
        result = runner.run(job, _combine_parts(parts, runner))
    else:
        result = _group_and_order(parts, len(names), bucket_bytes, runner)

    dataset = dataset_from_job(result, names, runner)
    varying = Counter[str]()
    for counter, count in result.counters.items():
        if counter.startswith(VARYING_COUNTER_PREFIX) and count:
            varying[counter.removeprefix(VARYING_COUNTER_PREFIX)] = count
    return JoinedOrders(dataset, varying, result.counters.get(SCATTERED_COUNTER, 0))


def _group_and_order(
    parts: list[BasketPart], item_count: int, bucket_bytes: int, runner: Runner
) -> JobResult:
    """Run both shuffles. The result has the counts of the first, and the baskets of the last."""
    buckets = -(-sum(part.size_bytes for part in parts) // bucket_bytes)
    widest = max(parts, key=lambda part: part.total_weight is not None)
    schema = _read_schema(widest, runner).append(pa.field(POSITION_COLUMN, pa.int32()))
    group = _GroupById(buckets, _count_reducers(buckets, runner), schema, bucket_bytes, item_count)
    grouped = runner.run(group, _combine_parts(parts, runner))
    if buckets == 1:  # a single bucket is in order already
        return grouped

    samples = np.concatenate([to_numpy(batch["position"]) for batch in grouped.batches("samples")])
    bounds = np.unique(np.sort(samples)[_SAMPLES_PER_BUCKET::_SAMPLES_PER_BUCKET])
    buckets = len(bounds) + 1
    parts = with_weights([BasketPart(part) for part in grouped.parts()])
    schema = _read_schema(parts[0], runner)
    order = _SortByPosition(buckets, _count_reducers(buckets, runner), schema, bucket_bytes, bounds)
    ordered = runner.run(order, _combine_parts(parts, runner))
    runner.discard(grouped.parts())
    counts = [
        {name: part for name, part in outputs.items() if name != MAIN_OUTPUT}
        for outputs in grouped.outputs
    ]
    return replace(grouped, outputs=counts + ordered.outputs)


def _read_schema(part: BasketPart, runner: Runner) -> pa.Schema:
    return pa.schema([*next(part.data.batches(runner.files)).schema, *part.shown_details])


def _count_reducers(buckets: int, runner: Runner) -> int:
    return min(buckets, runner.settings.reducers or runner.settings.width)


@dataclass(frozen=True)
class _CombinedSplit:
    """A split that reads several consecutive parts."""

    parts: Sequence[BasketPart]
    first_row: int
    """The number of rows before these parts."""
    next_part: int
    """The index of the part after these."""

    @property
    def size_bytes(self) -> int:
        return sum(part.size_bytes for part in self.parts)

    def read(self, task: Task) -> Iterator[pa.RecordBatch]:
        return _read_parts(self.parts, task)

    def __str__(self) -> str:
        return f"the rows from {self.first_row:,} on"


def _read_parts(parts: Sequence[BasketPart], task: Task) -> Iterator[pa.RecordBatch]:
    return (batch for part in parts for batch in part.read(task) if batch.num_rows)


def _combine_parts(parts: list[BasketPart], runner: Runner) -> list[_CombinedSplit]:
    """Return splits of about equal size, each of consecutive parts."""
    ends = np.cumsum([part.size_bytes for part in parts])
    split_bytes = min(
        _MAX_SPLIT_BYTES,
        _MAX_SPLIT_SIZE_FACTOR * runner.settings.split_bytes,
        ends[-1] // _MIN_SPLITS + 1,
    )
    splits = []
    first_row = next_part = 0
    for _, indices in groupby(range(len(parts)), lambda index: ends[index] // split_bytes):
        combined = [parts[index] for index in indices]
        next_part += len(combined)
        splits.append(_CombinedSplit(combined, first_row, next_part))
        first_row += sum(part.data.records for part in combined)
    return splits


@dataclass
class _JoinAdjacent(Job):
    parts: list[BasketPart]
    item_count: int
    batch_bytes: int
    name = "join"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        rows = coalesce_batches(self._read_whole_baskets(batches, task), self.batch_bytes)
        joiner = RowJoiner(task, self.item_count, lambda rows: (None, group_starts(rows, _ID_KEY)))
        groups = regroup_batches(rows, _ID_KEY, self.batch_bytes, shrink=None)
        pieces = ((group.records, not group.continues) for group in groups)
        for baskets in joiner.join(pieces, 2 * self.batch_bytes):
            yield write_details(baskets, task)

    def _read_whole_baskets(
        self, batches: Iterator[pa.RecordBatch], task: Task
    ) -> Iterator[pa.RecordBatch]:
        """Yield the rows of the baskets that this task joins.

        As with lines of text, a split's first basket may have begun earlier. So a task leaves that
        to its predecessor, and reads on to the end of the next split's first basket.
        """
        assert isinstance(task.split, _CombinedSplit)
        first = next(batches)
        skipped_id = _id_at(first, 0) if task.split.first_row else None
        for batch in chain([first], batches):
            yield batch.slice(_count_leading(batch, skipped_id))
        next_id = None
        for batch in _read_parts(self.parts[task.split.next_part :], task):
            next_id = next_id or _id_at(batch, 0)
            count = 0 if next_id == skipped_id else _count_leading(batch, next_id)
            yield batch.slice(0, count)
            if count < batch.num_rows:
                return


def _id_at(batch: pa.RecordBatch, row: int) -> tuple[bytes, ...]:
    return key_reader(batch, _ID_KEY)(row)


def _count_leading(batch: pa.RecordBatch, id: tuple[bytes, ...] | None) -> int:
    """Return how many rows at the start of a batch have an id."""
    return int(group_starts(batch, _ID_KEY)[1]) if _id_at(batch, 0) == id else 0


@dataclass
class _BundleJob(Job):
    """The base of both shuffles, whose records are a bucket's number and a bundle of its rows."""

    buckets: int
    reducers: int = field()  # without the default that Job has
    schema: pa.Schema
    bucket_bytes: int
    key = ("bucket",)
    streams_groups = True

    def partition(self, batch: pa.RecordBatch, reducers: int) -> NDArray[Any]:
        """Give each reducer a range of buckets, so that the parts are in the buckets' order."""
        return to_numpy(batch["bucket"]).astype(np.int64) * reducers // self.buckets

    def fill_batches(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """A small budget gives small batches and many buckets, and so would give tiny bundles."""
        is_budget_small = self.bucket_bytes < _MAX_BUCKET_BYTES
        return coalesce_batches(batches, self.bucket_bytes) if is_budget_small else batches

    def read_buckets(self, groups: Iterator[Groups]) -> Iterator[tuple[pa.RecordBatch, bool]]:
        """Yield each bucket as one or more batches, and whether each is its bucket's last."""
        for batch in groups:
            for group in range(len(batch)):
                records = batch.records[batch.starts[group] : batch.starts[group + 1]]
                goes_on = batch.continues and group == len(batch) - 1
                yield from_bundles(records, self.schema), not goes_on


@dataclass
class _GroupById(_BundleJob):
    item_count: int
    name = "group"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        assert isinstance(task.split, _CombinedSplit)
        first_row = task.split.first_row
        for batch in self.fill_batches(map(self._with_weights, batches)):
            positions = np.arange(first_row, first_row + batch.num_rows, dtype=np.int32)
            # A multiplication and a shift scale 31 bits of the hash, without a division.
            buckets = ((stable_hashes(batch, _ID_KEY) & 0x7FFFFFFF) * self.buckets) >> 31
            rows = batch.append_column(POSITION_COLUMN, from_numpy(positions))
            yield to_bundles(rows, buckets.astype(np.int32), self.buckets)
            first_row += batch.num_rows

    def _with_weights(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """Give each row the weight 1, if only other parts have weights."""
        position = self.schema.get_field_index(WEIGHT_COLUMN)
        if position < 0 or WEIGHT_COLUMN in batch.schema.names:
            return batch
        return batch.add_column(position, WEIGHT_COLUMN, from_numpy(np.ones(len(batch), np.int64)))

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        ids = NameTable()

        def group_by_id(rows: pa.RecordBatch) -> Grouping:
            nonlocal ids
            ids = ids.empty_like()
            baskets = ids.add(Names.from_arrow(rows[BASKET_ID_COLUMN]))
            return group_rows(baskets, len(ids))

        random = np.random.default_rng(task.index)
        joiner = RowJoiner(task, self.item_count, group_by_id)
        for baskets in joiner.join(self.read_buckets(groups), 2 * self.bucket_bytes):
            if self.buckets == 1:
                yield write_details(baskets.drop_columns(POSITION_COLUMN), task)
                continue
            # Positions are drawn in proportion to their baskets' bytes, for even buckets next.
            ends = row_ends(baskets)
            count = 1 + _SAMPLES_PER_BUCKET * baskets.nbytes // self.bucket_bytes
            drawn = np.searchsorted(ends, random.integers(0, ends[-1], count))
            task.write("samples", batch_of(position=to_numpy(baskets[POSITION_COLUMN])[drawn]))
            yield baskets


@dataclass
class _SortByPosition(_BundleJob):
    bounds: Ints
    """The last position of each bucket but the last."""
    name = "order"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        for batch in self.fill_batches(batches):
            buckets = np.searchsorted(self.bounds, to_numpy(batch[POSITION_COLUMN]))
            yield to_bundles(batch, buckets.astype(np.int32), self.buckets)

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        pending = []
        for rows, is_last in self.read_buckets(groups):
            pending.append(rows)
            if is_last:
                baskets = pa.concat_batches(pending)
                pending = []
                order = np.argsort(to_numpy(baskets[POSITION_COLUMN]))
                names = baskets.drop_columns(POSITION_COLUMN).schema.names
                columns = {name: take_rows(baskets[name], order) for name in names}
                yield write_details(batch_of(**columns), task)
