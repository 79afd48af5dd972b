"""Searching projections of any size inside a budget.

A projection that is too large for the in-memory search is split by a longer prefix: one pass
counts its items, and a second turns it into bitsets if those fit, or else cuts it into a
projection for each frequent item, on disk. Those are the steps that the kernel takes in memory,
so the itemsets come in the same order either way.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from mrtool.engine import Task
from mrtool.engine.grouping import sort_within_task
from mrtool.engine.tasks import return_freed_memory
from mrtool.mining.chunks import chunked
from mrtool.mining.kernels.projections import renumber_rows, tally_rows
from mrtool.mining.kernels.rows import ANY_WEIGHT
from mrtool.mining.kernels.state import Limits, Roots
from mrtool.mining.projections import Projections, ShuffleProjections
from mrtool.mining.query import Query
from mrtool.mining.ranges import runs_within
from mrtool.mining.search import Prefix, Searcher, Stuck
from mrtool.native import BLOCK, Ints


class Descent:
    """A quarter of its memory holds the projections that it is at, and five eighths the arena."""

    def __init__(self, query: Query, limits: Limits, items: int, memory_bytes: int) -> None:
        self._limits = limits
        self._searcher = Searcher(query, limits, items)
        self._most_entries, self._arena_bytes = memory_bytes // 16, memory_bytes * 5 // 8
        self._rows: Ints = np.empty(0, np.int32)

    def itemsets(
        self, prefix: Prefix, projections: Projections, wanted: range, task: Task
    ) -> Iterator[pa.RecordBatch]:
        """The frequent itemsets under some of a prefix's candidates."""
        needs = projections.sizes + BLOCK
        for run in runs_within(needs, wanted, self._most_entries):
            while run:
                stuck: Stuck | None = Stuck(run.start, 0)
                if needs[run.start] <= self._most_entries:
                    stuck = yield from self._searcher.under_roots(
                        prefix, self._gather(prefix, projections, run), task, self._arena_bytes
                    )
                if stuck is None:
                    break
                yield from _skip(self._split(prefix, projections, stuck.root, task), stuck.given)
                run = range(stuck.root + 1, run.stop)

    def _gather(self, prefix: Prefix, projections: Projections, run: range) -> Roots:
        sizes = projections.sizes[run.start : run.stop]
        if len(self._rows) < (size := int(sizes.sum()) + BLOCK * len(run)):
            del self._rows
            self._rows = np.empty(size + size // 8, np.int32)
        begins = projections.gather(run, self._rows)
        return Roots(
            run.start, begins, begins + sizes, self._rows, prefix.candidates, prefix.counts
        )

    def _split(
        self, prefix: Prefix, projections: Projections, root: int, task: Task
    ) -> Iterator[pa.RecordBatch]:
        task.counters["SPLIT_PROJECTIONS"] += 1
        self._make_room()
        longer, renumbering = self._extend(prefix, projections, root)
        yield from self._searcher.itself(longer, task)

        def kept() -> Iterator[Ints]:
            if len(longer.items) + 1 < self._limits.max_length:
                for rows in projections.pieces(root):
                    yield rows[: renumber_rows(rows, renumbering)]

        job = ShuffleProjections(len(longer.counts))
        stuck: Stuck | None = Stuck(0, 0)
        if self._suits_bitsets(longer, kept(), task):
            stuck = yield from self._searcher.under_all(longer, kept(), task, self._arena_bytes)
            self._make_room()
        if stuck is not None:
            wanted = range(stuck.root, job.items)
            chunks = chunked(kept(), job.items, task.memory_bytes, job.heaviest)
            groups = sort_within_task(job, task, job.records(chunks, wanted, task))
            with job.store(groups, task) as smaller:
                yield from _skip(self.itemsets(longer, smaller, wanted, task), stuck.given)

    def _extend(self, prefix: Prefix, projections: Projections, root: int) -> tuple[Prefix, Ints]:
        """The prefix with a root, and the new number of each item at that item + 1."""
        count, tallies = int(prefix.counts[root]), np.zeros(root + 1, np.int32)
        for rows in projections.pieces(root):
            tally_rows(rows, tallies)
        is_candidate = (tallies >= self._limits.min_count) & (tallies < count)
        labels = prefix.candidates[:root]
        longer = Prefix(
            labels[is_candidate[1:]],
            tallies[is_candidate],
            (*prefix.items, int(prefix.candidates[root])),
            (*prefix.perfect, *labels[tallies[1:] == count].tolist()),
            count,
        )
        return longer, np.where(is_candidate, np.cumsum(is_candidate) - 1, -1).astype(np.int32)

    def _suits_bitsets(self, prefix: Prefix, pieces: Iterator[Ints], task: Task) -> bool:
        """Whether they fit, and are smaller than the first chunk says that merged rows would be."""
        bitset_bytes = 8 * prefix.bitset_words * len(prefix.counts)
        if bitset_bytes > self._arena_bytes // 2:
            return False
        for (rows, _, _), _ in chunked(pieces, len(prefix.counts), task.memory_bytes, ANY_WEIGHT):
            return bool(bitset_bytes * -rows[rows < 0].sum() < rows.nbytes * prefix.count)
        return False

    def _make_room(self) -> None:
        self._rows = np.empty(0, np.int32)
        self._searcher.free_arena()
        return_freed_memory()


def _skip(batches: Iterable[pa.RecordBatch], records: int) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        if records < batch.num_rows:
            yield batch.slice(records)
        records = max(0, records - batch.num_rows)
