"""What all typed formats do with their Arrow batches: flatten them, sample them, pick columns."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import pyarrow as pa
from pyarrow import types

from mrtool.engine.arrays import Array, from_lists
from mrtool.errors import InputError
from mrtool.readers.cells.names import flatten_lists, is_list_type, to_names
from mrtool.readers.rows import Rows, distinct_names
from mrtool.readers.sniff.grid import MAX_SAMPLE_ROWS

_CELLS_PER_SAMPLE = 1 << 18
_MIN_SAMPLE_ROWS = 20


def flatten_batch(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Return a batch with a column for each field of a struct, named by its path.

    A list of structs, such as `lines`, gives a list for each field, such as `lines.sku`.
    """
    if not any(types.is_nested(kind) for kind in batch.schema.types):
        return batch
    columns = zip(batch.schema.names, batch.columns, strict=True)
    names, leaves = zip(*(leaf for pair in columns for leaf in _flatten(*pair)), strict=True)
    return pa.RecordBatch.from_arrays(list(leaves), list(names))


def _flatten(name: str, column: Array) -> Iterator[tuple[str, Array]]:
    if types.is_struct(column.type) and column.type.num_fields:
        for field, values in zip(column.type, column.flatten(), strict=True):
            yield from _flatten(f"{name}.{field.name}", values)
    elif is_list_type(column.type):
        offsets, members = flatten_lists(column)
        for inner_name, leaf in _flatten(name, members):
            yield inner_name, from_lists(offsets, leaf)
    else:
        yield name, column


def sample_rows(batches: Iterable[pa.RecordBatch], columns: list[str]) -> list[list[str]]:
    """Return the names of the cells in the first rows of some flat batches, in some columns.

    A column whose type has no names is sampled as empty, since it may never be used.
    """
    wanted = max(_MIN_SAMPLE_ROWS, min(MAX_SAMPLE_ROWS, _CELLS_PER_SAMPLE // max(1, len(columns))))
    rows: list[list[str]] = []
    for batch in batches:
        head = batch.slice(0, wanted - len(rows))
        arrays = dict(zip(distinct_names(head.schema.names), head.columns, strict=True))
        cells = [_sample_cells(arrays.get(name), head.num_rows) for name in columns]
        rows += map(list, zip(*cells, strict=True))
        if len(rows) >= wanted:
            break
    return rows


def _sample_cells(column: Array | None, rows: int) -> list[str]:
    try:
        if column is not None:
            return [name.decode() for name in to_names(column)]
    except (pa.ArrowException, InputError):
        pass
    return [""] * rows


def to_rows(batch: pa.RecordBatch, first_row: int, wanted: Mapping[str, str]) -> Rows:
    """Return some columns of a flat batch. `wanted` has the plan's name for each by its own."""
    names = distinct_names(batch.schema.names)
    chosen = [position for position, name in enumerate(names) if name in wanted]
    renamed = batch.select(chosen).rename_columns([wanted[names[at]] for at in chosen])
    return Rows(renamed, np.arange(first_row, first_row + batch.num_rows))
