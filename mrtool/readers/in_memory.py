"""Reading input that is a Python object and not a path: baskets, records or a data frame."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa

from mrtool.dataset.transactions import Dataset
from mrtool.engine import Runner
from mrtool.errors import InputError
from mrtool.readers.iterables import EXAMPLE_BASKETS, read_iterable
from mrtool.readers.request import ReadRequest
from mrtool.readers.rows import RowSource

IN_MEMORY_NAME = "the data"
"""What messages call such input."""
_MIN_ONEHOT_COLUMNS = 3  # a narrower array may be baskets of the items 0 and 1


def read_in_memory(data: Any, request: ReadRequest, runner: Runner) -> Dataset | RowSource:
    """Return plain baskets as a dataset, and anything with columns as a source of rows."""
    if _is_onehot_array(data):
        raise InputError(
            "an array of 0 and 1 does not name its items; pass a data frame with named columns"
        )
    if _is_frame(data):
        return _read_frame(data, request, runner)
    _require_iterable_of_rows(data)
    rest = iter(data)
    first = list(islice(rest, 1))
    rows = chain(first, rest)
    if request.has_columns or (first and isinstance(first[0], Mapping)):
        from mrtool.readers.formats.records import record_batches

        return _stage(record_batches(rows, IN_MEMORY_NAME, request), "Python objects", runner)
    return read_iterable(rows, runner)


def _is_onehot_array(data: object) -> bool:
    if not isinstance(data, np.ndarray) or data.ndim != 2 or data.dtype.kind not in "biuf":
        return False
    return data.shape[1] >= _MIN_ONEHOT_COLUMNS and bool(np.isin(data, (0, 1)).all())


def _is_frame(data: object) -> bool:
    """Tell whether Arrow can read it. A Series, which has a `dtype`, is iterated as baskets."""
    if isinstance(data, pa.Array | pa.ChunkedArray):
        return True
    return hasattr(data, "__arrow_c_stream__") and not hasattr(data, "dtype")


def _require_iterable_of_rows(data: object) -> None:
    """Refuse what cannot be iterated, or would give its keys or the names of its columns."""
    if isinstance(data, Mapping) or hasattr(type(data), "columns"):
        description = f"a {type(data).__name__}"
    elif not isinstance(data, Iterable):
        description = repr(data)
    else:
        return
    raise InputError(
        f"cannot read {description}; pass a path, a data frame, or baskets such as "
        f"{EXAMPLE_BASKETS}"
    )


def _read_frame(frame: Any, request: ReadRequest, runner: Runner) -> Dataset | RowSource:
    from mrtool.readers.frames.pandas import is_pandas_frame, pandas_batches, read_onehot_frame

    note = type(frame).__name__
    if is_pandas_frame(frame):
        if dataset := read_onehot_frame(frame, request, runner):
            return dataset
        return _stage(pandas_batches(frame), note, runner)
    if isinstance(frame, pa.Array | pa.ChunkedArray):
        frame = pa.table({"items": frame})
    return _stage(_stream_batches(frame), note, runner)


def _stream_batches(frame: Any) -> Iterator[pa.RecordBatch]:
    from mrtool.readers.formats.batches import order_fields

    try:
        reader = pa.RecordBatchReader.from_stream(frame)
        names = order_fields(reader.schema)
        for batch in reader:
            yield batch.select(list(names)).rename_columns(list(names.values()))
    except pa.ArrowException as error:
        raise InputError(
            f"Arrow cannot read {IN_MEMORY_NAME} ({error}); "
            "select the columns that are needed, or convert any of an unusual type"
        ) from error


def _stage(batches: Iterable[pa.RecordBatch], note: str, runner: Runner) -> RowSource:
    from mrtool.readers.formats.staged import open_staged, stage_in_driver

    return open_staged(IN_MEMORY_NAME, [note], [stage_in_driver(batches, "the input", runner)])
