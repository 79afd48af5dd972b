"""The filters that decide which itemsets and rules are reported.

They check every length, item constraint and condition of a query, even those that the search or
rule extraction has already used. So pruning in those steps only ever saves time.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.engine import SideData, Task
from mrtool.engine.arrays import Array, from_numpy, to_lists, to_numpy
from mrtool.jit import Floats, Longs
from mrtool.mining.fisher import log_fisher_p
from mrtool.mining.kernels.baskets import mark_unrelated
from mrtool.mining.kernels.count_table import CountTable
from mrtool.mining.kernels.rules import mark_non_redundant
from mrtool.mining.kernels.state import Itemsets
from mrtool.mining.measures import (
    SIDES,
    VALUE_MEASURES,
    BasketTotals,
    compute_measure,
    contingency_table,
)
from mrtool.mining.query.constraints import ConstraintBits
from mrtool.mining.query.taxonomy import Ancestors
from mrtool.mining.results.job import Producer
from mrtool.options.conditions import RELATIONS, Condition
from mrtool.options.query import QueryOptions

Mask: TypeAlias = NDArray[np.bool_]


def filter_batch(batch: pa.RecordBatch, mask: Mask) -> pa.RecordBatch:
    """Return the rows of a batch for which the mask is true."""
    if mask.all():
        return batch
    return batch.take(from_numpy(np.flatnonzero(mask)))


def apply_conditions(
    results: pa.RecordBatch, conditions: Iterable[Condition], totals: BasketTotals
) -> pa.RecordBatch:
    """Return the results that meet all of the conditions, which an undefined value never does."""
    for condition in conditions:
        values = compute_measure(condition.measure, results, totals)
        results = filter_batch(results, RELATIONS[condition.relation](values, condition.value))
    return results


@dataclass(frozen=True)
class ResultFilter:
    """A function that keeps the results of a batch that satisfy a query. It runs in the workers."""

    query: QueryOptions
    totals: BasketTotals
    item_data: SideData
    """It has `item_masks`, the bit masks of `ItemConstraints`, by name index."""
    bits: ConstraintBits
    log_max_p: Floats | None = None
    """For `--significant`, the logarithm of the critical value of a rule of each length."""
    count_table: SideData | None = None
    """The `CountTable` of all itemsets, which `--non-redundant` needs."""

    def __call__(self, results: pa.RecordBatch, task: Task) -> pa.RecordBatch:
        results = self.select(results, self.item_data.load(task)["item_masks"])
        if self.query.non_redundant and self.count_table is not None:
            table = CountTable(**self.count_table.load(task))
            results = filter_batch(results, _is_non_redundant(results, table))
        return results

    def select(self, results: pa.RecordBatch, item_masks: Longs) -> pa.RecordBatch:
        """Return the results that pass every test which needs no other result's count."""
        query = self.query
        results = filter_batch(results, self._allows_itemsets(results, item_masks))
        if query.kind == "rules":
            results = filter_batch(results, self._allows_sides(results, item_masks))
        # Values take long to find, so `mining.value` applies their conditions to what is left.
        conditions = [one for one in query.where if one.measure not in VALUE_MEASURES]
        results = apply_conditions(results, conditions, self.totals)
        if self.log_max_p is not None:
            results = filter_batch(results, _is_significant(results, self.totals, self.log_max_p))
        return results

    def _allows_itemsets(self, results: pa.RecordBatch, item_masks: Longs) -> Mask:
        """Return whether each itemset has an allowed length, count and items.

        In a batch of rules, a rule's itemset is its two sides together.
        """
        query = self.query
        sides = SIDES["itemsets" if "items" in results.schema.names else "rules"]
        lengths = np.add.reduce([_lengths(results, side) for side in sides])
        is_allowed: Mask = (lengths >= query.lengths.start) & (lengths < query.lengths.stop)
        if query.support_at:
            min_count_by_length = [
                query.count_needed(self.totals.baskets, length)
                for length in range(lengths.max(initial=0) + 1)
            ]
            is_allowed &= to_numpy(results["count"]) >= np.array(min_count_by_length)[lengths]
        if self.bits.required or query.exclude:
            masks = np.bitwise_or.reduce([_side_masks(results, side, item_masks) for side in sides])
            is_allowed &= _satisfies(masks, self.bits.required, self.bits.exclude)
        return is_allowed

    def _allows_sides(self, rules: pa.RecordBatch, item_masks: Longs) -> Mask:
        """Return whether each side of each rule has an allowed length and items."""
        query = self.query
        lengths = _lengths(rules, "antecedent")
        is_allowed: Mask = (lengths >= query.min_antecedent) & (lengths <= query.max_antecedent)
        if query.antecedent or query.exclude_antecedent or query.is_next:
            masks = _side_masks(rules, "antecedent", item_masks)
            is_allowed &= _satisfies(masks, self.bits.antecedent, self.bits.exclude_antecedent)

        lengths = _lengths(rules, "consequent")
        is_allowed &= (lengths >= query.min_consequent) & (lengths <= query.max_consequent)
        if query.consequent or query.exclude_consequent or query.is_next:
            masks = _side_masks(rules, "consequent", item_masks)
            is_allowed &= _satisfies(masks, self.bits.consequent, self.bits.exclude_consequent)
        return is_allowed


