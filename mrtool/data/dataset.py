"""A prepared dataset: baskets in line space, with the names and counts of their items.

Parts are parsed in parallel, each numbering the names that it meets. A small file beside each
part turns those numbers into the dataset's item ids, so no part is written twice. Ids follow
first appearance and never depend on counts, so adding parts leaves them as they are.
"""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from mrtool.data.kernels.recoding import translate
from mrtool.data.names import Names
from mrtool.engine import Part, Runner, Task
from mrtool.engine.arrays import batch_of, from_lists, to_lists, to_numpy
from mrtool.engine.files import FileSystem
from mrtool.engine.parts import write_part
from mrtool.errors import InputError
from mrtool.native import Ints, Longs

if TYPE_CHECKING:
    from mrtool.data.tables.table import Table

MOST_BASKETS = 2**31 - 1
ID = "basket"
"""The text column of a basket's own id."""


@dataclass(frozen=True)
class LinePart:
    """A split that gives baskets in input order, as the column `items` of lists of item ids."""

    lines: Part
    ids: Part | None = None
    """The item id of each of the part's own numbers. None if they are item ids already."""
    checksums: tuple[int, ...] = ()
    """Of the files, once they are stored."""
    hides_ids: bool = False
    """Whether `read` leaves out the column ID, if the lines have one."""

    @property
    def size_bytes(self) -> int:
        return self.lines.size_bytes

    def verify(self, files: FileSystem) -> None:
        stored = filter(None, (self.lines, self.ids))
        for file, expected in zip(stored, self.checksums, strict=False):
            verify(files, file.path, expected)

    def item_ids(self, files: FileSystem) -> Ints | None:
        self.verify(files)
        return to_numpy(next(self.ids.batches(files))["id"]) if self.ids else None

    def renumbered(self, runner: Runner, new_ids: Ints) -> "LinePart":
        """The same lines, in which item i has become `new_ids[i]`."""
        old_ids = self.item_ids(runner.files)
        ids = batch_of(id=new_ids if old_ids is None else new_ids[old_ids])
        return LinePart(self.lines, write_part(runner.files, runner.new_path("ids.arrow"), ids))

    def read(self, task: Task) -> Iterator[pa.RecordBatch]:
        ids = self.item_ids(task.files)
        for batch in self.lines.read(task):
            if self.hides_ids and ID in batch.schema.names:
                batch = batch.drop_columns(ID)
            if ids is None:
                yield batch
                continue
            offsets, own = to_lists(batch["items"])
            items = np.empty_like(own)
            if translate(own, ids, items) < len(own):
                raise damaged(self.lines.path, "it has an unknown item")
            yield batch.set_column(0, "items", from_lists(offsets, items))

    def __str__(self) -> str:
        return self.lines.path


class Origin(NamedTuple):
    """How the input was laid out, and what was made of its columns."""

    layout: str = "baskets"
    id_columns: tuple[str, ...] = ()
    item_columns: tuple[str, ...] = ()
    other_columns: tuple[str, ...] = ()
    bins: int | None = None


@dataclass(frozen=True)
class Dataset:
    """Baskets in parts. `counts[i]` baskets hold item i, and `lengths[n]` have n items."""

    parts: list[LinePart]
    names: Names
    counts: Longs
    lengths: Counter[int]
    origin: Origin = Origin()  # noqa: RUF009
    table: "Table | None" = None
    """The rows that the baskets were made from, if the layout is a table."""
    identities: Names | None = None
    """What tells the items apart, where their names may not."""

    @property
    def has_ids(self) -> bool:
        return bool(self.origin.id_columns)

    @property
    def baskets(self) -> int:
        return self.lengths.total()


def lines_of(offsets: Ints, items: Ints, ids: Names | None = None) -> pa.RecordBatch:
    """A batch of a `LinePart`."""
    more = {} if ids is None else {ID: ids.to_arrow()}
    return batch_of(items=from_lists(offsets, items), **more)


def ids_of(lines: pa.RecordBatch) -> Names | None:
    return Names.from_arrow(lines[ID]) if ID in lines.schema.names else None


def count_lengths(lines: pa.RecordBatch) -> pa.RecordBatch:
    """How many baskets have each length."""
    baskets = np.bincount(np.diff(to_lists(lines["items"])[0]))
    lengths = np.flatnonzero(baskets)
    return batch_of(length=lengths, baskets=baskets[lengths])


def total_lengths(batches: Iterable[pa.RecordBatch]) -> Counter[int]:
    """The sum of what `count_lengths` gave."""
    total: Counter[int] = Counter()
    for batch in batches:
        lengths, baskets = (to_numpy(column).tolist() for column in batch.columns)
        total.update(dict(zip(lengths, baskets, strict=True)))
    return total


def checksum(files: FileSystem, path: str) -> int:
    """A file's CRC-32."""
    value = 0
    for chunk in files.chunks(path):
        value = zlib.crc32(chunk, value)
    return value


def verify(files: FileSystem, path: str, expected: int) -> None:
    """Refuse a stored file that is not as it was written."""
    try:
        if checksum(files, path) != expected:
            raise damaged(path, "its checksum is wrong")
    except (FileNotFoundError, PermissionError) as error:
        raise damaged(path, "it is missing or unreadable") from error


def damaged(path: str, cause: str) -> InputError:
    return InputError(f"{path}: the dataset is damaged, as {cause}; run mrtool init again")
