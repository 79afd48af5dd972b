"""Exact counts of some itemsets that the driver holds, in rows that a `RankJob` has written."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mrtool.engine import Job, Part, Runner, SideData, Task
from mrtool.engine.arrays import offsets_of, pack, unpack
from mrtool.jit import Ints, Longs
from mrtool.mining.apriori.trie import build_trie, count_itemsets
from mrtool.mining.recode import unpack_chunk

NO_ITEM = -1
"""It fills up the rows of a matrix whose itemsets differ in length."""


def count_in_rows(itemsets: Ints, item_counts: Longs, rows: list[Part], runner: Runner) -> Longs:
    """Return the count of each itemset, a row of ranks. `item_counts` is by rank.

    Itemsets may repeat, and their items may be in any order.
    """
    falling = -np.sort(-itemsets, axis=1)
    distinct, positions = distinct_rows(falling)
    is_item = distinct != NO_ITEM
    lengths = is_item.sum(axis=1)
    counts = np.where(lengths == 1, item_counts[distinct[:, 0]], 0)
    is_longer = lengths > 1
    if is_longer.any():
        side_data = runner.share(
            offsets=offsets_of(lengths[is_longer]).astype(np.int32),
            ranks=distinct[is_item & is_longer[:, None]],
        )
        for record in runner.stream(_CountJob(side_data), rows):
            counts[is_longer] += unpack(record)["counts"]
    return counts[positions]


def distinct_rows(matrix: Ints) -> tuple[Ints, Longs]:
    """Return a matrix's distinct rows in lexicographic order, and where each row is among them.

    >>> rows, positions = distinct_rows(np.array([[2, 1], [0, 5], [2, 1]]))
    >>> rows.tolist(), positions.tolist()
    ([[0, 5], [2, 1]], [1, 0, 1])
    """
    order = np.lexsort(matrix.T[::-1])
    ordered = matrix[order]
    is_new = np.ones(len(matrix), np.bool_)
    is_new[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    positions = np.empty(len(matrix), np.int64)
    positions[order] = np.cumsum(is_new) - 1
    return ordered[is_new], positions


@dataclass
class _CountJob(Job):
    """Each task gives the counts of all of the itemsets in its own rows."""

    side_data: SideData
    name = "candidates"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        arrays = self.side_data.load(task)
        trie = build_trie(arrays["offsets"], arrays["ranks"])
        yield pack(counts=count_itemsets(map(unpack_chunk, batches), trie, task))
