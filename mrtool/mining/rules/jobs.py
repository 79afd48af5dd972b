"""Rule generation through the shuffle, so that no task needs the counts of all itemsets.

    antecedents   joins rules to counts by their antecedent, and keeps those that are confident
    consequents   joins them by their consequent, whose count is needed for lift
    order_rules   sorts them by itemset and then mask, which is the order of `GenerateRules`

The first job is the thesis's Figure 4-5, which tries every consequent at once. It can also run in
rounds that each grow the consequents by one item, as Agrawal and Srikant's ap-genrules does. That
costs more jobs, but tries only the consequents that extend a confident one.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mrtool.engine import Groups, Job, Part, Runner, Task
from mrtool.engine.arrays import batch_of, from_numpy, to_lists, to_numpy
from mrtool.jit import Longs
from mrtool.mining.count_joins import (
    CountJoinJob,
    CountJoins,
    CountLookups,
    grow_rules,
    partition_by_serial,
)
from mrtool.mining.kernels.rules import RuleBuffers, RuleLimits
from mrtool.mining.kernels.sides import mark_confident, split_sides
from mrtool.mining.kernels.state import Itemsets
from mrtool.mining.query.result_limit import ResultLimit
from mrtool.mining.results.buffers import item_lists
from mrtool.mining.results.job import ResultPlan, stored_plan


def plan_rule_jobs(
    joins: CountJoins,
    limits: RuleLimits,
    result_limit: ResultLimit,
    runner: Runner,
    *,
    in_rounds: bool,
) -> ResultPlan:
    """Find and store the confident rules, and return the plan that reads them in order."""
    items_per_round = 1 if in_rounds else limits.max_consequent
    rules = _find_confident_rules(joins, limits, result_limit, items_per_round)
    if not rules:
        return stored_plan([])
    counted = joins.run(_JoinConsequents(joins.spec), joins.lookup_splits, rules)
    runner.discard(rules)
    ordered = joins.run(_OrderRules(len(joins.itemset_splits)), [], counted)
    runner.discard(counted)
    return stored_plan(ordered)


def _find_confident_rules(
    joins: CountJoins, limits: RuleLimits, result_limit: ResultLimit, items_per_round: int
) -> list[Part]:
    """Run `antecedents` until the consequents are as long as allowed, or a round finds no rule."""
    latest = joins.run_first(
        lambda spec: _JoinAntecedents(spec, limits, result_limit, items_per_round, earlier_rules=0)
    )
    rules = list(latest)
    consequent_length = items_per_round
    while latest and consequent_length < limits.max_consequent:
        earlier_rules = sum(part.records for part in rules)
        job = _JoinAntecedents(joins.spec, limits, result_limit, items_per_round, earlier_rules)
        latest = joins.run(job, joins.lookup_splits, latest)
        rules += latest
        consequent_length += items_per_round
    return rules


@dataclass
class _JoinAntecedents(CountJoinJob):
    """Moves up to `max_added` more items to each consequent, and keeps the confident rules."""

    limits: RuleLimits
    result_limit: ResultLimit
    max_added: int
    earlier_rules: int
    """How many the earlier rounds found. It is 0 in the first, whose input is itemsets."""
    name = "antecedents"

    def lookups(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[CountLookups]:
        rules = self.first_round_rules(batches, task) if self.earlier_rules == 0 else batches
        return grow_rules(rules, self.max_added, task)

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        for records, positions, antecedents in self.join(groups, task):
            counts = to_numpy(records["count"])[positions]
            is_confident = np.empty(len(positions), np.bool_)
            mark_confident(self.limits, counts, antecedents["count"], is_confident.view(np.uint8))
            rules = records.take(from_numpy(positions[is_confident]))
            task.counters["RULES"] += rules.num_rows
            antecedent_counts = from_numpy(antecedents["count"][is_confident])
            yield rules.append_column("antecedent_count", antecedent_counts)

    def check(self, counters: Mapping[str, int]) -> None:
        self.result_limit.check(self.earlier_rules + counters.get("RULES", 0))


class _JoinConsequents(CountJoinJob):
    """Adds each rule's `consequent_count`."""

    name = "consequents"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        for batch in super().map(batches, task):
            if "antecedent_count" in batch.schema.names:
                yield batch
            else:
                # The itemsets need the rules' schema. The values in this column are never read.
                before_key = batch.num_columns - 1
                yield batch.add_column(before_key, "antecedent_count", batch["count"])

    def lookups(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[CountLookups]:
        for rules in batches:
            yield CountLookups(rules, side_masks=to_numpy(rules["consequent_mask"]))

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        for records, positions, consequents in self.join(groups, task):
            rules = records.take(from_numpy(positions))
            yield rules.append_column("consequent_count", from_numpy(consequents["count"]))


@dataclass
class _OrderRules(Job):
    """Sorts the rules, and writes them as results."""

    itemset_splits: int
    key = ("serial", "consequent_mask")
    name = "order_rules"

    def partition(self, batch: pa.RecordBatch, reducers: int) -> Longs:
        return partition_by_serial(batch, self.itemset_splits, reducers)

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        for grouped in groups:
            yield _to_results(grouped.records)


def _to_results(rules: pa.RecordBatch) -> pa.RecordBatch:
    """Return the rules with a list of items for each side, in place of an itemset and a mask."""
    offsets, items = to_lists(rules["items"])
    capacity = offsets[-1] - offsets[0] + 1
    no_counts = np.empty(0, np.int64)
    antecedents = Itemsets(np.empty_like(offsets), np.empty(capacity, np.int32), no_counts)
    consequents = Itemsets(np.empty_like(offsets), np.empty(capacity, np.int32), no_counts)
    masks = to_numpy(rules["consequent_mask"])
    split_sides(offsets, items, masks, RuleBuffers(antecedents, consequents, no_counts))
    return batch_of(
        antecedent=item_lists(antecedents, rules.num_rows),
        consequent=item_lists(consequents, rules.num_rows),
        count=rules["count"],
        antecedent_count=rules["antecedent_count"],
        consequent_count=rules["consequent_count"],
    )
