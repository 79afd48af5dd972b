"""Finding the rules that a basket fires, in a trie of their antecedents.

Rules are numbered from the best, which is 0. A basket enters the trie at each of its items, and
skips the subtree of any node whose item it lacks. Every node that it reaches thus ends a subset of
the basket, and the rules there fire. With the rules

    0: {a, b} => {c}    1: {a} => {c, d}    2: {e} => {f}

the basket {a, b} is offered c by rule 0, and then d by rule 1.
"""

from typing import NamedTuple

from mrtool.jit import Ints, Longs, helper, kernel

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


class SuggestionBuffers(NamedTuple):
    """The working memory of `suggest`. Each array has an element for each item, and one more."""

    best_rules: Ints  # by item; the number of rules stands for none, and fills it between uses
    offered_items: Ints  # those that have a rule for the current basket


class SuggestionLists(NamedTuple):
    """The suggestions for each basket, best first."""

    offsets: Ints  # by basket
    picks: Longs  # a rule's number in the high half, and the item that it suggests in the low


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
def _fire_node(trie: RuleTrie, node: int, buffers: SuggestionBuffers, offered: int) -> int:
    """Offer the consequents of a node's rules, and return the new number of offered items."""
    no_rule = len(trie.rules)
    for at in range(trie.rule_starts[node], trie.rule_starts[node + 1]):
        rule = trie.rules[at]
        for position in range(trie.consequent_offsets[rule], trie.consequent_offsets[rule + 1]):
            item = trie.consequent_items[position]
            best_rule = buffers.best_rules[item]
            # The item is always written and counts only if it is new, which avoids a branch.
            buffers.offered_items[offered] = item
            offered += 1 if best_rule == no_rule else 0
            buffers.best_rules[item] = min(best_rule, rule)
    return offered


@helper
def _fire_rules(trie: RuleTrie, basket: Ints, buffers: SuggestionBuffers) -> int:
    """Fire each rule whose antecedent is marked _IN_BASKET, and return how many items it offers."""
    offered = 0
    for at in range(len(basket)):
        node = trie.branches[basket[at]]
        if node < 0:
            continue
        stop = trie.subtree_ends[node]
        while node < stop:
            if buffers.best_rules[trie.items[node]] == _IN_BASKET:
                offered = _fire_node(trie, node, buffers, offered)
                node += 1
            else:
                node = trie.subtree_ends[node]
    return offered


@helper
def _insert_pick(picks: Longs, size: int, pick: int) -> int:
    """Insert into `size` rising picks, dropping the last if they overflow. Return the new size."""
    at = size
    while at > 0 and picks[at - 1] > pick:
        if at < len(picks):
            picks[at] = picks[at - 1]
        at -= 1
    if at < len(picks):
        picks[at] = pick
    return min(size + 1, len(picks))


@kernel
def suggest(
    trie: RuleTrie,
    offsets: Ints,
    items: Ints,
    top: int,
    buffers: SuggestionBuffers,
    out: SuggestionLists,
) -> int:
    """Write for each basket the `top` items that it lacks, and return how many there are in all.

    Items are ranked by the best rule that offers them, and those of one rule by their number.
    """
    best_rules = buffers.best_rules
    no_rule = len(trie.rules)
    filled = 0
    out.offsets[0] = 0
    for number in range(len(offsets) - 1):
        basket = items[offsets[number] : offsets[number + 1]]
        for at in range(len(basket)):
            best_rules[basket[at]] = _IN_BASKET
        offered = _fire_rules(trie, basket, buffers)
        size = 0
        for at in range(offered):
            item = buffers.offered_items[at]
            pick = (best_rules[item] << 32) | item
            size = _insert_pick(out.picks[filled : filled + top], size, pick)
            best_rules[item] = no_rule
        for at in range(len(basket)):
            best_rules[basket[at]] = no_rule
        filled += size
        out.offsets[number + 1] = filled
    return filled
