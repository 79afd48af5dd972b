"""The last word on what is reported. What the search and the extraction prune only saves time."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.engine import SideData, Task
from mrtool.engine.arrays import from_numpy, to_lists, to_numpy
from mrtool.mining.kernels.baskets import mark_unrelated
from mrtool.mining.kernels.rules import CountTable, mark_improving
from mrtool.mining.kernels.state import Itemsets
from mrtool.mining.measures import SIDES, Totals, measure
from mrtool.mining.results.job import Producer
from mrtool.options.conditions import RELATIONS, Condition
from mrtool.options.query import BANS, REQUIREMENTS, QueryOptions

Mask: TypeAlias = NDArray[np.bool_]
_FILTERS = (
    *("min_length", "min_antecedent", "max_antecedent", "min_consequent", *REQUIREMENTS, *BANS),
    *("support_at", "where", "non_redundant", "significant", "taxonomy"),
)


def kept(batch: pa.RecordBatch, mask: Mask) -> pa.RecordBatch:
    return batch if mask.all() else batch.take(from_numpy(np.flatnonzero(mask)))


def has_filters(query: QueryOptions) -> bool:
    """Whether more is asked than the thresholds, --max-length and --max-consequent."""
    return any(getattr(query, name) != getattr(QueryOptions, name) for name in _FILTERS)


@dataclass(frozen=True)
class Selection:
    """`side` has `marks`, by label."""

    query: QueryOptions
    totals: Totals
    side: SideData
    bits: dict[str, int]
    significance: tuple[Condition, ...] = ()
    table: SideData | None = None

    def __call__(self, results: pa.RecordBatch, task: Task) -> pa.RecordBatch:
        query, marks = self.query, self.side.load(task)["marks"]
        results = kept(results, self.allows(results, marks))
        if query.kind == "rules":
            results = kept(results, self._allows_sides(results, marks))
        for name, relation, value in (*query.where, *self.significance):
            results = kept(results, RELATIONS[relation](measure(name, results, self.totals), value))
        if query.non_redundant and self.table:
            left, right = (
                Itemsets(*to_lists(results[side]), to_numpy(results[f"{side}_count"]))
                for side in SIDES["rules"]
            )
            mask, table = np.empty(results.num_rows, np.bool_), CountTable(**self.table.load(task))
            mark_improving(table, left, right, to_numpy(results["count"]), mask.view(np.uint8))
            results = kept(results, mask)
        return results

    def allows(self, results: pa.RecordBatch, marks: NDArray[Any]) -> Mask:
        """Judge itemsets, or rules by their two sides together."""
        query, baskets = self.query, self.totals.baskets
        sides = SIDES["itemsets" if "items" in results.schema.names else "rules"]
        sizes = np.add.reduce([_sizes(results, side) for side in sides])
        mask: Mask = (sizes >= query.lengths.start) & (sizes < query.lengths.stop)
        if query.support_at:
            needed = [query.count_needed(baskets, n) for n in range(sizes.max(initial=0) + 1)]
            mask &= to_numpy(results["count"]) >= np.array(needed)[sizes]
        if any(getattr(query, option) for option in (*REQUIREMENTS, "exclude")):
            found = np.bitwise_or.reduce([_marks(results, side, marks) for side in sides])
            required = sum(self.bits[option] for option in REQUIREMENTS)
            mask &= found & (required | self.bits["exclude"]) == required
        return mask

    def _allows_sides(self, rules: pa.RecordBatch, marks: NDArray[Any]) -> Mask:
        query, mask = self.query, np.ones(rules.num_rows, np.bool_)
        for side in SIDES["rules"]:
            sizes = _sizes(rules, side)
            mask &= (sizes >= getattr(query, f"min_{side}")) & (
                sizes <= getattr(query, f"max_{side}")
            )
            if getattr(query, side) or getattr(query, f"exclude_{side}"):
                required, banned = self.bits[side], self.bits[f"exclude_{side}"]
                mask &= _marks(rules, side, marks) & (required | banned) == required
        return mask


def _sizes(results: pa.RecordBatch, side: str) -> NDArray[Any]:
    return np.diff(to_lists(results[side])[0]).astype(np.int64)


def _marks(results: pa.RecordBatch, side: str, marks: NDArray[Any]) -> NDArray[Any]:
    offsets, items = to_lists(results[side])
    return np.bitwise_or.reduceat(marks[items[offsets[0] : offsets[-1]]], offsets[:-1] - offsets[0])


@dataclass(frozen=True)
class Unrelated:
    """Leaves out the itemsets that hold an item with its ancestor. `side` has `Ancestors`."""

    produce: Producer
    side: SideData

    def __call__(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        starts, ancestors = self.side.load(task).values()
        marks = np.zeros(len(starts), np.uint8)
        for batch in self.produce(batches, task):
            mask = np.empty(batch.num_rows, np.bool_)
            mark_unrelated(*to_lists(batch["items"]), starts, ancestors, marks, mask.view(np.uint8))
            yield kept(batch, mask)
