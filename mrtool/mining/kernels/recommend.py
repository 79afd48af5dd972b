"""Finding the rules that a basket fires, in a trie of their antecedents.

Rules are numbered from the best, which is 0. A basket enters the trie at each of its items, and
skips the subtree of any node whose item it lacks. Every node that it reaches thus ends a subset of
the basket, and the rules there fire. With the rules

    0: {a, b} => {c}    1: {a} => {c, d}    2: {e} => {f}

the basket {a, b} is offered c by rule 0, and then d by rule 1.

Plain rules rank an item by its best rule. Weighted rules rank it by its base rate plus the weights
of all that fire, and best-sellers compete with those items by their base rates alone.
"""

from typing import NamedTuple

from mrtool.jit import Floats, Ints, helper, kernel

_IN_BASKET = -1  # below every rule's number, so that no rule replaces it


class RuleTrie(NamedTuple):
    """A prefix tree of antecedents, with its nodes in depth-first order."""

    branches: Ints  # by item, its node at depth 0, or -1
    items: Ints
    subtree_ends: Ints  # the first later node that is not under this one
    rule_starts: Ints  # by node, into `rules`
    rules: Ints
    consequent_offsets: Ints  # by rule
    consequent_items: Ints


class RuleWeights(NamedTuple):
    """The arrays are empty if the rules are plain."""

    weights: Floats  # by rule; they fall, as the best rule is first
    base_rules: Ints  # by item, its rule with no antecedent, or -1
    best_sellers: Ints  # the items that have such a rule, from the commonest
    shares: Floats  # for each of those, its share of the baskets
    ignores_base_rates: bool  # then best-sellers only fill the places that are left


class SuggestionBuffers(NamedTuple):
    """The working memory of `suggest`. Each array has an element for each item, and one more."""

    best_rules: Ints  # by item; the number of rules stands for none, and fills it between uses
    offered_items: Ints  # those that have a rule for the current basket
    sums: Floats  # by item, the weights of its rules that have fired; 0 between uses


class SuggestionLists(NamedTuple):
    """The suggestions for each basket, best first."""

    offsets: Ints  # by basket
    items: Ints
    rules: Ints
    scores: Floats


@kernel
def find_subtree_ends(depths: Ints, subtree_ends: Ints) -> int:
    """Write for each node the first later one that is no deeper, or else the number of nodes."""
    for node in range(len(depths) - 1, -1, -1):
        end = node + 1
        while end < len(depths) and depths[end] > depths[node]:
            end = subtree_ends[end]
        subtree_ends[node] = end
    return 0


@helper
def _fire_node(
    trie: RuleTrie, weights: Floats, node: int, buffers: SuggestionBuffers, offered: int
) -> int:
    """Offer the consequents of a node's rules, and return the new number of offered items."""
    no_rule = len(trie.consequent_offsets) - 1
    for at in range(trie.rule_starts[node], trie.rule_starts[node + 1]):
        rule = trie.rules[at]
        for position in range(trie.consequent_offsets[rule], trie.consequent_offsets[rule + 1]):
            item = trie.consequent_items[position]
            best_rule = buffers.best_rules[item]
            # The item is always written and counts only if it is new, which avoids a branch.
            buffers.offered_items[offered] = item
            offered += 1 if best_rule == no_rule else 0
            buffers.best_rules[item] = min(best_rule, rule)
            if len(weights) > 0:
                buffers.sums[item] += weights[rule]
    return offered


@helper
def _fire_rules(trie: RuleTrie, weights: Floats, basket: Ints, buffers: SuggestionBuffers) -> int:
    """Fire each rule whose antecedent is marked _IN_BASKET, and return how many items it offers."""
    offered = 0
    for at in range(len(basket)):
        node = trie.branches[basket[at]]
        if node < 0:
            continue
        stop = trie.subtree_ends[node]
        while node < stop:
            if buffers.best_rules[trie.items[node]] == _IN_BASKET:
                offered = _fire_node(trie, weights, node, buffers, offered)
                node += 1
            else:
                node = trie.subtree_ends[node]
    return offered


