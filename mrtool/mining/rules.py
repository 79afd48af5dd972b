"""Rule extraction: the counts of all itemsets go to every task as side data."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pyarrow as pa

from mrtool.engine import JobResult, Part, Runner, SideData, Task
from mrtool.engine.arrays import batch_of
from mrtool.engine.settings import format_size
from mrtool.errors import LimitError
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
from mrtool.mining.report import Producer

_TABLE_BYTES_PER_ITEMSET = 32
_MOST_ITEMSETS = 2**30 - 1
_SPLIT_BYTES = 1 << 19


def rule_limits(query: Query, baskets: int) -> RuleLimits:
    """The confidence as integers whose products fit in 64 bits.

    No confidence has a denominator above `baskets`, so none lies between the threshold and the
    nearest fraction that has none. If that fraction is below, a rule must exceed it.
    """
    nearest: Fraction = query.confidence.limit_denominator(baskets)
    max_consequent = min(query.max_consequent or LONGEST, LONGEST)
    margin = int(nearest < query.confidence)
    return RuleLimits(nearest.numerator, nearest.denominator, margin, max_consequent)


def check_table_size(itemsets: int, memory_bytes: int) -> None:
    """Refuse to make rules from more itemsets than the table of their counts has room for."""
    most = min(_MOST_ITEMSETS, memory_bytes * 3 // 4 // _TABLE_BYTES_PER_ITEMSET)
    if itemsets > most:
        raise LimitError(
            f"--memory {format_size(memory_bytes)} has room for the rules of {most:,} itemsets, "
            "and there are more; raise --support or --memory, or set --max-length"
        )


def plan_rules(
    itemsets: JobResult, items: int, limits: RuleLimits, runner: Runner
) -> tuple[Producer, list[Part]]:
    """Tabulate the itemsets, and return the map function and splits that find their rules."""
    total = sum(part.records for part in itemsets.parts())
    slots = np.empty(total * _TABLE_BYTES_PER_ITEMSET // 8 + 2, np.int64)
    table = CountTable(np.empty(items, np.int64), slots)
    for seed in itertools.count():  # a second is needed once in 2^65 / total^2 runs
        slots[:] = 0
        draw_keys(seed, table.item_keys)
        if not any(
            fill_table(table, itemsets_of(batch), np.empty(batch.num_rows, np.int64))
            for batch in itemsets.batches()
        ):
            break
    splits = [split for part in itemsets.parts() for split in part.cut(_SPLIT_BYTES)]
    return _ExtractRules(runner.share(**table._asdict()), limits), splits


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
