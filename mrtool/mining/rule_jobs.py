"""Rule extraction through the shuffle, so that no task needs the counts of all itemsets.

This is the thesis's Figure 4-5. Each itemset is sent once under its own key, and once for each
of its rules under the key of the left side. A group's first record then has the count that the
others divide by. A second such join brings the right side's count, which lift needs, and a sort
puts the rules in the order that `rules` gives them.

The thesis tries every right side at once. Growing them by one item a round costs more jobs, but
tries only those whose smaller ones were confident.
"""

import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from mrtool.engine import Groups, Job, JobResult, Part, Runner, Task
from mrtool.engine.arrays import batch_of, from_lists, from_numpy, to_lists, to_numpy
from mrtool.mining.buffers import batch_capacity, item_lists
from mrtool.mining.kernels.rules import ITEMSET, RuleLimits, Rules, draw_keys
from mrtool.mining.kernels.sides import grow_consequents, key_sides, mark_confident, split_sides
from mrtool.mining.kernels.state import Itemsets
from mrtool.mining.query import Query
from mrtool.mining.ranges import reducers_for
from mrtool.mining.report import Plan, stored_plan
from mrtool.native import Longs

_RECORD_BYTES = 64


def plan_rule_jobs(
    itemsets: list[Part],
    items: int,
    query: Query,
    limits: RuleLimits,
    runner: Runner,
    *,
    in_rounds: bool,
) -> Plan:
    """Find the rules and store them in order."""
    counts = _cut(itemsets, runner)
    step = 1 if in_rounds else limits.max_consequent

    def run(job: Job, own: list[Part], others: list[Part]) -> JobResult:
        records = sum(part.records for part in [*own, *others])
        job.reducers = reducers_for(records * _RECORD_BYTES, runner.settings)
        return runner.run(job, [*own, *others])

    for seed in itertools.count():  # as for the table, a second is hardly ever needed
        first = _JoinAntecedents(len(counts), items, seed, query, limits, step)
        result = run(first, counts, counts)
        if not result.counters.get("EQUAL_KEYS"):
            break
    rules = latest = result.parts()
    for _ in range(step, limits.max_consequent):
        if latest:
            job = replace(first, earlier=sum(part.records for part in rules))
            latest = run(job, counts, _cut(latest, runner)).parts()
            rules = rules + latest
    if not rules:
        return stored_plan([])
    counted = run(_JoinConsequents(len(counts), items, seed), counts, _cut(rules, runner)).parts()
    runner.discard(rules)
    ordered = run(_OrderRules(len(counts)), [], _cut(counted, runner)).parts()
    runner.discard(counted)
    return stored_plan(ordered)


