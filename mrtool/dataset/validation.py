"""Checks on the files of a stored dataset, which anything may have changed since it was saved.

Arrow reads a file without looking at its content, and the kernels index arrays by what they are
given, so a wrong file could crash them. Three checks come between a file and a kernel:

1. `verify_checksum` shows that the file is as its writer left it.
2. `_validate_batches` shows that it is sound Arrow, with the right columns and number of records.
3. `PartSchema.validate_baskets` shows that every item id is known, that none is repeated, and
   that the weights have the total of the manifest.
"""

import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mrtool.dataset.baskets import (
    BASKET_ID_COLUMN,
    DETAIL_TYPES,
    KEPT_COLUMN_PREFIX,
    VALUES_COLUMN,
    WEIGHT_COLUMN,
    basket_weights,
    count_baskets,
    list_lengths,
)
from mrtool.dataset.kernels.recode import deduplicate_items
from mrtool.engine import Part
from mrtool.engine.arrays import to_lists
from mrtool.engine.storage.files import FileSystem
from mrtool.engine.storage.locations import is_remote
from mrtool.errors import InputError
from mrtool.jit import Ints, Longs

_OPTIONAL_COLUMNS = {
    BASKET_ID_COLUMN: pa.large_string(),
    WEIGHT_COLUMN: pa.int64(),
    "identity": pa.large_string(),
}


@dataclass(frozen=True, slots=True)
class StoredFile(Part):
    """This is a file of a stored dataset, with the checksum that the manifest gives it."""

    crc32: int


def damage_error(path: str, cause: str) -> InputError:
    """Return the error for a dataset, or a file of one, that fails a check."""
    return InputError(f"{path}: the dataset is damaged, as {cause}; run mrtool init again")


def all_in_range(values: Ints | Longs, stop: int) -> bool:
    """Tell whether every value is in `range(stop)`."""
    return values.size == 0 or bool(values.min() >= 0 and values.max() < stop)


def checked_chunks(part: Part, files: FileSystem) -> Iterator[tuple[bytes, int]]:
    """Yield a file's bytes in chunks, each with the CRC-32 so far.

    A `StoredFile` that is missing, or has another checksum at its end, is reported as damaged. A
    caller that copies the chunks therefore verifies the file in the same pass.
    """
    crc32 = 0
    try:
        for chunk in files.chunks(part.path):
            crc32 = zlib.crc32(chunk, crc32)
            yield chunk, crc32
    except (FileNotFoundError, PermissionError) as error:
        if not isinstance(part, StoredFile):
            raise
        raise damage_error(part.path, "it is missing or unreadable") from error
    if isinstance(part, StoredFile) and crc32 != part.crc32:
        raise damage_error(part.path, "its checksum is wrong")


def verify_checksum(part: Part, files: FileSystem) -> None:
    """Read a `StoredFile` through, without keeping it. Any other file needs no check."""
    if isinstance(part, StoredFile):
        for _ in checked_chunks(part, files):
            pass


def read_single_batch(
    part: Part, files: FileSystem, types: dict[str, pa.DataType]
) -> pa.RecordBatch:
    """Return the validated content of a file that must hold exactly one batch."""
    verify_checksum(part, files)
    batches = list(_validate_batches(part, part.batches(files), types))
    if len(batches) != 1:
        raise damage_error(part.path, "it is not one batch")
    return batches[0]


def pair_with_details(
    batches: Iterator[pa.RecordBatch], part: Part | None, files: FileSystem
) -> Iterator[tuple[pa.RecordBatch, pa.RecordBatch | None]]:
    """Pair each stored batch of baskets with its validated details, if there is a file of them."""
    if part is None:
        yield from ((batch, None) for batch in batches)
        return
    verify_checksum(part, files)
    all_details = _validate_batches(part, part.batches(files), {}, _is_detail)
    # A job's main output leaves out empty batches, but its other outputs do not.
    for batch, details in zip_longest(filter(len, batches), filter(len, all_details)):
        fits = batch is not None and details is not None and len(batch) == len(details)
        if fits and VALUES_COLUMN in details.schema.names:
            fits = np.array_equal(
                list_lengths(details[VALUES_COLUMN]), list_lengths(batch["items"])
            )
        if not fits:
            raise damage_error(part.path, "its rows do not fit the baskets")
        yield batch, details


