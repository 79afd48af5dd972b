"""Reading pandas frames.

They often hold what Arrow refuses, such as sparse columns, or text among numbers. pandas is never
imported here, as whoever made the frame has imported it already.
"""

import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from mrtool.dataset.items import Names
from mrtool.dataset.plan import ReadPlan
from mrtool.dataset.transactions import Dataset
from mrtool.dataset.values import cell_texts, clean_name
from mrtool.engine import Runner
from mrtool.engine.arrays import offsets_of
from mrtool.jit import Longs
from mrtool.readers.formats.python_values import Column, columns_of
from mrtool.readers.iterables import BASKETS_PER_PART, NumberedBaskets, write_baskets
from mrtool.readers.request import ReadRequest

_CELLS_PER_SLICE = 1 << 20  # slicing a frame has a high fixed cost
_MIN_ROWS_PER_SLICE = 1 << 14
_MIN_ONEHOT_COLUMNS = 3  # two columns of 0 and 1 may be order lines, so they are left to sniffing
_ONEHOT_OPTIONS = {"layout", "drop_item", "names", "ignore_case"}  # the others need the rows
_CONVERSION_ERRORS = (pa.ArrowException, OverflowError, UnicodeError)
_UNMIXED_OBJECTS = {"string", "bytes", "integer", "floating", "decimal", "datetime", "timedelta"}
"""Arrow would convert a mixture too, but would read true as 1, and cut a time down to its date."""


def is_pandas_frame(data: object) -> bool:
    """Tell whether `data` is a pandas DataFrame."""
    return "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame)


def pandas_batches(frame: Any) -> Iterator[pa.RecordBatch]:
    """Yield a frame as batches. An index that means something gives the first columns."""
    rows_per_slice = max(_MIN_ROWS_PER_SLICE, _CELLS_PER_SLICE // max(1, frame.shape[1]))
    levels = range(frame.index.nlevels if _has_meaningful_index(frame) else 0)
    for start in range(0, len(frame), rows_per_slice):
        rows = frame.iloc[start : start + rows_per_slice]
        index = rows.index
        index_columns = [(index.names[n] or "", index.get_level_values(n)) for n in levels]
        named = chain(index_columns, rows.items())
        columns = [one for name, cells in named for one in _to_columns(str(name), cells)]
        schema = pa.schema([field for field, _ in columns])
        yield from pa.table([values for _, values in columns], schema=schema).to_batches()


def _has_meaningful_index(frame: Any) -> bool:
    """Tell whether the index has a name, or is something other than integers."""
    is_integer = sys.modules["pandas"].api.types.is_integer_dtype(frame.index)
    return any(frame.index.names) or not is_integer


def _to_columns(name: str, cells: Any) -> list[Column]:
    """Convert a column with Arrow if that loses nothing, and otherwise as Python values."""
    pandas = sys.modules["pandas"]
    if isinstance(cells.dtype, pandas.SparseDtype):
        cells = pandas.Series(np.asarray(cells))
    values = cells
    if isinstance(cells.dtype, pandas.CategoricalDtype):
        cells = pandas.Series(cells.array.remove_unused_categories())
        values = cells.cat.categories
    if values.dtype == object:
        is_plain = pandas.api.types.infer_dtype(values) in _UNMIXED_OBJECTS
    else:
        is_plain = not isinstance(values.dtype, pandas.IntervalDtype | pandas.PeriodDtype)
    if is_plain:
        with suppress(*_CONVERSION_ERRORS):
            column = pa.array(cells, from_pandas=True)
            return [(pa.field(name, column.type), column)]
    objects = cells.to_numpy(object, copy=True)
    objects[pandas.isna(objects)] = None
    return list(columns_of(name, objects.tolist()))


def read_onehot_frame(frame: Any, request: ReadRequest, runner: Runner) -> Dataset | None:
    """Return the baskets of a frame that is nothing but flags, or None for any other frame.

    This is a shortcut. As rows, such a frame would cost far more than its few true cells.
    """
    names = [clean_name(str(name)) for name in frame.columns]
    index = frame.index if _has_meaningful_index(frame) else None
    if not _needs_no_sniffing(names, index, request):
        return None
    rows_by_item = []
    item_names = []
    for name, (_, column) in zip(names, frame.items(), strict=True):
        rows = _find_true_rows(column)
        if rows is None:
            return None
        rows_by_item.append(rows)
        if len(rows):
            item_names.append(name)
    id_columns = () if index is None else (str(index.name or "column1"),)
    layout = ReadPlan("onehot", id_columns, tuple(names), options=request.remembered())
    return write_baskets(_transpose(rows_by_item, len(frame), index), item_names, runner, layout)


def _needs_no_sniffing(names: list[str], index: Any, request: ReadRequest) -> bool:
    """Tell whether every column can be an item, and any index an id that is never repeated."""
    given = {option.name for option in request.options() if request.is_set(option.name)}
    if given - _ONEHOT_OPTIONS or request.layout not in (None, "onehot"):
        return False
    if len(names) < _MIN_ONEHOT_COLUMNS or "" in names or len(set(names)) < len(names):
        return False
    return index is None or (index.nlevels == 1 and index.is_unique and not index.hasnans)


def _find_true_rows(column: Any) -> Longs | None:
    """Return the rows in which a column is true, or None if it holds anything but 0 and 1."""
    is_sparse = hasattr(column.array, "sp_values") and column.array.fill_value in (0, False)
    if not (is_sparse or (isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf")):
        return None
    values = column.array.sp_values if is_sparse else column.to_numpy()
    nonzero = np.flatnonzero(values)
    if not (values[nonzero] == 1).all():
        return None
    return np.nonzero(column.array)[0].astype(np.int64) if is_sparse else nonzero


def _transpose(rows_by_item: list[Longs], row_count: int, index: Any) -> Iterator[NumberedBaskets]:
    """Turn the rows of each item into the items of each row. An item with no rows has no number."""
    sizes = [len(rows) for rows in rows_by_item if len(rows)]
    rows = np.concatenate(rows_by_item)
    items = np.arange(len(sizes), dtype=np.int32).repeat(sizes)[np.argsort(rows, kind="stable")]
    offsets = offsets_of(np.bincount(rows, minlength=row_count))
    for start in range(0, row_count, BASKETS_PER_PART):
        stop = start + BASKETS_PER_PART
        ids = None
        if index is not None:
            texts = cell_texts(index[start:stop].tolist())
            ids = Names.from_iterable(clean_name(text).encode(errors="replace") for text in texts)
        bounds = offsets[start : stop + 1]
        yield NumberedBaskets(bounds - bounds[0], items[bounds[0] : bounds[-1]], ids)
