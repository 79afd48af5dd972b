"""pandas frames. Arrow refuses what they often hold: sparse columns, and text among numbers."""

import sys
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from mrtool.dataset.items import Names
from mrtool.dataset.transactions import Dataset, InputLayout
from mrtool.engine import Runner
from mrtool.engine.arrays import Array, offsets_of
from mrtool.jit import Longs
from mrtool.options.reading import ReadOptions
from mrtool.readers.item_names import clean
from mrtool.readers.iterables import PART_BASKETS, dataset_of
from mrtool.readers.to_text import cell_texts, is_list


def is_frame(data: object) -> bool:
    return "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame)


def batches(frame: Any, step: int) -> Iterator[pa.RecordBatch]:
    """Some rows at a time."""
    levels = range(frame.index.nlevels if _has_index(frame) else 0)
    for start in range(0, len(frame), step):
        rows = frame.iloc[start : start + step]
        named = [(rows.index.names[n] or "", rows.index.get_level_values(n)) for n in levels]
        names, columns = zip(*named, *rows.items(), strict=True)
        arrays = list(map(_array, columns))
        yield from pa.Table.from_arrays(arrays, list(map(str, names))).to_batches()


def _has_index(frame: Any) -> bool:
    is_integer = sys.modules["pandas"].api.types.is_integer_dtype(frame.index)
    return any(frame.index.names) or not is_integer


def _array(column: Any) -> Array:
    pandas = sys.modules["pandas"]
    if isinstance(column.dtype, pandas.CategoricalDtype):
        used = column.array.remove_unused_categories()
        positions = pa.array(used.codes, mask=used.codes < 0)
        return _array(used.categories.astype(object)).take(positions)
    if isinstance(column.dtype, pandas.IntervalDtype | pandas.PeriodDtype):
        column = column.astype(object)
    if isinstance(column.dtype, pandas.SparseDtype):
        return pa.array(np.asarray(column), from_pandas=True)
    if column.dtype != object:
        return pa.array(column, from_pandas=True)
    is_absent, cells = np.asarray(column.isna()), column.to_numpy(copy=True)
    cells[is_absent] = None
    values = cells.tolist()
    kinds = dict(zip(map(type, values), values, strict=True))
    if not any(map(is_list, kinds.values())):
        is_text = kinds.keys() <= {str, type(None)}
        return pa.array(values if is_text else cell_texts(values), pa.large_string())
    listed = {kind for kind, example in kinds.items() if is_list(example)}
    lists = [one if type(one) in listed else () if one is None else [one] for one in values]
    items = pa.array(cell_texts(list(chain.from_iterable(lists))), pa.large_string())
    offsets = offsets_of(list(map(len, lists)))
    return pa.LargeListArray.from_arrays(offsets, items, mask=pa.array(is_absent))


def read_onehot(frame: Any, options: ReadOptions, runner: Runner) -> Dataset | None:
    """The baskets of a frame that is nothing but flags, or None for any other.

    As text, such a frame would cost far more than its true cells, which are few.
    """
    names = [clean(str(name)) for name in frame.columns]
    index = frame.index if _has_index(frame) else None
    is_plain = len(set(names) - {""}) == len(names) > 2 and not options.named_columns
    has_ids = index is None or (index.nlevels == 1 and index.is_unique and not index.hasnans)
    if not (is_plain and has_ids and options.layout in (None, "onehot")):
        return None
    found = []
    for _, column in frame.items():
        if (rows := _true_rows(column)) is None:
            return None
        found.append(rows)
    present = [position for position, rows in enumerate(found) if len(rows)]
    rows = np.concatenate(found)
    items = np.arange(len(present), dtype=np.int32).repeat([len(found[at]) for at in present])
    items = items[np.argsort(rows, kind="stable")]
    offsets = offsets_of(np.bincount(rows, minlength=len(frame)))

    def part(start: int) -> tuple[Longs, Any, Names | None]:
        own = offsets[start : start + PART_BASKETS + 1]
        ids = None if index is None else cell_texts(index[start : start + PART_BASKETS].tolist())
        keys = None if ids is None else Names.of(clean(one).encode(errors="replace") for one in ids)
        return own - own[0], items[own[0] : own[-1]], keys

    parts = map(part, range(0, len(frame), PART_BASKETS))
    origin = InputLayout(
        "onehot", () if index is None else (str(index.name or "column1"),), (*names,)
    )
    return dataset_of(parts, (names[at] for at in present), runner, origin)


def _true_rows(column: Any) -> Longs | None:
    is_sparse = hasattr(column.array, "sp_values") and column.array.fill_value in (0, False)
    if not (is_sparse or (isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf")):
        return None
    values = column.array.sp_values if is_sparse else column.to_numpy()
    true = np.flatnonzero(values)
    if not (values[true] == 1).all():
        return None
    return np.nonzero(column.array)[0].astype(np.int64) if is_sparse else true
