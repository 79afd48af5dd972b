"""The one writer of text, which results, suggestions and predictions all build on.

Text is made a column at a time, never a row at a time. Each column becomes an Arrow array of
fields, and a kernel joins the fields with the format's literals. A worker then sends the lines of
a batch as one record that holds their bytes.

`pyarrow.compute` is slow to import, and mining results need none of it, so it is imported on use.
"""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.dataset.items import Names
from mrtool.engine.arrays import Array, from_bytes, from_numpy, offsets_of, pack, to_bytes, unpack
from mrtool.jit import BLOCK, Floats
from mrtool.output.kernels.text import ByteStrings, join_fields
from mrtool.output.writers.columns import string_array
from mrtool.output.writers.text_formats import PLAIN_ID, OutputColumn, TextFormat


class LineWriter:
    """Writes rows that have some columns in some text format.

    A subclass adds `encode`, which spells a batch's values as fields and makes lines of them.
    """

    def __init__(self, text_format: TextFormat, columns: Sequence[OutputColumn]) -> None:
        self.format = text_format
        self.literals = text_format.literals(columns)
        self._columns = columns

    def chunks(self, encoded: Iterable[pa.RecordBatch]) -> Iterator[bytes | memoryview]:
        """Yield the bytes of the whole file, from the encoded batches in order."""
        return self.format.frame(self._columns, unpack_texts(encoded))

    def spell_floats(self, values: Floats) -> Array:
        """Return a field for each number, spelt as `floats_text` does."""
        import pyarrow.compute as pc

        text = np.frombuffer(self.floats_text(values), np.uint8)
        one_string = from_bytes(np.array([0, len(text)]), text, text=True)
        return pc.split_pattern(one_string, ",").flatten()

    def floats_text(self, values: Floats) -> memoryview:
        """Return the shortest texts that read back as these numbers, with commas between them."""
        if np.isfinite(values).all():
            text = _json_array(values)
        else:
            # orjson writes both infinity and NaN as null, so the largest float stands in for one.
            text = _json_array(np.minimum(values, sys.float_info.max))
            text = text.replace(orjson.dumps(sys.float_info.max), self.format.infinity.encode())
            text = text.replace(b"null", self.format.null.encode())
        return memoryview(text)[1:-1]


def encode_lines(literals: list[str], fields: list[Array]) -> pa.RecordBatch:
    """Return the record that holds a line for each row: its fields, between the literals."""
    return pack(text=_join(literals, fields).data)


def encode_lines_with_endings(
    literals: list[str], fields: list[Array], ending_fields: list[Array], endings: NDArray[Any]
) -> pa.RecordBatch:
    """Return the same for lines that share their last fields, which are then joined only once.

    The line of row r has row r of `fields`, followed by row `endings[r]` of `ending_fields`.
    """
    own_literals = literals[: len(fields)]
    texts = join_rows(literals[len(fields) :], ending_fields)
    return encode_lines([*own_literals, "", ""], [*fields, take_texts(texts, endings)])


def unpack_texts(encoded: Iterable[pa.RecordBatch]) -> Iterator[memoryview]:
    """Yield the bytes of each encoded batch of lines."""
    return (unpack(record)["text"].data for record in encoded)


def join_rows(literals: list[str], fields: list[Array]) -> Any:
    """Return a string for each row: its fields, with a literal before each and after the last.

    >>> join_rows(["<", "=", ">"], [string_array("ab"), string_array("12")]).to_pylist()
    ['<a=1>', '<b=2>']
    """
    joined = _join(literals, fields)
    return from_bytes(joined.offsets, joined.data, text=True)


def join_lists(lists: Array, separator: str) -> Array:
    """Return a string for each list of strings."""
    import pyarrow.compute as pc

    return pc.binary_join(lists, string_array([separator])[0])


def take_texts(texts: Array, positions: NDArray[Any]) -> Array:
    """Return the texts at some positions, with no copy if that is all of them in order."""
    if len(texts) == len(positions) and (positions == np.arange(len(positions))).all():
        return texts
    return texts.take(from_numpy(positions))


def spell_ids(ids: Array, spell: Callable[[str], str], quote: str = "") -> Array:
    """Return a field for each id. A plain id only gets quotes, and `spell` gets the few others."""
    import pyarrow.compute as pc

    texts = ids.cast(pa.large_string())
    quoted = join_rows([quote, quote], [texts]) if quote else texts
    if pa.types.is_integer(ids.type):
        return quoted
    is_unusual = pc.invert(pc.match_substring_regex(texts, f"^{PLAIN_ID}$"))
    unusual = texts.filter(is_unusual).to_pylist()
    return pc.replace_with_mask(quoted, is_unusual, string_array(map(spell, unusual)))


def padded_strings(texts: Iterable[str]) -> ByteStrings:
    """Return strings in the form that the kernels read, with spare bytes at the end."""
    strings = Names.from_iterable(map(str.encode, texts)).with_padding()
    return ByteStrings(strings.offsets, strings.data)


def _json_array(values: Floats) -> bytes:
    return orjson.dumps(np.ascontiguousarray(values), option=orjson.OPT_SERIALIZE_NUMPY)


def _join(literals: list[str], fields: list[Array]) -> ByteStrings:
    rows = len(fields[0])
    all_literals = padded_strings(literals)
    all_fields = _concatenate(fields)
    size = all_fields.offsets[-1] + rows * all_literals.offsets[-1]
    out = ByteStrings(np.empty(rows + 1, np.int64), np.empty(size + BLOCK, np.uint8))
    join_fields(all_literals, all_fields, out)
    return ByteStrings(out.offsets, out.data[:size])


def _concatenate(columns: list[Array]) -> ByteStrings:
    """Return the strings of one column after another, with spare bytes at the end."""
    sizes = []
    texts = []
    for column in columns:
        offsets, data = to_bytes(column)
        sizes.append(np.diff(offsets))
        texts.append(data[offsets[0] : offsets[-1]])
    texts.append(np.zeros(BLOCK, np.uint8))
    return ByteStrings(offsets_of(np.concatenate(sizes)), np.concatenate(texts))
