"""Marking the rules that lead to a taxonomy's group.

A file of rules does not say what is in a group. With this mark, `recommend` at least knows not to
suggest `dairy` to a basket that may already have milk.
"""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.engine.arrays import from_numpy, offsets_of, to_lists
from mrtool.mining.measures import CONSEQUENT_GROUPS
from mrtool.mining.results.job import Encoder


@dataclass(frozen=True)
class WithGroupCounts:
    """An `Encoder` that first adds the column CONSEQUENT_GROUPS."""

    is_group: NDArray[np.bool_]
    """By name index, whether the item has others under it."""
    encode: Encoder

    def __call__(self, rules: pa.RecordBatch) -> pa.RecordBatch:
        offsets, items = to_lists(rules["consequent"])
        totals = offsets_of(self.is_group[items[offsets[0] : offsets[-1]]])
        counts = np.diff(totals[offsets - offsets[0]])
        return self.encode(rules.append_column(CONSEQUENT_GROUPS, from_numpy(counts)))
