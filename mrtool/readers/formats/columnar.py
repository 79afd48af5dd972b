"""Converting Arrow batches to CSV. Parquet files, Arrow files and data frames all come as those.

A value gets the same text as it does from `cell_text`, but a whole column is converted at once.
"""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, types

from mrtool.dataset.items import Names
from mrtool.dataset.values import LARGEST_WHOLE_NUMBER, LIST_MARK, cell_text, list_mark_error
from mrtool.engine.arrays import Array, from_numpy
from mrtool.errors import InputError
from mrtool.readers.formats.converter import ConversionInput, ConvertedText
from mrtool.readers.sources import DeclaredSchema

_CELLS_PER_BATCH = 1 << 16
_MIN_ROWS_PER_BATCH = 1024
_PARQUET_BUFFER_BYTES = 1 << 16

_TEXT = pa.large_string()
_LIST_TYPE_TESTS = (types.is_list, types.is_large_list, types.is_fixed_size_list)
# Scalars are taken from arrays, since making them from Python values would import pandas.
_EMPTY, _MARK = Names.from_iterable([b"", LIST_MARK.encode()]).to_arrow()
_ZERO, _WHOLE_NUMBER_LIMIT = from_numpy(np.array([0, LARGEST_WHOLE_NUMBER]))


def convert_columnar_file(original: ConversionInput, out: pa.NativeFile) -> ConvertedText:
    """Write a task's share of the rows of a Parquet or Arrow file."""
    source = original.source
    with original.files.open(source.path) as file:
        schema = write_batches(_read_batches(original, file), source.name, out)
    return ConvertedText(source.format, schema)


def write_batches(
    batches: Iterable[pa.RecordBatch], name: str, out: pa.NativeFile
) -> DeclaredSchema:
    """Write batches as CSV with no header, and return their columns. `name` is for errors."""
    names: list[str] = []
    list_columns: list[str] = []
    for batch in batches:
        step = rows_per_batch(batch.num_columns)
        for start in range(0, batch.num_rows, step):
            columns = _flatten_batch(batch.slice(start, step))
            names = [title for title, _ in columns]
            for title, column in columns:
                if _is_list(column) and title not in list_columns:
                    list_columns.append(title)
            texts = [_to_writable(name, title, column) for title, column in columns]
            rows = pa.RecordBatch.from_arrays(texts, names)
            csv.write_csv(rows, out, csv.WriteOptions(include_header=False))
    return DeclaredSchema(names, list_columns, numeric=[], nominal={})


def rows_per_batch(columns: int) -> int:
    """Return how many rows of a width are converted at a time, so that their text stays small."""
    return max(_MIN_ROWS_PER_BATCH, _CELLS_PER_BATCH // max(1, columns))


def _read_batches(original: ConversionInput, file: pa.NativeFile) -> Iterator[pa.RecordBatch]:
    """Yield the same share of a file's row groups as the task's span is of its bytes."""
    source = original.source
    span = original.span

    def own_groups(count: int) -> range:
        return range(count * span.start // file.size(), count * span.stop // file.size())

    try:
        if source.format == "Parquet":
            from pyarrow import parquet

            reader = parquet.ParquetFile(file, buffer_size=_PARQUET_BUFFER_BYTES, pre_buffer=False)
            rows = rows_per_batch(len(reader.schema_arrow))
            batches = reader.iter_batches(
                rows, own_groups(reader.num_row_groups), use_threads=False
            )
        else:
            reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False))
            batches = map(reader.get_batch, own_groups(reader.num_record_batches))
        for batch in batches:
            # Arrow trusts the offsets in a file of its own, and crashes on wrong ones.
            batch.validate(full=source.format != "Parquet")
            # Names are decoded only when asked for, so damaged ones are asked for here.
            yield batch.rename_columns(batch.schema.names)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(
            f"{source.name} is cut short or damaged ({cause}); make it again"
        ) from error


def _is_list(column: Array) -> bool:
    return any(is_list_type(column.type) for is_list_type in _LIST_TYPE_TESTS)


def _flatten_batch(batch: pa.RecordBatch) -> list[tuple[str, Array]]:
    columns = zip(batch.schema.names, batch.columns, strict=True)
    return [leaf for title, column in columns for leaf in _flatten_column(title, column)]


def _flatten_column(name: str, column: Array) -> Iterator[tuple[str, Array]]:
    """Yield a column, or the fields within it, named by their path.

    A list of structs, such as `lines`, gives a list for each field, such as `lines.sku`.
    """
    if types.is_struct(column.type):
        for field, values in zip(column.type, column.flatten(), strict=True):
            yield from _flatten_column(f"{name}.{field.name}", values)
    elif _is_list(column):
        column = column.cast(pa.large_list(column.type.value_type))
        offsets = pc.subtract(column.offsets, column.offsets[0])
        values = column.values[column.offsets[0].as_py() : column.offsets[-1].as_py()]
        for inner_name, leaf in _flatten_column(name, values):
            yield inner_name, pa.LargeListArray.from_arrays(offsets, leaf, mask=column.is_null())
    else:
        yield name, column


def _to_writable(name: str, title: str, column: Array) -> Array:
    """Return a column in a type that Arrow's CSV writer spells as `cell_text` would."""
    if types.is_integer(column.type) or types.is_boolean(column.type):
        return column  # which it writes without quotes
    try:
        return _to_text(column)
    except pa.ArrowException as error:
        raise InputError(
            f"{name}: the column {title} is of type {column.type}, which cannot be read as text; "
            "convert it or drop it"
        ) from error


def _to_text(column: Array) -> Array:
    if types.is_dictionary(column.type):
        return _to_text(column.dictionary).take(column.indices)
    if _is_list(column):
        return _lists_to_text(column)
    if types.is_floating(column.type):
        return _floats_to_text(column)
    if isinstance(column.type, pa.BaseExtensionType):
        return Names.from_iterable(
            cell_text(value).encode() for value in column.to_pylist()
        ).to_arrow()
    text = column.cast(_TEXT)
    if types.is_timestamp(column.type) or types.is_time(column.type):
        return pc.replace_substring_regex(text, r"( 00:00:00)?(\.0+)?$", "", max_replacements=1)
    if types.is_decimal(column.type):
        return pc.replace_substring_regex(text, r"\.0+$", "")
    return text


def _lists_to_text(column: Array) -> Array:
    """Write each list as one cell, with LIST_MARK before each item."""
    items = _to_text(column.values).fill_null(_EMPTY)
    if not _is_list(column.values) and ord(LIST_MARK) in Names.from_arrow(items).data:
        raise list_mark_error(items.filter(pc.match_substring(items, LIST_MARK))[0].as_py())
    lists = pa.LargeListArray.from_arrays(column.offsets, items)
    with_first_mark = pc.binary_join_element_wise(_EMPTY, pc.binary_join(lists, _MARK), _MARK)
    return pc.if_else(column.is_null(), _EMPTY, with_first_mark)


def _floats_to_text(column: Array) -> Array:
    """Write whole numbers without a point, and NaN as an empty cell."""
    doubles = column.cast(pa.float64())
    fits_integer = pc.less(pc.abs(doubles), _WHOLE_NUMBER_LIMIT)
    is_whole = pc.and_(pc.equal(pc.floor(doubles), doubles), fits_integer)
    as_integers = pc.if_else(is_whole, doubles, _ZERO).cast(pa.int64(), safe=False).cast(_TEXT)
    as_floats = pc.if_else(doubles.is_nan(), _EMPTY, column.cast(_TEXT))
    return pc.if_else(is_whole, as_integers, as_floats)
