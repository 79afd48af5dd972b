"""Finding the rules that a basket fires, in a trie of their left sides."""

from typing import NamedTuple

from mrtool.jit import Ints, Longs, helper, kernel


class RuleTrie(NamedTuple):
    """Nodes in depth-first order. A rule is known by its rank, and the best has rank 0."""

    branches: Ints  # by item, its node at depth 0, or -1
    items: Ints
    ends: Ints  # the first node that is not under this one
    rule_starts: Ints  # by node, into `rules`
    rules: Ints
    right_offsets: Ints  # by rank
    right_items: Ints


class Suggestions(NamedTuple):
    offsets: Ints  # by basket
    picks: Longs  # a rule's rank, above the item that it suggests


@kernel
def find_ends(depths: Ints, ends: Ints) -> int:
    for node in range(len(depths) - 1, -1, -1):
        end = node + 1
        while end < len(depths) and depths[end] > depths[node]:
            end = ends[end]
        ends[node] = end
    return 0


@helper
def _fire(trie: RuleTrie, node: int, best: Ints, met: Ints, found: int) -> int:
    for at in range(trie.rule_starts[node], trie.rule_starts[node + 1]):
        rule = trie.rules[at]
        for position in range(trie.right_offsets[rule], trie.right_offsets[rule + 1]):
            item = trie.right_items[position]
            met[found] = item
            found += best[item] == len(trie.rules)
            best[item] = min(best[item], rule)
    return found


@helper
def _keep_best(picks: Longs, size: int, pick: int) -> int:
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
    trie: RuleTrie, offsets: Ints, items: Ints, top: int, best: Ints, met: Ints, out: Suggestions
) -> int:
    """Each basket's `top` items that it lacks, each with the best rule for it.

    `best` has an item's best rule so far, or -1 if the basket has it. Between uses it is all the
    number of rules.
    """
    filled = out.offsets[0] = 0
    for basket in range(len(offsets) - 1):
        own, found, size = items[offsets[basket] : offsets[basket + 1]], 0, 0
        for at in range(len(own)):
            best[own[at]] = -1
        for at in range(len(own)):
            node = trie.branches[own[at]]
            stop = trie.ends[node] if node >= 0 else node
            while node < stop:
                if best[trie.items[node]] < 0:
                    found = _fire(trie, node, best, met, found)
                    node += 1
                else:
                    node = trie.ends[node]
        for at in range(found):
            size = _keep_best(out.picks[filled : filled + top], size, best[met[at]] << 32 | met[at])
            best[met[at]] = len(trie.rules)
        for at in range(len(own)):
            best[own[at]] = len(trie.rules)
        out.offsets[basket + 1] = filled = filled + size
    return filled
