"""Rows that are Python objects, as Arrow batches: mappings, lists of items, or lists of cells."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from mrtool.dataset.values import is_list
from mrtool.errors import InputError
from mrtool.readers.formats.cell_rows import ITEMS_COLUMN, CellRows
from mrtool.readers.formats.python_values import column_of, columns_by_key, columns_of, to_batch
from mrtool.readers.request import ReadRequest

__all__ = ["column_of", "record_batches"]

RECORDS_PER_BATCH = 1024
MIXED_ROWS_MESSAGE = (
    "the rows must be all lists of items or all objects; correct or remove this one"
)


def record_batches(
    records: Iterable[Any], name: str, request: ReadRequest
) -> Iterator[pa.RecordBatch]:
    """Yield the batches for records that are all mappings or all lists.

    A list is a basket, or a row of cells if the request says that there are columns.
    """
    groups = _of_one_kind(records, name)
    first = next(groups, None)
    if first is None:
        return
    if request.has_columns and is_list(first[0]):
        yield from CellRows(chain(first, chain.from_iterable(groups)), name, request).batches()
    else:
        yield from map(batch_of_records, chain([first], groups))


def batch_of_records(records: list[Any]) -> pa.RecordBatch:
    """Return the batch for some mappings, or else for some lists that are baskets."""
    if is_list(records[0]):
        return to_batch(columns_of(ITEMS_COLUMN, records), len(records))
    if set(map(type, records)) != {dict}:
        records = list(map(dict, records))
    return to_batch(columns_by_key(records), len(records))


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


def _of_one_kind(records: Iterable[Any], name: str) -> Iterator[list[Any]]:
    for index, group in enumerate(in_batches(records)):
        if index == 0:
            are_lists = is_list(group[0])
        if (stray := find_stray(group, are_lists)) is not None:
            row = index * RECORDS_PER_BATCH + stray + 1
            raise InputError(f"{name}, row {row:,}: {MIXED_ROWS_MESSAGE}")
        yield group
