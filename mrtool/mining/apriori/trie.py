"""Building a trie of itemsets, and counting them in chunks of rows. See `kernels.trie`."""

from collections.abc import Iterable

import numpy as np

from mrtool.engine import Task
from mrtool.jit import Ints
from mrtool.mining.kernels.rows import IndexedRows
from mrtool.mining.kernels.trie import (
    MAX_BITSET_WORDS,
    MAX_WEIGHT_PLANES,
    TRIE_CURSOR_FIELDS,
    CountingBuffers,
    Trie,
    count_candidates,
    fill_trie,
)

_BITSET_BUFFER_WORDS = 1 << 16


def build_trie(offsets: Ints, items: Ints) -> Trie:
    """Return the trie of some itemsets, which must be distinct and in lexicographic order.

    >>> trie = build_trie(np.int32([0, 2, 5]), np.int32([3, 1, 3, 2, 0]))
    >>> trie.items.tolist(), trie.depths.tolist(), trie.itemsets.tolist()
    ([3, 1, 2, 0], [0, 1, 1, 2], [-1, 0, -1, 1])
    """
    max_nodes = offsets[-1] - offsets[0]
    node_items, depths, itemsets = np.empty((3, max_nodes), np.int32)
    no_branches = np.empty(0, np.int64)
    nodes = fill_trie(offsets, items, Trie(node_items, depths, itemsets, no_branches))
    branches = np.append(np.flatnonzero(depths[:nodes] == 0), nodes)
    return Trie(node_items[:nodes], depths[:nodes], itemsets[:nodes], branches)


def count_itemsets(chunks: Iterable[IndexedRows], trie: Trie, task: Task) -> Ints:
    """Return the count of each itemset in a trie of falling ranks. A single item gets 0."""
    itemset_count = trie.itemsets[-1] + 1  # the last node ends the last itemset
    counts = np.zeros(itemset_count, np.int32)
    buffers = None
    for chunk in chunks:
        if buffers is None:
            buffers = _allocate_buffers(chunk, trie, task.memory_bytes)
        cursor = np.zeros(TRIE_CURSOR_FIELDS, np.int64)
        while count_candidates(chunk, trie, buffers, cursor, counts):
            task.progress()
    return counts


def _allocate_buffers(chunk: IndexedRows, trie: Trie, task_bytes: int) -> CountingBuffers:
    max_slots = len(chunk.starts)  # one for each item, and one more
    bitset_words = max(max_slots, min(_BITSET_BUFFER_WORDS, task_bytes // 64))
    max_length = int(trie.depths.max()) + 1
    return CountingBuffers(
        slots=np.zeros(max_slots, np.int32),
        bitsets=np.empty(bitset_words, np.int64),
        path=np.empty(max_length * MAX_BITSET_WORDS, np.int64),
        weight_planes=np.empty(MAX_WEIGHT_PLANES * MAX_BITSET_WORDS, np.int64),
    )
