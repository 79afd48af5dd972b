"""One file of a dataset's baskets, or of a table's rows, and how a task reads it.

Parts are parsed in parallel, and each gives local ids to the names that it meets. A small file
beside the part, its id map, turns those into the dataset's item ids as the part is read. So no
part is written twice. With the id map [7, 2], the stored basket [0, 1] is read as [7, 2].

A row that has a weight is read that many times, so a job that knows nothing of weights is right.
A job that does know reads the parts `with_weights`, in a time that does not depend on them.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import starmap

import numpy as np
import pyarrow as pa

from mrtool.dataset.baskets import (
    BASKET_ID_COLUMN,
    CUSTOMER_COLUMN,
    WEIGHT_COLUMN,
    count_baskets,
    missing_detail,
    repeat_rows,
)
from mrtool.dataset.items import Names
from mrtool.dataset.kernels.recode import translate
from mrtool.dataset.validation import (
    PartSchema,
    all_in_range,
    damage_error,
    pair_with_details,
    read_single_batch,
    verify_checksum,
)
from mrtool.engine import Part, Runner, Task
from mrtool.engine.arrays import Array, batch_of, from_lists, to_lists, to_numpy
from mrtool.engine.parts import write_part
from mrtool.engine.storage.files import FileSystem
from mrtool.engine.task import MAIN_OUTPUT
from mrtool.jit import Ints
from mrtool.sizes import MIB

DETAILS_OUTPUT = "details"
_REPEATED_BATCHES_PER_TASK_MEMORY = 64


@dataclass(frozen=True)
class BasketPart:
    """This split gives baskets in input order, as batches whose column `items` has item ids.

    Only a part of a stored dataset has a schema. It is checked against that whenever it is read.
    """

    data: Part
    id_map: Part | None = None
    """This file has the item id of each local id. It is None if `data` has item ids already."""
    total_weight: int | None = None
    """It is None if `data` has no weights."""
    schema: PartSchema | None = None
    hides_basket_ids: bool = False
    """If this is set, `read` leaves out the column of basket ids."""
    shows_weights: bool = False
    """If this is set, `read` gives each row once, with the column of weights if there is one."""
    shown_details: tuple[pa.Field, ...] = ()
    """`read` adds these columns, from `details`. That file is not opened unless there are some."""
    details: Part | None = None
    no_customer: str | None = None
    """`read` gives an empty customer in place of this one."""

    @classmethod
    def from_outputs(cls, outputs: Mapping[str, Part], files: FileSystem) -> "BasketPart":
        """Return the part that a task wrote, with its total weight and any details."""
        data = outputs[MAIN_OUTPUT]
        with files.open(data.path) as file:
            is_weighted = WEIGHT_COLUMN in pa.ipc.open_stream(file).schema.names
        total_weight = sum(map(count_baskets, data.batches(files))) if is_weighted else None
        return cls(data, total_weight=total_weight, details=outputs.get(DETAILS_OUTPUT))

    def __str__(self) -> str:
        return self.data.path

    @property
    def size_bytes(self) -> int:
        return self.data.size_bytes

    @property
    def rows(self) -> int:
        """Return the number of baskets, or of a table's rows, that the part stands for."""
        return self.data.records if self.total_weight is None else self.total_weight

    def read(self, task: Task) -> Iterator[pa.RecordBatch]:
        """Yield the part's batches, with the dataset's item ids."""
        batches = self._decode(self.data.read(task), task.files)
        if self.shown_details:
            batches = starmap(
                self._add_details, pair_with_details(batches, self.details, task.files)
            )
        max_bytes = min(MIB, task.memory_bytes // _REPEATED_BATCHES_PER_TASK_MEMORY)
        for batch in batches:
            is_hidden = self.hides_basket_ids and BASKET_ID_COLUMN in batch.schema.names
            shown = batch.drop_columns(BASKET_ID_COLUMN) if is_hidden else batch
            yield from [shown] if self.shows_weights else repeat_rows(shown, max_bytes)

    def renumber(self, runner: Runner, new_ids: Ints) -> "BasketPart":
        """Return the same baskets with item i called `new_ids[i]`. Only an id map is written."""
        if self.schema is not None:
            # The schema will not describe the new ids, so this is the last chance to apply it.
            for _ in self._decode(self.data.batches(runner.files), runner.files):
                pass
        id_map = self._read_id_map(runner.files)
        new_id_map = new_ids if id_map is None else new_ids[id_map]
        written = write_part(runner.files, runner.new_path("ids.arrow"), batch_of(id=new_id_map))
        return replace(self, id_map=written, schema=None)

    def _read_id_map(self, files: FileSystem) -> Ints | None:
        if self.id_map is None:
            return None
        ids = to_numpy(read_single_batch(self.id_map, files, {"id": pa.int32()})["id"])
        if self.schema is not None and not all_in_range(ids, self.schema.id_count):
            raise damage_error(self.id_map.path, "it has an unknown item")
        return ids

    def _decode(
        self, batches: Iterator[pa.RecordBatch], files: FileSystem
    ) -> Iterator[pa.RecordBatch]:
        """Apply the id map. A stored part has its types checked before, and its baskets after."""
        verify_checksum(self.data, files)
        id_map = self._read_id_map(files)
        if self.schema is not None:
            batches = self.schema.validate_types(batches, self.data)
        if id_map is not None:
            batches = (self._apply_id_map(batch, id_map) for batch in batches)
        if self.schema is not None:
            batches = self.schema.validate_baskets(batches, self.data.path, self.rows)
        return batches

    def _apply_id_map(self, batch: pa.RecordBatch, id_map: Ints) -> pa.RecordBatch:
        offsets, local_ids = to_lists(batch["items"])
        item_ids = np.empty_like(local_ids)
        if translate(local_ids, id_map, item_ids) < len(local_ids):
            raise damage_error(self.data.path, "it has an unknown item")
        position = batch.schema.get_field_index("items")
        return batch.set_column(position, "items", from_lists(offsets, item_ids))

    def _add_details(self, batch: pa.RecordBatch, details: pa.RecordBatch | None) -> pa.RecordBatch:
        for field in self.shown_details:
            if details is None or field.name not in details.schema.names:
                column = missing_detail(batch, field.type)
            elif (column := details[field.name]).type != field.type:
                raise damage_error(self.data.path, f"its {field.name} has the wrong type")
            elif field.name == CUSTOMER_COLUMN and self.no_customer is not None:
                column = _blanked(column, self.no_customer)
            batch = batch.append_column(field.name, column)
        return batch


def _blanked(texts: Array, text: str) -> Array:
    import pyarrow.compute as pc

    unwanted, empty = Names.from_iterable([text.encode(), b""]).to_arrow()
    return pc.if_else(pc.equal(texts, unwanted), empty, texts)


def with_weights(parts: list[BasketPart]) -> list[BasketPart]:
    """Return the parts for a job that counts each row by its weight."""
    return [replace(part, shows_weights=True) for part in parts]
