"""A table as it was read: rows in input order, with missing cells, and numbers not discretized.

A batch of a table's part has the row's numeric cells in the list column `numbers`, and its nominal
cells in the list column `items`, as value ids. Those count through the nominal columns: each has
one id for a missing cell, and then one for each value. With the columns town (Ely, Rye) and
member (no, yes), town has the ids 0 to 2 and member 3 to 5, so [2, 3] is Rye and a missing cell.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from mrtool.dataset.items import Names, NameTable
from mrtool.dataset.parts import BasketPart
from mrtool.dataset.plan import ReadPlan
from mrtool.dataset.typed_json import parse
from mrtool.dataset.values import is_flag
from mrtool.engine import JobResult, Part, Runner
from mrtool.engine.arrays import offsets_of, to_lists
from mrtool.engine.task import MAIN_OUTPUT
from mrtool.errors import InputError
from mrtool.jit import Floats, Ints, Longs

TAG_BYTES = 4
"""A tagged value starts with this many bytes, which say what nominal column it belongs to."""
_MISSING = ""
MASK_OUTPUT = "mask"
"""A task that filters a table writes here, as `is_kept`, a byte for each row that it read."""


class Column(NamedTuple):
    """This describes one column. The names of its fields are keys of a dataset's manifest."""

    name: str
    values: tuple[str, ...] | None
    """A numeric column has None. Values that ARFF declares come first, and the rest are sorted."""
    filled: int
    """This many of its cells are not missing, each counted by its row's weight."""

    @property
    def is_numeric(self) -> bool:
        return self.values is None


class Cells(NamedTuple):
    """The cells of a batch are two matrices, each with a row for each of its rows."""

    numbers: Floats
    """These are the cells of the `numeric` columns. A missing one is NaN."""
    codes: Ints
    """A cell of a `nominal` column is a position in the column's values, or -1 if missing."""


@dataclass(frozen=True)
class Attributes:
    """These are a table's columns. A job carries them, to decode the batches of the parts."""

    stored: tuple[Column, ...]
    """The parts hold all of these columns, even the excluded ones."""
    excluded: frozenset[str] = frozenset()

    @classmethod
    def from_json(cls, described: dict[str, Any]) -> "Attributes":
        """Return the attributes that `to_json` described."""
        columns = parse(tuple[Column, ...], described["columns"])
        return cls(columns, parse(frozenset[str], described["excluded"]))

    def to_json(self) -> dict[str, Any]:
        """Describe the columns as a dataset's manifest does."""
        columns = [column._asdict() for column in self.stored]
        return {"columns": columns, "excluded": sorted(self.excluded)}

    @cached_property
    def columns(self) -> list[Column]:
        """Return the columns that are not excluded."""
        return [column for column in self.stored if column.name not in self.excluded]

    @cached_property
    def numeric(self) -> list[Column]:
        """Return the numeric columns that are not excluded."""
        return [column for column in self.columns if column.is_numeric]

    @cached_property
    def nominal(self) -> list[Column]:
        """Return the nominal columns that are not excluded."""
        return [column for column in self.columns if not column.is_numeric]

    @cached_property
    def id_offsets(self) -> Longs:
        """Return the first value id of each stored nominal column, and last the number of ids."""
        return offsets_of([len(values) + 1 for values in self._stored_values()])

    def cells(self, batch: pa.RecordBatch) -> Cells:
        """Decode a batch of one of the table's parts, leaving out the excluded columns."""
        numbers = _as_matrix(batch, "numbers")
        value_ids = _as_matrix(batch, "items")
        codes = (value_ids - self.id_offsets[:-1] - 1).astype(np.int32)
        if not self.excluded:
            return Cells(numbers, codes)
        is_kept = np.array([column.name not in self.excluded for column in self.stored])
        is_numeric = np.array([column.is_numeric for column in self.stored])
        return Cells(numbers[:, is_kept[is_numeric]], codes[:, is_kept[~is_numeric]])

    def tagged_values(self) -> Names:
        """Return the tagged value that each value id stands for. A missing cell's is empty."""
        return Names.from_iterable(
            _tag_value(tag, value)
            for tag, values in enumerate(self._stored_values())
            for value in (_MISSING, *values)
        )

    def _stored_values(self) -> list[tuple[str, ...]]:
        return [column.values for column in self.stored if column.values is not None]


def _as_matrix(batch: pa.RecordBatch, name: str) -> np.ndarray:
    """Return a view of a column whose lists all have one length."""
    offsets, values = to_lists(batch[name])
    width = offsets[1] - offsets[0]
    return values[offsets[0] : offsets[-1]].reshape(batch.num_rows, width)


class RowMask(NamedTuple):
    """Which of one task's rows passed `--rows`. If any did, they are one of the table's parts."""

    is_kept: Part
    has_part: bool


