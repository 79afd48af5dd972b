"""Summing the lines of itemsets over the baskets that hold them, in one chunk of baskets.

It works as `kernels.trie` counts. Itemsets share the nodes of a trie, with a branch for each rarest
item, and the baskets that hold that item go down the branch together as bitsets. Here a node also
has a running sum for each of its baskets, which is its parent's plus the line of its own item. So
a node costs one addition for each basket, however long its itemset is.

Items are ranks, and values are whole units. A basket's weight is already in its units.
"""

from typing import NamedTuple

from mrtool.jit import Bytes, Ints, Longs, helper, kernel, popcount, prefetch, sort, trailing_zeros
from mrtool.mining.kernels.trie import assign_slots

END_OF_BASKET = -1
_MAX_BASKETS_AT_ONCE = 4000  # no power of two, or the items' columns would share lines of the cache
_PREFETCH_BASKETS = 8
_MIN_BITS_FOR_VECTORS = 3  # from here on, adding all 64 baskets of a word is the quicker way


class ValuedLines(NamedTuple):
    """Baskets one after another, each with its rarest item first, and then END_OF_BASKET."""

    ranks: Ints
    units: Longs  # beside the ranks
    starts: Longs  # by rank, where its occurrences start
    occurrences: Ints  # positions in `ranks`


class RankedResults(NamedTuple):
    """Itemsets, or the two sides of rules together, as lists of ranks in any order."""

    offsets: Ints
    ranks: Ints
    rarest: Ints  # the highest rank in each list


class ResultTrie(NamedTuple):
    """A prefix tree with its nodes in depth-first order. Several results may end at one node."""

    items: Ints
    depths: Ints
    last_nodes: Ints  # by result, the node at which it ends
    branches: Longs  # the nodes at depth 0, and then the number of nodes


class SummingBuffers(NamedTuple):
    """The working memory of `sum_nodes`. Each has more elements than there are items."""

    slots: Ints  # by item, the number of its bitset and column; all 0 between uses
    bitsets: Longs  # by slot, the baskets that hold the item
    columns: Longs  # by slot, the item's units in those baskets
    path_bitsets: Longs  # by depth, the baskets that hold all items down to it
    path_sums: Longs  # by depth, the units of those items in those baskets


@kernel
def index_lines(
    offsets: Ints,
    ranks: Ints,
    units: Longs,
    order: Longs,
    rank_cursors: Longs,
    basket_cursors: Longs,
    baskets: Ints,
    out: ValuedLines,
) -> int:
    """Sort lines by rank and then by basket. Each item's occurrences follow the baskets' `order`.

    The cursors have where each rank starts in `out.occurrences`, and each basket in `out.ranks`,
    which is filled with END_OF_BASKET. `baskets` is working memory, as long as `ranks`.
    """
    for position in range(len(order)):
        basket = order[position]
        for at in range(offsets[basket], offsets[basket + 1]):
            occurrence = rank_cursors[ranks[at]]
            rank_cursors[ranks[at]] += 1
            out.occurrences[occurrence] = at
            baskets[occurrence] = basket
    for occurrence in range(len(ranks) - 1, -1, -1):
        at = out.occurrences[occurrence]
        to = basket_cursors[baskets[occurrence]]
        basket_cursors[baskets[occurrence]] += 1
        out.ranks[to] = ranks[at]
        out.units[to] = units[at]
        out.occurrences[occurrence] = to
    return 0


@kernel
def rank_side(
    offsets: Ints, items: Ints, rank_by_name_index: Ints, cursors: Ints, out: RankedResults
) -> int:
    """Add one side of some results to `out`. `cursors` has where each result's next rank goes."""
    for result in range(len(offsets) - 1):
        to = cursors[result]
        rarest = out.rarest[result]
        for at in range(offsets[result], offsets[result + 1]):
            rank = rank_by_name_index[items[at]]
            out.ranks[to] = rank
            rarest = max(rarest, rank)
            to += 1
        cursors[result] = to
        out.rarest[result] = rarest
    return 0


