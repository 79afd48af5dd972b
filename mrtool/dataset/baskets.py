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
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from mrtool.dataset.items import Names
from mrtool.engine.arrays import batch_of, from_lists, to_lists, to_numpy
from mrtool.jit import Ints

BASKET_ID_COLUMN = "basket"
WEIGHT_COLUMN = "weight"
VALUES_COLUMN = "values"
TIME_COLUMN = "time"
CUSTOMER_COLUMN = "customer"
KEPT_COLUMN_PREFIX = "column:"


def basket_batch(offsets: Ints, items: Ints, ids: Names | None = None) -> pa.RecordBatch:
    """Return a batch in which basket i holds `items[offsets[i]:offsets[i + 1]]`."""
    columns = {"items": from_lists(offsets, items)}
    if ids is not None:
        columns[BASKET_ID_COLUMN] = ids.to_arrow()
    return batch_of(**columns)


def basket_ids(batch: pa.RecordBatch) -> Names | None:
    """Return the ids of a batch's baskets, or None if they have none."""
    if BASKET_ID_COLUMN not in batch.schema.names:
        return None
    return Names.from_arrow(batch[BASKET_ID_COLUMN])


def count_lengths(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Return each `length` that occurs in a batch, with the number of `baskets` that have it."""
    offsets, _ = to_lists(batch["items"])
    histogram = np.bincount(np.diff(offsets))
    lengths = np.flatnonzero(histogram)
    return batch_of(length=lengths, baskets=histogram[lengths])


def total_lengths(batches: Iterable[pa.RecordBatch]) -> Counter[int]:
    """Add up results of `count_lengths`, and return the number of baskets of each length."""
    total: Counter[int] = Counter()
    for batch in batches:
        lengths, baskets = (to_numpy(column).tolist() for column in batch.columns)
        total.update(dict(zip(lengths, baskets, strict=True)))
    return total
