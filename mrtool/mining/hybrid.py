"""The hybrid miner: MapReduce until a piece fits in memory, then a depth-first search.

Every frequent itemset has one rarest item, and is found in that item's projection: the commoner
items of the baskets that hold it. So the items can be shared out among tasks with no overlap.
With the baskets {a, b, c}, {a, c} and {a, b}, the projection on c is {a, b} and {a}, and gives
{c}, {a, c}, {b, c} and {a, b, c}.

The job `rank` rewrites each part as sorted rows of frequent items, with an index from each item
to its rows. Each task of the job `search` then cuts a run of items' projections out of all parts.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pyarrow as pa

from mrtool.data.dataset import Dataset
from mrtool.engine import Job, Part, RangeSplit, Runner, SideData, Task
from mrtool.engine.arrays import offsets_of, pack, to_lists, unpack
from mrtool.engine.parts import pieces
from mrtool.engine.settings import MIB, format_size
from mrtool.errors import LimitError
from mrtool.mining.kernels.rows import (
    IndexedRows,
    index_rows,
    merge_rows,
    merge_slots,
    project,
    rank_rows,
)
from mrtool.mining.kernels.state import Limits, Roots
from mrtool.mining.query import Query
from mrtool.mining.ranks import FrequentItems
from mrtool.mining.report import Producer
from mrtool.mining.search import Searcher, search_limits
from mrtool.native import BLOCK, Ints, Longs

_LARGEST_CHUNK_BYTES = 16 * MIB
_MOST_TASKS = 128
_SPARSE_TASK_ENTRIES = 1 << 17
_LONG_BASKET = 12


def plan_search(
    dataset: Dataset, items: FrequentItems, query: Query, runner: Runner
) -> tuple[Producer, list[RangeSplit]]:
    """Index the baskets, and return the map function and splits that find the itemsets."""
    if not len(items):
        return lambda batches, task: iter(()), []
    limits = search_limits(query, query.count_needed(dataset.baskets), len(items))
    parts = dataset.parts if limits.max_length > 1 else []
    ranked = runner.run(_Rank(runner.share(ranks=items.ranks), len(items), query, limits), parts)
    sizes = np.zeros(len(items), np.int64)
    for record in ranked.batches("sizes"):
        sizes += unpack(record)["sizes"]
    settings = runner.settings
    shared_bytes = sum(part.size_bytes for part in ranked.parts())
    if shared_bytes > settings.memory_bytes // 2:
        raise LimitError(
            f"the frequent items' baskets need --memory {format_size(2 * shared_bytes)}; "
            "raise --memory or --support"
        )
    task_bytes = (settings.memory_bytes - shared_bytes) // settings.slots
    side = runner.share(labels=items.labels, counts=items.counts, sizes=sizes)
    is_dense = int(items.counts.sum()) >= _LONG_BASKET * dataset.baskets
    return _Search(ranked.parts(), side, query, limits, task_bytes), _share_out(sizes, is_dense)


def _share_out(sizes: Longs, is_dense: bool) -> list[RangeSplit]:
    """Runs of items with about equal projections. In dense data small ones can take long."""
    totals = offsets_of(sizes)
    tasks = _MOST_TASKS if is_dense else min(_MOST_TASKS, 1 + totals[-1] // _SPARSE_TASK_ENTRIES)
    cuts = np.searchsorted(totals, np.arange(1, tasks) * (totals[-1] / tasks))
    return [
        RangeSplit(start, stop, 4 * int(totals[stop] - totals[start]))
        for start, stop in pairwise(sorted({0, *cuts.tolist(), len(sizes)}))
    ]


@dataclass
class _Rank(Job):
    """Gives records that each pack one `IndexedRows`, and the sizes of their projections."""

    side: SideData
    items: int
    query: Query
    limits: Limits
    name = "rank"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        ranks = self.side.load(task)["ranks"]
        chunk_bytes = min(_LARGEST_CHUNK_BYTES, task.memory_bytes // 8)
        total_sizes = np.zeros(self.items, np.int64)
        rows, size = np.empty(chunk_bytes // 4 + BLOCK, np.int32), 0
        for batch in (piece for whole in batches for piece in pieces(whole, chunk_bytes)):
            offsets, items = to_lists(batch["items"])
            most = int(offsets[-1] - offsets[0]) + batch.num_rows + BLOCK
            if size + most > len(rows):
                yield self._indexed(rows, size, total_sizes)
                rows, size = np.empty(max(len(rows), most), np.int32), 0
            size += rank_rows(offsets, items, ranks, np.empty(most, np.int32), rows[size:])
        yield self._indexed(rows, size, total_sizes)
        task.write("sizes", pack(sizes=total_sizes))

    def _indexed(self, rows: Ints, size: int, total_sizes: Longs) -> pa.RecordBatch:
        slots = np.empty(merge_slots(int(np.count_nonzero(rows[:size] < 0))), np.int64)
        size = merge_rows(rows, size, slots)
        rows[size : size + BLOCK] = -1
        heads = np.flatnonzero(rows[: size + 1] < 0)
        is_frequent = rows[heads[:-1]] <= -self.limits.min_count
        if (np.diff(heads)[is_frequent] > self.limits.too_long).any():
            raise self.query.too_many("itemsets")  # known now, before any is written
        starts, sizes = np.empty(self.items + 1, np.int32), np.empty(self.items, np.int64)
        index = IndexedRows(rows[: size + BLOCK], starts, np.empty(size, np.int32))
        count = index_rows(index, size, sizes)
        total_sizes += sizes
        return pack(**index._replace(occurrences=index.occurrences[:count])._asdict())


@dataclass
class _Search:
    """The map function of the search. A worker keeps its arrays from one task to the next."""

    parts: list[Part]
    side: SideData
    query: Query
    limits: Limits
    task_bytes: int
    _indexes: list[IndexedRows] = field(default_factory=list)
    _searcher: Searcher | None = None
    _rows: Ints = field(default_factory=lambda: np.empty(0, np.int32))

    def __call__(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        side, wanted = self.side.load(task), RangeSplit.bounds(batches)
        if self._searcher is None:
            records = [record for part in self.parts for record in task.load(part)]
            self._indexes = [IndexedRows(**unpack(record)) for record in records]
            self._searcher = Searcher(self.query, self.limits, len(side["labels"]))
        first = wanted.start
        while first < wanted.stop:
            begins = offsets_of(side["sizes"][first : wanted.stop] + BLOCK)
            count = max(1, int(np.searchsorted(begins, self.task_bytes // 16, "right")) - 1)
            if len(self._rows) < begins[count]:
                self._rows = np.empty(begins[count] + begins[count] // 8, np.int32)
            ends = begins[:count].copy()
            for index in self._indexes:
                project(index, first, ends, self._rows)
            roots = Roots(first, begins[:count], ends, self._rows, side["labels"], side["counts"])
            arena_bytes = self.task_bytes * 7 // 8 - self._rows.nbytes
            yield from self._searcher.itemsets(roots, task, arena_bytes)
            first += count
