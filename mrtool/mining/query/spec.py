"""What a mining algorithm is to search for, derived from what the user asked.

As much of a query as possible is pushed into the search, provided that no result is lost and every
count stays exact. The rest is left to `results.filters`. For example, `--max-length 3` ends the
search at three items, and `--exclude salt` takes salt out of the baskets, but `--min-lift 2` can
only be checked on finished rules.

`SearchSpec` holds what applies to the whole search. It travels to the workers, so it is small.
What applies to single items is in the arrays of `item_roles` and `allowed_in_consequent`.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mrtool.jit import Bytes
from mrtool.mining.kernels.state import (
    ALL,
    CLOSED,
    GENERATORS,
    MAX_ITEMSET_LENGTH,
    MAXIMAL,
    SearchLimits,
)
from mrtool.mining.query.constraints import ItemConstraints
from mrtool.mining.query.input import MiningInput
from mrtool.mining.query.result_limit import ResultLimit
from mrtool.options.query import UNLIMITED, QueryOptions

# The roles that an item can have in the search. Items are ranked in this order.
ORDINARY = 0
REQUIRED = 1  # If there are such items, the search finds only itemsets that have one of them.
BARRED = 2  # The item is in no result, but can still show that an itemset is not closed or maximal.
DROPPED = 3  # The item is taken out of the baskets.

_CONDENSED_MODES = {"closed": CLOSED, "maximal": MAXIMAL}


@dataclass(frozen=True)
class SearchSpec:
    """The itemsets that a mining algorithm must find, and the limits at which it must give up.

    The level-wise algorithms take only the mode ALL, and their `lengths` always start at 1.
    """

    mode: int
    """One of the search kernel's ALL, GENERATORS, CLOSED and MAXIMAL."""
    min_count: int
    lengths: range
    itemset_limit: ResultLimit
    rule_limit: ResultLimit | None = None
    """This is set if every rule of 100% confidence will be a result.

    The search can then tell from perfect extensions alone that there will be too many rules.
    """
    max_consequent: int = UNLIMITED
    trace: bool = False

    @classmethod
    def from_query(
        cls, query: QueryOptions, mining_input: MiningInput, max_itemsets: int
    ) -> "SearchSpec":
        """Derive the search that a query needs.

        If the itemsets that it finds are the results, `query.max_results` limits them. If results
        are only chosen or made from them, `max_itemsets` does.
        """
        mode = _search_mode(query, mining_input)
        finds_target = query.target == "itemsets" or _is_condensed(mode)

        # Rule extraction and condensing need the counts of shorter itemsets too.
        min_length = query.lengths.start if finds_target and query.algorithm == "hybrid" else 1
        stop_length = query.lengths.stop
        if needs_supersets(query, mining_input):
            stop_length += 1

        result_limit = ResultLimit.from_query(query)
        if not finds_target:
            itemset_limit = ResultLimit("itemsets", max_itemsets, is_final=False)
        elif has_filters(query):
            itemset_limit = ResultLimit(result_limit.noun, max_itemsets, is_final=False)
        else:
            itemset_limit = result_limit
        reports_all_rules = query.kind == "rules" and not has_filters(query)
        return cls(
            mode=mode,
            min_count=query.lowest_count(mining_input.dataset.baskets),
            lengths=range(min_length, min(stop_length, UNLIMITED)),
            itemset_limit=itemset_limit,
            rule_limit=result_limit if reports_all_rules else None,
            max_consequent=query.max_consequent,
            trace=query.trace,
        )

    @property
    def is_condensed(self) -> bool:
        """Whether the search itself finds only closed or only maximal itemsets."""
        return _is_condensed(self.mode)

    def kernel_limits(self, num_items: int, *, has_required_items: bool) -> SearchLimits:
        """Return this spec as integers, for a search among `num_items` frequent items.

        `has_required_items` says that the search finds only itemsets that have a required item.
        """
        max_length = min(self.lengths[-1], UNLIMITED if self.is_condensed else MAX_ITEMSET_LENGTH)
        too_long = self._length_over_limit(num_items, max_length, has_required_items)
        too_perfect = self._extensions_over_limit(min(num_items, too_long), max_length)
        return SearchLimits(
            mode=self.mode,
            min_count=self.min_count,
            min_length=self.lengths.start,
            max_length=max_length,
            abort_at_length=too_long,
            abort_at_perfect=too_perfect,
        )

    def _length_over_limit(self, num_items: int, max_length: int, has_required_items: bool) -> int:
        """Return the length at which one frequent itemset proves that there are too many.

        Every subset of a frequent itemset is frequent, so 30 items make over a billion itemsets.
        """
        if self.mode != ALL:
            return UNLIMITED
        fixed = (
            1 if has_required_items else 0
        )  # Only the subsets that keep the required item are found.
        subset_lengths = range(self.lengths.start, max_length + 1)

        def count_subsets(length: int) -> int:
            return sum(math.comb(length - fixed, subset - fixed) for subset in subset_lengths)

        # The kernel has no space for itemsets above a fixed length, whatever the limit is.
        maximum = min(self.itemset_limit.maximum, 2 ** (MAX_ITEMSET_LENGTH - 2))
        return _first_above(maximum, count_subsets, num_items)

    def _extensions_over_limit(self, max_extensions: int, max_length: int) -> int:
        """Return how many perfect extensions of one item prove that there are too many rules.

        An item, with any of its perfect extensions, implies any of the others with certainty.
        """
        if self.rule_limit is None:
            return UNLIMITED

        def count_rules(extensions: int) -> int:
            rules = 0
            for in_consequent in range(1, min(self.max_consequent, max_length - 1, extensions) + 1):
                antecedents = sum(
                    math.comb(extensions - in_consequent, in_antecedent)
                    for in_antecedent in range(max_length - in_consequent)
                )
                rules += math.comb(extensions, in_consequent) * antecedents
            return rules

        return _first_above(self.rule_limit.maximum, count_rules, max_extensions)


