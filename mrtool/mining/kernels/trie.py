"""Counting candidates in a chunk of rows.

Pairs have a counter each, in a triangle. Other itemsets are a trie, rarest item first. The
rows of one first item go down its branch together, as bitsets, so a node costs one AND for 64 rows.
"""

from typing import NamedTuple

from mrtool.jit import Ints, Longs, helper, kernel, popcount, prefetch, sort
from mrtool.mining.kernels.rows import IndexedRows

# The fields of the cursor.
BRANCH, ROW = range(2)
POWERS = 31
MOST_WORDS = 64
_PREFETCH_ROWS = 8
_EFFORT_PER_CALL = 200_000_000  # about a tenth of a second, so that Ctrl-C is seen


class Trie(NamedTuple):
    """Nodes in depth-first order."""

    items: Ints
    depths: Ints
    itemsets: Ints  # the one that ends at a node, or -1
    branches: Longs  # the nodes at depth 0, and then the number of nodes


class CountingBuffers(NamedTuple):
    slots: Ints  # by item, the number of its bitset; all 0 between uses
    bitsets: Longs  # at least one word for each item, and one more
    path: Longs  # MOST_WORDS for each depth
    weights: Longs  # MOST_WORDS for each power of two


@kernel
def sort_lists(offsets: Ints, items: Ints) -> int:
    for one in range(len(offsets) - 1):
        sort(items[offsets[one] : offsets[one + 1]])
    return 0


@kernel
def plant(offsets: Ints, items: Ints, trie: Trie) -> int:
    """Give each of some sorted itemsets a node for every item from the first that is new."""
    nodes = 0
    for one in range(len(offsets) - 1):
        own = items[offsets[one] : offsets[one + 1]]
        before, shared = items[offsets[max(one - 1, 0)] : offsets[one]], 0
        while shared < min(len(own) - 1, len(before)) and own[shared] == before[shared]:
            shared += 1
        for depth in range(shared, len(own)):
            trie.items[nodes], trie.depths[nodes], trie.itemsets[nodes] = own[depth], depth, -1
            nodes += 1
        trie.itemsets[nodes - 1] = one
    return nodes


@kernel
def count_pairs(chunk: IndexedRows, first: int, stop: int, counts: Ints) -> int:
    """Count the pairs whose rarer item is from `first` to `stop`."""
    rows, occurrences, base = chunk.rows, chunk.occurrences, 0
    for item in range(first, stop):
        for occurrence in range(chunk.starts[item], chunk.starts[item + 1]):
            prefetch(rows, occurrences[min(occurrence + _PREFETCH_ROWS, len(occurrences) - 1)])
            at = occurrences[occurrence] + 1
            weight = -rows[at - 1]
            while rows[at] != item:
                counts[base + rows[at]] += weight
                at += 1
        base += item
    return 0


@helper
def _number_items(items: Ints, slots: Ints) -> int:
    """Give each item a bitset, and return how many there are. Bitset 0 takes all other items."""
    used = 1
    for at in range(len(items)):
        is_new = slots[items[at]] == 0
        slots[items[at]] += used * is_new
        used += is_new
    return used


@helper
def _set_bits(
    chunk: IndexedRows, item: int, begins: Ints, words: int, room: CountingBuffers
) -> int:
    """Turn some of an item's rows into bitsets. Return how many powers their weights take."""
    rows, weights = chunk.rows, 0
    for row in range(len(begins)):
        prefetch(rows, begins[min(row + _PREFETCH_ROWS, len(begins) - 1)])
        at, word, bit = begins[row] + 1, row >> 6, 1 << (row & 63)
        weights |= -rows[at - 1]
        while rows[at] != item:
            room.bitsets[room.slots[rows[at]] * words + word] |= bit
            at += 1
    powers = 1
    while weights >> powers:
        powers += 1
    if weights > 1:
        for word in range(powers * words):
            room.weights[word] = 0
        for row in range(len(begins)):
            for power in range(powers):
                is_set = -rows[begins[row]] >> power & 1
                room.weights[power * words + (row >> 6)] |= is_set << (row & 63)
    return powers


@helper
def _count_both(first: Longs, second: Longs, weights: Longs, powers: int) -> int:
    words, count = len(first), 0
    if powers == 1:
        for word in range(words):
            count += popcount(first[word] & second[word])
        return count
    for power in range(powers):
        for word in range(words):
            count += popcount(first[word] & second[word] & weights[power * words + word]) << power
    return count


@helper
def _descend(
    trie: Trie, branch: int, words: int, powers: int, room: CountingBuffers, counts: Ints
) -> None:
    for word in range(words):
        room.path[word] = -1
    stop = trie.branches[branch + 1]
    for node in range(trie.branches[branch] + 1, stop):
        depth, at = trie.depths[node], room.slots[trie.items[node]] * words
        above, own = room.path[(depth - 1) * words : depth * words], room.bitsets[at : at + words]
        if trie.itemsets[node] >= 0:
            counts[trie.itemsets[node]] += _count_both(above, own, room.weights, powers)
        if node + 1 < stop and trie.depths[node + 1] > depth:
            here = room.path[depth * words :]
            for word in range(words):
                here[word] = above[word] & own[word]


@kernel
def count_candidates(
    chunk: IndexedRows, trie: Trie, room: CountingBuffers, cursor: Longs, counts: Ints
) -> int:
    """Add each candidate's count in a chunk, from the cursor on. Return 1 if there is more."""
    effort = 0
    while cursor[BRANCH] < len(trie.branches) - 1:
        if effort > _EFFORT_PER_CALL:
            return 1
        branch = cursor[BRANCH]
        item = trie.items[trie.branches[branch]]
        below = trie.items[trie.branches[branch] + 1 : trie.branches[branch + 1]]
        begins = chunk.occurrences[chunk.starts[item] + cursor[ROW] : chunk.starts[item + 1]]
        begins = begins[: len(begins) * (len(below) > 0)]
        if len(begins):
            slots = _number_items(below, room.slots)
            step = 64 * min(MOST_WORDS, len(room.bitsets) // slots)
            while len(begins) and effort <= _EFFORT_PER_CALL:
                some = begins[: min(step, len(begins))]
                words = (len(some) + 63) >> 6
                for word in range(slots * words):
                    room.bitsets[word] = 0
                powers = _set_bits(chunk, item, some, words, room)
                _descend(trie, branch, words, powers, room, counts)
                begins = begins[len(some) :]
                cursor[ROW] += len(some)
                effort += len(below) * (words * powers + 8)
            for node in range(len(below)):
                room.slots[below[node]] = 0
        if len(begins) == 0:
            cursor[BRANCH], cursor[ROW] = branch + 1, 0
    return 0
