"""Formats that come as Arrow batches: Parquet, Arrow files and data frames."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, types

from mrtool.dataset.items import Names
from mrtool.engine.arrays import Array, from_numpy
from mrtool.errors import InputError
from mrtool.readers.frames import pandas
from mrtool.readers.sources import LIST_MARK, Schema
from mrtool.readers.to_text import (
    LARGEST_WHOLE_NUMBER,
    Original,
    Rewritten,
    cell_text,
    marked_item,
)

_BATCH_CELLS = 1 << 16
_TEXT = pa.large_string()
_LISTS = (types.is_list, types.is_large_list, types.is_fixed_size_list)
_EMPTY, _MARK = Names.of([b"", LIST_MARK.encode()]).to_arrow()
_ZERO, _LARGEST = from_numpy(np.array([0, LARGEST_WHOLE_NUMBER]))


def rewrite_file(original: Original, out: pa.NativeFile) -> Rewritten:
    source = original.source
    with original.files.open(source.path) as file:
        schema = write_batches(_file_batches(original, file), source.name, out)
    return Rewritten(source.format, schema)


def frame_batches(frame: Any) -> Iterator[pa.RecordBatch]:
    """The batches of a pandas frame, or of anything that offers an Arrow stream."""
    if pandas.is_frame(frame):
        yield from pandas.batches(frame, 16 * _batch_rows(frame.shape[1]))
    else:
        is_column = isinstance(frame, pa.Array | pa.ChunkedArray)
        yield from pa.RecordBatchReader.from_stream(
            pa.table({"items": frame}) if is_column else frame
        )


def write_batches(batches: Iterable[pa.RecordBatch], name: str, out: pa.NativeFile) -> Schema:
    """Write batches as text, with no header."""
    schema = Schema([], [], [], {})
    for batch in batches:
        step = _batch_rows(batch.num_columns)
        for start in range(0, batch.num_rows, step):
            piece = batch.slice(start, step)
            named = zip(piece.schema.names, piece.columns, strict=True)
            columns = [leaf for title, column in named for leaf in _leaves(title, column)]
            schema.names[:] = [title for title, _ in columns]
            schema.lists.extend(t for t, one in columns if _is_list(one) and t not in schema.lists)
            texts = [_column_text(name, title, column) for title, column in columns]
            rows = pa.RecordBatch.from_arrays(texts, schema.names)
            csv.write_csv(rows, out, csv.WriteOptions(include_header=False))
    return schema


def _file_batches(original: Original, file: pa.NativeFile) -> Iterator[pa.RecordBatch]:
    """A task that has a share of the file's bytes takes that share of its groups of rows."""
    name, format, share = original.source.name, original.source.format, original.share

    def own(groups: int) -> range:
        return range(groups * share.start // file.size(), groups * share.stop // file.size())

    try:
        if format == "Parquet":
            from pyarrow import parquet

            reader = parquet.ParquetFile(file, buffer_size=1 << 16, pre_buffer=False)
            rows = _batch_rows(len(reader.schema_arrow))
            batches = reader.iter_batches(rows, own(reader.num_row_groups), use_threads=False)
        else:
            reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False))
            batches = map(reader.get_batch, own(reader.num_record_batches))
        for batch in batches:
            # Arrow trusts the offsets in a file of its own, and crashes on wrong ones.
            batch.validate(full=format != "Parquet")
            yield batch.rename_columns(batch.schema.names)  # which are decoded only when asked for
    except (pa.ArrowException, OSError, UnicodeError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{name} is cut short or damaged ({cause}); make it again") from error


def _batch_rows(columns: int) -> int:
    return max(1024, _BATCH_CELLS // max(1, columns))


def _is_list(column: Array) -> bool:
    return any(is_kind(column.type) for is_kind in _LISTS)


def _leaves(name: str, column: Array) -> Iterator[tuple[str, Array]]:
    """A column, or the fields within it, named by their path."""
    if types.is_struct(column.type):
        for field, values in zip(column.type, column.flatten(), strict=True):
            yield from _leaves(f"{name}.{field.name}", values)
    elif _is_list(column):
        column = column.cast(pa.large_list(column.type.value_type))
        offsets = pc.subtract(column.offsets, column.offsets[0])
        values = column.values[column.offsets[0].as_py() : column.offsets[-1].as_py()]
        for inner, leaf in _leaves(name, values):
            yield inner, pa.LargeListArray.from_arrays(offsets, leaf, mask=column.is_null())
    else:
        yield name, column


def _column_text(name: str, title: str, column: Array) -> Array:
    if types.is_integer(column.type) or types.is_boolean(column.type):
        return column  # the writer spells these alike, and without quotes
    try:
        return _text(column)
    except pa.ArrowException as error:
        raise InputError(
            f"{name}: the column {title} is of type {column.type}, which cannot be read as text; "
            "convert it or drop it"
        ) from error


def _text(column: Array) -> Array:
    """What `cell_text` gives, for a whole column."""
    kind = column.type
    if types.is_dictionary(kind):
        return _text(column.dictionary).take(column.indices)
    if _is_list(column):
        items = _text(column.values).fill_null(_EMPTY)
        if not _is_list(column.values) and ord(LIST_MARK) in Names.from_arrow(items).data:
            raise marked_item(items.filter(pc.match_substring(items, LIST_MARK))[0].as_py())
        lists = pa.LargeListArray.from_arrays(column.offsets, items)
        marked = pc.binary_join_element_wise(_EMPTY, pc.binary_join(lists, _MARK), _MARK)
        return pc.if_else(column.is_null(), _EMPTY, marked)
    if types.is_floating(kind):
        wide = column.cast(pa.float64())
        is_whole = pc.and_(pc.equal(pc.floor(wide), wide), pc.less(pc.abs(wide), _LARGEST))
        whole = pc.if_else(is_whole, wide, _ZERO).cast(pa.int64(), safe=False).cast(_TEXT)
        return pc.if_else(is_whole, whole, pc.if_else(wide.is_nan(), _EMPTY, column.cast(_TEXT)))
    if isinstance(kind, pa.BaseExtensionType):
        return Names.of(cell_text(value).encode() for value in column.to_pylist()).to_arrow()
    text = column.cast(_TEXT)
    if types.is_timestamp(kind) or types.is_time(kind):
        return pc.replace_substring_regex(text, r"( 00:00:00)?(\.0+)?$", "", max_replacements=1)
    return pc.replace_substring_regex(text, r"\.0+$", "") if types.is_decimal(kind) else text
