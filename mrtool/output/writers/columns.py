"""Results as the Arrow columns that users see: names in place of labels, and the measures."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from mrtool.dataset.items import Names
from mrtool.engine.arrays import (
    Array,
    batch_of,
    from_bytes,
    from_lists,
    from_numpy,
    offsets_of,
    pack,
    to_bytes,
    to_lists,
)
from mrtool.jit import BLOCK, Floats
from mrtool.mining.measures import SIDES, is_count, measure
from mrtool.mining.miner import ResultSchema
from mrtool.output.kernels.text import ByteStrings, join_fields

PLAIN_ID = r"\w[\w .:/#+-]*"


class Columns:
    """With `as_dictionary`, names are dictionary-encoded, which costs no copy of them."""

    def __init__(self, legend: ResultSchema, *, as_dictionary: bool = False) -> None:
        self._legend, self._as_dictionary = legend, as_dictionary
        self._numbers = ("count", *legend.measures)
        self._names = legend.names.to_arrow().cast(pa.string())
        name = pa.dictionary(pa.int32(), pa.string()) if as_dictionary else pa.string()
        self.schema = pa.schema(
            [(side, pa.list_(name)) for side in SIDES[legend.kind]]
            + [(one, pa.int64() if is_count(one) else pa.float64()) for one in self._numbers]
        )

    def __call__(self, results: pa.RecordBatch) -> pa.RecordBatch:
        return batch_of(
            **{
                side: named_lists(results[side], self._names, as_dictionary=self._as_dictionary)
                for side in SIDES[self._legend.kind]
            },
            **{name: self._measured(name, results) for name in self._numbers},
        )

    def _measured(self, name: str, results: pa.RecordBatch) -> Array:
        if is_count(name):
            return results[name]
        return with_nulls(measure(name, results, self._legend.totals))


def named_lists(lists: Array, names: Array, *, as_dictionary: bool = False) -> Array:
    """Lists of labels as lists of their names."""
    offsets, items = to_lists(lists)
    labels = from_numpy(items[offsets[0] : offsets[-1]])
    if as_dictionary:
        values = pa.DictionaryArray.from_arrays(labels, names, safe=False)
    else:
        values = names.take(labels)
    return from_lists(offsets - offsets[0], values)


def texts_of(texts: Iterable[str]) -> Any:
    """A column of large strings."""
    return Names.of(map(str.encode, texts)).to_arrow()


def with_nulls(values: Floats) -> Array:
    """An undefined value is null, and not NaN."""
    if not (is_undefined := np.isnan(values)).any():
        return from_numpy(values)
    validity = np.packbits(~is_undefined, bitorder="little")
    buffers = [pa.py_buffer(validity), pa.py_buffer(values)]
    return pa.Array.from_buffers(pa.float64(), len(values), buffers)


def joined(literals: list[str], fields: list[Array]) -> Any:
    """Each row's fields, with a literal before each and after the last."""
    out = _joined(literals, fields)
    return from_bytes(out.offsets, out.data, text=True)


def packed_lines(literals: list[str], fields: list[Array]) -> pa.RecordBatch:
    """The same as one text, which is what a worker sends to a writer."""
    return pack(text=_joined(literals, fields).data)


def _joined(literals: list[str], fields: list[Array]) -> ByteStrings:
    rows, columns = len(fields[0]), list(map(to_bytes, fields))
    offsets = offsets_of(np.concatenate([np.diff(own) for own, _ in columns]))
    texts = [data[own[0] : own[-1]] for own, data in columns]
    marks = Names.of(map(str.encode, literals)).padded()
    size = offsets[-1] + rows * marks.offsets[-1]
    out = ByteStrings(np.empty(rows + 1, np.int64), np.empty(size + BLOCK, np.uint8))
    pieces = ByteStrings(offsets, np.concatenate([*texts, np.zeros(BLOCK, np.uint8)]))
    join_fields(ByteStrings(marks.offsets, marks.data), pieces, out)
    return ByteStrings(out.offsets, out.data[:size])


def spelt_ids(ids: Array, spell: Callable[[str], str], quote: str) -> Array:
    """A plain one only gets quotes. The few others are spelt one by one."""
    import pyarrow.compute as pc

    texts = ids.cast(pa.large_string())
    quoted = joined([quote, quote], [texts]) if quote else texts
    if pa.types.is_integer(ids.type):
        return quoted
    is_odd = pc.invert(pc.match_substring_regex(texts, f"^{PLAIN_ID}$"))
    return pc.replace_with_mask(
        quoted, is_odd, texts_of(map(spell, texts.filter(is_odd).to_pylist()))
    )
