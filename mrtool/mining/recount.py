"""Counting given itemsets in some baskets, with Apriori's trie.

That has two uses. A holdout needs the counts of the mined itemsets in other baskets. And a search
that was narrowed to required items finds {tea, jam} but not {jam}, whose count the rules need too.

The job `arrange` sorts the itemsets into the order of a trie. The job `recount` makes a trie of
each slice of them, and counts it in all the rows.

A holdout's count is packed into the high half of `count`. So it passes through either way of
generating rules with no column of its own, until `UnpackHoldoutCounts` gives it one.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.dataset.parts import with_weights
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Groups, Job, Part, Runner, SideData, Task
from mrtool.engine.arrays import batch_of, from_lists, offsets_of, to_lists, to_numpy
from mrtool.engine.batches import coalesce_batches, slice_batch
from mrtool.engine.workspace import Workspace
from mrtool.jit import Ints, Longs
from mrtool.mining.apriori.trie import build_trie, count_itemsets
from mrtool.mining.frequent_items import FrequentItems
from mrtool.mining.kernels.rules import COUNT_BITS
from mrtool.mining.kernels.trie import sort_lists
from mrtool.mining.measures import HOLDOUT_PREFIX
from mrtool.mining.ranges import balanced_bounds, choose_reducers, partition_by_range
from mrtool.mining.recode import RankJob, Recoder, unpack_chunk
from mrtool.mining.results.job import Producer, stored_plan
from mrtool.mining.results.order import list_sort_keys
from mrtool.sizes import KIB


def count_without_required_items(
    itemsets: list[Part], dataset: Dataset, items: FrequentItems, runner: Runner
) -> list[Part]:
    """Return what is left of the itemsets without their required items, distinct and counted."""
    first_required_rank = items.roots.start
    (subsets,) = _recount([itemsets], dataset, items, first_required_rank, runner, is_holdout=False)
    return subsets


def add_holdout_counts(
    collections: list[list[Part]], held_out: Dataset, items: FrequentItems, runner: Runner
) -> list[list[Part]]:
    """Return each collection of itemsets in another order, with both counts packed in `count`."""
    return _recount(collections, held_out, items, len(items), runner, is_holdout=True)


@dataclass(frozen=True)
class UnpackHoldoutCounts:
    """Wraps a map function, and moves the holdout's counts in its results to their own columns."""

    produce: Producer

    def __call__(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        for batch in self.produce(batches, task):
            columns = dict(zip(batch.schema.names, batch.columns, strict=True))
            for name in batch.schema.names:
                if name.endswith("count"):
                    held_out, mined = np.divmod(to_numpy(batch[name]), 1 << COUNT_BITS)
                    columns[name] = mined
                    columns[HOLDOUT_PREFIX + name] = held_out
            yield batch_of(**columns)


def _recount(
    collections: list[list[Part]],
    dataset: Dataset,
    items: FrequentItems,
    rank_limit: int,
    runner: Runner,
    *,
    is_holdout: bool,
) -> list[list[Part]]:
    """Count each collection of itemsets in a dataset, with only the ranks below `rank_limit`."""
    if rank_limit == 0 or not any(collections):
        return [[] for _ in collections]
    side_data = runner.share(
        rank_by_name_index=items.ranks[items.ids],
        name_index_by_rank=items.name_indices,
        count_by_name_index=dataset.counts[items.ids],
    )
    work_by_rank = items.projection_sizes(dataset.baskets)[:rank_limit]
    arranged_collections = []
    is_used = np.zeros(len(items), np.bool_)
    for parts in collections:
        reducers = choose_reducers(sum(part.size_bytes for part in parts), runner.settings)
        arrange = _Arrange(
            side_data, balanced_bounds(work_by_rank, reducers), keeps_counts=is_holdout
        )
        arranged = runner.run(arrange, stored_plan(parts).splits).parts()
        arranged_collections.append(arranged)
        is_used |= runner.submit(partial(_find_used_ranks, arranged, len(items)), arranged)
    rows = _recode_baskets(dataset, items, is_used, runner)
    # Each slice costs a pass over the rows, so the more rows there are, the larger it is.
    slice_bytes = max(256 * KIB, sum(part.size_bytes for part in rows) // 8)
    recount = _Recount(side_data, rows, is_holdout)
    counted_collections = []
    for arranged in arranged_collections:
        slices = [split for part in arranged for split in part.cut(slice_bytes)]
        counted_collections.append(runner.run(recount, slices).parts())
    return counted_collections


def _find_used_ranks(parts: list[Part], item_count: int, workspace: Workspace) -> NDArray[np.bool_]:
    is_used = np.zeros(item_count, np.bool_)
    for part in parts:
        for batch in part.batches(workspace.files):
            _, ranks = to_lists(batch["ranks"])
            is_used[ranks] = True
    return is_used


def _recode_baskets(
    dataset: Dataset, items: FrequentItems, is_used: NDArray[np.bool_], runner: Runner
) -> list[Part]:
    """Return the baskets as chunks of rows, which hold only the ranks that some itemset uses."""
    # An item that is not frequent has the rank -1, which `np.where` gives it either way.
    ranks = np.where(is_used[items.ranks], items.ranks, np.int32(-1))
    ranking = Recoder.for_counting(replace(items, ranks=ranks), runner)
    return runner.run(RankJob(ranking), with_weights(dataset.parts)).parts()


@dataclass
class _Arrange(Job):
    """Writes the distinct itemsets as falling `ranks`, in the order of a trie.

    Ranks from the last of `reducer_bounds` on are left out, as is an itemset that has no others.
    """

    side_data: SideData
    reducer_bounds: Longs
    keeps_counts: bool
    """If not, every `count` is 0."""
    key = ("key",)
    name = "arrange"

    def __post_init__(self) -> None:
        self.reducers = len(self.reducer_bounds) - 1

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            for itemsets in slice_batch(batch, task.memory_bytes // 64):
                yield self._to_falling_ranks(itemsets, task)

    def _to_falling_ranks(self, itemsets: pa.RecordBatch, task: Task) -> pa.RecordBatch:
        offsets, name_indices = to_lists(itemsets["items"])
        rank_by_name_index = self.side_data.load(task)["rank_by_name_index"]
        ranks = rank_by_name_index[name_indices[offsets[0] : offsets[-1]]]

        is_kept = ranks < self.reducer_bounds[-1]
        offsets = offsets_of(is_kept)[offsets - offsets[0]]
        non_empty = np.flatnonzero(np.diff(offsets))
        offsets = np.append(offsets[non_empty], offsets[-1]).astype(np.int32)

        negated = -ranks[is_kept]
        sort_lists(offsets, negated)
        ranks = -negated
        if self.keeps_counts:
            counts = to_numpy(itemsets["count"])[non_empty]
        else:
            counts = np.zeros(len(non_empty), np.int64)
        return batch_of(
            key=list_sort_keys(offsets, ranks), ranks=from_lists(offsets, ranks), count=counts
        )

    def partition(self, batch: pa.RecordBatch, reducers: int) -> Longs:
        offsets, ranks = to_lists(batch["ranks"])
        return partition_by_range(self.reducer_bounds, ranks[offsets[:-1]])

    def combine(self, groups: Groups) -> pa.RecordBatch:
        return batch_of(**{name: groups.first(name) for name in ("key", "ranks", "count")})

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        for grouped in groups:
            yield from slice_batch(self.combine(grouped).drop_columns(["key"]), 64 * KIB)


@dataclass
class _Recount(Job):
    """Counts each split of arranged itemsets in all the rows, and writes them as results."""

    side_data: SideData
    rows: list[Part]
    is_holdout: bool
    name = "recount"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        arrays = self.side_data.load(task)
        for batch in coalesce_batches(batches, task.memory_bytes // 16):
            offsets, ranks = to_lists(batch["ranks"])
            counts = self._count(offsets, ranks, task)
            name_indices = arrays["name_index_by_rank"][ranks]
            # Rows of one item are not kept, so single items take their counts from the dataset.
            singles = np.flatnonzero(np.diff(offsets) == 1)
            counts[singles] = arrays["count_by_name_index"][name_indices[offsets[singles]]]
            if self.is_holdout:
                counts = (counts << COUNT_BITS) + to_numpy(batch["count"])
            sort_lists(offsets, name_indices)
            results = batch_of(items=from_lists(offsets, name_indices), count=counts)
            yield from slice_batch(results, 256 * KIB)

    def _count(self, offsets: Ints, ranks: Ints, task: Task) -> Longs:
        chunks = (unpack_chunk(record) for part in self.rows for record in part.batches(task.files))
        return count_itemsets(chunks, build_trie(offsets, ranks), task).astype(np.int64)
