"""Rule extraction. If they fit, the counts of all itemsets go to every task as side data."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pyarrow as pa

from mrtool.engine import Part, Runner, SideData, Task
from mrtool.engine.arrays import batch_of
from mrtool.mining.buffers import empty_itemsets, item_lists, itemsets_of
from mrtool.mining.kernels.rules import (
    ITEMSET,
    CountTable,
    RuleLimits,
    Rules,
    draw_keys,
    extract_rules,
    fill_table,
)
from mrtool.mining.kernels.state import LONGEST
from mrtool.mining.query import Query
from mrtool.mining.report import Plan, stored_plan
from mrtool.mining.rule_jobs import plan_rule_jobs

_TABLE_BYTES_PER_ITEMSET = 32
_MOST_ITEMSETS = 2**30 - 1


def _rule_limits(query: Query, baskets: int) -> RuleLimits:
    """The confidence as integers whose products fit in 64 bits.

    No confidence has a denominator above `baskets`, so none lies between the threshold and the
    nearest fraction that has none. If that fraction is below, a rule must exceed it.
    """
    nearest: Fraction = query.confidence.limit_denominator(baskets)
    max_consequent = min(query.max_consequent or LONGEST, LONGEST)
    margin = int(nearest < query.confidence)
    return RuleLimits(nearest.numerator, nearest.denominator, margin, max_consequent)


def plan_rules(
    itemsets: list[Part], items: int, query: Query, baskets: int, runner: Runner
) -> Plan:
    """Choose between the table and the shuffle. They give the same rules in the same order."""
    limits, total = _rule_limits(query, baskets), sum(part.records for part in itemsets)
    room = min(_MOST_ITEMSETS, runner.settings.memory_bytes // 2 // _TABLE_BYTES_PER_ITEMSET)
    if query.algorithm == "mrapriori" or total > room:
        in_rounds = query.algorithm != "mrapriori"
        return plan_rule_jobs(itemsets, items, query, limits, runner, in_rounds=in_rounds)
    slots = np.empty(total * _TABLE_BYTES_PER_ITEMSET // 8 + 2, np.int64)
    table = CountTable(np.empty(items, np.int64), slots)
    for seed in itertools.count():  # a second is needed once in 2^65 / total^2 runs
        slots[:] = 0
        draw_keys(seed, table.item_keys)
        if not any(
            fill_table(table, itemsets_of(batch), np.empty(batch.num_rows, np.int64))
            for part in itemsets
            for batch in part.batches(runner.files)
        ):
            break
    extract = _ExtractRules(runner.share(**table._asdict()), limits)
    return Plan(extract, stored_plan(itemsets).splits)


@dataclass
class _ExtractRules:
    table: SideData
    limits: RuleLimits

    def __call__(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        table = CountTable(**self.table.load(task))
        for batch in batches:
            itemsets, cursor = itemsets_of(batch), np.zeros(2, np.int64)
            while cursor[ITEMSET] < batch.num_rows:
                left, right = empty_itemsets(task.memory_bytes), empty_itemsets(task.memory_bytes)
                out = Rules(left, right, np.empty_like(left.counts))
                if found := extract_rules(table, self.limits, itemsets, cursor, out):
                    yield batch_of(
                        antecedent=item_lists(left, found),
                        consequent=item_lists(right, found),
                        count=out.counts[:found],
                        antecedent_count=left.counts[:found],
                        consequent_count=right.counts[:found],
                    )
