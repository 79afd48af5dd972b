"""Best first: by a measure, then by count, then by names."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mrtool.engine.arrays import Array, from_bytes, from_numpy, offsets_of, to_lists, to_numpy
from mrtool.engine.keys import sorted_order
from mrtool.jit import Floats, Ints, Longs
from mrtool.mining.kernels.sort_keys import put_descending, put_items
from mrtool.mining.measures import HOLDOUT, LOWER_IS_BETTER, SIDES, Totals, measure

KEY = "order"
_MEASURE_BYTES, _COUNT_BYTES = 8, 4
_SIGN = -(2**63)


@dataclass(frozen=True)
class Ordering:
    kind: str
    measure: str
    totals: Totals
    items: int

    def keyed(self, results: pa.RecordBatch) -> pa.RecordBatch:
        """The results with a column KEY, whose rising order is best first."""
        sides = [to_lists(results[side]) for side in SIDES[self.kind]]
        item_bytes = (self.items.bit_length() + 7) // 8
        lengths = sum(np.diff(offsets).astype(np.int64) + 1 for offsets, _ in sides)
        offsets = offsets_of(np.asarray(_MEASURE_BYTES + _COUNT_BYTES + item_bytes * lengths))
        cursors, data = offsets[:-1].copy(), np.empty(offsets[-1], np.uint8)
        put_descending(self._merits(results) ^ _SIGN, _MEASURE_BYTES, cursors, data)
        put_descending(to_numpy(results["count"]), _COUNT_BYTES, cursors, data)
        for side in sides:
            put_items(*side, item_bytes, cursors, data)
        return results.append_column(KEY, from_bytes(offsets, data))

    def contenders(self, batches: Iterable[pa.RecordBatch], top: int) -> Iterator[pa.RecordBatch]:
        """The `top` best of a stream, keyed, with a few others."""
        held: list[pa.RecordBatch] = []
        floor = (_SIGN, 0)
        for batch in batches:
            values, counts = self._merits(batch), to_numpy(batch["count"])
            if batch.num_rows > top:
                floor = max(floor, (np.partition(values, -top)[-top], 0))
            chosen = (values > floor[0]) | ((values == floor[0]) & (counts >= floor[1]))
            if chosen.any():
                held.append(self.keyed(batch.take(from_numpy(np.flatnonzero(chosen)))))
            if sum(map(len, held)) > 2 * top + 1024:
                records = pa.concat_batches(held)
                held = [records.take(from_numpy(sorted_order(records, [KEY])[:top]))]
                worst = self._merits(held[0])[-1]
                floor = max(floor, (worst, to_numpy(held[0]["count"])[-1]))
        yield from held

    def _merits(self, results: pa.RecordBatch) -> Longs:
        return merits(self.measure, measure(self.measure, results, self.totals))


def merits(name: str, values: Floats) -> Longs:
    """Integers that are higher for a measure's better values, and lowest for an undefined one."""
    values = 0.0 - values if name.removeprefix(HOLDOUT) in LOWER_IS_BETTER else values
    bits = values.view(np.int64)
    return np.where(np.isnan(values), _SIGN, np.where(bits < 0, _SIGN - bits, bits))


def list_keys(offsets: Ints, items: Ints) -> Array:
    """Binaries that sort as some lists do. The offsets start at 0."""
    ends = 4 * (offsets + np.arange(len(offsets)))
    keys = np.empty(ends[-1], np.uint8)
    put_items(offsets, items, 4, ends[:-1].copy(), keys)
    return from_bytes(ends, keys)
