"""A prepared dataset: baskets in line space, with the names and counts of their items.

Parts are parsed in parallel, each numbering the names that it meets. A small file beside each
part turns those numbers into the dataset's item ids, so no part is written twice. Ids follow
first appearance and never depend on counts, so adding parts leaves them as they are.
"""

import zlib
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from mrtool.dataset.items import Names
from mrtool.dataset.kernels.recode import make_sets, translate
from mrtool.engine import Part, Runner, Task
from mrtool.engine.arrays import batch_of, from_lists, to_lists, to_numpy
from mrtool.engine.parts import write_part
from mrtool.engine.storage.files import FileSystem
from mrtool.engine.storage.locations import is_remote
from mrtool.errors import InputError
from mrtool.jit import Ints, Longs

if TYPE_CHECKING:
    from mrtool.dataset.table import Table

MOST_BASKETS = 2**31 - 1
ID = "basket"
"""The text column of a basket's own id."""


class PartSchema(NamedTuple):
    """What a stored part must hold. A checksum shows only that it is as its writer left it."""

    starts: tuple[int, ...]
    """The first item id of each of a table's nominal columns, and last the number of ids."""
    has_ids: bool
    numbers: int | None = None
    """How many numeric columns it has, if it is a table."""

    @property
    def types(self) -> dict[str, pa.DataType]:
        types = {"items": pa.list_(pa.int32())} | ({ID: pa.large_string()} if self.has_ids else {})
        return types | ({} if self.numbers is None else {"numbers": pa.list_(pa.float64())})

    def admitted(self, batches: Iterator[pa.RecordBatch], path: str) -> Iterator[pa.RecordBatch]:
        """The kernels size their buffers on the promise that no basket repeats an item."""
        (stamps, counts), rows = np.zeros((2, self.starts[-1]), np.int64), 0
        for batch in batches:
            if not self._fits(batch):
                raise damaged(path, "its rows do not fit the manifest")
            offsets, items = to_lists(batch["items"])
            room = np.empty_like(offsets), np.empty_like(items)
            if make_sets(offsets, items, stamps, rows, counts, *room) < len(items):
                raise damaged(path, "a basket repeats an item")
            rows += batch.num_rows
            yield batch

    def _fits(self, lines: pa.RecordBatch) -> bool:
        """Whether lines of the right types have only ids that are known, and whole rows."""
        offsets, items = to_lists(lines["items"])
        if lines.schema.names[0] != "items" or (offsets[0], offsets[-1]) != (0, len(items)):
            return False
        if self.numbers is None:
            return are_below(items, self.starts[-1])
        starts, (number_offsets, _) = np.array(self.starts), to_lists(lines["numbers"])
        widths = (np.diff(offsets) == len(starts) - 1) & (np.diff(number_offsets) == self.numbers)
        if not widths.all():
            return False
        matrix = items.reshape(lines.num_rows, len(starts) - 1)
        return bool(((starts[:-1] <= matrix) & (matrix < starts[1:])).all())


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
    form: PartSchema | None = None
    """To check the files against, if they come from a stored dataset."""

    @property
    def size_bytes(self) -> int:
        return self.lines.size_bytes

    def verify(self, files: FileSystem) -> None:
        stored = filter(None, (self.lines, self.ids))
        for file, expected in zip(stored, self.checksums, strict=False):
            checksum(files, file.path, expected)

    def item_ids(self, files: FileSystem) -> Ints | None:
        self.verify(files)
        if self.ids is None:
            return None
        if self.form is None:
            return to_numpy(next(self.ids.batches(files))["id"])
        ids = to_numpy(only_batch(self.ids, files, {"id": pa.int32()})["id"])
        if not are_below(ids, self.form.starts[-1]):
            raise damaged(self.ids.path, "it has an unknown item")
        return ids

    def renumbered(self, runner: Runner, new_ids: Ints) -> "LinePart":
        """The same lines, in which item i has become `new_ids[i]`."""
        old_ids = self.item_ids(runner.files)
        if self.form:  # which will not describe the new numbering
            deque(self._lines(self.lines.batches(runner.files), old_ids), 0)
        ids = batch_of(id=new_ids if old_ids is None else new_ids[old_ids])
        return LinePart(self.lines, write_part(runner.files, runner.new_path("ids.arrow"), ids))

    def read(self, task: Task) -> Iterator[pa.RecordBatch]:
        for batch in self._lines(self.lines.read(task), self.item_ids(task.files)):
            is_hidden = self.hides_ids and ID in batch.schema.names
            yield batch.drop_columns(ID) if is_hidden else batch

    def _lines(
        self, batches: Iterator[pa.RecordBatch], ids: Ints | None
    ) -> Iterator[pa.RecordBatch]:
        if self.form is None:
            return self._translated(batches, ids)
        typed = checked(self.lines, batches, self.form.types)
        return self.form.admitted(self._translated(typed, ids), self.lines.path)

    def _translated(
        self, batches: Iterator[pa.RecordBatch], ids: Ints | None
    ) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            if ids is not None:
                offsets, own = to_lists(batch["items"])
                items = np.empty_like(own)
                if translate(own, ids, items) < len(own):
                    raise damaged(self.lines.path, "it has an unknown item")
                position = batch.schema.get_field_index("items")
                batch = batch.set_column(position, "items", from_lists(offsets, items))
            yield batch

    def __str__(self) -> str:
        return self.lines.path