@helper
def _insert(
    out: SuggestionLists, start: int, end: int, limit: int, item: int, rule: int, score: float
) -> int:
    """Insert into the list from `start` to `end`, which may grow to `limit`. Return its new end.

    Of two items with one score, that with the lower number is first.
    """
    at = end
    while at > start and (
        out.scores[at - 1] < score or (out.scores[at - 1] == score and out.items[at - 1] > item)
    ):
        if at < limit:
            out.items[at], out.rules[at] = out.items[at - 1], out.rules[at - 1]
            out.scores[at] = out.scores[at - 1]
        at -= 1
    if at < limit:
        out.items[at], out.rules[at], out.scores[at] = item, rule, score
    return min(end + 1, limit)


@helper
def _list_by_weight(
    weighted: RuleWeights,
    buffers: SuggestionBuffers,
    offered: int,
    out: SuggestionLists,
    start: int,
    limit: int,
) -> int:
    """List the offered items and some best-sellers, and return where the list ends.

    An item that no rule speaks for is put down to its base rate. If no rule fires at all, nothing
    is known of the basket, and each best-seller's score is its share of all baskets.
    """
    end = start
    for at in range(offered):
        item = buffers.offered_items[at]
        rule, base_rule = buffers.best_rules[item], weighted.base_rules[item]
        score = buffers.sums[item] + (weighted.weights[base_rule] if base_rule >= 0 else 0.0)
        rule = rule if weighted.weights[rule] > 0 else base_rule
        if rule >= 0:
            end = _insert(out, start, end, limit, item, rule, score)
    wanted = limit - start
    for at in range(len(weighted.best_sellers)):
        item = weighted.best_sellers[at]
        if buffers.best_rules[item] == len(weighted.weights):
            rule = weighted.base_rules[item]
            score = weighted.weights[rule] if offered > 0 else weighted.shares[at]
            end = _insert(out, start, end, limit, item, rule, score)
            wanted -= 1
            if wanted == 0:
                break
    return end


@helper
def _list_without_base_rates(
    weighted: RuleWeights,
    buffers: SuggestionBuffers,
    offered: int,
    out: SuggestionLists,
    start: int,
    limit: int,
) -> int:
    """List the items whose weights add up to more than 0, and then best-sellers, which score 0."""
    end = start
    for at in range(offered):
        item = buffers.offered_items[at]
        if buffers.sums[item] > 0:
            end = _insert(
                out, start, end, limit, item, buffers.best_rules[item], buffers.sums[item]
            )
    for at in range(len(weighted.best_sellers)):
        if end == limit:
            break
        item = weighted.best_sellers[at]
        if buffers.best_rules[item] == len(weighted.weights):
            end = _insert(out, end, end, limit, item, weighted.base_rules[item], 0.0)
    return end


@kernel
def suggest(
    trie: RuleTrie,
    weighted: RuleWeights,
    offsets: Ints,
    items: Ints,
    top: int,
    buffers: SuggestionBuffers,
    out: SuggestionLists,
) -> int:
    """Write for each basket the `top` items that it lacks, and return how many there are in all."""
    best_rules = buffers.best_rules
    no_rule = len(trie.consequent_offsets) - 1
    end = 0
    out.offsets[0] = 0
    for number in range(len(offsets) - 1):
        basket = items[offsets[number] : offsets[number + 1]]
        for at in range(len(basket)):
            best_rules[basket[at]] = _IN_BASKET
        offered = _fire_rules(trie, weighted.weights, basket, buffers)
        start = end
        if len(weighted.weights) > 0 and weighted.ignores_base_rates:
            end = _list_without_base_rates(weighted, buffers, offered, out, start, start + top)
        elif len(weighted.weights) > 0:
            end = _list_by_weight(weighted, buffers, offered, out, start, start + top)
        else:
            for at in range(offered):
                item = buffers.offered_items[at]
                rule = best_rules[item]
                end = _insert(out, start, end, start + top, item, rule, -float(rule))
        for at in range(offered):
            best_rules[buffers.offered_items[at]] = no_rule
            buffers.sums[buffers.offered_items[at]] = 0.0
        for at in range(len(basket)):
            best_rules[basket[at]] = no_rule
            buffers.sums[basket[at]] = 0.0
        out.offsets[number + 1] = end
    return end
