"""The records of a model's store, as bytes, and the checks that make a record safe to use.

A record is some named arrays of whole numbers, one after another in NumPy's .npy format. Kernels
index memory with what these hold, so nothing that a store says is trusted until it is checked.

| Kind | Arrays |
|---|---|
| `values` | `text`: the schema, as the bytes of its JSON |
| `lines` | `codes` and `labels`: a block of encoded rows, sorted by class |
| `counts of N` | `items` (conditions), `bodies` (antecedents of N of them) and class `counts` |
"""

import io
import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrtool.classifier.data.rows import NamedArrays
from mrtool.classifier.data.schema import FeatureSchema
from mrtool.dataset.transactions import MAX_BASKETS
from mrtool.dataset.validation import all_in_range

SCHEMA_KIND = "values"
BLOCK_KIND = "lines"
_NPY_HEADER = re.compile(
    rb"\x93NUMPY\x01\0\{'descr': '([<|][iu][1248])', 'fortran_order': (True|False), "
    rb"'shape': \((\d{1,9},(?: \d{1,9})?)\), \} *\n"
)


def counts_kind(length: int) -> str:
    """Return the kind of the records that count antecedents of some length."""
    return f"counts of {length}"


def record_to_bytes(arrays: NamedArrays) -> memoryview:
    """Return a record's arrays in order. Their names are stored apart."""
    buffer = io.BytesIO()
    for values in arrays.values():
        np.save(buffer, values, allow_pickle=False)
    return buffer.getbuffer()


def record_from_bytes(names: list[str], data: bytes) -> NamedArrays:
    """Return the arrays that `record_to_bytes` wrote, or raise ValueError."""
    buffer = io.BytesIO(data)
    return {name: _read_array(buffer) for name in names}


def _read_array(buffer: io.BytesIO) -> NDArray[Any]:
    """Read one vector or matrix of whole numbers.

    `np.load` is not safe for this: it evaluates a header, and allocates whatever that declares.
    """
    magic = buffer.read(8)
    header_bytes = int.from_bytes(buffer.read(2), "little")
    header = _NPY_HEADER.fullmatch(magic + buffer.read(header_bytes))
    if not header:
        raise ValueError("this is no array of whole numbers")
    type_code, is_fortran, dimensions = header.groups()
    dtype = np.dtype(type_code.decode())
    shape = [int(size) for size in re.findall(rb"\d+", dimensions)]
    values = np.frombuffer(bytearray(buffer.read(math.prod(shape) * dtype.itemsize)), dtype)
    return values.reshape(shape, order="F" if is_fortran == b"True" else "C")


def is_valid_schema(schema: FeatureSchema) -> bool:
    """Tell whether a schema has features and classes, distinct names, and ascending cut points."""
    if not schema.features or not schema.classes:
        return False
    columns = [schema.label, *(feature.name for feature in schema.features)]
    return (
        _are_distinct_texts(columns)
        and _are_distinct_texts(schema.classes)
        and all(_are_distinct_texts(feature.values or ()) for feature in schema.features)
        and all(_are_ascending_numbers(feature.cuts) for feature in schema.features)
    )


def _are_distinct_texts(values: Sequence[Any]) -> bool:
    return all(type(value) is str for value in values) and len(set(values)) == len(values)


def _are_ascending_numbers(values: Sequence[Any]) -> bool:
    are_numbers = all(type(value) in (int, float) for value in values)
    return are_numbers and sorted(set(values)) == list(values)


def is_valid_block(arrays: NamedArrays, schema: FeatureSchema) -> bool:
    """Tell whether a record has at least one row, sorted by class, with the schema's codes."""
    if arrays.keys() != {"codes", "labels"}:
        return False
    codes, labels = arrays["codes"], arrays["labels"]
    last_codes = [feature.last_code for feature in schema.features]
    return (
        labels.ndim == 1
        and labels.size > 0
        and codes.shape == (len(schema.features), labels.size)
        and codes.dtype in (np.uint8, np.uint16, np.uint32)
        and all_in_range(labels, len(schema.classes))
        and bool((labels[:-1] <= labels[1:]).all())
        and bool((codes.max(axis=1) <= last_codes).all())
    )


def are_valid_counts(arrays: NamedArrays, schema: FeatureSchema, length: int) -> bool:
    """Tell whether a record has antecedents of some length, with a count of each class for each."""
    if arrays.keys() != {"items", "bodies", "counts"}:
        return False
    conditions, antecedents, counts = arrays["items"], arrays["bodies"], arrays["counts"]
    return (
        all(values.ndim == 2 for values in arrays.values())
        and antecedents.shape[1] == length
        and counts.shape == (len(antecedents), len(schema.classes))
        and counts.dtype == np.int32
        and all_in_range(antecedents, len(conditions))
        and all_in_range(counts, MAX_BASKETS)
    )
