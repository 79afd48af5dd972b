"""Rule extraction through the shuffle, so that no task needs the counts of all itemsets.

This is the thesis's Figure 4-5, which joins rules to counts by their left side. A second join
brings the right side's count, which lift needs, and a sort puts the rules in the order that
`rules` gives them.

The thesis tries every right side at once. Growing them by one item a round costs more jobs, but
tries only those whose smaller ones were confident.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mrtool.engine import Groups, Job, Runner, Task
from mrtool.engine.arrays import batch_of, from_numpy, to_lists, to_numpy
from mrtool.jit import Longs
from mrtool.mining.count_joins import JoinCounts, Joins, as_rules, grown, run_of_serials
from mrtool.mining.kernels.rules import RuleLimits, Rules
from mrtool.mining.kernels.sides import mark_confident, split_sides
from mrtool.mining.kernels.state import Itemsets
from mrtool.mining.query.spec import ResultLimit
from mrtool.mining.results.buffers import item_lists
from mrtool.mining.results.job import ResultPlan, stored_plan

_LEFT_COUNT = "antecedent_count"


def plan_rule_jobs(
    joins: Joins, limits: RuleLimits, ceiling: ResultLimit, runner: Runner, *, in_rounds: bool
) -> ResultPlan:
    """Find the rules and store them in order."""
    step = 1 if in_rounds else limits.max_consequent
    rules = latest = joins.run_first(lambda: _JoinAntecedents(joins.keys, limits, ceiling, step, 0))
    for _ in range(step, limits.max_consequent):
        if latest:
            earlier = sum(part.records for part in rules)
            job = _JoinAntecedents(joins.keys, limits, ceiling, step, earlier)
            latest = joins.run(job, joins.known, latest)
            rules = rules + latest
    if not rules:
        return stored_plan([])
    counted = joins.run(_JoinConsequents(joins.keys), joins.known, rules)
    runner.discard(rules)
    ordered = joins.run(_OrderRules(len(joins.subjects)), [], counted)
    runner.discard(counted)
    return stored_plan(ordered)


@dataclass
class _JoinAntecedents(JoinCounts):
    """Moves up to `step` more items to the right, and keeps the rules that are confident."""

    limits: RuleLimits
    ceiling: ResultLimit
    step: int
    earlier: int
    name = "antecedents"

    def sides(
        self, batches: Iterator[pa.RecordBatch], task: Task
    ) -> Iterator[tuple[pa.RecordBatch, Longs]]:
        split = task.index - self.keys.own_splits
        return grown(batches if self.earlier else as_rules(batches, split), self.step, task)

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        for records, positions, left in self.joined(groups, task):
            marks = np.empty(len(positions), np.bool_)
            both = to_numpy(records["count"])[positions]
            mark_confident(self.limits, both, left["count"], marks.view(np.uint8))
            rules = records.take(from_numpy(positions[marks]))
            task.counters["RULES"] += rules.num_rows
            yield rules.append_column(_LEFT_COUNT, from_numpy(left["count"][marks]))

    def check(self, counters: Mapping[str, int]) -> None:
        self.ceiling.check(self.earlier + counters.get("RULES", 0))


class _JoinConsequents(JoinCounts):
    name = "consequents"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        for batch in super().map(batches, task):
            is_rule = _LEFT_COUNT in batch.schema.names
            yield batch if is_rule else batch.add_column(4, _LEFT_COUNT, batch["count"])

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        for records, positions, right in self.joined(groups, task):
            rules = records.take(from_numpy(positions))
            yield rules.append_column("consequent_count", from_numpy(right["count"]))


@dataclass
class _OrderRules(Job):
    itemset_splits: int
    key = ("serial", "right")
    name = "order_rules"

    def partition(self, batch: pa.RecordBatch, reducers: int) -> Longs:
        return run_of_serials(batch, self.itemset_splits, reducers)

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        for some in groups:
            rules = some.records
            offsets, items = to_lists(rules["items"])
            counts, room = to_numpy(rules["count"]), offsets[-1] - offsets[0] + 1
            left, right = (
                Itemsets(np.empty_like(offsets), np.empty(room, np.int32), counts) for _ in range(2)
            )
            split_sides(offsets, items, to_numpy(rules["right"]), Rules(left, right, counts))
            yield batch_of(
                antecedent=item_lists(left, rules.num_rows),
                consequent=item_lists(right, rules.num_rows),
                **{name: rules[name] for name in ("count", _LEFT_COUNT, "consequent_count")},
            )
