"""Rows that are Python objects, as Arrow batches: mappings, lists of items, or lists of cells."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

import pyarrow as pa
from pyarrow import types

from mrtool.dataset.values import is_list
from mrtool.errors import InputError
from mrtool.readers.formats.cell_rows import ITEMS_COLUMN, MIXED_ROWS_MESSAGE, CellRows
from mrtool.readers.formats.python_values import columns_by_key, columns_of, to_batch
from mrtool.readers.request import ReadRequest

RECORDS_PER_BATCH = 1024
"""This is the size of the first batch. That of a later one depends on the columns found."""
_CELLS_PER_BATCH = 1 << 16  # a record has a cell in every column, however few keys it has itself
_MIN_BATCH_RECORDS = 256


def record_batches(
    records: Iterable[Any], name: str, request: ReadRequest
) -> Iterator[pa.RecordBatch]:
    """Yield the batches for records that are all mappings or all lists.

    A list is a basket, or a row of cells if the request says that there are columns.
    """
    stream = iter(records)
    group = list(islice(stream, RECORDS_PER_BATCH))
    are_lists = bool(group) and is_list(group[0])
    if are_lists and request.has_columns:
        yield from CellRows(chain(group, stream), name, request).batches()
        return
    rows_above = 0
    while group:
        if (stray := find_stray(group, are_lists)) is not None:
            raise InputError(f"{name}, row {rows_above + stray + 1:,}: {MIXED_ROWS_MESSAGE}")
        rows_above += len(group)
        batch = batch_of_records(group, are_lists)
        yield batch
        group = list(islice(stream, next_batch_size(batch)))


def batch_of_records(records: list[Any], are_lists: bool) -> pa.RecordBatch:
    """Return the batch for some lists that are baskets, or some mappings. None is a blank row."""
    if are_lists:
        return to_batch(columns_of(ITEMS_COLUMN, records), len(records))
    if set(map(type, records)) != {dict}:
        records = [dict(record or {}) for record in records]
    return to_batch(columns_by_key(records), len(records))


def next_batch_size(batch: pa.RecordBatch) -> int:
    """Return how many records to take for the batch after this one."""
    cells = batch.num_columns * batch.num_rows
    cells += sum(len(column.values) for column in batch.columns if types.is_list(column.type))
    return max(
        _MIN_BATCH_RECORDS, _CELLS_PER_BATCH * batch.num_rows // max(1, cells, batch.num_rows)
    )


def find_stray(records: list[Any], are_lists: bool) -> int | None:
    """Return the position of the first record that is not a list, or else not a mapping."""
    fits = is_list if are_lists else lambda record: isinstance(record, Mapping)
    one_of_each_type = dict(zip(map(type, records), records, strict=True)).values()
    if all(map(fits, one_of_each_type)):
        return None
    return next(position for position, record in enumerate(records) if not fits(record))