def row_masks(result: JobResult) -> tuple[RowMask, ...]:
    """Return the masks that the tasks of a job wrote, in the order of the input."""
    masked = (outputs for outputs in result.outputs if MASK_OUTPUT in outputs)
    return tuple(RowMask(outputs[MASK_OUTPUT], MAIN_OUTPUT in outputs) for outputs in masked)


@dataclass(frozen=True)
class Table:
    """A table keeps its rows in parts. Each is a split, whose batches `attributes.cells` reads."""

    attributes: Attributes
    parts: list[BasketPart]
    plan: ReadPlan
    masks: tuple[RowMask, ...] = ()
    """If this run has filtered the rows, these say where they were in its input."""

    @property
    def rows(self) -> int:
        """Return the number of rows, each counted by its weight."""
        return sum(part.rows for part in self.parts)


def _tag_value(tag: int, value: str) -> bytes:
    """Put before a value its tag, which is its column's position among the nominal ones."""
    return tag.to_bytes(TAG_BYTES, "little") + value.encode()


def _split_tag(tagged_value: bytes) -> tuple[int, str]:
    return int.from_bytes(tagged_value[:TAG_BYTES], "little"), tagged_value[TAG_BYTES:].decode()


def unify_value_ids(
    columns: Sequence[Column],
    pieces: Callable[[], Iterable[tuple[Sequence[BasketPart], Names]]],
    runner: Runner,
) -> tuple[Attributes, list[BasketPart]]:
    """Return the columns with all of their values, and the parts renumbered to those value ids.

    Each piece is some parts, with the tagged values that their local ids stand for. `pieces` is
    called twice, so that the values of all pieces need not be in memory at once.
    """
    seen = NameTable()
    for _, tagged_values in pieces():
        seen.add(tagged_values)
    seen_values = [_split_tag(tagged_value) for tagged_value in seen.names()]

    attributes, spellings = _collect_values(columns, seen_values)
    final = NameTable()
    final.add(attributes.tagged_values())
    respelt = (_tag_value(tag, spellings[tag][value]) for tag, value in seen_values)
    final_ids = final.add(Names.from_iterable(respelt))

    renumbered_parts = []
    for parts, tagged_values in pieces():
        new_ids = final_ids[seen.add(tagged_values)]
        renumbered_parts += [part.renumber(runner, new_ids) for part in parts]
    return attributes, renumbered_parts


def _collect_values(
    columns: Sequence[Column], seen_values: list[tuple[int, str]]
) -> tuple[Attributes, list[dict[str, str]]]:
    """Give each nominal column its values. Also return, by tag, the value for each spelling."""
    nominal_positions = [at for at, column in enumerate(columns) if not column.is_numeric]
    spellings = [{_MISSING: _MISSING} for _ in nominal_positions]
    for tag, value in seen_values:
        spellings[tag].setdefault(value, value)

    completed = list(columns)
    for position, value_of in zip(nominal_positions, spellings, strict=True):
        declared = columns[position].values or ()
        found = sorted(value for value in value_of.values() if value != _MISSING)
        if not declared and all(is_flag(value) for value in found):
            # TRUE and True are one value, which is spelt as the first of them in sorted order.
            first_spellings: dict[str, str] = {}
            for value in found:
                value_of[value] = first_spellings.setdefault(value.lower(), value)
        values = dict.fromkeys([*declared, *(value_of[value] for value in found)])
        completed[position] = columns[position]._replace(values=tuple(values))
    return Attributes(tuple(completed)), spellings


def join_tables(tables: list[Table], runner: Runner) -> Table:
    """Concatenate the rows of tables that have the same columns.

    A column that any table excludes is excluded. The rows keep their ids only if all have ids.
    """
    if len(tables) == 1:
        return tables[0]
    signatures = {
        tuple((column.name, column.is_numeric) for column in table.attributes.stored)
        for table in tables
    }
    if len(signatures) > 1:
        raise InputError(
            "the tables differ in the names, the order or the types of their columns; "
            "give the files that they were made from, together"
        )
    columns = []
    for versions in zip(*(table.attributes.stored for table in tables), strict=True):
        filled = sum(column.filled for column in versions)
        columns.append(versions[0]._replace(filled=filled))

    def pieces() -> Iterable[tuple[list[BasketPart], Names]]:
        return ((table.parts, table.attributes.tagged_values()) for table in tables)

    attributes, parts = unify_value_ids(columns, pieces, runner)
    plan = tables[0].plan
    if not all(table.plan.id_columns for table in tables):
        plan = replace(plan, id_columns=())
    excluded = frozenset(name for table in tables for name in table.attributes.excluded)
    are_filtered = all(table.masks for table in tables)
    masks = tuple(mask for table in tables for mask in table.masks if are_filtered)
    return Table(Attributes(attributes.stored, excluded), parts, plan, masks)
