"""Rule generation with the counts of all itemsets in a table. See `kernels.rules`."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pyarrow as pa

from mrtool.engine import SideData, Task
from mrtool.engine.arrays import batch_of
from mrtool.mining.kernels.count_table import CountTable
from mrtool.mining.kernels.rules import (
    ITEMSET,
    RULE_CURSOR_FIELDS,
    RuleBuffers,
    RuleLimits,
    generate_rules,
)
from mrtool.mining.kernels.state import MAX_ITEMSET_LENGTH
from mrtool.mining.results.buffers import as_itemsets, empty_itemsets, item_lists
from mrtool.options.query import QueryOptions


def rule_limits(query: QueryOptions, baskets: int) -> RuleLimits:
    """Return the minimum confidence, exactly, as integers whose products fit in 64 bits.

    No rule's confidence has a denominator above `baskets`. So the threshold can be replaced by the
    nearest fraction with such a denominator, as no confidence lies between the two. If that
    fraction is the lower, a rule must exceed it: of 10 baskets, "at least 0.501" is "above 1/2".
    """
    nearest: Fraction = query.confidence.limit_denominator(baskets)
    return RuleLimits(
        numerator=nearest.numerator,
        denominator=nearest.denominator,
        margin=1 if nearest < query.confidence else 0,
        max_consequent=min(query.max_consequent, MAX_ITEMSET_LENGTH),
    )


@dataclass(frozen=True)
class GenerateRules:
    """A map function from itemsets to their confident rules."""

    table: SideData
    limits: RuleLimits
    constraints: SideData
    """Its array `may_be_consequent` has, by name index, 1 if the item may be one and else 0."""

    def __call__(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        table = CountTable(**self.table.load(task))
        may_be_consequent = self.constraints.load(task)["may_be_consequent"]
        for batch in batches:
            itemsets = as_itemsets(batch)
            cursor = np.zeros(RULE_CURSOR_FIELDS, np.int64)
            while cursor[ITEMSET] < batch.num_rows:
                out = _allocate_rules(task.memory_bytes)
                found = generate_rules(table, self.limits, may_be_consequent, itemsets, cursor, out)
                if found:
                    yield batch_of(
                        antecedent=item_lists(out.antecedents, found),
                        consequent=item_lists(out.consequents, found),
                        count=out.counts[:found],
                        antecedent_count=out.antecedents.counts[:found],
                        consequent_count=out.consequents.counts[:found],
                    )


def _allocate_rules(task_bytes: int) -> RuleBuffers:
    antecedents = empty_itemsets(task_bytes)
    consequents = empty_itemsets(task_bytes)
    return RuleBuffers(antecedents, consequents, counts=np.empty_like(antecedents.counts))
