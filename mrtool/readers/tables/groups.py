"""The cells of many columns at once, so that a batch costs little more however wide it is."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mrtool.dataset.items import Names
from mrtool.dataset.plan import ColumnType, Kind
from mrtool.engine.arrays import Array, from_numpy, to_numpy
from mrtool.jit import Floats, Ints, Longs
from mrtool.readers.cells.convert import declared_kind, parse_values, typed_values
from mrtool.readers.cells.kinds import classify_text, classify_values
from mrtool.readers.cells.missing import MissingWords
from mrtool.readers.cells.names import encode_names, to_names
from mrtool.readers.rows import TEXT_BLOCK, Rows


class CellGroup(NamedTuple):
    """Columns of one Arrow type. Row r of the k-th is the value at `codes[r, k]`."""

    columns: Longs
    """These are their positions among the columns that were asked for."""
    values: Array
    codes: Ints

    @property
    def kind(self) -> Kind:
        kind = declared_kind(self.values.type)
        return Kind.NUMBER if kind == Kind.FLAG else kind or Kind.TEXT

    def select(self, is_chosen: np.ndarray) -> "CellGroup":
        """Return the group's columns for which a mask over all columns is true."""
        places = np.flatnonzero(is_chosen[self.columns])
        return CellGroup(self.columns[places], self.values, self.codes.take(places, axis=1))

    def traits(self, missing: MissingWords) -> Ints:
        """Return the bits of `cells.kinds` for each value."""
        if self.kind == Kind.TEXT:
            return classify_text(to_names(self.values), missing)
        values = self.numbers(ColumnType(self.kind), missing)
        return classify_values(values, self.kind, pa.types.is_floating(self.values.type))

    def numbers(self, column_type: ColumnType, missing: MissingWords) -> Floats:
        """Return each value as a number or a time, or NaN."""
        values = typed_values(self.values, column_type.kind, missing)
        if values is None:
            names = missing.blank(to_names(self.values))
            values = parse_values(names, column_type.kind, column_type)
        return values

    def names(self) -> tuple[Names, Ints]:
        """Return the names of the cells, and a matrix of positions among those."""
        if self.kind == Kind.TEXT:
            return to_names(self.values), self.codes
        names, codes = encode_names(self.values.take(from_numpy(self.codes.ravel())))
        return names, codes.reshape(self.codes.shape)


def cell_groups(rows: Rows, columns: Sequence[str]) -> Iterator[CellGroup]:
    """Yield the cells of the columns that were a projection's block, in one group for each type."""
    arrays = dict(zip(rows.batch.schema.names, rows.batch.columns, strict=True))
    by_type: dict[pa.DataType, list[int]] = defaultdict(list)
    in_block = []
    for position, name in enumerate(columns):
        if TEXT_BLOCK in arrays and name not in arrays:
            in_block.append(position)
        else:
            by_type[arrays[name].type].append(position)
    if in_block:
        block = arrays[TEXT_BLOCK].flatten()
        matrix = to_numpy(block.indices).reshape(len(rows), len(in_block))
        yield CellGroup(np.array(in_block), block.dictionary, matrix)
    for kind, positions in by_type.items():
        values = pa.concat_arrays([arrays[columns[position]] for position in positions])
        if declared_kind(kind) in (Kind.TEXT, Kind.LIST, None):
            names, codes = encode_names(values)
            values = names.to_arrow()
        else:
            codes = np.arange(len(values), dtype=np.int32)
        yield CellGroup(np.array(positions), values, codes.reshape(len(positions), len(rows)).T)
