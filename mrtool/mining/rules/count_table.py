"""The counts of itemsets as one hash table, for every task to read."""

import itertools
from functools import partial

import numpy as np

from mrtool.engine import Part, Runner, SideData
from mrtool.engine.workspace import Workspace
from mrtool.mining.kernels.rules import CountTable, draw_keys, fill_table
from mrtool.mining.results.buffers import itemsets_of

_BYTES_PER_ITEMSET = 32
_MOST_ITEMSETS = 2**30 - 1


def budget_for_table(itemsets: list[Part]) -> int:
    """The smallest budget of which the table takes only half."""
    return 2 * _BYTES_PER_ITEMSET * sum(part.records for part in itemsets)


def share_table(itemsets: list[Part], items: int, runner: Runner) -> SideData | None:
    """A `CountTable`, if it fits."""
    total = sum(part.records for part in itemsets)
    if total > _MOST_ITEMSETS or budget_for_table(itemsets) > runner.settings.memory_bytes:
        return None
    return runner.submit(partial(_filled_table, itemsets, items), itemsets)


def _filled_table(itemsets: list[Part], items: int, workspace: Workspace) -> SideData:
    total = sum(part.records for part in itemsets)
    slots = np.empty(total * _BYTES_PER_ITEMSET // 8 + 2, np.int64)
    table = CountTable(np.empty(items, np.int64), slots)
    for seed in itertools.count():  # a second is needed once in 2^65 / total^2 runs
        slots[:] = 0
        draw_keys(seed, table.item_keys)
        if not any(
            fill_table(table, itemsets_of(batch), np.empty(batch.num_rows, np.int64))
            for part in itemsets
            for batch in part.batches(workspace.files)
        ):
            break
    return workspace.share(**table._asdict())
