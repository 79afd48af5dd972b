"""The out-of-core search, which takes projections of any size and stays inside a memory budget.

A projection that is too large for the in-memory search is *split*, by making its item part of the
prefix. One pass counts its items. A second turns it into bitsets if those fit, or else cuts it into
a smaller projection for each frequent item, on disk. Those may be split in their turn.

These are the steps that the kernel takes in memory when it opens a frame, so the itemsets come in
the same order either way. That is what lets a search that has run out of memory be taken up again:
if the kernel wrote 100 itemsets under c before it stopped, the projection on c is split, and the
first 100 itemsets that come from it are skipped.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from mrtool.engine import Task
from mrtool.engine.heap import return_freed_memory
from mrtool.engine.shuffle.reduce_input import sort_within_task
from mrtool.jit import BLOCK, Ints
from mrtool.mining.chunks import build_chunks
from mrtool.mining.hybrid.projections import (
    IndexedProjections,
    ProjectionSource,
    ShuffleProjections,
)
from mrtool.mining.hybrid.search import InMemorySearch, Prefix, ResumePoint, SearchOutput
from mrtool.mining.kernels.rows import MAX_WEIGHT, renumber_rows, tally_rows
from mrtool.mining.kernels.state import CLOSED, GENERATORS, MAXIMAL, Roots
from mrtool.mining.query.taxonomy import Ancestors
from mrtool.mining.ranges import ranges_within
from mrtool.mining.recode import Recoder

_MAX_BITSET_BYTES = 2**32  # half of the largest arena


class OutOfCoreSearch:
    """Searches under any roots within `memory_bytes`.

    A quarter of that holds the projections that are being searched, and five eighths the arena.
    """

    def __init__(self, recoder: Recoder, task: Task, memory_bytes: int) -> None:
        assert recoder.spec is not None
        arrays = recoder.side_data.load(task)
        self._limits = recoder.limits
        self._keep_rarer_items = recoder.keep_rarer_items
        self._writes_closures = recoder.limits.mode in (CLOSED, MAXIMAL)
        self._ancestors = Ancestors(arrays["ancestor_starts"], arrays["ancestors"])
        self._empty_prefix = Prefix(arrays["name_indices"], arrays["counts"], recoder.n_items)
        self._in_memory = InMemorySearch(
            recoder.spec, recoder.limits, recoder.n_items, self._ancestors
        )
        self._rows: Ints = np.empty(0, np.int32)
        self._max_rows_size = memory_bytes // 4 // self._rows.itemsize
        self._arena_bytes = memory_bytes * 5 // 8

    def itemsets(
        self, projections: ProjectionSource, ranks: range, task: Task
    ) -> Iterator[pa.RecordBatch]:
        """Yield the itemsets whose rarest item has one of some ranks."""
        return self._search(self._empty_prefix, projections, ranks, task)

    def itemsets_from_bitsets(
        self, n_baskets: int, projections: IndexedProjections, ranks: range, task: Task
    ) -> Iterator[pa.RecordBatch]:
        """Yield the same as `itemsets`, from bitsets of all baskets for as long as those fit."""
        prefix = replace(self._empty_prefix, count=n_baskets)
        resume = ResumePoint(ranks.start, 0)
        if self._bitsets_fit(prefix):
            pieces = (chunk.rows[:-BLOCK] for chunk in projections.chunks)
            stopped_at = yield from self._in_memory.search_bitsets(
                prefix, pieces, ranks, task, self._arena_bytes
            )
            if stopped_at is None:
                return
            resume = stopped_at
            self._free_buffers()
        remaining = range(resume.root, ranks.stop)
        yield from _skip(self.itemsets(projections, remaining, task), resume.n_written)

    def _search(
        self, prefix: Prefix, projections: ProjectionSource, candidates: range, task: Task
    ) -> Iterator[pa.RecordBatch]:
        """Yield the itemsets under some of a prefix's candidates, as many at a time as fit."""
        for roots in ranges_within(projections.sizes + BLOCK, candidates, self._max_rows_size):
            while len(roots) > 0:
                resume = yield from self._search_in_memory(prefix, projections, roots, task)
                if resume is None:
                    break
                under_root = self._split(prefix, projections, resume.root, task)
                yield from _skip(under_root, resume.n_written)
                roots = range(resume.root + 1, roots.stop)

    def _search_in_memory(
        self, prefix: Prefix, projections: ProjectionSource, candidates: range, task: Task
    ) -> SearchOutput:
        """Load the projections on some candidates, and search them until one is too large."""
        sizes = projections.sizes[candidates.start : candidates.stop]
        if sizes[0] + BLOCK > self._max_rows_size:
            return ResumePoint(candidates.start, 0)
        size = int(sizes.sum()) + BLOCK * len(candidates)
        if len(self._rows) < size:
            del self._rows  # so that the old buffer and the new are never held together
            self._rows = np.empty(size + size // 8, np.int32)
        begins = projections.gather(candidates, self._rows)
        roots = Roots(
            first=candidates.start,
            begins=begins,
            ends=begins + sizes,
            rows=self._rows,
            name_indices=prefix.extensions,
            counts=prefix.extension_counts,
        )
        output = self._in_memory.search_projections(prefix, roots, task, self._arena_bytes)
        return (yield from output)

    def _split(
        self, prefix: Prefix, projections: ProjectionSource, root: int, task: Task
    ) -> Iterator[pa.RecordBatch]:
        """Yield the itemsets under one root, reading its projection a piece at a time."""
        task.counters["SPLIT_PROJECTIONS"] += 1
        self._free_buffers()
        tallies, heaviest = _tally_projection(projections, root, len(prefix.extensions))
        longer, renumbering = self._extend(prefix, root, tallies)
        if self._writes_closures:
            is_closed = not (tallies[root + 1 :] == longer.count).any()  # LCM's closure test
            if not is_closed or longer.full_length > self._limits.max_length:
                return
        if not self._writes_closures or self._is_wanted_closure(longer):
            yield from self._in_memory.prefix_itemsets(longer, task)
        if longer.n_candidates > 0:
            read_rows = partial(self._read_rows, longer, projections, root, renumbering)
            yield from self._search_rows(longer, read_rows, heaviest, task)

    def _extend(self, prefix: Prefix, root: int, tallies: Ints) -> tuple[Prefix, Ints]:
        """Add a root to a prefix, given the count of each item in the root's projection.

        Return the longer prefix, and each item's number in it, at item + 1, or -1 if it has none.
        """
        name_index = int(prefix.extensions[root])
        count = int(prefix.extension_counts[root])
        extensions = np.flatnonzero((tallies >= self._limits.min_count) & (tallies < count))
        n_candidates = int(np.searchsorted(extensions, root))
        if self._writes_closures:
            commonest_first = np.argsort(-tallies[extensions[:n_candidates]], kind="stable")
            extensions[:n_candidates] = extensions[commonest_first]
        perfect = list(prefix.perfect)
        if self._limits.mode != GENERATORS:
            brought = prefix.extensions[tallies == count]
            perfect += brought[~np.isin(brought, self._ancestors.of_item(name_index))].tolist()
        longer = Prefix(
            extensions=prefix.extensions[extensions],
            extension_counts=tallies[extensions],
            n_candidates=n_candidates,
            items=(*prefix.items, name_index),
            perfect=tuple(perfect),
            count=count,
        )
        renumbering = np.full(len(tallies) + 1, -1, np.int32)
        renumbering[extensions + 1] = np.arange(len(extensions))
        return longer, renumbering

    def _is_wanted_closure(self, prefix: Prefix) -> bool:
        """Return whether a closed prefix is long enough, and is maximal if it has to be."""
        if self._limits.mode == MAXIMAL and len(prefix.extensions) > 0:
            return False
        return prefix.full_length >= self._limits.min_length

    def _read_rows(
        self, longer: Prefix, projections: ProjectionSource, root: int, renumbering: Ints
    ) -> Iterator[Ints]:
        """Yield a root's projection in pieces, as the rows of the prefix that ends in that root."""
        if not self._writes_closures and len(longer.items) + 1 >= self._limits.max_length:
            return  # its candidates will not be extended, so their counts are enough
        keep_short_rows = self._writes_closures  # the closure test needs them
        for rows in projections.pieces(root):
            size = renumber_rows(rows, renumbering, keep_short_rows)
            yield rows[:size]

    def _search_rows(
        self, prefix: Prefix, read_rows: Callable[[], Iterator[Ints]], heaviest: int, task: Task
    ) -> Iterator[pa.RecordBatch]:
        """Yield the itemsets under all of a prefix's candidates, from rows that can be reread.

        No row has a weight over `heaviest`.
        """
        resume = ResumePoint(0, 0)
        if self._prefers_bitsets(prefix, read_rows(), task):
            stopped_at = yield from self._in_memory.search_bitsets(
                prefix, read_rows(), range(prefix.n_candidates), task, self._arena_bytes
            )
            self._free_buffers()
            if stopped_at is None:
                return
            resume = stopped_at

        # Sort the rows into a file of projections on the candidates that are left.
        remaining = range(resume.root, prefix.n_candidates)
        job = ShuffleProjections(
            len(prefix.extensions), heaviest, keep_rarer_items=self._keep_rarer_items
        )
        chunks = build_chunks(
            read_rows(),
            job.n_items,
            task.memory_bytes,
            job.max_weight,
            keep_rarer_items=self._keep_rarer_items,
        )
        groups = sort_within_task(job, task, job.records(chunks, remaining, task))
        with job.store(groups, task) as projections:
            yield from _skip(self._search(prefix, projections, remaining, task), resume.n_written)

    def _prefers_bitsets(self, prefix: Prefix, pieces: Iterator[Ints], task: Task) -> bool:
        """Return whether bitsets fit, and are smaller than merged rows, to judge by one chunk."""
        if not self._bitsets_fit(prefix):
            return False
        chunks = build_chunks(
            pieces, len(prefix.extensions), task.memory_bytes, MAX_WEIGHT, keep_rarer_items=False
        )
        first_chunk = next(chunks, None)
        if first_chunk is None:
            return False
        rows = first_chunk.indexed.rows
        baskets_in_chunk = -int(rows[rows < 0].sum())
        # Compare the bytes for each basket, with both sides multiplied out.
        return bool(prefix.bitset_bytes * baskets_in_chunk < rows.nbytes * prefix.count)

    def _bitsets_fit(self, prefix: Prefix) -> bool:
        return prefix.bitset_bytes <= min(self._arena_bytes // 2, _MAX_BITSET_BYTES)

    def _free_buffers(self) -> None:
        self._rows = np.empty(0, np.int32)
        self._in_memory.free_arena()
        return_freed_memory()


def _tally_projection(projections: ProjectionSource, root: int, n_items: int) -> tuple[Ints, int]:
    """Return the count of each item in a root's projection, and the highest weight of a row.

    The root itself has the count 0.
    """
    heaviest = 1
    slots = np.zeros(n_items + 1, np.int32)
    for rows in projections.pieces(root):
        tally_rows(rows, slots)
        heaviest = max(heaviest, -int(rows.min(initial=0)))
    tallies = slots[1:]
    tallies[root] = 0
    return tallies, heaviest


def _skip(batches: Iterable[pa.RecordBatch], n_records: int) -> Iterator[pa.RecordBatch]:
    """Yield batches without their first `n_records` records."""
    for batch in batches:
        if n_records < batch.num_rows:
            yield batch.slice(n_records)
        n_records = max(0, n_records - batch.num_rows)
