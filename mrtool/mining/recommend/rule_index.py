"""Ranking rules, and putting them in the arrays that the kernel `suggest` reads."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mrtool.engine import Groups
from mrtool.engine.arrays import batch_of, from_lists, from_numpy, offsets_of, to_lists
from mrtool.engine.keys import sorted_order
from mrtool.jit import Ints, Longs
from mrtool.mining.apriori.trie import build_trie
from mrtool.mining.kernels.recommend import (
    RuleTrie,
    find_subtree_ends,
)
from mrtool.mining.kernels.trie import sort_lists
from mrtool.mining.measures import WEIGHT
from mrtool.mining.results.order import list_sort_keys, measure_scores
from mrtool.mining.saved.load import SavedResults

_TIE_BREAKS = ("confidence", "lift", "count")
RuleArrays: TypeAlias = dict[str, NDArray[Any]]
"""Rules, best first: each measure by its name, and each side as `SIDE_offsets` and `SIDE_items`."""


def find_usable_rules(
    rules: SavedResults, is_in_baskets: NDArray[np.bool_], max_length: int
) -> Longs:
    """Return the rules whose antecedent is no longer than every basket, and has no other items."""
    offsets, items = to_lists(rules.sides["antecedent"])
    is_usable = np.diff(offsets) <= max_length
    is_usable &= np.diff(offsets_of(~is_in_baskets[items])[offsets]) == 0
    return np.flatnonzero(is_usable)


def index_rules(
    rules: SavedResults, chosen: Longs, index_by_saved_name: Ints, sort: str, item_count: int
) -> tuple[RuleArrays, RuleTrie]:
    """Rank some rules by a measure, the tie breaks and their items' names, and build their trie."""
    sides = {}
    for side, lists in rules.sides.items():
        offsets, items = to_lists(
            lists if len(chosen) == len(lists) else lists.take(from_numpy(chosen))
        )
        items = index_by_saved_name[items]
        sort_lists(offsets, items)
        sides[side] = from_lists(offsets, items)
    keys = batch_of(**{side: list_sort_keys(*to_lists(lists)) for side, lists in sides.items()})
    # The slow sort, that by names, serves both the trie and the last tie break.
    by_names = sorted_order(keys, list(sides))
    in_name_order = chosen[by_names]
    scores = {
        name: ~measure_scores(name, rules.measures[name][in_name_order])  # so the best are first
        for name in (sort, *_TIE_BREAKS)
        if name in rules.measures
    }
    by_rank = sorted_order(batch_of(**scores), list(scores)) if scores else by_names
    ranks = np.empty_like(by_rank)
    ranks[by_rank] = np.arange(len(by_rank))

    order = by_names[by_rank]
    ranked: RuleArrays = {name: values[chosen[order]] for name, values in rules.measures.items()}
    for side, lists in sides.items():
        ranked[f"{side}_offsets"], ranked[f"{side}_items"] = to_lists(lists.take(from_numpy(order)))
    keyed = batch_of(key=keys["antecedent"], antecedent=sides["antecedent"])
    in_trie = np.diff(to_lists(sides["antecedent"])[0])[by_names] > 0
    antecedents = Groups.from_sorted(keyed.take(from_numpy(by_names[in_trie])), ("key",))
    return ranked, _build_rule_trie(ranked, antecedents, ranks[in_trie], item_count)


def _build_rule_trie(
    ranked: RuleArrays, antecedents: Groups, rules_by_antecedent: Ints, item_count: int
) -> RuleTrie:
    trie = build_trie(*to_lists(antecedents.first("antecedent")))

    subtree_ends = np.empty_like(trie.items)
    find_subtree_ends(trie.depths, subtree_ends)
    first_nodes = trie.branches[:-1]
    branches = np.full(item_count, -1, np.int32)
    branches[trie.items[first_nodes]] = first_nodes
    # A node at which no antecedent ends has the itemset -1, and so takes the 0 that is appended.
    rules_per_node = np.append(np.diff(antecedents.starts), 0)[trie.itemsets]
    return RuleTrie(
        branches=branches,
        items=trie.items,
        subtree_ends=subtree_ends,
        rule_starts=offsets_of(rules_per_node).astype(np.int32),
        rules=rules_by_antecedent,
        consequent_offsets=ranked["consequent_offsets"],
        consequent_items=ranked["consequent_items"],
    )


def weight_arrays(ranked: RuleArrays, item_count: int, *, is_weighted: bool) -> RuleArrays:
    """Return the arrays of `RuleWeights` for ranked rules. They are empty for plain rules."""
    if not is_weighted:
        floats, ints = np.empty(0), np.empty(0, np.int32)
        return {"weights": floats, "base_rules": ints, "best_sellers": ints, "shares": floats}
    rules = np.flatnonzero(np.diff(ranked["antecedent_offsets"]) == 0)
    base_rules = np.full(item_count, -1, np.int32)
    base_rules[ranked["consequent_items"][ranked["consequent_offsets"][rules]]] = rules
    items = np.flatnonzero(base_rules >= 0).astype(np.int32)
    shares = np.nan_to_num(ranked["confidence"][base_rules[items]])
    order = np.argsort(-shares, kind="stable")
    return {
        "weights": np.nan_to_num(ranked[WEIGHT]),
        "base_rules": base_rules,
        "best_sellers": items[order],
        "shares": shares[order],
    }
