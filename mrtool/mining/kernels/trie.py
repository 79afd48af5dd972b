"""Apriori's support counting, in one chunk of rows.

Pairs have a counter each, in a triangular array. Longer candidates are kept in a trie (prefix
tree), rarest item first, in place of Agrawal and Srikant's hash tree. The itemsets (3 1 0),
(3 2 0) and (3 2 1) make one *branch*, whose nodes are stored in depth-first order:

    items      3   1   0   2   0   1
    depths     0   1   2   1   2   2
    itemsets  -1  -1   0  -1   1   2

The rows that hold a branch's first item go down it together, as one bitset for each item below.
A node thus costs one AND for 64 rows. The rows' weights are bit-sliced: plane p is the bitset of
the rows whose weight has bit p set.
"""

from typing import NamedTuple

from mrtool.jit import Ints, Longs, helper, kernel, popcount, prefetch, sort
from mrtool.mining.kernels.rows import IndexedRows

# The fields of the cursor: the branch, and how many of its rows have been counted.
BRANCH, ROWS_DONE, TRIE_CURSOR_FIELDS = range(3)
MAX_WEIGHT_PLANES = 31
MAX_BITSET_WORDS = 64
_PREFETCH_ROWS = 8
_EFFORT_PER_CALL = 200_000_000  # about a tenth of a second, so that Ctrl-C is seen
_EFFORT_PER_NODE = 8  # besides one for each word that is counted


class Trie(NamedTuple):
    """A prefix tree of itemsets, with its nodes in depth-first order."""

    items: Ints
    depths: Ints
    itemsets: Ints  # the number of the itemset that ends at a node, or -1
    branches: Longs  # the nodes at depth 0, and then the number of nodes


class CountingBuffers(NamedTuple):
    """The working memory of `count_candidates`."""

    slots: Ints  # by item, the number of its bitset; all 0 between uses
    bitsets: Longs  # at least one word for each item, and one more
    path: Longs  # MAX_BITSET_WORDS for each depth: the rows that hold all items down to it
    weight_planes: Longs  # MAX_BITSET_WORDS for each of MAX_WEIGHT_PLANES


@kernel
def sort_lists(offsets: Ints, items: Ints) -> int:
    """Sort each list in place, in rising order."""
    for number in range(len(offsets) - 1):
        sort(items[offsets[number] : offsets[number + 1]])
    return 0


@kernel
def fill_trie(offsets: Ints, items: Ints, trie: Trie) -> int:
    """Write the nodes of sorted itemsets, and return how many. `trie.branches` is not filled.

    An itemset gets a node for each item after the prefix that it shares with the one before.
    """
    nodes = 0
    for number in range(len(offsets) - 1):
        itemset = items[offsets[number] : offsets[number + 1]]
        previous = items[offsets[max(number - 1, 0)] : offsets[number]]
        max_shared = min(len(itemset) - 1, len(previous))
        shared = 0
        while shared < max_shared and itemset[shared] == previous[shared]:
            shared += 1
        for depth in range(shared, len(itemset)):
            trie.items[nodes] = itemset[depth]
            trie.depths[nodes] = depth
            trie.itemsets[nodes] = -1
            nodes += 1
        trie.itemsets[nodes - 1] = number
    return nodes


@kernel
def count_pairs(chunk: IndexedRows, first: int, stop: int, counts: Ints) -> int:
    """Add to the counts of the pairs whose rarer item is in `range(first, stop)`.

    Each such item r has r counters in `counts`, one for each commoner item.
    """
    rows = chunk.rows
    occurrences = chunk.occurrences
    base = 0
    for item in range(first, stop):
        for occurrence in range(chunk.starts[item], chunk.starts[item + 1]):
            prefetch(rows, occurrences[min(occurrence + _PREFETCH_ROWS, len(occurrences) - 1)])
            row_start = occurrences[occurrence]
            weight = -rows[row_start]
            at = row_start + 1
            while rows[at] != item:
                counts[base + rows[at]] += weight
                at += 1
        base += item
    return 0


@helper
def assign_slots(items: Ints, slots: Ints) -> int:
    """Give each distinct item a bitset, and return how many there are.

    Bitset 0 takes the bits of all other items, so that filling the bitsets needs no test.
    """
    used = 1
    for at in range(len(items)):
        slot = slots[items[at]]
        slots[items[at]] = used if slot == 0 else slot
        used += 1 if slot == 0 else 0
    return used


@helper
def _fill_weight_planes(rows: Ints, row_starts: Ints, words: int, planes: int, out: Longs) -> None:
    for word in range(planes * words):
        out[word] = 0
    for row in range(len(row_starts)):
        weight = -rows[row_starts[row]]
        for plane in range(planes):
            out[plane * words + (row >> 6)] |= ((weight >> plane) & 1) << (row & 63)


