"""MRApriori's three jobs. Their records are those of `tid_sets`, each with an `itemset`."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.engine import Groups, Job, Part, SideData, Task
from mrtool.engine.arrays import batch_of, from_numpy, to_lists, to_numpy
from mrtool.engine.batches import coalesce_batches, slice_batch
from mrtool.engine.shuffle.reduce_input import spool_large_groups
from mrtool.jit import Ints, Longs
from mrtool.mining.kernels.tid_sets import (
    BLOCK_BUCKETS,
    BLOCK_TIDS,
    ItemsetFamilies,
    keep_live_tids,
    mark_live_tids,
)
from mrtool.mining.levels import ItemsetKeys, LevelJob
from mrtool.mining.mrapriori.tid_sets import (
    allocate_tid_sets,
    drop_empty_sets,
    intersect_families,
    pack_block,
    to_records,
    to_tid_sets,
)
from mrtool.sizes import MIB

_GroupReader: TypeAlias = Callable[[], Iterator[pa.RecordBatch]]
"""Reads the records of one group from their start, each time that it is called."""


def _batch_bytes(task: Task) -> int:
    return min(MIB, task.memory_bytes // 64)


@dataclass
class InitializeJob(Job):
    """Turns the baskets into the first line space, whose itemsets are single items.

    A block is small enough for its largest family to be joined in memory.
    """

    side_data: SideData
    """Has the `ranks` by item id, and the `first_tids` by split."""
    keys: ItemsetKeys
    name = "initialize"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        arrays = self.side_data.load(task)
        baskets = (batch.select(["items"]) for batch in batches)
        first_tid = arrays["first_tids"][task.index]
        block_bytes = min(16 * MIB, task.memory_bytes // 24)
        for block in coalesce_batches(baskets, block_bytes, BLOCK_TIDS):
            offsets, item_ids = to_lists(block["items"])
            ranks = arrays["ranks"][item_ids[offsets[0] : offsets[-1]]]
            items, sets = pack_block(offsets - offsets[0], ranks, self.keys.item_count)
            blocks = np.full(len(items), first_tid, np.int32)
            records = to_records(sets, blocks, itemset=self.keys.encode(items[:, None]))
            yield from slice_batch(records, _batch_bytes(task))
            first_tid += block.num_rows


@dataclass
class ToItemSpaceJob(LevelJob):
    """Joins and prunes within each block, and gathers each candidate's tid-list to count it.

    The main output has the records of the frequent itemsets, and the output `level` their counts.
    If the run is traced, the output `traced` has the records of all candidates.
    """

    bloom_filter: SideData | None
    """That of the level before. Level 1 has none, and its candidates need no join."""
    is_traced: bool
    streams_groups = True

    @property
    def name(self) -> str:
        return f"to_items_{self.level.length}"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterable[pa.RecordBatch]:
        if self.bloom_filter is None:
            return batches
        return self._join_and_prune(batches, self.bloom_filter, task)

    def _join_and_prune(
        self, batches: Iterator[pa.RecordBatch], bloom_filter: SideData, task: Task
    ) -> Iterator[pa.RecordBatch]:
        keys = self.level.keys
        words_at_once = _batch_bytes(task) // 4
        for grouped in keys.group_by_family(batches):
            itemsets = keys.decode(grouped.records)
            blocks = to_numpy(grouped.records["block"])
            families = ItemsetFamilies(
                length=itemsets.shape[1],
                items=itemsets.reshape(-1),
                starts=grouped.starts,
                bloom_filter=bloom_filter.load(task)["bloom_filter"],
            )
            sets = to_tid_sets(grouped.records)
            for later, earlier, common in intersect_families(sets, families, words_at_once):
                candidates = np.column_stack([itemsets[later], itemsets[earlier, -1]])
                yield to_records(common, blocks[later], itemset=keys.encode(candidates))
                task.progress()

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        for grouped in spool_large_groups(groups, task):
            if isinstance(grouped, Part):
                yield from self._reduce_spilled_group(grouped, task)
            else:
                yield self._reduce_groups(grouped, task)

    def _reduce_groups(self, groups: Groups, task: Task) -> pa.RecordBatch:
        """Return the records of those candidates that are frequent."""
        if self.is_traced:
            task.write("traced", groups.records)
        candidates = groups.records.select(["itemset"]).take(from_numpy(groups.starts[:-1]))
        is_frequent = self._write_frequent(candidates, to_numpy(groups.sum("count")), task)
        positions = np.flatnonzero(np.repeat(is_frequent, np.diff(groups.starts)))
        return groups.records.take(from_numpy(positions))

    def _reduce_spilled_group(self, group: Part, task: Task) -> Iterator[pa.RecordBatch]:
        """Yield the records of one candidate that has too many to hold, if it is frequent."""
        count = 0
        for batch in group.batches(task.files):
            count += int(to_numpy(batch["count"]).sum())
            if self.is_traced:
                task.write("traced", batch)
        candidate = next(group.batches(task.files)).slice(0, 1)
        (is_frequent,) = self._write_frequent(candidate, np.array([count]), task)
        if is_frequent:
            yield from group.batches(task.files)

    def _write_frequent(
        self, candidates: pa.RecordBatch, counts: Longs, task: Task
    ) -> NDArray[np.bool_]:
        """Add the frequent candidates to the output `level`, and return which they are."""
        # Items that the query leaves out are ranked past the last bound, however common they are.
        is_wanted = self.level.keys.first_items(candidates) < self.level.reducer_bounds[-1]
        is_frequent: NDArray[np.bool_] = (counts >= self.level.min_count) & is_wanted
        if is_frequent.any():
            frequent = candidates["itemset"].take(from_numpy(np.flatnonzero(is_frequent)))
            task.write("level", batch_of(itemset=frequent, count=counts[is_frequent]))
            task.counters["ITEMSETS"] += len(frequent)
        return is_frequent


@dataclass
class ToLineSpaceJob(Job):
    """Gathers each block's frequent itemsets, and drops the baskets that can hold no candidate.

    A basket that holds a candidate of k + 1 items also holds its k + 1 subsets of k items, so only
    baskets with that many itemsets stay *live*. They are counted as LINES. Every batch of the
    output has whole families, so that it can be split at any batch.
    """

    length: int
    keys: ItemsetKeys
    baskets: int
    key = ("block",)
    streams_groups = True

    @property
    def name(self) -> str:
        return f"to_lines_{self.length}"

    def partition(self, batch: pa.RecordBatch, reducers: int) -> Longs:
        return to_numpy(batch["block"]).astype(np.int64) * reducers // self.baskets

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        for families in self.keys.group_by_family(self._live_records(groups, task)):
            yield families.records.drop_columns(["family"])

    def _live_records(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        """Read each block twice: to find its live baskets, and to drop the others."""
        for read_block in _group_readers(groups, task):
            live_bits = self._find_live_baskets(read_block(), task)
            for batch in read_block():
                for piece in slice_batch(batch, _batch_bytes(task)):
                    yield _keep_live_baskets(piece, live_bits)

    def _find_live_baskets(self, block: Iterator[pa.RecordBatch], task: Task) -> Ints:
        tallies = np.zeros(BLOCK_TIDS, np.uint8)
        live_bits = np.zeros(BLOCK_BUCKETS, np.int32)
        for batch in block:
            words = to_tid_sets(batch).words
            task.counters["LINES"] += mark_live_tids(words, self.length + 1, tallies, live_bits)
        return live_bits


def _keep_live_baskets(records: pa.RecordBatch, live_bits: Ints) -> pa.RecordBatch:
    """Return the records with only their live tids, and without those that have none."""
    sets = to_tid_sets(records)
    live_sets = allocate_tid_sets(records.num_rows, len(sets.words))
    keep_live_tids(sets, live_bits, live_sets)
    positions, live_sets = drop_empty_sets(live_sets)
    itemsets = records["itemset"].take(from_numpy(positions))
    return to_records(live_sets, to_numpy(records["block"])[positions], itemset=itemsets)


def _group_readers(groups: Iterator[Groups], task: Task) -> Iterator[_GroupReader]:
    """Yield a reader for each group, whether that is in memory or had to be spilled."""
    for grouped in spool_large_groups(groups, task):
        if isinstance(grouped, Part):
            yield partial(grouped.batches, task.files)
        else:
            for start, stop in pairwise(grouped.starts):
                yield partial(iter, [grouped.records.slice(start, stop - start)])
