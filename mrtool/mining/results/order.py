"""Sorting results best first: by a measure, then by falling count, then by the names of items.

Each result gets a sort key, a string of bytes whose ascending order is that order, so that the
engine's shuffle can sort any number of results. A key has these fields:

    the measure's score (8 bytes) | count (4 bytes) | the items of each side, with an end mark

The items make every key distinct, so the order does not depend on how the work was shared.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mrtool.engine.arrays import Array, from_bytes, from_numpy, offsets_of, to_lists, to_numpy
from mrtool.engine.keys import sorted_order
from mrtool.jit import Floats, Ints, Longs
from mrtool.mining.kernels.sort_keys import put_descending, put_items
from mrtool.mining.measures import (
    HOLDOUT_PREFIX,
    LOWER_IS_BETTER,
    SIDES,
    BasketTotals,
    compute_sort_values,
)

SORT_KEY_COLUMN = "order"
_SCORE_BYTES = 8
_COUNT_BYTES = 4
_MAX_ITEM_BYTES = 4
_MIN_INT64 = -(2**63)  # Of its bits, only the sign bit is set.
_SPARE_CANDIDATES = 1024  # With these, a small `top` does not cause a sort after every batch.


@dataclass(frozen=True)
class ResultOrder:
    """The order of one kind of results, best first by a measure."""

    kind: str
    measure: str
    totals: BasketTotals
    num_items: int
    """The number of name indexes, which sets the bytes that an item takes in a key."""

    def with_sort_key(self, results: pa.RecordBatch) -> pa.RecordBatch:
        """Return the results with their sort keys as one more column, `SORT_KEY_COLUMN`."""
        sides = [to_lists(results[side]) for side in SIDES[self.kind]]
        item_bytes = (self.num_items.bit_length() + 7) // 8
        key_bytes = np.full(results.num_rows, _SCORE_BYTES + _COUNT_BYTES, np.int64)
        for offsets, _ in sides:
            key_bytes += item_bytes * (np.diff(offsets).astype(np.int64) + 1)
        key_offsets = offsets_of(key_bytes)

        cursors = key_offsets[:-1].copy()
        data = np.empty(key_offsets[-1], np.uint8)
        # Flipping the sign bit makes signed integers compare rightly as unsigned ones.
        put_descending(self._scores(results) ^ _MIN_INT64, _SCORE_BYTES, cursors, data)
        put_descending(to_numpy(results["count"]), _COUNT_BYTES, cursors, data)
        for offsets, items in sides:
            put_items(offsets, items, item_bytes, cursors, data)
        return results.append_column(SORT_KEY_COLUMN, from_bytes(key_offsets, data))

    def top_candidates(
        self, batches: Iterable[pa.RecordBatch], top: int
    ) -> Iterator[pa.RecordBatch]:
        """Yield the `top` best results of a stream and some others, unsorted, with their keys.

        It keeps a cutoff, a score and a count that `top` results are known to reach. Results
        below the cutoff are dropped before any key is made for them.
        """
        candidates: list[pa.RecordBatch] = []
        cutoff = (_MIN_INT64, 0)
        for batch in batches:
            scores = self._scores(batch)
            counts = to_numpy(batch["count"])
            if batch.num_rows > top:
                cutoff = max(cutoff, (np.partition(scores, -top)[-top], 0))
            min_score, min_count = cutoff
            is_candidate = (scores > min_score) | ((scores == min_score) & (counts >= min_count))
            if is_candidate.any():
                chosen = batch.take(from_numpy(np.flatnonzero(is_candidate)))
                candidates.append(self.with_sort_key(chosen))
            if sum(map(len, candidates)) > 2 * top + _SPARE_CANDIDATES:
                merged = pa.concat_batches(candidates)
                best = merged.take(from_numpy(sorted_order(merged, [SORT_KEY_COLUMN])[:top]))
                candidates = [best]
                cutoff = max(cutoff, (self._scores(best)[-1], to_numpy(best["count"])[-1]))
        yield from candidates

    def _scores(self, results: pa.RecordBatch) -> Longs:
        return measure_scores(self.measure, compute_sort_values(self.measure, results, self.totals))


def measure_scores(name: str, values: Floats) -> Longs:
    """Return integers that are higher for better values of a measure, and lowest for NaN.

    >>> values = np.array([2.0, np.nan, -1.0, np.inf])
    >>> values[np.argsort(measure_scores("leverage", values))].tolist()
    [nan, -1.0, 2.0, inf]
    """
    if name.removeprefix(HOLDOUT_PREFIX) in LOWER_IS_BETTER:
        values = 0.0 - values
    # The bits of a float are a sign and a magnitude, and magnitudes compare as integers do. So a
    # negative float's score is its magnitude negated.
    bits = values.view(np.int64)
    scores = np.where(bits < 0, _MIN_INT64 - bits, bits)
    return np.where(np.isnan(values), _MIN_INT64, scores)


def list_sort_keys(offsets: Ints, items: Ints) -> Array:
    """Return a column of binaries that sort as the lists do. The offsets must start at 0."""
    end_marks_before = np.arange(len(offsets))
    key_offsets = _MAX_ITEM_BYTES * (offsets + end_marks_before)
    data = np.empty(key_offsets[-1], np.uint8)
    put_items(offsets, items, _MAX_ITEM_BYTES, key_offsets[:-1].copy(), data)
    return from_bytes(key_offsets, data)