@kernel
def fill_result_trie(
    results: RankedResults, order: Longs, is_lacking: Bytes, path: Ints, trie: ResultTrie
) -> int:
    """Write the nodes of results, in an order that groups their rarest items. Return how many.

    A result keeps the longest start of the latest path that it has all the items of. So the output
    of a depth-first search takes about one node for each itemset, without being sorted.

    `is_lacking` has a 0 for each item, and is left so. `path` has room for a node for each item.
    `trie.branches` is not filled.
    """
    nodes = 0
    length = 0
    for position in range(len(order)):
        result = order[position]
        ranks = results.ranks[results.offsets[result] : results.offsets[result + 1]]
        for at in range(len(ranks)):
            is_lacking[ranks[at]] = 1
        if length > 0 and trie.items[path[0]] != results.rarest[result]:
            length = 0
        shared = 0
        while shared < length and is_lacking[trie.items[path[shared]]]:
            is_lacking[trie.items[path[shared]]] = 0
            shared += 1

        added = 0
        for at in range(len(ranks)):
            # Every item is written, and only those that are lacking stay, which needs no branch.
            trie.items[nodes + added] = ranks[at]
            added += is_lacking[ranks[at]]
            is_lacking[ranks[at]] = 0
        if added > 1:
            _sort_falling(trie.items[nodes : nodes + added])
        length = shared + added
        for depth in range(shared, length):
            trie.depths[nodes] = depth
            path[depth] = nodes
            nodes += 1
        trie.last_nodes[result] = path[length - 1]
    return nodes


@helper
def _sort_falling(ranks: Ints) -> None:
    sort(ranks)
    for at in range(len(ranks) // 2):
        mirrored = len(ranks) - 1 - at
        ranks[at], ranks[mirrored] = ranks[mirrored], ranks[at]


@helper
def _fill_columns(
    lines: ValuedLines, occurrences: Ints, slots: int, buffers: SummingBuffers
) -> int:
    """Turn the baskets of some occurrences of an item into bitsets and columns.

    The item itself starts the path. Return the sum of its lines.
    """
    baskets = len(occurrences)
    words = (baskets + 63) >> 6
    for word in range(slots * words):
        buffers.bitsets[word] = 0
    for word in range(words):
        buffers.path_bitsets[word] = -1
    total = 0
    for basket in range(baskets):
        ahead = occurrences[min(basket + _PREFETCH_BASKETS, baskets - 1)]
        prefetch(lines.ranks, ahead)
        prefetch(lines.units, ahead)
        at = occurrences[basket]
        buffers.path_sums[basket] = lines.units[at]
        total += lines.units[at]
        at += 1
        while slots > 1 and lines.ranks[at] != END_OF_BASKET:
            slot = buffers.slots[lines.ranks[at]]
            buffers.bitsets[slot * words + (basket >> 6)] |= 1 << (basket & 63)
            buffers.columns[slot * baskets + basket] = lines.units[at]
            at += 1
    return total


@helper
def _extend_path(slot: int, depth: int, baskets: int, buffers: SummingBuffers) -> int:
    """Put an item on the path at a depth, and return the value of the itemset that ends there."""
    words = (baskets + 63) >> 6
    total = 0
    for word in range(words):
        bits = buffers.path_bitsets[(depth - 1) * words + word]
        bits &= buffers.bitsets[slot * words + word]
        buffers.path_bitsets[depth * words + word] = bits
        first = 64 * word
        parent_sums = buffers.path_sums[(depth - 1) * baskets + first :]
        column = buffers.columns[slot * baskets + first :]
        sums = buffers.path_sums[depth * baskets + first :]
        if popcount(bits) >= _MIN_BITS_FOR_VECTORS and first + 64 <= baskets:
            for bit in range(64):
                units = parent_sums[bit] + column[bit]  # rubbish if the bit is clear, but unused
                sums[bit] = units
                total += units if bits & (1 << bit) else 0
        else:
            while bits:
                bit = trailing_zeros(bits)
                bits &= bits - 1
                units = parent_sums[bit] + column[bit]
                sums[bit] = units
                total += units
    return total


@kernel
def sum_nodes(lines: ValuedLines, trie: ResultTrie, buffers: SummingBuffers, totals: Longs) -> int:
    """Add a chunk's lines to the total of each node of a trie."""
    for branch in range(len(trie.branches) - 1):
        root = trie.branches[branch]
        stop = trie.branches[branch + 1]
        item = trie.items[root]
        occurrences = lines.occurrences[lines.starts[item] : lines.starts[item + 1]]
        if len(occurrences) == 0:
            continue
        slots = assign_slots(trie.items[root + 1 : stop], buffers.slots)
        baskets_at_once = min(_MAX_BASKETS_AT_ONCE, len(buffers.columns) // slots)
        for first in range(0, len(occurrences), baskets_at_once):
            baskets = min(baskets_at_once, len(occurrences) - first)
            totals[root] += _fill_columns(
                lines, occurrences[first : first + baskets], slots, buffers
            )
            for node in range(root + 1, stop):
                slot = buffers.slots[trie.items[node]]
                totals[node] += _extend_path(slot, trie.depths[node], baskets, buffers)
        for node in range(root + 1, stop):
            buffers.slots[trie.items[node]] = 0
    return 0
