"""Searching projections of any size inside a budget.

A projection that is too large for the in-memory search is split by a longer prefix: one pass
counts its items, and a second turns it into bitsets if those fit, or else cuts it into a
projection for each frequent item, on disk. Those are the steps that the kernel takes in memory,
so the itemsets come in the same order either way.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from mrtool.engine import Task
from mrtool.engine.heap import return_freed_memory
from mrtool.engine.shuffle.reduce_input import sort_within_task
from mrtool.jit import BLOCK, Ints
from mrtool.mining.chunks import chunked
from mrtool.mining.hybrid.projections import IndexedProjections, Projections, ShuffleProjections
from mrtool.mining.hybrid.search import Prefix, Searcher, Stuck
from mrtool.mining.kernels.projections import renumber_rows, tally_rows
from mrtool.mining.kernels.rows import ANY_WEIGHT
from mrtool.mining.kernels.state import GENERATORS, MAXIMAL, Roots
from mrtool.mining.query.taxonomy import Ancestors
from mrtool.mining.ranges import runs_within
from mrtool.mining.recode import Ranking


class OutOfCoreSearch:
    """A quarter of its memory holds the projections that it is at, and five eighths the arena."""

    def __init__(self, ranking: Ranking, task: Task, memory_bytes: int) -> None:
        assert ranking.goal is not None
        side = ranking.side.load(task)
        self._limits, self._whole = ranking.limits, ranking.whole
        self._ancestors = Ancestors(side["ancestor_starts"], side["ancestors"])
        self._searcher = Searcher(ranking.goal, ranking.limits, ranking.items, self._ancestors)
        self.top = Prefix(side["labels"], side["counts"], ranking.items)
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

    def itemsets_of_wide_rows(
        self, baskets: int, projections: IndexedProjections, wanted: range, task: Task
    ) -> Iterator[pa.RecordBatch]:
        """The same under the top, from bitsets for as long as they fit, with no projecting."""
        top, stuck = replace(self.top, count=baskets), Stuck(wanted.start, 0)
        if self._bitsets_fit(top):
            rows = (chunk.rows[:-BLOCK] for chunk in projections.chunks)
            found = yield from self._searcher.in_bitsets(top, rows, wanted, task, self._arena_bytes)
            if found is None:
                return
            stuck = found
            self._make_room()
        rest = range(stuck.root, wanted.stop)
        yield from _skip(self.itemsets(self.top, projections, rest, task), stuck.given)

    def _gather(self, prefix: Prefix, projections: Projections, run: range) -> Roots:
        sizes = projections.sizes[run.start : run.stop]
        if len(self._rows) < (size := int(sizes.sum()) + BLOCK * len(run)):
            del self._rows
            self._rows = np.empty(size + size // 8, np.int32)
        begins = projections.gather(run, self._rows)
        return Roots(run.start, begins, begins + sizes, self._rows, prefix.others, prefix.counts)

    def _split(
        self, prefix: Prefix, projections: Projections, root: int, task: Task
    ) -> Iterator[pa.RecordBatch]:
        task.counters["SPLIT_PROJECTIONS"] += 1
        self._make_room()
        longer, renumbering = self._extend(prefix, projections, root)
        limits, length = self._limits, len(longer.items) + len(longer.perfect)
        if renumbering is None or (self._whole and length > limits.max_length):
            return
        is_passed = limits.mode == MAXIMAL and len(longer.others) > 0
        if not self._whole or (length >= limits.min_length and not is_passed):
            yield from self._searcher.itself(longer, task)
        if not longer.candidates:
            return

        def kept() -> Iterator[Ints]:
            if self._whole or len(longer.items) + 1 < limits.max_length:
                for rows in projections.pieces(root):
                    yield rows[: renumber_rows(rows, renumbering, self._whole)]

        job = ShuffleProjections(len(longer.others), whole=self._whole)
        stuck: Stuck | None = Stuck(0, 0)
        if self._suits_bitsets(longer, kept(), task):
            wanted, room = range(longer.candidates), self._arena_bytes
            stuck = yield from self._searcher.in_bitsets(longer, kept(), wanted, task, room)
            self._make_room()
        if stuck is not None:
            wanted = range(stuck.root, longer.candidates)
            chunks = chunked(kept(), job.items, task.memory_bytes, job.heaviest, whole=job.whole)
            groups = sort_within_task(job, task, job.records(chunks, wanted, task))
            with job.store(groups, task) as smaller:
                yield from _skip(self.itemsets(longer, smaller, wanted, task), stuck.given)

    def _extend(
        self, prefix: Prefix, projections: Projections, root: int
    ) -> tuple[Prefix, Ints | None]:
        """The prefix with a root, and each item's new number at item + 1, unless it is barren."""
        slots = np.zeros(len(prefix.others) + 1, np.int32)
        for rows in projections.pieces(root):
            tally_rows(rows, slots)
        tallies, label, count = slots[1:], int(prefix.others[root]), int(prefix.counts[root])
        tallies[root] = 0
        others = np.flatnonzero((tallies >= self._limits.min_count) & (tallies < count))
        candidates = int(np.searchsorted(others, root))
        if self._whole:
            others[:candidates] = others[np.argsort(-tallies[others[:candidates]], kind="stable")]
        perfect = prefix.others[(tallies == count) & (self._limits.mode != GENERATORS)]
        perfect = perfect[~np.isin(perfect, self._ancestors.of(label))]
        longer = Prefix(
            prefix.others[others],
            tallies[others],
            candidates,
            (*prefix.items, label),
            (*prefix.perfect, *perfect.tolist()),
            count,
        )
        renumbering = np.full(len(slots), -1, np.int32)
        renumbering[others + 1] = np.arange(len(others))
        return longer, None if (tallies[root:] == count).any() else renumbering

    def _suits_bitsets(self, prefix: Prefix, pieces: Iterator[Ints], task: Task) -> bool:
        """Whether they fit, and are smaller than the first chunk says that merged rows would be."""
        if not self._bitsets_fit(prefix):
            return False
        chunks = chunked(pieces, len(prefix.counts), task.memory_bytes, ANY_WEIGHT, whole=False)
        for (rows, _, _), _ in chunks:
            return bool(prefix.bitset_bytes * -rows[rows < 0].sum() < rows.nbytes * prefix.count)
        return False

    def _bitsets_fit(self, prefix: Prefix) -> bool:
        return prefix.bitset_bytes <= min(self._arena_bytes // 2, 2**32)

    def _make_room(self) -> None:
        self._rows = np.empty(0, np.int32)
        self._searcher.free_arena()
        return_freed_memory()


def _skip(batches: Iterable[pa.RecordBatch], records: int) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        if records < batch.num_rows:
            yield batch.slice(records)
        records = max(0, records - batch.num_rows)
