"""What results, suggestions and predictions share in Python: rows to count, pick and convert."""

import copy
import operator
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, Self, SupportsIndex, overload

import numpy as np
import pyarrow as pa

from mrtool.engine.arrays import from_numpy
from mrtool.errors import UsageError
from mrtool.output.phrases import format_count
from mrtool.output.writers.display import DEFAULT_BASKETS
from mrtool.output.writers.plain_rows import is_nested

_HEAD_ROWS = 5
_NOTEBOOK_ROWS = 20


class RowSequence(ABC):
    """A sequence of rows, each of which is a dict. A slice is an object of the same kind."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def to_reader(self) -> pa.RecordBatchReader:
        """Return the rows as a stream of Arrow batches."""

    @abstractmethod
    def _narrow(self, rows: slice) -> None:
        """Keep only these rows. It is called on a new copy."""

    @abstractmethod
    def _summary(self) -> str:
        """Return how many rows there are, and of what."""

    def __repr__(self) -> str:
        return f"<mrtool.{type(self).__name__}: {self._summary()}>"

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for batch in self.to_reader():
            yield from batch.to_pylist()

    @overload
    def __getitem__(self, key: SupportsIndex) -> dict[str, Any]: ...

    @overload
    def __getitem__(self, key: slice) -> Self: ...

    def __getitem__(self, key: SupportsIndex | slice) -> dict[str, Any] | Self:
        if isinstance(key, slice):
            part = copy.copy(self)
            part._narrow(key)
            return part
        if not isinstance(key, SupportsIndex):
            raise TypeError(
                f"{key!r} is not a position or a slice; for columns and filters, use to_pandas()"
            )
        position = operator.index(key)
        if not -len(self) <= position < len(self):
            raise IndexError(f"there is no row {position:,} among {len(self):,}")
        position %= len(self)
        return next(iter(self[position : position + 1]))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_reader().__arrow_c_stream__(requested_schema)

    def head(self, n: int = _HEAD_ROWS) -> Self:
        """Return the first `n` rows, or if `n` is negative all but the last ones."""
        return self[:n]

    def to_arrow(self) -> pa.Table:
        """Return the rows as an Arrow table."""
        return self.to_reader().read_all()

    def to_pandas(self, **options: Any) -> Any:
        """Return the rows as a pandas data frame. The options are those of Arrow's `to_pandas`.

        Lists become tuples, so that the frame can be grouped and merged by them. The rules behind
        findings are left out.
        """
        table = self.to_arrow()
        table = table.drop_columns([one.name for one in table.schema if is_nested(one.type)])
        lists = [field.name for field in table.schema if pa.types.is_list(field.type)]
        frame = table.drop_columns(lists).to_pandas(**options)
        for name in lists:
            cells = np.fromiter(_tuples(table[name]), object, len(table))
            frame.insert(table.column_names.index(name), name, cells)
        return frame

    def _repr_html_(self) -> str | None:
        """Return the first rows as a table for a notebook, or None if they are not kept here."""
        from mrtool.output.writers.notebook import notebook_table

        try:
            shown = self.head(_NOTEBOOK_ROWS).to_arrow()
        except UsageError:
            return None
        caption = self._summary()
        if len(shown) < len(self):
            caption += f". These are the first {len(shown)}."
        return notebook_table(shown, caption, self._basket_count())

    def _basket_count(self) -> int:
        """Return the number of baskets for which supports are rounded."""
        return DEFAULT_BASKETS


class TableRows(RowSequence):
    """Rows that are an Arrow table in memory, and that have its methods and attributes too."""

    def __init__(self, table: pa.Table) -> None:
        self._table = table

    def __len__(self) -> int:
        return len(self._table)

    def __repr__(self) -> str:
        return f"{super().__repr__()}\n{self._table!r}"

    def __getattr__(self, name: str) -> Any:
        if name == "_table":  # an object that is being copied or unpickled has none yet
            raise AttributeError(name)
        return getattr(self._table, name)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *dir(self._table)})

    def __getitem__(self, key: Any) -> Any:
        """Return a column by its name, a row by its position, or a slice of the rows."""
        return self._table[key] if isinstance(key, str) else super().__getitem__(key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TableRows | pa.Table) and self.equals(other)

    def __reduce__(self) -> tuple[type[Self], tuple[pa.Table]]:
        return type(self), (self._table,)

    def equals(self, other: "TableRows | pa.Table", check_metadata: bool = False) -> bool:
        """Tell whether both have the same columns and rows."""
        table = other.to_arrow() if isinstance(other, TableRows) else other
        return bool(self._table.equals(table, check_metadata))

    def to_reader(self, max_chunksize: int | None = None) -> pa.RecordBatchReader:
        """Return the rows as a stream of Arrow batches."""
        return self._table.to_reader(max_chunksize)

    def to_arrow(self) -> pa.Table:
        """Return the Arrow table itself, for a function that takes nothing else."""
        return self._table

    def _narrow(self, rows: slice) -> None:
        batches = pick_rows(self._table.to_batches(), range(len(self))[rows])
        self._table = pa.Table.from_batches(batches, self._table.schema)

    def _summary(self) -> str:
        return format_count(len(self), type(self).__name__.lower())


class Suggestions(TableRows):
    """What `recommend` returns: a row for each item that is suggested for a basket."""


class Predictions(TableRows):
    """What `predict` returns: a row for each row of the input."""


class Explanations(TableRows):
    """What `explain` returns: a row for each row of the input."""


class Changes(TableRows):
    """What `compare` returns: a row for each difference, or for each rule that it was given."""

    def _summary(self) -> str:
        return format_count(len(self), "rows")


def pick_rows(batches: Iterable[pa.RecordBatch], positions: range) -> Iterator[pa.RecordBatch]:
    """Yield the rows at some positions among consecutive batches. A plain slice copies nothing."""
    if positions.step < 0:
        for batch in reversed(list(pick_rows(batches, positions[::-1]))):
            yield batch.take(from_numpy(np.arange(len(batch))[::-1]))
        return
    first_row = 0
    for batch in batches:
        if not positions:
            return
        end = first_row + len(batch)
        inside = range(positions.start, min(positions.stop, end), positions.step)
        if inside and inside.step == 1:
            yield batch.slice(inside.start - first_row, len(inside))
        elif inside:
            yield batch.take(from_numpy(np.fromiter(inside, np.int64) - first_row))
        positions = positions[len(inside) :]
        first_row = end


def _tuples(column: pa.ChunkedArray) -> Iterator[tuple[Any, ...]]:
    """Yield each list of a column as a tuple. Equal members of a chunk are one Python object."""
    for lists in column.chunks:
        members = lists.flatten().dictionary_encode()
        distinct = np.array(members.dictionary.to_pylist(), object)
        flat = tuple(distinct[members.indices.to_numpy()])
        offsets = lists.offsets.to_numpy()
        yield from (flat[start:stop] for start, stop in pairwise((offsets - offsets[0]).tolist()))
