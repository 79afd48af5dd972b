"""The typed path: every input with columns is a `RowSource`, which gives `Rows` as Arrow batches.

A typed format keeps its types. Text gives its cells as dictionary-encoded strings, so that
whatever is worked out from a cell is worked out once for each distinct cell of a batch.
"""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, SupportsIndex

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.dataset.plan import Kind
from mrtool.dataset.values import clean_name
from mrtool.engine import Task
from mrtool.engine.arrays import Array, from_numpy
from mrtool.engine.storage.files import FileSystem
from mrtool.jit import Longs
from mrtool.readers.ambiguity import Choices

TEXT_BLOCK = ""
"""In a batch of text, the column of this name has each row's cells of the block, as a list."""


class Projection(NamedTuple):
    """The columns that a job reads."""

    columns: tuple[str, ...]
    """Each of these is wanted as a column of its own."""
    block: tuple[str, ...] = ()
    """These are wanted together: the columns of items, or a table's attributes.

    Text gives them as the one column TEXT_BLOCK, so that a batch costs the same however wide the
    file is. Unless it is ragged, that lacks any that are in `columns`. A typed format has no block.
    """
    is_ragged: bool = False
    """Whether a row of text may end early, or have more items than there are columns."""
    ids: tuple[str, ...] = ()
    """These of `columns` seldom repeat a cell but the one above, so text looks for no other."""


class RowError(Exception):
    """A task has met a fault. The driver works out its line, and makes an `InputError` of it."""

    def __init__(self, position: int, message: str, choices: Choices | None = None) -> None:
        super().__init__(position, message, choices)


class OpenQuoteError(RowError):
    """The span ends inside quotes, which is a fault only at the end of a file."""


@dataclass(frozen=True)
class Rows:
    """A batch of rows, with where each is in its source."""

    batch: pa.RecordBatch
    positions: Longs

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, column: str) -> Array:
        return self.batch.column(column)

    def has(self, column: str) -> bool:
        return bool(self.batch.schema.get_field_index(column) >= 0)

    def with_column(self, name: str, column: Array) -> "Rows":
        """Return the rows with one more column, or with other values in one."""
        batch = self.batch.drop_columns([name]) if self.has(name) else self.batch
        columns = pa.RecordBatch.from_arrays([*batch.columns, column], [*batch.schema.names, name])
        return Rows(columns, self.positions)

    def filter(self, is_kept: NDArray[np.bool_]) -> "Rows":
        """Return the rows for which a mask is true."""
        return self.take(np.flatnonzero(is_kept))

    def take(self, chosen: Longs) -> "Rows":
        """Return some of the rows, by their ascending positions in the batch."""
        if len(chosen) == len(self):
            return self
        return Rows(self.batch.take(from_numpy(chosen)), self.positions[chosen])

    def error(self, row: SupportsIndex, message: str, choices: Choices | None = None) -> RowError:
        """Return the error for a fault in one of the rows."""
        return RowError(int(self.positions[row]), message, choices)


class Span(NamedTuple):
    """The part of a source that one task reads, in the source's own unit."""

    start: int
    stop: int
    size_bytes: int
    """This is about its size as text, by which spans are packed into tasks."""


@dataclass(frozen=True, kw_only=True)
class Source(ABC):
    """One file, frame or query that tasks can read in spans. It must be picklable."""

    name: str
    """This is what messages call it."""

    @abstractmethod
    def cut(self, split_bytes: int, files: FileSystem) -> list[Span]:
        """Return consecutive spans that cover the source, each of about a size."""

    def locate(self, position: int, files: FileSystem) -> str:
        """Return where a row is for the user, as in `a.parquet, row 7`. It may be slow."""
        return f"{self.name}, row {position + 1:,}"


@dataclass(frozen=True, kw_only=True)
class RowSource(Source):
    """A source whose rows have named columns."""

    columns: tuple[str, ...]
    """Before any rows are read, these are made distinct and respelt like the first source's."""
    notes: tuple[str, ...]
    """These tell the user how it is stored, as `Parquet` or `comma-separated` does."""
    kinds: Mapping[int, Kind] = field(default_factory=dict)
    """The kinds that the format declares, by the column's position. The others are inferred."""
    opaque: Collection[int] = ()
    """The positions of columns such as maps and raw bytes, whose cells may have no names."""
    nominal_values: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    """The values that ARFF declares for a column, in their order."""
    constants: Mapping[str, str] = field(default_factory=dict)
    """Further columns, with one value in all rows, from folders such as `store=north`."""
    has_missing_words: bool = True
    """Whether a word such as NULL may stand for a missing cell, as it cannot in ARFF."""
    delimiter: str | None = None
    """Only delimited text has one."""

    @abstractmethod
    def sample(self, files: FileSystem) -> list[list[str]]:
        """Return the first rows, up to a thousand, with each cell as it would be named."""

    @abstractmethod
    def read(
        self, span: Span, projection: Projection, task: Task, left_out: Counter[str]
    ) -> Iterator[Rows]:
        """Yield a span's rows, with at least those of the projection's columns that it has.

        Rows that are not data, such as a repeated header, are counted in `left_out`, by their
        `Omission`. A fault is raised as a `RowError`.
        """


def distinct_names(names: Iterable[str]) -> list[str]:
    """Return a clean name of its own for every column.

    >>> distinct_names(["a", "", "a "])
    ['a', 'column2', 'a (2)']
    """
    seen: Counter[str] = Counter()
    distinct = []
    for position, name in enumerate(names, 1):
        name = given = clean_name(name) or f"column{position}"
        while seen[name]:
            seen[given] += 1
            name = f"{given} ({seen[given]})"
        seen[name] += 1
        distinct.append(name)
    return distinct
