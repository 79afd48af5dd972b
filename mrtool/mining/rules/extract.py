"""Rule extraction, with the counts of all itemsets in a table."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pyarrow as pa

from mrtool.engine import SideData, Task
from mrtool.engine.arrays import batch_of
from mrtool.mining.kernels.rules import ITEMSET, CountTable, RuleLimits, Rules, extract_rules
from mrtool.mining.kernels.state import LONGEST
from mrtool.mining.results.buffers import empty_itemsets, item_lists, itemsets_of
from mrtool.options.query import QueryOptions


def rule_limits(query: QueryOptions, baskets: int) -> RuleLimits:
    """The confidence as integers whose products fit in 64 bits.

    No confidence has a denominator above `baskets`, so none lies between the threshold and the
    nearest fraction that has none. If that fraction is below, a rule must exceed it.
    """
    nearest: Fraction = query.confidence.limit_denominator(baskets)
    margin = int(nearest < query.confidence)
    max_consequent = min(query.max_consequent, LONGEST)
    return RuleLimits(nearest.numerator, nearest.denominator, margin, max_consequent)


@dataclass(frozen=True)
class ExtractRules:
    """A map function from itemsets to rules."""

    table: SideData
    limits: RuleLimits
    side: SideData
    """Has `may_follow`: by label, whether an item may be on the right."""

    def __call__(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        table, may_follow = CountTable(**self.table.load(task)), self.side.load(task)["may_follow"]
        for batch in batches:
            itemsets, cursor = itemsets_of(batch), np.zeros(2, np.int64)
            while cursor[ITEMSET] < batch.num_rows:
                left, right = empty_itemsets(task.memory_bytes), empty_itemsets(task.memory_bytes)
                out = Rules(left, right, np.empty_like(left.counts))
                if found := extract_rules(table, self.limits, may_follow, itemsets, cursor, out):
                    yield batch_of(
                        antecedent=item_lists(left, found),
                        consequent=item_lists(right, found),
                        count=out.counts[:found],
                        antecedent_count=left.counts[:found],
                        consequent_count=right.counts[:found],
                    )
