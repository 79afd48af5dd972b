"""Results as a plain table for a person to read, however many there are."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from mrtool.engine.arrays import Array, from_lists, from_numpy, to_lists
from mrtool.mining.measures import (
    CONSEQUENT_GROUPS,
    HOLDOUT_PREFIX,
    SIDES,
    STORED_MEASURES,
    UNBOUNDED,
    compute_measure,
)
from mrtool.mining.results.schema import ResultSchema
from mrtool.output.writers.columns import string_array
from mrtool.output.writers.display import (
    SIDE_HEADINGS,
    format_item,
    format_measure,
    format_measure_column,
)
from mrtool.output.writers.text import encode_lines, join_lists, unpack_texts
from mrtool.output.writers.text_formats import frame_texts

_GAP = "  "
_ARROW = " => "
_WIDEST_VALUES = {
    "support": 1.0,
    "confidence": 1.0,
    "fisher_p": 1e-100,
    "leverage": -0.1,
    "value": 1e8,
}
"""Any other measure is given the width of -1, or if it is unbounded that of the baskets' number."""

ANY_BASKET = "(any basket)"
"""This stands for an empty antecedent."""


class ResultCells:
    """Makes the text of each column of a batch of results. Each distinct name is spelt once."""

    def __init__(self, result_schema: ResultSchema) -> None:
        self.sides = SIDES[result_schema.kind]
        names = ("count", *result_schema.measures)
        self.numbers = tuple(name for name in names if name != CONSEQUENT_GROUPS)
        self._names = result_schema.names
        self._totals = result_schema.totals
        self._spellings: dict[int, str] = {}

    def side_texts(self, results: pa.RecordBatch, side: str) -> Array:
        """Return the items on one side of each result, with commas between them."""
        offsets, items = to_lists(results[side])
        distinct, positions = np.unique(items[offsets[0] : offsets[-1]], return_inverse=True)
        indexes = distinct.tolist()
        for index in set(indexes).difference(self._spellings):
            self._spellings[index] = format_item(self._names[index])
        names = string_array([self._spellings[index] for index in indexes])
        lists = from_lists(offsets - offsets[0], names.take(from_numpy(positions)))
        texts = join_lists(lists, ", ")
        is_empty = np.diff(offsets) == 0
        if not is_empty.any():
            return texts
        with_word = pa.concat_arrays([texts, string_array([ANY_BASKET])])
        return with_word.take(from_numpy(np.where(is_empty, len(texts), np.arange(len(texts)))))

    def number_texts(self, results: pa.RecordBatch, name: str, width: int = 0) -> Array:
        """Return one measure of each result, rounded and flush right."""
        values = compute_measure(name, results, self._totals)
        return format_measure_column(name, values, self._totals.baskets, width)


class PlainTableWriter:
    """Writes results in columns. Numbers come first, as their widths are known in advance."""

    def __init__(self, result_schema: ResultSchema) -> None:
        self._cells = ResultCells(result_schema)
        baskets = result_schema.totals.baskets
        self._widths = {name: _column_width(name, baskets) for name in self._cells.numbers}
        self._literals = [
            "",
            *(_GAP for _ in self._cells.numbers),
            *(_ARROW for _ in self._cells.sides[1:]),
            "\n",
        ]

    def encode(self, results: pa.RecordBatch) -> pa.RecordBatch:
        """Return the record that holds the lines of a batch."""
        cells = self._cells
        numbers = [cells.number_texts(results, name, width) for name, width in self._widths.items()]
        sides = [cells.side_texts(results, side) for side in cells.sides]
        return encode_lines(self._literals, numbers + sides)

    def chunks(self, encoded: Iterable[pa.RecordBatch]) -> Iterator[bytes | memoryview]:
        """Yield the bytes of the whole file, from the encoded batches in order."""
        headings = [name.rjust(width) for name, width in self._widths.items()]
        headings.append(_ARROW.join(SIDE_HEADINGS[side] for side in self._cells.sides))
        return frame_texts(unpack_texts(encoded), header=_GAP.join(headings) + "\n")


def _column_width(name: str, baskets: int) -> int:
    """Return a width that holds both the name of a measure and its widest likely value."""
    base_name = name.removeprefix(HOLDOUT_PREFIX)
    widest = (
        baskets if base_name in UNBOUNDED + STORED_MEASURES else _WIDEST_VALUES.get(base_name, -1)
    )
    return max(len(name), len(format_measure(name, widest, baskets)))
