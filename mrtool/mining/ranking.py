"""From baskets to chunks of rows, which hold only frequent items, commonest first."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mrtool.data.dataset import Dataset
from mrtool.engine import Job, Runner, SideData, Task
from mrtool.engine.arrays import pack, to_lists
from mrtool.engine.parts import pieces
from mrtool.mining.chunks import Chunk, chunked, piece_bytes
from mrtool.mining.kernels.rows import ANY_WEIGHT, rank_rows
from mrtool.mining.kernels.state import Limits
from mrtool.mining.query import Query
from mrtool.mining.ranks import FrequentItems
from mrtool.mining.search import search_limits
from mrtool.native import BLOCK, Ints

_CACHED_BYTES = 1 << 18


@dataclass(frozen=True)
class Ranking:
    """`side` has the arrays of `FrequentItems`."""

    side: SideData
    items: int
    query: Query
    limits: Limits

    @classmethod
    def of(cls, dataset: Dataset, items: FrequentItems, query: Query, runner: Runner) -> "Ranking":
        side = runner.share(ranks=items.ranks, labels=items.labels, counts=items.counts)
        limits = search_limits(query, query.count_needed(dataset.baskets), len(items))
        return cls(side, len(items), query, limits)

    def chunks(
        self, batches: Iterator[pa.RecordBatch], task: Task, heaviest: int = ANY_WEIGHT
    ) -> Iterator[Chunk]:
        for chunk in chunked(self._rows(batches, task), self.items, task.memory_bytes, heaviest):
            rows = chunk.indexed.rows
            heads = np.flatnonzero(rows[: 1 - BLOCK] < 0)
            is_frequent = rows[heads[:-1]] <= -self.limits.min_count
            if (np.diff(heads)[is_frequent] > self.limits.too_long).any():
                raise self.query.too_many("itemsets")  # known now, before any is written
            yield chunk

    def _rows(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[Ints]:
        ranks = self.side.load(task)["ranks"]
        for whole in batches:
            for batch in pieces(whole, min(_CACHED_BYTES, piece_bytes(task.memory_bytes))):
                offsets, items = to_lists(batch["items"])
                most = int(offsets[-1] - offsets[0]) + batch.num_rows + BLOCK
                rows, room = np.empty(most, np.int32), np.empty(2 * most, np.int32)
                yield rows[: rank_rows(offsets, items, ranks, room, rows)]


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
