"""Reading input that is a Python object and not a path: baskets, records or a data frame."""

from collections.abc import Iterable, Mapping
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa

from mrtool.dataset.transactions import Dataset
from mrtool.engine import Runner
from mrtool.errors import InputError
from mrtool.options.read import ReadOptions
from mrtool.readers.iterables import EXAMPLE_BASKETS, read_iterable
from mrtool.readers.sources import DeclaredSchema, TextSample, InputFile, read_sample

IN_MEMORY_NAME = "the data"
"""What messages call such input."""
_MIN_ONEHOT_COLUMNS = 3  # a narrower array may be baskets of the items 0 and 1


def read_in_memory(data: Any, options: ReadOptions, runner: Runner) -> Dataset | TextSample:
    """Return plain baskets as a dataset, and anything with columns as a sample of its text."""
    if _is_onehot_array(data):
        raise InputError(
            "an array of 0 and 1 does not name its items; pass a data frame with named columns"
        )
    if _is_frame(data):
        return _read_frame(data, options, runner)
    _require_iterable_of_rows(data)
    rest = iter(data)
    first = list(islice(rest, 1))
    rows = chain(first, rest)
    if options.has_columns or (first and isinstance(first[0], Mapping)):
        return _read_records(list(rows), options, runner)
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


def _read_frame(frame: Any, options: ReadOptions, runner: Runner) -> Dataset | TextSample:
    from mrtool.readers.formats.arrow import write_batches
    from mrtool.readers.frames.batches import frame_batches
    from mrtool.readers.frames.pandas import is_pandas_frame, read_onehot_frame

    if is_pandas_frame(frame) and (dataset := read_onehot_frame(frame, options, runner)):
        return dataset
    path = runner.new_path("text")
    with runner.files.create_atomically(path) as out:
        schema = write_batches(frame_batches(frame), IN_MEMORY_NAME, out)
    return _sample_text(path, type(frame).__name__, schema, runner)


def _read_records(records: list[Any], options: ReadOptions, runner: Runner) -> TextSample:
    from mrtool.readers.formats.records import write_records

    path = runner.new_path("text")
    schema = write_records(records, IN_MEMORY_NAME, options, runner.files, path)
    return _sample_text(path, "Python objects", schema, runner)


def _sample_text(
    path: str, format: str, schema: DeclaredSchema | None, runner: Runner
) -> TextSample:
    source = InputFile(
        IN_MEMORY_NAME, path, encoding="utf-8", format=format, schema=schema, delimiter=","
    )
    return read_sample(source, runner.files)
