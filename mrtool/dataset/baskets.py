"""Baskets as Arrow batches, which is how they are stored and how tasks receive them.

A batch has a row for each basket, and its first column `items` holds lists of item ids. No column
has nulls: a missing number is NaN, and missing text is empty. These columns are optional:

- `basket` is the id that the input gave the basket, such as an order number.
- `weight` is the number of baskets that the row stands for.
- The details, which only some questions need. `values` has the value of each item's lines, `time`
  is in seconds since 1970, `customer` is text, and `column:NAME` is another column of the input, as
  text or as doubles.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from mrtool.dataset.items import Names
from mrtool.engine.arrays import (
    Array,
    batch_of,
    from_lists,
    from_numpy,
    offsets_of,
    to_bytes,
    to_lists,
    to_numpy,
)
from mrtool.jit import Floats, Ints, Longs

BASKET_ID_COLUMN = "basket"
WEIGHT_COLUMN = "weight"
VALUES_COLUMN = "values"
TIME_COLUMN = "time"
CUSTOMER_COLUMN = "customer"
KEPT_COLUMN_PREFIX = "column:"
DETAIL_TYPES = {
    VALUES_COLUMN: pa.list_(pa.float64()),
    TIME_COLUMN: pa.float64(),
    CUSTOMER_COLUMN: pa.large_string(),
}
_CELL_BYTES = 8  # No number, offset or member of a list takes more.


def basket_batch(
    offsets: Ints, items: Ints, ids: Names | None = None, weights: Longs | None = None
) -> pa.RecordBatch:
    """Return a batch in which basket i holds `items[offsets[i]:offsets[i + 1]]`."""
    columns = {"items": from_lists(offsets, items)}
    if ids is not None:
        columns[BASKET_ID_COLUMN] = ids.to_arrow()
    if weights is not None:
        columns[WEIGHT_COLUMN] = from_numpy(weights)
    return batch_of(**columns)


def basket_ids(batch: pa.RecordBatch) -> Names | None:
    """Return the ids of a batch's baskets, or None if they have none."""
    if BASKET_ID_COLUMN not in batch.schema.names:
        return None
    return Names.from_arrow(batch[BASKET_ID_COLUMN])


def basket_weights(batch: pa.RecordBatch) -> Longs | None:
    """Return the weights of a batch's rows, or None if each row is one basket."""
    return to_numpy(batch[WEIGHT_COLUMN]) if WEIGHT_COLUMN in batch.schema.names else None


def basket_values(batch: pa.RecordBatch) -> Floats:
    """Return the value of each item of each of a batch's baskets, one basket after another."""
    offsets, values = to_lists(batch[VALUES_COLUMN])
    return values[offsets[0] : offsets[-1]]


def count_baskets(batch: pa.RecordBatch) -> int:
    """Return the number of baskets that a batch stands for."""
    weights = basket_weights(batch)
    return int(batch.num_rows if weights is None else weights.sum())


def list_lengths(column: Array) -> Ints:
    """Return the length of each list in a column."""
    return np.diff(to_lists(column)[0])


def repeat_rows(batch: pa.RecordBatch, max_bytes: int) -> Iterator[pa.RecordBatch]:
    """Yield a batch without its weights, by repeating its rows in batches of about `max_bytes`."""
    weights = basket_weights(batch)
    if weights is None:
        yield batch
        return
    batch = batch.drop_columns(WEIGHT_COLUMN)
    # Each row has a cell in each column, and in the two arrays that pick it.
    row_bytes = np.full(len(weights), _CELL_BYTES * (batch.num_columns + 2))
    for column in batch.columns:
        if pa.types.is_list(column.type):
            row_bytes += _CELL_BYTES * list_lengths(column)
        elif pa.types.is_large_string(column.type):
            row_bytes += np.diff(to_bytes(column)[0])
    # The copies of row r would start at the position `starts[r]`, and at `byte_starts[r]`.
    starts, byte_starts = offsets_of(weights), offsets_of(weights * row_bytes)
    start = 0
    while start < starts[-1]:
        end_byte = np.interp(start, starts, byte_starts) + max_bytes
        stop = max(start + 1, int(np.interp(end_byte, byte_starts, starts)))
        yield batch.take(from_numpy(starts.searchsorted(np.arange(start, stop), "right") - 1))
        start = stop


def missing_detail(batch: pa.RecordBatch, kind: pa.DataType) -> Array:
    """Return a column of a detail's type, in which nothing is known of a batch's baskets."""
    if pa.types.is_list(kind):
        offsets, items = to_lists(batch["items"])
        return from_lists(offsets, np.full(len(items), np.nan))
    if pa.types.is_floating(kind):
        return from_numpy(np.full(batch.num_rows, np.nan))
    return Names(np.zeros(batch.num_rows + 1, np.int64), np.empty(0, np.uint8)).to_arrow()


def count_lengths(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Return each `length` that occurs in a batch, with the number of `baskets` that have it."""
    histogram = np.bincount(list_lengths(batch["items"]), basket_weights(batch)).astype(np.int64)
    lengths = np.flatnonzero(histogram)
    return batch_of(length=lengths, baskets=histogram[lengths])


def total_lengths(batches: Iterable[pa.RecordBatch]) -> Counter[int]:
    """Add up results of `count_lengths`, and return the number of baskets of each length."""
    total: Counter[int] = Counter()
    for batch in batches:
        lengths, baskets = (to_numpy(column).tolist() for column in batch.columns)
        total.update(dict(zip(lengths, baskets, strict=True)))
    return total