def _is_optional(name: str, kind: pa.DataType) -> bool:
    return bool(kind == _OPTIONAL_COLUMNS.get(name))


def _is_detail(name: str, kind: pa.DataType) -> bool:
    if name.startswith(KEPT_COLUMN_PREFIX):
        return kind in (pa.large_string(), pa.float64())
    return bool(kind == DETAIL_TYPES.get(name))


def _validate_batches(
    part: Part,
    batches: Iterator[pa.RecordBatch],
    required: dict[str, pa.DataType],
    is_allowed: Callable[[str, pa.DataType], bool] = _is_optional,
) -> Iterator[pa.RecordBatch]:
    """Yield a file's batches, if they are sound, have the right columns, and have no nulls.

    Together they must have as many records as the manifest gives the part.
    """
    records = 0
    try:
        for batch in batches:
            batch.validate(full=True)
            found = dict(zip(batch.schema.names, batch.schema.types, strict=True))
            has_columns = (
                len(found) == batch.num_columns
                and required.items() <= found.items()
                and all(is_allowed(name, found[name]) for name in found.keys() - required.keys())
            )
            if not has_columns or any(map(_has_nulls, batch.columns)):
                expected = ", ".join(required) or "details"
                raise damage_error(part.path, f"its columns are not {expected}, typed and filled")
            records += batch.num_rows
            if records > part.records:
                break
            yield batch
    except (pa.ArrowException, EOFError, UnicodeError, OSError) as error:
        if isinstance(error, OSError) and (error.errno or is_remote(part.path)):
            raise  # The storage is at fault, and another attempt may succeed.
        raise damage_error(part.path, "it is not a whole Arrow stream") from error
    if records != part.records:
        cause = f"it does not have the {part.records:,} records of the manifest"
        raise damage_error(part.path, cause)


def _has_nulls(column: pa.Array) -> bool:
    is_list = pa.types.is_list(column.type)
    return bool(column.null_count > 0 or (is_list and column.values.null_count > 0))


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

    def validate_types(
        self, batches: Iterator[pa.RecordBatch], part: Part
    ) -> Iterator[pa.RecordBatch]:
        """Yield a part's batches, if they are sound and have the columns that they must."""
        types = {"items": pa.list_(pa.int32())}
        if self.has_basket_ids:
            types[BASKET_ID_COLUMN] = pa.large_string()
        if self.numeric_columns is not None:
            types["numbers"] = pa.list_(pa.float64())
        return _validate_batches(part, batches, types)

    def validate_baskets(
        self, batches: Iterator[pa.RecordBatch], path: str, total_weight: int
    ) -> Iterator[pa.RecordBatch]:
        """Yield batches of the right types, if their ids are known and no basket repeats one.

        The kernels size their buffers on the promises that a basket is a set, and that there are
        `total_weight` baskets.
        """
        stamps = np.zeros(self.id_count, np.int64)
        counts = np.zeros(self.id_count, np.int64)
        baskets_seen = weight_seen = 0
        for batch in batches:
            weights = basket_weights(batch)
            has_valid_weights = weights is None or all_in_range(weights - 1, total_weight)
            weight_seen += count_baskets(batch)
            if not has_valid_weights or weight_seen > total_weight or not self._fits(batch):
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
        if weight_seen < total_weight:
            raise damage_error(path, "its rows do not fit the manifest")

    def _fits(self, batch: pa.RecordBatch) -> bool:
        """Tell whether all ids are known and, in a table, every row has a cell for each column."""
        offsets, items = to_lists(batch["items"])
        if batch.schema.names[0] != "items" or offsets[0] != 0 or offsets[-1] != len(items):
            return False
        if self.numeric_columns is None:
            return all_in_range(items, self.id_count)

        nominal_columns = len(self.id_offsets) - 1
        if (np.diff(offsets) != nominal_columns).any():
            return False
        if (list_lengths(batch["numbers"]) != self.numeric_columns).any():
            return False
        bounds = np.array(self.id_offsets)
        ids = items.reshape(batch.num_rows, nominal_columns)
        return bool(((bounds[:-1] <= ids) & (ids < bounds[1:])).all())
