"""Building the hash table of all itemsets' counts, as side data for every task to read."""

from functools import partial

import numpy as np

from mrtool.engine import Part, Runner, SideData
from mrtool.engine.workspace import Workspace
from mrtool.mining.kernels.count_table import CountTable, draw_item_keys, fill_table
from mrtool.mining.results.buffers import as_itemsets

_BYTES_PER_ITEMSET = 32  # two slots, so that the table is at most half full
_MAX_ITEMSETS = 2**30 - 1


def min_memory_for_table(itemsets: list[Part]) -> int:
    """Return the smallest memory budget, in bytes, of which the table takes only half."""
    return 2 * _BYTES_PER_ITEMSET * _count_records(itemsets)


def share_count_table(itemsets: list[Part], item_count: int, runner: Runner) -> SideData | None:
    """Return side data with the arrays of a `CountTable`, or None if that does not fit."""
    if _count_records(itemsets) > _MAX_ITEMSETS:
        return None
    if min_memory_for_table(itemsets) > runner.settings.memory_bytes:
        return None
    return runner.submit(partial(_build_table, itemsets, item_count), itemsets)


def _count_records(parts: list[Part]) -> int:
    return sum(part.records for part in parts)


def _build_table(itemsets: list[Part], item_count: int, workspace: Workspace) -> SideData:
    words = _count_records(itemsets) * _BYTES_PER_ITEMSET // 8 + 2
    table = CountTable(item_keys=np.empty(item_count, np.int64), slots=np.empty(words, np.int64))
    seed = 0
    while not _try_to_fill(table, seed, itemsets, workspace):
        seed += 1  # with n itemsets, this happens once in 2^65 / n^2 runs
    return workspace.share(item_keys=table.item_keys, slots=table.slots)


def _try_to_fill(table: CountTable, seed: int, itemsets: list[Part], workspace: Workspace) -> bool:
    """Fill the table afresh, and return False if the seed gives two itemsets the same key."""
    table.slots[:] = 0
    draw_item_keys(seed, table.item_keys)
    for part in itemsets:
        for batch in part.batches(workspace.files):
            keys = np.empty(batch.num_rows, np.int64)
            has_equal_keys = fill_table(table, as_itemsets(batch), keys)
            if has_equal_keys:
                return False
    return True
