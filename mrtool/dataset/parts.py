"""One file of a dataset's baskets, or of a table's rows, and how a task reads it.

Parts are parsed in parallel, and each gives local ids to the names that it meets. A small file
beside the part, its id map, turns those into the dataset's item ids as the part is read. So no
part is written twice. With the id map [7, 2], the stored basket [0, 1] is read as [7, 2].
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mrtool.dataset.baskets import BASKET_ID_COLUMN
from mrtool.dataset.kernels.recode import translate
from mrtool.dataset.validation import (
    ChecksumReader,
    PartSchema,
    all_in_range,
    damage_error,
    read_single_batch,
    validate_batches,
)
from mrtool.engine import Part, Runner, Task
from mrtool.engine.arrays import batch_of, from_lists, to_lists, to_numpy
from mrtool.engine.parts import write_part
from mrtool.engine.storage.files import FileSystem
from mrtool.jit import Ints


@dataclass(frozen=True)
class BasketPart:
    """This split gives baskets in input order, as batches whose column `items` has item ids.

    Only a part of a stored dataset has checksums and a schema. It is checked against them
    whenever it is read.
    """

    data: Part
    id_map: Part | None = None
    """This file has the item id of each local id. It is None if `data` has item ids already."""
    data_crc32: int | None = None
    id_map_crc32: int | None = None
    schema: PartSchema | None = None
    hides_basket_ids: bool = False
    """If this is set, `read` leaves out the column of basket ids."""
    details: Part | None = None

    def __str__(self) -> str:
        return self.data.path

    @property
    def size_bytes(self) -> int:
        return self.data.size_bytes

    def read(self, task: Task) -> Iterator[pa.RecordBatch]:
        """Yield the part's batches, with the dataset's item ids."""
        self._verify_checksums(task.files)
        id_map = self._read_id_map(task.files)
        for batch in self._decode(self.data.read(task), id_map):
            if self.hides_basket_ids and BASKET_ID_COLUMN in batch.schema.names:
                yield batch.drop_columns(BASKET_ID_COLUMN)
            else:
                yield batch

    def renumber(self, runner: Runner, new_ids: Ints) -> "BasketPart":
        """Return the same baskets with item i called `new_ids[i]`. Only an id map is written."""
        self._verify_checksums(runner.files)
        id_map = self._read_id_map(runner.files)
        if self.schema is not None:
            # The schema will not describe the new ids, so this is the last chance to apply it.
            for _ in self._decode(self.data.batches(runner.files), id_map):
                pass
        new_id_map = new_ids if id_map is None else new_ids[id_map]
        written = write_part(runner.files, runner.new_path("ids.arrow"), batch_of(id=new_id_map))
        return BasketPart(self.data, written)

    def _verify_checksums(self, files: FileSystem) -> None:
        if self.data_crc32 is not None:
            ChecksumReader(files, self.data.path, self.data_crc32).read_to_end()
        if self.id_map is not None and self.id_map_crc32 is not None:
            ChecksumReader(files, self.id_map.path, self.id_map_crc32).read_to_end()

    def _read_id_map(self, files: FileSystem) -> Ints | None:
        if self.id_map is None:
            return None
        if self.schema is None:
            return to_numpy(next(self.id_map.batches(files))["id"])
        ids = to_numpy(read_single_batch(self.id_map, files, {"id": pa.int32()})["id"])
        if not all_in_range(ids, self.schema.id_count):
            raise damage_error(self.id_map.path, "it has an unknown item")
        return ids

    def _decode(
        self, batches: Iterator[pa.RecordBatch], id_map: Ints | None
    ) -> Iterator[pa.RecordBatch]:
        """Apply the id map. A stored part has its types checked before, and its baskets after."""
        if self.schema is not None:
            batches = validate_batches(self.data, batches, self.schema.column_types)
        if id_map is not None:
            batches = (self._apply_id_map(batch, id_map) for batch in batches)
        if self.schema is not None:
            batches = self.schema.validate_baskets(batches, self.data.path)
        return batches

    def _apply_id_map(self, batch: pa.RecordBatch, id_map: Ints) -> pa.RecordBatch:
        offsets, local_ids = to_lists(batch["items"])
        item_ids = np.empty_like(local_ids)
        if translate(local_ids, id_map, item_ids) < len(local_ids):
            raise damage_error(self.data.path, "it has an unknown item")
        position = batch.schema.get_field_index("items")
        return batch.set_column(position, "items", from_lists(offsets, item_ids))
