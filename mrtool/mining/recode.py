"""From baskets to chunks of rows, which hold only frequent items, commonest first."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from mrtool.engine import Job, Runner, SideData, Task
from mrtool.engine.arrays import pack, to_lists, unpack
from mrtool.engine.parts import pieces
from mrtool.jit import BLOCK, Ints
from mrtool.mining.chunks import BasketChunk, chunked, piece_bytes
from mrtool.mining.frequent_items import FrequentItems
from mrtool.mining.kernels.rows import ANY_WEIGHT, IndexedRows, rank_rows
from mrtool.mining.kernels.state import ALL, CLOSED, SearchLimits
from mrtool.mining.query.spec import SearchSpec
from mrtool.options.query import UNLIMITED

_CACHED_BYTES = 1 << 18


@dataclass(frozen=True)
class Ranking:
    """`side` has the arrays of `FrequentItems`. With no goal, the rows are only to count in."""

    side: SideData
    items: int
    first_root: int
    goal: SearchSpec | None = None
    limits: SearchLimits = SearchLimits(ALL, 1, 1, UNLIMITED, UNLIMITED, UNLIMITED)  # noqa: RUF009

    @classmethod
    def plain(cls, items: FrequentItems, runner: Runner) -> "Ranking":
        side = runner.share(
            ranks=items.ranks,
            labels=items.labels,
            counts=items.counts,
            ancestor_starts=items.ancestors.starts,
            ancestors=items.ancestors.items,
        )
        return cls(side, len(items), 0)

    @classmethod
    def of(cls, items: FrequentItems, goal: SearchSpec, runner: Runner) -> "Ranking":
        limits = goal.limits(len(items), has_roots=items.roots.start > 0)
        plain = cls.plain(items, runner)
        return replace(plain, first_root=items.roots.start, goal=goal, limits=limits)

    @property
    def whole(self) -> bool:
        """Whether projections take rows whole."""
        return self.limits.mode >= CLOSED

    def chunks(
        self, batches: Iterator[pa.RecordBatch], task: Task, heaviest: int = ANY_WEIGHT
    ) -> Iterator[BasketChunk]:
        rows, has_ancestors = self._rows(batches, task), len(self.side.load(task)["ancestors"])
        for chunk in chunked(rows, self.items, task.memory_bytes, heaviest, whole=self.whole):
            if self.goal and not has_ancestors and self._has_long_frequent_row(chunk.indexed.rows):
                raise self.goal.ceiling.error()  # known now, before any itemset is written
            yield chunk

    def _has_long_frequent_row(self, rows: Ints) -> bool:
        heads = np.flatnonzero(rows[: 1 - BLOCK] < 0)
        is_frequent = rows[heads[:-1]] <= -self.limits.min_count
        return bool((np.diff(heads)[is_frequent] > self.limits.too_long).any())

    def _rows(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[Ints]:
        ranks = self.side.load(task)["ranks"]
        for whole in batches:
            for batch in pieces(whole, min(_CACHED_BYTES, piece_bytes(task.memory_bytes))):
                offsets, items = to_lists(batch["items"])
                most = int(offsets[-1] - offsets[0]) + batch.num_rows + BLOCK
                rows, room = np.empty(most, np.int32), np.empty(2 * most, np.int32)
                yield rows[: rank_rows(offsets, items, ranks, self.first_root, room, rows)]


@dataclass
class RankJob(Job):
    """Gives records that each pack one `IndexedRows`, and as `sizes` those of the projections."""

    ranking: Ranking
    name = "rank"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        sizes = np.zeros(self.ranking.items, np.int64)
        for chunk in self.ranking.chunks(batches, task):
            sizes += chunk.sizes
            yield pack(**chunk.indexed._asdict())
        task.write("sizes", pack(sizes=sizes))


def indexed_rows(record: pa.RecordBatch) -> IndexedRows:
    """The chunk in a record of the job `rank`."""
    return IndexedRows(**unpack(record))
