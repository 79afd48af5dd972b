"""Turning the cells that a kernel has parsed into the columns of a batch."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from mrtool.dataset.items import Names
from mrtool.engine.arrays import from_lists, offsets_of
from mrtool.jit import Ints
from mrtool.readers.cells.names import Coded
from mrtool.readers.rows import TEXT_BLOCK, Projection


class CellLayout:
    """Where each column of a projection is among the cells that a kernel gives for a row."""

    def __init__(self, parsed_columns: Sequence[str], projection: Projection) -> None:
        places = {name: place for place, name in enumerate(parsed_columns)}
        self._projection = projection
        self._width = len(places)
        self.single_places = {name: places[name] for name in projection.columns if name in places}
        self._block_places = [
            places[name]
            for name in projection.block
            if name in places and (projection.is_ragged or name not in self.single_places)
        ]

    def to_batch(self, names: Names, offsets: Ints, cells: Ints) -> pa.RecordBatch:
        """Return a batch whose columns share one dictionary. `offsets` divides cells into rows."""
        firsts = offsets[:-1]
        columns = {
            name: Coded(names, cells[firsts + place]).to_arrow()
            for name, place in self.single_places.items()
        }
        if self._projection.block:
            block_offsets, block = self._take_block(offsets, cells)
            columns[TEXT_BLOCK] = from_lists(block_offsets, Coded(names, block).to_arrow())
        return pa.RecordBatch.from_arrays(list(columns.values()), list(columns))

    def _take_block(self, offsets: Ints, cells: Ints) -> tuple[Ints, Ints]:
        if not self._projection.is_ragged:
            block = cells.reshape(len(offsets) - 1, self._width).take(self._block_places, axis=1)
            return np.arange(len(offsets), dtype=np.int32) * block.shape[1], block.ravel()
        others = set(self.single_places.values()).difference(self._block_places)
        is_in_block = np.ones(len(cells), bool)
        for place in others:
            is_in_block[offsets[:-1] + place] = False
        return offsets_of(np.diff(offsets) - len(others)).astype(np.int32), cells[is_in_block]
