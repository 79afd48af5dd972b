"""The buffers that kernels write itemsets into, and conversions between them and batches."""

import numpy as np
import pyarrow as pa

from mrtool.engine.arrays import Array, from_lists, to_lists, to_numpy
from mrtool.mining.kernels.state import PATH_STRIDE, Itemsets

_MIN_BATCH_RESULTS = 16
_MAX_BATCH_RESULTS = 1 << 14
_ITEMS_PER_RESULT = 8  # If itemsets are longer on average, a batch has fewer of them.
_TASK_BYTES_PER_RESULT = 4096  # This covers the batch, its text and their copies.


def batch_capacity(task_bytes: int) -> int:
    """Return how many results one batch may hold, in a task that has so much memory."""
    return max(_MIN_BATCH_RESULTS, min(_MAX_BATCH_RESULTS, task_bytes // _TASK_BYTES_PER_RESULT))


def empty_itemsets(task_bytes: int, longest: int = 0) -> Itemsets:
    """Return uninitialised buffers for one batch of itemsets.

    A search for closed or maximal itemsets gives the length of its `longest` possible one, which
    can be too long for the search's path. Sorting it in the buffer takes three times its length.
    """
    capacity = batch_capacity(task_bytes)
    return Itemsets(
        offsets=np.empty(capacity + 1, np.int32),
        items=np.empty(_ITEMS_PER_RESULT * capacity + PATH_STRIDE + 3 * longest, np.int32),
        counts=np.empty(capacity, np.int64),
    )


def item_lists(itemsets: Itemsets, count: int) -> Array:
    """Return the items of the first `count` itemsets as an Arrow column, without copying."""
    return from_lists(itemsets.offsets[: count + 1], itemsets.items[: itemsets.offsets[count]])


def as_itemsets(batch: pa.RecordBatch) -> Itemsets:
    """Return a view of a batch of itemsets that a kernel can read."""
    offsets, items = to_lists(batch["items"])
    return Itemsets(offsets, items, to_numpy(batch["count"]))
