"""Small steps towards the Arrow columns that users see."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from mrtool.dataset.items import Names
from mrtool.engine.arrays import Array, from_lists, from_numpy, to_lists
from mrtool.jit import Floats
from mrtool.mining.measures import is_count


def string_array(texts: Iterable[str]) -> Any:
    """Return a column of large strings."""
    return Names.from_iterable(map(str.encode, texts)).to_arrow()


def look_up_names(lists: Array, names: Array, *, as_dictionary: bool = False) -> Array:
    """Return lists of name indexes as lists of the names themselves."""
    offsets, items = to_lists(lists)
    indexes = from_numpy(items[offsets[0] : offsets[-1]])
    if as_dictionary:
        values = pa.DictionaryArray.from_arrays(indexes, names, safe=False)
    else:
        values = names.take(indexes)
    return from_lists(offsets - offsets[0], values)


def nan_to_null(values: Floats) -> Array:
    """Return a column of floats in which an undefined value is null, and not NaN."""
    is_undefined = np.isnan(values)
    if not is_undefined.any():
        return from_numpy(values)
    validity = np.packbits(~is_undefined, bitorder="little")
    buffers = [pa.py_buffer(validity), pa.py_buffer(values)]
    return pa.Array.from_buffers(pa.float64(), len(values), buffers)


def measure_type(name: str) -> pa.DataType:
    """Return the Arrow type of a measure's column."""
    return pa.int64() if is_count(name) else pa.float64()