def _cut(parts: list[Part], runner: Runner) -> list[Part]:
    """Few splits, since every one leaves at least a run for each reducer."""
    size_bytes = max(runner.settings.split_bytes // 8, sum(p.size_bytes for p in parts) // 32)
    return [split for part in parts for split in part.cut(size_bytes)]


@dataclass
class _JoinCounts(Job):
    """Looks up the count of one side of each rule. The first `own_splits` are the itemsets."""

    own_splits: int
    items: int
    seed: int
    key = ("side",)
    streams_groups = True

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        item_keys = np.empty(self.items, np.int64)
        draw_keys(self.seed, item_keys)
        asked: Iterator[tuple[pa.RecordBatch, Longs]]
        if task.index < self.own_splits:
            asked = ((batch, np.full(batch.num_rows, -1)) for batch in _as_rules(batches, task))
        else:
            asked = self.sides(batches, task)
        for batch, masks in asked:
            keys = np.empty(batch.num_rows, np.int64)
            key_sides(*to_lists(batch["items"]), masks, item_keys, keys)
            if task.index < self.own_splits:
                nothing = from_lists(np.zeros(len(keys) + 1, np.int32), np.empty(0, np.int32))
                batch = _with(batch, "items", nothing)
            yield batch.append_column("side", from_numpy(keys))

    def sides(
        self, batches: Iterator[pa.RecordBatch], task: Task
    ) -> Iterator[tuple[pa.RecordBatch, Longs]]:
        """Rules, with masks of the side to look up."""
        return ((rules, to_numpy(rules["right"])) for rules in batches)

    def joined(
        self, groups: Iterator[Groups], task: Task
    ) -> Iterator[tuple[pa.RecordBatch, Longs, Longs]]:
        """Batches, with the positions of their rules and the counts of those rules' sides."""
        carried = None
        for some in groups:
            is_rule = to_numpy(some.records["right"]) != 0
            own = to_numpy(some.records["count"])[some.starts[:-1]]
            if carried is not None:
                own[0] = carried
            expected = len(some) - (carried is not None)
            carried = own[-1] if some.continues else None
            positions = np.flatnonzero(is_rule)
            task.counters["EQUAL_KEYS"] += len(is_rule) - len(positions) - expected
            counts = np.repeat(own, np.diff(some.starts))[positions]
            yield some.records.drop_columns(["side"]), positions, counts


@dataclass
class _JoinAntecedents(_JoinCounts):
    """Moves up to `step` more items to the right, and keeps the rules that are confident."""

    query: Query
    limits: RuleLimits
    step: int
    earlier: int = 0
    name = "antecedents"

    def sides(
        self, batches: Iterator[pa.RecordBatch], task: Task
    ) -> Iterator[tuple[pa.RecordBatch, Longs]]:
        for batch in batches if self.earlier else _as_rules(batches, task):
            offsets, cursor = to_lists(batch["items"])[0], np.zeros(2, np.int64)
            while cursor[ITEMSET] < batch.num_rows:
                parents, grown = np.empty((2, batch_capacity(task.memory_bytes)), np.int64)
                masks = to_numpy(batch["right"])
                found = grow_consequents(offsets, masks, self.step, cursor, parents, grown)
                rules = batch.take(from_numpy(parents[:found]))
                yield _with(rules, "right", from_numpy(grown[:found])), ~grown[:found]
                task.progress()

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        for records, positions, counts in self.joined(groups, task):
            marks = np.empty(len(counts), np.bool_)
            both = to_numpy(records["count"])[positions]
            mark_confident(self.limits, both, counts, marks.view(np.uint8))
            rules = records.take(from_numpy(positions[marks]))
            task.counters["RULES"] += rules.num_rows
            yield _with(rules, "antecedent_count", from_numpy(counts[marks]))

    def check(self, counters: Mapping[str, int]) -> None:
        self.query.check_total("rules", self.earlier + counters.get("RULES", 0))


class _JoinConsequents(_JoinCounts):
    name = "consequents"

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        for records, positions, counts in self.joined(groups, task):
            rules = records.take(from_numpy(positions))
            yield rules.append_column("consequent_count", from_numpy(counts))


@dataclass
class _OrderRules(Job):
    itemset_splits: int
    key = ("serial", "right")
    name = "order_rules"

    def partition(self, batch: pa.RecordBatch, reducers: int) -> Longs:
        split: Longs = (to_numpy(batch["serial"]) >> 32) - self.itemset_splits
        return split * reducers // self.itemset_splits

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
                **{name: rules[name] for name in ("count", "antecedent_count", "consequent_count")},
            )


def _as_rules(itemsets: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
    """Itemsets as rules with nothing on the right, numbered so that their order can be restored."""
    serial = task.index << 32
    for batch in itemsets:
        zeros = np.zeros(batch.num_rows, np.int64)
        serials = np.arange(serial, serial := serial + batch.num_rows)
        yield batch_of(
            items=batch["items"],
            count=batch["count"],
            right=zeros,
            antecedent_count=zeros,
            serial=serials,
        )


def _with(batch: pa.RecordBatch, name: str, column: pa.Array) -> pa.RecordBatch:
    return batch.set_column(batch.schema.get_field_index(name), name, column)
