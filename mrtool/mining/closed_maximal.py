"""Picking the closed, maximal or generator itemsets out of all frequent ones.

A closed itemset has no superset of equal support, a maximal one has no frequent superset, and a
generator has no subset of equal support. It is enough to compare each itemset with its subsets of
one item less. If {a, b} is frequent, then {a} is not maximal. If the two also have the same count,
then {a} is not closed and {a, b} is not a generator.

The job `subsets` makes those comparisons through the shuffle, and `survivors` removes the itemsets
that failed one. Generators need neither job if all counts fit in a table.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mrtool.engine import Groups, Job, Part, Runner, SideData, Task
from mrtool.engine.arrays import batch_of, from_numpy, to_numpy
from mrtool.jit import Longs
from mrtool.mining.count_joins import (
    CountJoinJob,
    CountJoins,
    CountLookups,
    as_rules,
    clear_items,
    grow_rules,
    partition_by_serial,
)
from mrtool.mining.kernels.count_table import CountTable
from mrtool.mining.kernels.rules import mark_generators
from mrtool.mining.results.buffers import as_itemsets
from mrtool.mining.results.filters import filter_batch
from mrtool.mining.results.job import ResultPlan, in_small_batches, stored_plan
from mrtool.mining.rules.count_table import share_count_table


def plan_condensed(
    target: str,
    itemsets: list[Part],
    subsets: list[Part],
    item_count: int,
    baskets: int,
    runner: Runner,
) -> ResultPlan:
    """Return the plan of those `itemsets` that are "closed", "maximal" or "generators", in order.

    Any of their subsets that are not among them must be in `subsets`.
    """
    if target == "generators":
        table = share_count_table(itemsets + subsets, item_count, runner)
        if table is not None:
            return ResultPlan(_KeepGenerators(table, baskets), stored_plan(itemsets).splits)
    joins = CountJoins(itemsets, subsets, item_count, runner)
    rejected = joins.run_first(lambda spec: _CompareWithSubsets(spec, target))
    job = _DropRejected(len(joins.itemset_splits), target, baskets)
    return stored_plan(joins.run(job, joins.itemset_splits, rejected))


@dataclass(frozen=True)
class _KeepGenerators:
    """A map function that keeps the generators, with the counts of all itemsets in a table."""

    table: SideData
    baskets: int

    def __call__(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        table = CountTable(**self.table.load(task))
        for batch in in_small_batches(batches, task):
            is_generator = np.empty(batch.num_rows, np.bool_)
            mark_generators(table, self.baskets, as_itemsets(batch), is_generator.view(np.uint8))
            yield filter_batch(batch, is_generator)


@dataclass
class _CompareWithSubsets(CountJoinJob):
    """Writes the serial numbers of the itemsets that are not of the target's kind.

    The subsets of one item less are the antecedents of the rules with a single consequent.
    """

    target: str
    name = "subsets"
    keeps_items = False

    def lookups(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[CountLookups]:
        return grow_rules(self.first_round_rules(batches, task), max_added=1, task=task)

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        for records, positions, subsets in self.join(groups, task, ("count", "serial")):
            if self.target == "generators":
                rejected = to_numpy(records["serial"])[positions]
            else:
                rejected = subsets["serial"]
            if self.target != "maximal":
                has_equal_count = subsets["count"] == to_numpy(records["count"])[positions]
                rejected = rejected[has_equal_count]
            yield batch_of(serial=np.unique(rejected))


@dataclass
class _DropRejected(Job):
    """Writes, in order, the itemsets that no rejection shares a serial number with.

    The first `itemset_splits` splits are the itemsets, and the others are the rejections.
    """

    itemset_splits: int
    target: str
    baskets: int
    key = ("serial",)
    name = "survivors"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        if task.index < self.itemset_splits:
            for itemsets in as_rules(batches, task.index):
                yield itemsets.select(["serial", "count", "items"])
        else:
            for rejected in batches:
                no_counts = np.zeros(rejected.num_rows, np.int64)
                yield clear_items(batch_of(serial=rejected["serial"], count=no_counts))

    def partition(self, batch: pa.RecordBatch, reducers: int) -> Longs:
        return partition_by_serial(batch, self.itemset_splits, reducers)

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        for grouped in groups:
            is_alone = np.diff(grouped.starts) == 1
            survivors = grouped.starts[:-1][is_alone]
            if self.target == "generators":
                # An itemset that is in every basket has the same support as the empty set.
                counts = to_numpy(grouped.records["count"])[survivors]
                survivors = survivors[counts != self.baskets]
            yield grouped.records.select(["items", "count"]).take(from_numpy(survivors))