def has_filters(query: QueryOptions) -> bool:
    """Return whether results must pass more than thresholds, --max-length and --max-consequent."""
    limits_lengths = (
        query.min_length > 1
        or query.min_antecedent > 1
        or query.min_consequent > 1
        or query.max_antecedent != UNLIMITED
    )
    requires_items = any([query.include, query.antecedent, query.consequent])
    bans_items = any([query.exclude, query.exclude_antecedent, query.exclude_consequent])
    tests_measures = any([query.support_at, query.where, query.non_redundant, query.significant])
    has_taxonomy = query.taxonomy is not None
    bans_items |= query.is_next  # A basket's items are banned from the other basket's side.
    return limits_lengths or requires_items or bans_items or tests_measures or has_taxonomy


def needs_supersets(query: QueryOptions, mining_input: MiningInput) -> bool:
    """Return whether closed or maximal itemsets must be picked out of all frequent itemsets.

    They are then judged by their supersets, so the search must go one item further than
    `--max-length`, and cannot leave any item out.
    """
    return query.target in _CONDENSED_MODES and _search_mode(query, mining_input) == ALL


def item_roles(query: QueryOptions, mining_input: MiningInput) -> Bytes:
    """Return the role in the search of each item id: ORDINARY, REQUIRED, BARRED or DROPPED."""
    constraints = mining_input.constraints
    counts = mining_input.dataset.counts
    roles = np.full(len(counts), ORDINARY, np.uint8)
    if needs_supersets(query, mining_input):
        return roles

    is_in_no_antecedent = constraints.items_matching(constraints.bits.exclude_antecedent)
    is_on_neither_side = is_in_no_antecedent & ~allowed_in_consequent(query, constraints)
    is_unwanted = constraints.items_matching(constraints.bits.exclude) | is_on_neither_side

    requirements = [
        constraints.items_matching(bit) & ~is_unwanted for bit in constraints.requirement_bits()
    ]
    if requirements and query.algorithm == "hybrid":
        # The search can use only one requirement, so it takes the rarest. The subsets that it
        # then skips must be counted afterwards, which does not pay if the items are common.
        is_required = min(requirements, key=lambda is_match: counts[is_match].sum())
        if counts[is_required].sum() < counts.sum() / 2:
            roles[is_required] = REQUIRED
    roles[is_unwanted] = BARRED if _is_condensed(_search_mode(query, mining_input)) else DROPPED
    return roles


def allowed_in_consequent(query: QueryOptions, constraints: ItemConstraints) -> NDArray[np.bool_]:
    """Return, for each item id, whether a reported rule can have the item in its consequent."""
    is_allowed = ~constraints.items_matching(constraints.bits.exclude_consequent)
    if query.max_consequent == 1 and query.consequent:
        is_allowed &= constraints.items_matching(constraints.bits.consequent)
    return is_allowed


def _search_mode(query: QueryOptions, mining_input: MiningInput) -> int:
    if query.algorithm != "hybrid":
        return ALL
    if query.target == "generators":
        return GENERATORS
    if mining_input.ancestors:
        # Closed and maximal are then judged among the itemsets that hold no item with its
        # ancestor, which the condensed searches cannot do.
        return ALL
    return _CONDENSED_MODES.get(query.target, ALL)


def _is_condensed(mode: int) -> bool:
    return mode in (CLOSED, MAXIMAL)


def _first_above(maximum: int, rising: Callable[[int], int], last: int) -> int:
    """Return the first n from 1 to `last` with `rising(n) > maximum`, or else `last + 1`."""
    return 1 + bisect_left(range(1, last + 1), True, key=lambda n: rising(n) > maximum)
