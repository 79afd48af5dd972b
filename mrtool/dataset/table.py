"""A table as it was read: rows in input order, with uncut numbers and missing cells."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from mrtool.dataset.items import Names, NameTable
from mrtool.dataset.transactions import InputLayout, LinePart
from mrtool.engine import Runner
from mrtool.engine.arrays import offsets_of, to_lists
from mrtool.errors import InputError
from mrtool.jit import Floats, Ints, Longs
from mrtool.readers.sniff.words import is_flag

TAG_BYTES = 4


class Column(NamedTuple):
    name: str
    values: tuple[str, ...] | None
    """None if it is numeric. Those that ARFF declares come first, and the rest are sorted."""
    filled: int
    """How many of its cells are not missing."""


class Cells(NamedTuple):
    """Two matrices, with a row for each row of a batch."""

    numbers: Floats
    """Of the `numeric` columns. NaN is missing."""
    codes: Ints
    """Of the `nominal` columns: a position in the column's values, or -1 for missing."""


@dataclass(frozen=True)
class Attributes:
    """A table's columns. A job carries this, to make sense of the batches of the parts."""

    stored: tuple[Column, ...]
    excluded: frozenset[str] = frozenset()

    @classmethod
    def from_json(cls, described: dict[str, Any]) -> "Attributes":
        columns = (Column(**column) for column in described["columns"])
        stored = (c if c.values is None else c._replace(values=tuple(c.values)) for c in columns)
        return cls(tuple(stored), frozenset(described["excluded"]))

    def to_json(self) -> dict[str, Any]:
        columns = [column._asdict() for column in self.stored]
        return {"columns": columns, "excluded": sorted(self.excluded)}

    @cached_property
    def columns(self) -> list[Column]:
        return [column for column in self.stored if column.name not in self.excluded]

    @cached_property
    def numeric(self) -> list[Column]:
        return [column for column in self.columns if column.values is None]

    @cached_property
    def nominal(self) -> list[Column]:
        return [column for column in self.columns if column.values is not None]

    def cells(self, batch: pa.RecordBatch) -> Cells:
        numbers, values = (self._matrix(batch, name) for name in ("numbers", "items"))
        codes = (values - self._starts[:-1] - 1).astype(np.int32)
        if not self.excluded:
            return Cells(numbers, codes)
        is_kept = np.array([column.name not in self.excluded for column in self.stored])
        is_numeric = np.array([column.values is None for column in self.stored])
        return Cells(numbers[:, is_kept[is_numeric]], codes[:, is_kept[~is_numeric]])

    def tagged_values(self) -> Names:
        """What stored ids stand for: each nominal column's missing cell, then its values."""
        nominal = (column.values for column in self.stored if column.values is not None)
        return Names.of(
            tagged(n, value) for n, values in enumerate(nominal) for value in ("", *values)
        )

    @cached_property
    def _starts(self) -> Longs:
        return offsets_of([len(one.values) + 1 for one in self.stored if one.values is not None])

    @staticmethod
    def _matrix(batch: pa.RecordBatch, name: str) -> np.ndarray:
        offsets, values = to_lists(batch[name])
        return values[offsets[0] : offsets[-1]].reshape(batch.num_rows, offsets[1] - offsets[0])


@dataclass(frozen=True)
class Table:
    """Each part is a split, whose batches are for `attributes.cells`."""

    attributes: Attributes
    parts: list[LinePart]
    origin: InputLayout

    @property
    def rows(self) -> int:
        return sum(part.lines.records for part in self.parts)


def tagged(column: int, value: str) -> bytes:
    """A value, with its column's position among the nominal ones."""
    return column.to_bytes(TAG_BYTES, "little") + value.encode()


def number_values(
    columns: Sequence[Column],
    pieces: Callable[[], Iterable[tuple[Sequence[LinePart], Names]]],
    runner: Runner,
) -> tuple[Attributes, list[LinePart]]:
    """Bring parts that each number their own tagged values to one numbering."""
    known = NameTable()
    for _, names in pieces():
        known.add(names)
    met = [(int.from_bytes(n[:TAG_BYTES], "little"), n[TAG_BYTES:].decode()) for n in known.names()]
    nominal = [position for position, one in enumerate(columns) if one.values is not None]
    spellings: list[dict[str, str]] = [{"": "", "?": ""} for _ in nominal]
    for tag, value in met:
        spellings[tag].setdefault(value, value)
    columns = list(columns)
    for position, spelt in zip(nominal, spellings, strict=True):
        declared, found = columns[position].values or (), sorted(filter(None, spelt.values()))
        if not declared and all(map(is_flag, found)):  # TRUE and True are one value
            first = {value.lower(): value for value in reversed(found)}
            spelt.update({value: first[value.lower()] for value in found})
        values = dict.fromkeys([*declared, *map(spelt.__getitem__, found)])
        columns[position] = columns[position]._replace(values=tuple(values))
    attributes, final = Attributes(tuple(columns)), NameTable()
    final.add(attributes.tagged_values())
    ids = final.add(Names.of(tagged(tag, spellings[tag][value]) for tag, value in met))
    parts = []
    for some, names in pieces():
        new_ids = ids[known.add(names)]
        parts += [part.renumbered(runner, new_ids) for part in some]
    return attributes, parts


def join_tables(tables: list[Table], runner: Runner) -> Table:
    """One table after another."""
    first = tables[0]
    if len(tables) == 1:
        return first
    kinds = {
        tuple((one.name, one.values is None) for one in table.attributes.stored) for table in tables
    }
    if len(kinds) > 1:
        raise InputError(
            "the tables differ in the names, the order or the types of their columns; "
            "give the files that they were made from, together"
        )
    columns = [
        alike[0]._replace(filled=sum(one.filled for one in alike))
        for alike in zip(*(table.attributes.stored for table in tables), strict=True)
    ]
    attributes, parts = number_values(
        columns, lambda: ((one.parts, one.attributes.tagged_values()) for one in tables), runner
    )
    origin = first.origin
    if not all(table.origin.id_columns for table in tables):
        origin = origin._replace(id_columns=())
    excluded = frozenset[str]().union(*(table.attributes.excluded for table in tables))
    return Table(Attributes(attributes.stored, excluded), parts, origin)
