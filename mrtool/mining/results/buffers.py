"""The arrays that kernels write results into, and batches made of them."""

import numpy as np
import pyarrow as pa

from mrtool.engine.arrays import Array, from_lists, to_lists, to_numpy
from mrtool.mining.kernels.state import PATH_STRIDE, Itemsets

_ITEMS_PER_RESULT = 8
_BYTES_PER_RESULT = 4096  # of the task's memory: for the batch, its text and their copies


def batch_capacity(task_bytes: int) -> int:
    """The most results in one batch."""
    return max(16, min(1 << 14, task_bytes // _BYTES_PER_RESULT))


def empty_itemsets(task_bytes: int, longest: int = 0) -> Itemsets:
    """Room for one batch, and for sorting one itemset of a length that the path cannot hold."""
    capacity = batch_capacity(task_bytes)
    return Itemsets(
        np.empty(capacity + 1, np.int32),
        np.empty(_ITEMS_PER_RESULT * capacity + PATH_STRIDE + 3 * longest, np.int32),
        np.empty(capacity, np.int64),
    )


def item_lists(itemsets: Itemsets, count: int) -> Array:
    """The items of the first `count` itemsets."""
    return from_lists(itemsets.offsets[: count + 1], itemsets.items[: itemsets.offsets[count]])


def itemsets_of(batch: pa.RecordBatch) -> Itemsets:
    return Itemsets(*to_lists(batch["items"]), to_numpy(batch["count"]))