class InputLayout(NamedTuple):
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
    origin: InputLayout = InputLayout()  # noqa: RUF009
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


def checksum(
    files: FileSystem, path: str, expected: int | None = None, copy: pa.NativeFile | None = None
) -> int:
    """A file's CRC-32, and a copy on the way. A stored file must be as it was written."""
    value = 0
    try:
        for chunk in files.chunks(path):
            value = zlib.crc32(chunk, value)
            if copy is not None:
                copy.write(chunk)
    except (FileNotFoundError, PermissionError) as error:
        if expected is None:
            raise
        raise damaged(path, "it is missing or unreadable") from error
    if expected not in (None, value):
        raise damaged(path, "its checksum is wrong")
    return value


def checked(
    part: Part, batches: Iterator[pa.RecordBatch], types: dict[str, pa.DataType]
) -> Iterator[pa.RecordBatch]:
    """A stored file's batches. Arrow reads them without looking, and so would the kernels."""
    records = 0
    while True:
        try:
            batch = next(batches, None)
            if batch is None:
                break
            batch.validate(full=True)
            found = dict(zip(batch.schema.names, batch.schema.types, strict=True))
        except (pa.ArrowException, EOFError, UnicodeError, OSError) as error:
            if isinstance(error, OSError) and (error.errno or is_remote(part.path)):
                raise  # a fault of the storage, which another attempt may not meet
            raise damaged(part.path, "it is not a whole Arrow stream") from error
        allowed = {ID: pa.large_string(), "identity": pa.large_string()} | types
        is_typed = types.items() <= found.items() <= allowed.items()
        if not is_typed or len(found) < batch.num_columns or any(map(_has_nulls, batch.columns)):
            raise damaged(part.path, f"its columns are not {', '.join(types)}, typed and filled")
        records += batch.num_rows
        if records > part.records:
            break
        yield batch
    if records != part.records:
        raise damaged(part.path, f"it does not have the {part.records:,} records of the manifest")


def only_batch(part: Part, files: FileSystem, types: dict[str, pa.DataType]) -> pa.RecordBatch:
    batches = list(checked(part, part.batches(files), types))
    if len(batches) != 1:
        raise damaged(part.path, "it is not one batch")
    return batches[0]


def are_below(values: Ints | Longs, stop: int) -> bool:
    """Whether all are from 0 to `stop` - 1."""
    return not values.size or bool(values.min() >= 0 and values.max() < stop)


def _has_nulls(column: pa.Array) -> bool:
    return bool(column.null_count or (pa.types.is_list(column.type) and column.values.null_count))


def damaged(path: str, cause: str) -> InputError:
    return InputError(f"{path}: the dataset is damaged, as {cause}; run mrtool init again")