@helper
def _fill_bitsets(
    rows: Ints, item: int, row_starts: Ints, words: int, buffers: CountingBuffers
) -> int:
    """Turn some rows that hold `item` into bitsets, and return how many planes their weights need.

    One plane means that every weight is 1, and then it is not written.
    """
    weight_bits = 0
    for row in range(len(row_starts)):
        prefetch(rows, row_starts[min(row + _PREFETCH_ROWS, len(row_starts) - 1)])
        word = row >> 6
        bit = 1 << (row & 63)
        weight_bits |= -rows[row_starts[row]]
        at = row_starts[row] + 1
        while rows[at] != item:
            buffers.bitsets[buffers.slots[rows[at]] * words + word] |= bit
            at += 1
    planes = 1
    while weight_bits >> planes:
        planes += 1
    if planes > 1:
        _fill_weight_planes(rows, row_starts, words, planes, buffers.weight_planes)
    return planes


@helper
def _count_intersection(first: Longs, second: Longs, weight_planes: Longs, planes: int) -> int:
    """Return the total weight of the rows that are in both bitsets."""
    words = len(first)
    count = 0
    if planes == 1:
        for word in range(words):
            count += popcount(first[word] & second[word])
        return count
    for plane in range(planes):
        for word in range(words):
            in_both = first[word] & second[word]
            count += popcount(in_both & weight_planes[plane * words + word]) << plane
    return count


@helper
def _walk_branch(
    trie: Trie, branch: int, words: int, planes: int, buffers: CountingBuffers, counts: Ints
) -> None:
    """Add the rows that are in the bitsets to the count of each itemset in a branch."""
    for word in range(words):
        buffers.path[word] = -1  # every row holds the branch's first item
    stop = trie.branches[branch + 1]
    for node in range(trie.branches[branch] + 1, stop):
        depth = trie.depths[node]
        at = buffers.slots[trie.items[node]] * words
        prefix_rows = buffers.path[(depth - 1) * words : depth * words]
        item_rows = buffers.bitsets[at : at + words]
        if trie.itemsets[node] >= 0:
            counts[trie.itemsets[node]] += _count_intersection(
                prefix_rows, item_rows, buffers.weight_planes, planes
            )
        has_children = node + 1 < stop and trie.depths[node + 1] > depth
        if has_children:
            node_rows = buffers.path[depth * words :]
            for word in range(words):
                node_rows[word] = prefix_rows[word] & item_rows[word]


@helper
def _count_branch(
    chunk: IndexedRows,
    trie: Trie,
    buffers: CountingBuffers,
    cursor: Longs,
    counts: Ints,
    max_effort: int,
) -> int:
    """Count the cursor's branch until it ends or `max_effort` is passed, and return the effort."""
    branch = cursor[BRANCH]
    item = trie.items[trie.branches[branch]]
    items_below = trie.items[trie.branches[branch] + 1 : trie.branches[branch + 1]]
    row_starts = chunk.occurrences[chunk.starts[item] + cursor[ROWS_DONE] : chunk.starts[item + 1]]
    effort = 0
    if len(items_below) > 0 and len(row_starts) > 0:
        bitset_count = assign_slots(items_below, buffers.slots)
        rows_at_once = 64 * min(MAX_BITSET_WORDS, len(buffers.bitsets) // bitset_count)
        while len(row_starts) > 0 and effort <= max_effort:
            row_count = min(rows_at_once, len(row_starts))
            words = (row_count + 63) >> 6
            for word in range(bitset_count * words):
                buffers.bitsets[word] = 0
            planes = _fill_bitsets(chunk.rows, item, row_starts[:row_count], words, buffers)
            _walk_branch(trie, branch, words, planes, buffers, counts)
            row_starts = row_starts[row_count:]
            cursor[ROWS_DONE] += row_count
            effort += len(items_below) * (words * planes + _EFFORT_PER_NODE)
        for at in range(len(items_below)):
            buffers.slots[items_below[at]] = 0
    if len(items_below) == 0 or len(row_starts) == 0:
        cursor[BRANCH] = branch + 1
        cursor[ROWS_DONE] = 0
    return effort


@kernel
def count_candidates(
    chunk: IndexedRows, trie: Trie, buffers: CountingBuffers, cursor: Longs, counts: Ints
) -> int:
    """Add a chunk's rows to the count of each itemset of two items or more.

    The cursor starts as zeros. Return 1 if it must be called again to go on, and 0 when done.
    """
    effort = 0
    while cursor[BRANCH] < len(trie.branches) - 1:
        if effort > _EFFORT_PER_CALL:
            return 1
        effort += _count_branch(chunk, trie, buffers, cursor, counts, _EFFORT_PER_CALL - effort)
    return 0
