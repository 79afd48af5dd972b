"""Checks on the files of a stored dataset, which anything may have changed since it was saved.

Arrow reads a file without looking at its content, and the kernels index arrays by what they are
given, so a wrong file could crash them. Three checks come between a file and a kernel:

1. `ChecksumReader` shows that the file is as its writer left it.
2. `validate_batches` shows that it is sound Arrow, with the right columns and number of records.
3. `PartSchema.validate_baskets` shows that every item id is known, and that none is repeated.
"""

import zlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mrtool.dataset.baskets import BASKET_ID_COLUMN
from mrtool.dataset.kernels.recode import deduplicate_items
from mrtool.engine import Part
from mrtool.engine.arrays import to_lists
from mrtool.engine.storage.files import FileSystem
from mrtool.engine.storage.locations import is_remote
from mrtool.errors import InputError
from mrtool.jit import Ints, Longs

_OPTIONAL_COLUMNS = {BASKET_ID_COLUMN: pa.large_string(), "identity": pa.large_string()}


def damage_error(path: str, cause: str) -> InputError:
    """Return the error for a dataset, or a file of one, that fails a check."""
    return InputError(f"{path}: the dataset is damaged, as {cause}; run mrtool init again")


def all_in_range(values: Ints | Longs, stop: int) -> bool:
    """Tell whether every value is in `range(stop)`."""
    if values.size == 0:
        return True
    return bool(values.min() >= 0 and values.max() < stop)


class ChecksumReader:
    """This reads a file once, and computes its CRC-32 on the way.

    If `expected_crc32` is given, a file that is missing or has another checksum is reported as
    damaged. A caller that copies the chunks therefore verifies the file in the same pass.
    """

    def __init__(self, files: FileSystem, path: str, expected_crc32: int | None = None) -> None:
        self._files = files
        self._path = path
        self._expected_crc32 = expected_crc32
        self.crc32 = 0
        """This is the checksum of what has been read so far."""

    def chunks(self) -> Iterator[bytes]:
        """Yield the file's bytes. A wrong checksum is raised after the last chunk."""
        try:
            for chunk in self._files.chunks(self._path):
                self.crc32 = zlib.crc32(chunk, self.crc32)
                yield chunk
        except (FileNotFoundError, PermissionError) as error:
            if self._expected_crc32 is None:
                raise
            raise damage_error(self._path, "it is missing or unreadable") from error
        if self._expected_crc32 is not None and self.crc32 != self._expected_crc32:
            raise damage_error(self._path, "its checksum is wrong")

    def read_to_end(self) -> int:
        """Read the whole file without keeping it, and return its checksum."""
        for _ in self.chunks():
            pass
        return self.crc32


def validate_batches(
    part: Part, batches: Iterator[pa.RecordBatch], types: dict[str, pa.DataType]
) -> Iterator[pa.RecordBatch]:
    """Yield a stored file's batches, if they are sound and have columns of the given types.

    Together they must have as many records as the manifest gives the part.
    """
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
                raise  # The storage is at fault, and another attempt may succeed.
            raise damage_error(part.path, "it is not a whole Arrow stream") from error
        if not _has_columns(batch, found, types):
            cause = f"its columns are not {', '.join(types)}, typed and filled"
            raise damage_error(part.path, cause)
        records += batch.num_rows
        if records > part.records:
            break
        yield batch
    if records != part.records:
        cause = f"it does not have the {part.records:,} records of the manifest"
        raise damage_error(part.path, cause)


def read_single_batch(
    part: Part, files: FileSystem, types: dict[str, pa.DataType]
) -> pa.RecordBatch:
    """Return the validated content of a stored file that must hold exactly one batch."""
    batches = list(validate_batches(part, part.batches(files), types))
    if len(batches) != 1:
        raise damage_error(part.path, "it is not one batch")
    return batches[0]


def _has_columns(
    batch: pa.RecordBatch, found: dict[str, pa.DataType], required: dict[str, pa.DataType]
) -> bool:
    """Tell whether a batch has the required columns, no unknown or repeated one, and no null."""
    allowed = _OPTIONAL_COLUMNS | required
    if not required.items() <= found.items() <= allowed.items():
        return False
    if len(found) < batch.num_columns:
        return False
    return not any(_has_nulls(column) for column in batch.columns)


def _has_nulls(column: pa.Array) -> bool:
    if column.null_count > 0:
        return True
    return bool(pa.types.is_list(column.type) and column.values.null_count > 0)


class PartSchema(NamedTuple):
    """A part's schema says what the manifest promises of its rows."""

    id_offsets: tuple[int, ...]
    """Nominal column c of a table has the ids from `id_offsets[c]` up to `id_offsets[c + 1]`.

    For baskets there are just two offsets: 0 and the number of items.
    """
    has_basket_ids: bool
    numeric_columns: int | None = None
    """A table has this many numeric columns. For baskets it is None."""

    @property
    def id_count(self) -> int:
        """Return the number of ids that the column `items` may use."""
        return self.id_offsets[-1]

    @property
    def column_types(self) -> dict[str, pa.DataType]:
        """Return the columns that every batch must have."""
        types = {"items": pa.list_(pa.int32())}
        if self.has_basket_ids:
            types[BASKET_ID_COLUMN] = pa.large_string()
        if self.numeric_columns is not None:
            types["numbers"] = pa.list_(pa.float64())
        return types

    def validate_baskets(
        self, batches: Iterator[pa.RecordBatch], path: str
    ) -> Iterator[pa.RecordBatch]:
        """Yield batches of the right types, if their ids are known and no basket repeats one.

        The kernels size their buffers on the promise that a basket is a set.
        """
        stamps = np.zeros(self.id_count, np.int64)
        counts = np.zeros(self.id_count, np.int64)
        baskets_seen = 0
        for batch in batches:
            if not self._fits(batch):
                raise damage_error(path, "its rows do not fit the manifest")
            offsets, items = to_lists(batch["items"])
            new_offsets = np.empty_like(offsets)
            new_items = np.empty_like(items)
            distinct_items = deduplicate_items(
                offsets, items, stamps, baskets_seen, counts, new_offsets, new_items
            )
            if distinct_items < len(items):
                raise damage_error(path, "a basket repeats an item")
            baskets_seen += batch.num_rows
            yield batch

    def _fits(self, batch: pa.RecordBatch) -> bool:
        """Tell whether all ids are known and, in a table, every row has a cell for each column."""
        offsets, items = to_lists(batch["items"])
        if batch.schema.names[0] != "items" or offsets[0] != 0 or offsets[-1] != len(items):
            return False
        if self.numeric_columns is None:
            return all_in_range(items, self.id_count)

        nominal_columns = len(self.id_offsets) - 1
        number_offsets, _ = to_lists(batch["numbers"])
        if (np.diff(offsets) != nominal_columns).any():
            return False
        if (np.diff(number_offsets) != self.numeric_columns).any():
            return False
        bounds = np.array(self.id_offsets)
        ids = items.reshape(batch.num_rows, nominal_columns)
        return bool(((bounds[:-1] <= ids) & (ids < bounds[1:])).all())
