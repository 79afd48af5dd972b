"""Searching projections of any size inside a budget.

A projection that is too large for the in-memory search is split by a longer prefix: one pass
counts its items, and a second cuts it into a projection for each frequent one, on disk. That is
the step that the kernel takes in memory, so the itemsets come in the same order either way.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from mrtool.engine import Task
from mrtool.engine.grouping import sort_within_task
from mrtool.mining.chunks import chunked
from mrtool.mining.kernels.projections import renumber_rows, tally_rows
from mrtool.mining.kernels.state import Limits, Roots
from mrtool.mining.projections import Projections, ShuffleProjections
from mrtool.mining.query import Query
from mrtool.mining.ranges import runs_within
from mrtool.mining.search import Prefix, Searcher, Stuck
from mrtool.native import BLOCK

_NO_ROWS, _NO_BOUNDS = np.empty(0, np.int32), np.empty(0, np.int64)


class Descent:
    """A quarter of its memory holds the projections that it is at, and five eighths the arena."""

    def __init__(self, query: Query, limits: Limits, items: int, memory_bytes: int) -> None:
        self._limits = limits
        self._searcher = Searcher(query, limits, items)
        self._most_entries, self._arena_bytes = memory_bytes // 16, memory_bytes * 5 // 8
        self._rows = _NO_ROWS

    def itemsets(
        self, prefix: Prefix, projections: Projections, wanted: range, task: Task
    ) -> Iterator[pa.RecordBatch]:
        """The frequent itemsets under some of a prefix's candidates."""
        needs = projections.sizes + BLOCK
        for run in runs_within(needs, wanted, self._most_entries):
            while run:
                stuck: Stuck | None = Stuck(run.start, 0)
                if needs[run.start] <= self._most_entries:
                    stuck = yield from self._searcher.itemsets(
                        prefix, self._gather(prefix, projections, run), task, self._arena_bytes
                    )
                if stuck is None:
                    break
                yield from _skip(self._split(prefix, projections, stuck.root, task), stuck.given)
                run = range(stuck.root + 1, run.stop)

    def _gather(self, prefix: Prefix, projections: Projections, run: range) -> Roots:
        sizes = projections.sizes[run.start : run.stop]
        if len(self._rows) < (size := int(sizes.sum()) + BLOCK * len(run)):
            self._rows = _NO_ROWS
            self._rows = np.empty(size + size // 8, np.int32)
        begins = projections.gather(run, self._rows)
        return Roots(
            run.start, begins, begins + sizes, self._rows, prefix.candidates, prefix.counts
        )

    def _split(
        self, prefix: Prefix, projections: Projections, root: int, task: Task
    ) -> Iterator[pa.RecordBatch]:
        task.counters["SPLIT_PROJECTIONS"] += 1
        self._rows = _NO_ROWS
        self._searcher.free_arena()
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
        )
        no_roots = Roots(0, _NO_BOUNDS, _NO_BOUNDS, _NO_ROWS, _NO_ROWS, _NO_ROWS)
        yield from self._searcher.itemsets(longer, no_roots, task, 0, count)

        renumbering = np.where(is_candidate, np.cumsum(is_candidate) - 1, -1).astype(np.int32)
        goes_deeper = len(longer.items) + 1 < self._limits.max_length
        pieces = projections.pieces(root) if goes_deeper else ()
        kept = (rows[: renumber_rows(rows, renumbering)] for rows in pieces)
        job, wanted = ShuffleProjections(len(longer.counts)), range(len(longer.counts))
        records = job.records(
            chunked(kept, job.items, task.memory_bytes, job.heaviest), wanted, task
        )
        with job.store(sort_within_task(job, task, records), task) as smaller:
            yield from self.itemsets(longer, smaller, wanted, task)


def _skip(batches: Iterable[pa.RecordBatch], records: int) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        if records < batch.num_rows:
            yield batch.slice(records)
        records = max(0, records - batch.num_rows)
