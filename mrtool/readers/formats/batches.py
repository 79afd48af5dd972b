"""Flattening Arrow batches of any types into the plain columns that the readers know."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

import pyarrow as pa
from pyarrow import types

from mrtool.engine.arrays import Array, from_lists
from mrtool.readers.cells.names import flatten_lists, is_list_type

_BINARY_TYPE_TESTS = (types.is_binary, types.is_large_binary, types.is_fixed_size_binary)
_COMMON_TYPES = {
    pa.string_view().id: pa.large_string(),
    pa.binary_view().id: pa.large_binary(),
    pa.float16().id: pa.float32(),
}
_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")


def order_fields(schema: pa.Schema) -> dict[int, str]:
    """Return the name of each field that is a column, by its position, and in the columns' order.

    An index that pandas has saved comes first, as that of a frame does. One that is only integers
    with no name is no column.
    """
    names = dict(enumerate(schema.names))
    index_names = set(filter(_UNNAMED_INDEX.fullmatch, schema.names))
    with suppress(ValueError, LookupError, TypeError):  # the metadata is absent, or is not pandas'
        index_names.update(map(str, json.loads(schema.metadata[b"pandas"])["index_columns"]))
    levels = {
        position: "" if _UNNAMED_INDEX.fullmatch(name) else name
        for position, name in names.items()
        if name in index_names
    }
    others = {position: name for position, name in names.items() if position not in levels}
    if list(levels.values()) == [""] and types.is_integer(schema.field(*levels).type):
        return others
    return levels | others


def flatten_batch(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Return a batch of what `flatten_column` gives for each of a batch's columns."""
    if not batch.num_columns:
        return batch
    fields, leaves = [], []
    for field, column in zip(batch.schema, batch.columns, strict=True):
        for name, leaf in flatten_column(field.name, column):
            fields.append(
                field if leaf is column else pa.field(name, leaf.type, True, field.metadata)
            )
            leaves.append(leaf)
    return pa.RecordBatch.from_arrays(leaves, schema=pa.schema(fields))


def flatten_column(name: str, column: Array) -> Iterator[tuple[str, Array]]:
    """Yield a column in a common type, or each field of a struct, named by its path.

    A list of structs, such as `lines`, gives a list for each field, such as `lines.sku`.
    """
    column = _to_common_type(column)
    if types.is_struct(column.type) and column.type.num_fields:
        for field, values in zip(column.type, column.flatten(), strict=True):
            yield from flatten_column(f"{name}.{field.name}", values)
    elif is_list_type(column.type):
        offsets, members = flatten_lists(column)
        for inner_name, leaf in flatten_column(name, members):
            lists = from_lists(offsets, leaf)
            if column.null_count:
                lists = pa.ListArray.from_arrays(lists.offsets, leaf, mask=column.is_null())
            yield inner_name, lists
    else:
        yield name, column


def _to_common_type(column: Array) -> Array:
    """Convert the types that many of Arrow's functions refuse. A duration counts its own unit."""
    kind = column.type
    if types.is_dictionary(kind):
        values = _to_common_type(column.dictionary)
        if types.is_nested(values.type):
            return values.take(column.indices)
        # This also checks the indices, which those of a damaged Parquet file need.
        return pa.DictionaryArray.from_arrays(column.indices.cast(pa.int32()), values, safe=True)
    if isinstance(kind, pa.BaseExtensionType) and kind != pa.uuid():
        return _to_common_type(column.storage)
    if types.is_run_end_encoded(kind):
        import pyarrow.compute as pc

        return _to_common_type(pc.run_end_decode(column))
    if types.is_duration(kind):
        return column.view(pa.int64())
    if types.is_decimal32(kind) or types.is_decimal64(kind):
        return column.cast(pa.decimal128(kind.precision, kind.scale))
    return column.cast(_COMMON_TYPES[kind.id]) if kind.id in _COMMON_TYPES else column


def cell_type(kind: pa.DataType) -> pa.DataType:
    """Return the type of the values within a flat column's lists and dictionaries."""
    is_wrapper = is_list_type(kind) or types.is_dictionary(kind)
    return cell_type(kind.value_type) if is_wrapper else kind


def is_opaque(kind: pa.DataType) -> bool:
    """Tell whether a flat column's values may have no names, as maps and raw bytes do not."""
    kind = cell_type(kind)
    is_binary = any(test(kind) for test in _BINARY_TYPE_TESTS)
    return is_binary or types.is_nested(kind) or types.is_interval(kind)


def cut_batch(batch: pa.RecordBatch, pieces: int) -> Iterator[pa.RecordBatch]:
    """Yield a batch's rows in about a number of equal slices, none of which is empty."""
    step = batch.num_rows // max(1, pieces) + 1
    return (batch.slice(start, step) for start in range(0, batch.num_rows, step))
