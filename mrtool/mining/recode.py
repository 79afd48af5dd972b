"""Recoding turns baskets into rows, in which each frequent item is its rank and the rest are gone.

If milk, bread and jam have the ranks 0, 1 and 2, and caviar is not frequent, then the basket
{jam, caviar, milk} becomes the row `-1 0 2`. A basket that is left with under two items is dropped,
because the counts of single items are already known. A row has the weight of its basket, so the
parts that are recoded should be given `with_weights`.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from mrtool.dataset.baskets import basket_weights
from mrtool.engine import Job, JobResult, Runner, SideData, Task
from mrtool.engine.arrays import pack, to_lists, unpack
from mrtool.engine.batches import slice_batch
from mrtool.jit import BLOCK, Ints, Longs
from mrtool.mining.chunks import BasketChunk, build_chunks, piece_bytes
from mrtool.mining.frequent_items import FrequentItems
from mrtool.mining.kernels.rows import MAX_WEIGHT, IndexedRows, rank_rows
from mrtool.mining.kernels.state import ALL, CLOSED, MAXIMAL, SearchLimits
from mrtool.mining.query.spec import SearchSpec
from mrtool.options.query import UNLIMITED

_MAX_PIECE_BYTES = 1 << 18  # so that a piece stays in the processor's cache while it is recoded
_NO_LIMITS = SearchLimits(
    mode=ALL,
    min_count=1,
    min_length=1,
    max_length=UNLIMITED,
    abort_at_length=UNLIMITED,
    abort_at_perfect=UNLIMITED,
)


@dataclass(frozen=True)
class Recoder:
    """What a task needs in order to recode baskets, and to search the rows that it gets."""

    side_data: SideData
    """The arrays of `FrequentItems`."""
    n_items: int
    first_root: int = 0
    """A basket is dropped unless it has an item of at least this rank."""
    spec: SearchSpec | None = None
    """It is None if the rows are only for counting given itemsets in."""
    limits: SearchLimits = _NO_LIMITS
    keeps_whole_rows: bool = False

    @classmethod
    def for_counting(cls, items: FrequentItems, runner: Runner) -> "Recoder":
        """Return a recoder whose rows give the count of any itemset of two or more `items`."""
        side_data = runner.share(
            ranks=items.ranks,
            name_indices=items.name_indices,
            counts=items.counts,
            ancestor_starts=items.ancestors.starts,
            ancestors=items.ancestors.items,
        )
        return cls(side_data, len(items))

    @classmethod
    def for_search(cls, items: FrequentItems, spec: SearchSpec, runner: Runner) -> "Recoder":
        """Return a recoder that keeps only the rows which a search needs, and checks its limits."""
        limits = spec.kernel_limits(len(items), has_required_items=items.roots.start > 0)
        recoder = cls.for_counting(items, runner)
        return replace(recoder, first_root=items.roots.start, spec=spec, limits=limits)

    @property
    def keep_rarer_items(self) -> bool:
        """Whether the projection on an item must also have the items that are ranked after it."""
        return self.keeps_whole_rows or self.limits.mode in (CLOSED, MAXIMAL)

    def chunks(
        self, batches: Iterator[pa.RecordBatch], task: Task, max_weight: int = MAX_WEIGHT
    ) -> Iterator[BasketChunk]:
        """Recode batches of baskets, with no weight over `max_weight`, into chunks of rows.

        Raise the search's error if one row alone proves that there are too many itemsets, so that
        the run stops before any is written. With a taxonomy a row proves nothing, since many of
        its subsets have an item together with its ancestor.
        """
        has_taxonomy = len(self.side_data.load(task)["ancestors"]) > 0
        chunks = build_chunks(
            self._recode(batches, task),
            self.n_items,
            task.memory_bytes,
            max_weight,
            keep_rarer_items=self.keep_rarer_items,
        )
        for chunk in chunks:
            if self.spec and not has_taxonomy and self._has_long_frequent_row(chunk.indexed.rows):
                raise self.spec.itemset_limit.error()
            yield chunk

    def _has_long_frequent_row(self, rows: Ints) -> bool:
        """Return whether a row of `abort_at_length` items is frequent by its own weight."""
        size = len(rows) - BLOCK
        starts = np.flatnonzero(rows[: size + 1] < 0)  # the -1 of the slack ends the last row
        is_frequent = rows[starts[:-1]] <= -self.limits.min_count
        lengths = np.diff(starts)[is_frequent] - 1
        return bool((lengths >= self.limits.abort_at_length).any())

    def _recode(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[Ints]:
        """Yield the rows of the baskets, a piece at a time."""
        ranks = self.side_data.load(task)["ranks"]
        max_bytes = min(_MAX_PIECE_BYTES, piece_bytes(task.memory_bytes))
        for batch in batches:
            for piece in slice_batch(batch, max_bytes):
                offsets, items = to_lists(piece["items"])
                capacity = int(offsets[-1] - offsets[0]) + piece.num_rows + BLOCK
                rows = np.empty(capacity, np.int32)
                buffer = np.empty(2 * capacity, np.int32)
                given = basket_weights(piece)
                weights = np.ones(len(piece), np.int32) if given is None else given.astype(np.int32)
                size = rank_rows(offsets, items, weights, ranks, self.first_root, buffer, rows)
                yield rows[:size]


@dataclass
class RankJob(Job):
    """A map-only job that recodes baskets into one record for each chunk.

    Each task also writes, to the output `sizes`, the size of every item's projection in its chunks.
    """

    recoder: Recoder
    max_weight: int = field(default=MAX_WEIGHT, kw_only=True)
    name = "rank"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        sizes = np.zeros(self.recoder.n_items, np.int64)
        for chunk in self.recoder.chunks(batches, task, self.max_weight):
            sizes += chunk.projection_sizes
            yield pack(**chunk.indexed._asdict())
        task.write("sizes", pack(sizes=sizes))


def total_projection_sizes(ranked: JobResult, n_items: int) -> Longs:
    """Return the size of each item's whole projection, given the result of a `RankJob`."""
    sizes = np.zeros(n_items, np.int64)
    for record in ranked.batches("sizes"):
        sizes += unpack(record)["sizes"]
    return sizes


def unpack_chunk(record: pa.RecordBatch) -> IndexedRows:
    """Return the chunk in a record that `RankJob` wrote."""
    return IndexedRows(**unpack(record))