def _lengths(results: pa.RecordBatch, side: str) -> Longs:
    offsets, _ = to_lists(results[side])
    return np.diff(offsets).astype(np.int64)


def _side_masks(results: pa.RecordBatch, side: str, item_masks: Longs) -> Longs:
    """Return, for each result, the OR of the masks of the items on one side, which is not empty."""
    offsets, items = to_lists(results[side])
    masks = item_masks[items[offsets[0] : offsets[-1]]]
    return np.bitwise_or.reduceat(masks, offsets[:-1] - offsets[0])


def _satisfies(masks: Longs, required: int, banned: int) -> Mask:
    """Return whether each mask has all of the required bits and none of the banned ones."""
    is_satisfied: Mask = (masks & (required | banned)) == required
    return is_satisfied


def _is_significant(rules: pa.RecordBatch, totals: BasketTotals, log_max_p: Floats) -> Mask:
    """Return whether each rule's p-value is at most the critical value for its length."""
    lengths = _lengths(rules, "antecedent") + _lengths(rules, "consequent")
    log_p = log_fisher_p(*contingency_table("fisher_p", rules, totals))
    is_significant: Mask = log_p <= log_max_p[lengths]
    return is_significant


def _is_non_redundant(rules: pa.RecordBatch, table: CountTable) -> Mask:
    """Return whether each rule is more confident than all that have only part of its antecedent."""
    antecedents = _side_as_itemsets(rules, "antecedent")
    consequents = _side_as_itemsets(rules, "consequent")
    mask = np.empty(rules.num_rows, np.bool_)
    mark_non_redundant(
        table, antecedents, consequents, to_numpy(rules["count"]), mask.view(np.uint8)
    )
    return mask


def _side_as_itemsets(rules: pa.RecordBatch, side: str) -> Itemsets:
    offsets, items = to_lists(rules[side])
    return Itemsets(offsets, items, to_numpy(rules[f"{side}_count"]))


@dataclass(frozen=True)
class WithoutAncestors:
    """A `Producer` of another's itemsets, less those that hold an item with its ancestor."""

    produce: Producer
    shared_ancestors: SideData
    """The `Ancestors` of each name index."""

    def __call__(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        ancestors = Ancestors.load(self.shared_ancestors, task)
        for batch in self.produce(batches, task):
            yield filter_batch(batch, are_unrelated(batch["items"], ancestors))


def are_unrelated(itemsets: Array, ancestors: Ancestors) -> Mask:
    """Return whether each itemset holds no item with one of its ancestors."""
    offsets, items = to_lists(itemsets)
    is_present = np.zeros(len(ancestors.starts), np.uint8)
    mask = np.empty(len(itemsets), np.bool_)
    mark_unrelated(
        offsets, items, ancestors.starts, ancestors.items, is_present, mask.view(np.uint8)
    )
    return mask
