"""Giving an item one name index in the results, where it had one for each basket of a pair."""

from dataclasses import dataclass

import pyarrow as pa

from mrtool.engine.arrays import Array, batch_of, from_lists, to_numpy
from mrtool.jit import Ints
from mrtool.mining.results.job import Encoder


@dataclass(frozen=True)
class WithMergedNames:
    """An `Encoder` that renumbers the items of a batch, and then passes it to another."""

    new_indices: Ints
    encode: Encoder

    def __call__(self, results: pa.RecordBatch) -> pa.RecordBatch:
        return self.encode(self._renumber(results))

    def _renumber(self, results: pa.RecordBatch) -> pa.RecordBatch:
        return batch_of(**{name: self._column(results[name]) for name in results.schema.names})

    def _column(self, column: Array) -> Array:
        """Renumber lists of items, or of the rules behind findings. Other columns stay."""
        if not isinstance(column, pa.ListArray):
            return column
        offsets, values = to_numpy(column.offsets), column.flatten()
        if pa.types.is_struct(values.type):
            rules = self._renumber(pa.RecordBatch.from_struct_array(values))
            return from_lists(offsets - offsets[0], rules.to_struct_array())
        return from_lists(offsets - offsets[0], self.new_indices[to_numpy(values)])
