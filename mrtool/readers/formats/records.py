"""Rows that are Python objects, as Arrow batches: mappings, lists of items, or lists of cells."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from mrtool.dataset.values import is_list
from mrtool.errors import InputError
from mrtool.readers.cells.names import to_doubles
from mrtool.readers.formats.cell_rows import ITEMS_COLUMN, CellRows
from mrtool.readers.formats.python_values import column_of, columns_by_key, columns_of, to_batch
from mrtool.readers.request import ReadRequest

__all__ = ["column_of", "record_batches"]

RECORDS_PER_BATCH = 1024
"""This is the size of the first batch. That of a later one depends on the columns found."""
_CELLS_PER_BATCH = 1 << 16  # a record has a cell in every column, however few keys it has itself
_MIN_BATCH_RECORDS = 256
MIXED_ROWS_MESSAGE = (
    "the rows must be all lists of items or all objects; correct or remove this one"
)


def record_batches(
    records: Iterable[Any], name: str, request: ReadRequest
) -> Iterator[pa.RecordBatch]:
    """Yield the batches for records that are all mappings or all lists.

    A list is a basket, or a row of cells if the request says that there are columns.
    """
    stream = iter(records)
    group = list(islice(stream, RECORDS_PER_BATCH))
    are_lists = bool(group) and is_list(group[0])
    rows_above = 0

    def require_one_kind(group: list[Any]) -> list[Any]:
        nonlocal rows_above
        if (stray := find_stray(group, are_lists)) is not None:
            raise InputError(f"{name}, row {rows_above + stray + 1:,}: {MIXED_ROWS_MESSAGE}")
        rows_above += len(group)
        return group

    if are_lists and request.has_columns:
        groups = map(require_one_kind, in_batches(chain(group, stream)))
        yield from CellRows(chain.from_iterable(groups), name, request).batches()
        return
    while group:
        batch = batch_of_records(require_one_kind(group), are_lists)
        yield batch
        group = list(islice(stream, next_batch_size(batch)))


def batch_of_records(records: list[Any], are_lists: bool) -> pa.RecordBatch:
    """Return the batch for some lists that are baskets, or for the mappings that are not blank."""
    if are_lists:
        return to_batch(columns_of(ITEMS_COLUMN, records))
    if set(map(type, records)) != {dict}:
        records = list(map(dict, records))
    batch = to_batch(columns_by_key(records))
    if may_have_blank_rows(batch):
        return to_batch(columns_by_key([record for record in records if not is_blank(record)]))
    return batch


def next_batch_size(batch: pa.RecordBatch) -> int:
    """Return how many records to take for the batch after this one."""
    cells = batch.num_columns * batch.num_rows
    cells += sum(len(column.values) for column in batch.columns if types.is_list(column.type))
    return max(_MIN_BATCH_RECORDS, _CELLS_PER_BATCH * batch.num_rows // max(1, cells))


def is_blank(value: Any) -> bool:
    """Tell whether a value is missing, or a mapping of such values. An empty list is a basket."""
    if isinstance(value, dict):
        return all(map(is_blank, value.values()))
    return value is None or (isinstance(value, str | float) and (value == "" or value != value))


def may_have_blank_rows(batch: pa.RecordBatch) -> bool:
    """Tell whether any row of a flat batch has only nulls, empty text and empty lists."""
    is_filled = np.zeros(batch.num_rows, bool)
    for column in batch.columns:
        if types.is_list(column.type):
            sizes = column.value_lengths()
        else:
            is_text = column.type in (pa.string(), pa.large_string())
            sizes = pc.binary_length(column) if is_text else column.is_valid()
        is_filled |= to_doubles(sizes) > 0
        if is_filled.all():
            break
    return not is_filled.all()


def find_stray(records: list[Any], are_lists: bool) -> int | None:
    """Return the position of the first record that is not a list, or else not a mapping."""
    fits = is_list if are_lists else lambda record: isinstance(record, Mapping)
    one_of_each_type = dict(zip(map(type, records), records, strict=True)).values()
    if all(map(fits, one_of_each_type)):
        return None
    return next(position for position, record in enumerate(records) if not fits(record))


def in_batches(records: Iterable[Any]) -> Iterator[list[Any]]:
    """Yield lists of RECORDS_PER_BATCH records, of which the last may be shorter."""
    stream = iter(records)
    while batch := list(islice(stream, RECORDS_PER_BATCH)):
        yield batch
