"""Picking the closed, maximal or generator itemsets out of all, by their subsets of one item less.

An itemset is not maximal if it is such a subset of another. If the two have the same count, the
smaller is not closed and the larger is not a generator.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mrtool.engine import Groups, Job, Part, Runner, SideData, Task
from mrtool.engine.arrays import batch_of, from_numpy, to_numpy
from mrtool.jit import Longs
from mrtool.mining.count_joins import (
    JoinCounts,
    Joins,
    as_rules,
    grown,
    run_of_serials,
    without_items,
)
from mrtool.mining.kernels.rules import CountTable, mark_generators
from mrtool.mining.results.buffers import itemsets_of
from mrtool.mining.results.filters import kept
from mrtool.mining.results.job import ResultPlan, in_small_batches, stored_plan
from mrtool.mining.rules.count_table import share_table


def condense(
    target: str, itemsets: list[Part], subsets: list[Part], items: int, baskets: int, runner: Runner
) -> ResultPlan:
    """Keep the order of `itemsets`. Any of their subsets that they lack must be in `subsets`."""
    if target == "generators" and (table := share_table(itemsets + subsets, items, runner)):
        return ResultPlan(_Generators(table, baskets), stored_plan(itemsets).splits)
    joins = Joins(itemsets, subsets, items, runner)
    refuted = joins.run_first(lambda: _Refute(joins.keys, target))
    survive = _Survivors(len(joins.subjects), baskets if target == "generators" else -1)
    return stored_plan(joins.run(survive, joins.subjects, refuted))


@dataclass(frozen=True)
class _Generators:
    table: SideData
    baskets: int

    def __call__(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        table = CountTable(**self.table.load(task))
        for batch in in_small_batches(batches, task):
            mask = np.empty(batch.num_rows, np.bool_)
            mark_generators(table, self.baskets, itemsets_of(batch), mask.view(np.uint8))
            yield kept(batch, mask)


@dataclass
class _Refute(JoinCounts):
    """Gives the serial numbers of the itemsets that fail."""

    target: str
    name = "subsets"
    keeps_items = False

    def sides(
        self, batches: Iterator[pa.RecordBatch], task: Task
    ) -> Iterator[tuple[pa.RecordBatch, Longs]]:
        return grown(as_rules(batches, task.index - self.keys.own_splits), 1, task)

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        for records, positions, own in self.joined(groups, task, ("count", "serial")):
            larger = to_numpy(records["serial"])[positions]
            serials = larger if self.target == "generators" else own["serial"]
            if self.target != "maximal":
                serials = serials[own["count"] == to_numpy(records["count"])[positions]]
            yield batch_of(serial=np.unique(serials))


@dataclass
class _Survivors(Job):
    """Its first splits are the itemsets, and the others have serial numbers to leave out."""

    itemset_splits: int
    count_of_nothing: int
    """The empty set is in every basket, so no generator is."""
    key = ("serial",)
    name = "survivors"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        if task.index < self.itemset_splits:
            return (
                one.select(["serial", "count", "items"]) for one in as_rules(batches, task.index)
            )
        return (
            without_items(batch_of(serial=one["serial"], count=np.zeros(one.num_rows, np.int64)))
            for one in batches
        )

    def partition(self, batch: pa.RecordBatch, reducers: int) -> Longs:
        return run_of_serials(batch, self.itemset_splits, reducers)

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        for some in groups:
            alone = some.starts[:-1][np.diff(some.starts) == 1]
            alone = alone[to_numpy(some.records["count"])[alone] != self.count_of_nothing]
            yield some.records.select(["items", "count"]).take(from_numpy(alone))
