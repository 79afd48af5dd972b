"""The one thing that must fit in memory: the distinct item names."""

import numpy as np

from mrtool.engine import Part, Runner
from mrtool.engine.arrays import to_bytes
from mrtool.engine.keys import stable_hashes
from mrtool.errors import LimitError
from mrtool.sizes import MIB, format_size

# Of the budget: for the tables that number a name, and what each worker keeps for an item.
_BYTES_PER_NAME, _COPIES_OF_TEXT = 256, 8
_FREE_BYTES = 16 * MIB  # this much is small beside the program itself, and is not counted
_SAMPLING = 64


def require_room(names: int, text_bytes: int, memory_bytes: int) -> None:
    """Refuse a budget that cannot hold some names, with the size that can."""
    needed = _needed_bytes(names, text_bytes)
    if needed > memory_bytes:
        raise LimitError(
            f"--memory {format_size(memory_bytes)} is too small for about {names:,} distinct "
            f"items; give at least {format_size(needed + needed // 20)}"
        )


def check_vocabulary(parts: list[Part], runner: Runner) -> None:
    """Judge from the names of each part, before they are joined, whether all of them will fit."""
    most = _needed_bytes(sum(part.records for part in parts), sum(p.size_bytes for p in parts))
    if most <= runner.settings.memory_bytes:
        return
    # Parts share names. Those with certain hashes are a fair sample of the distinct ones.
    hashes, sizes = np.empty(0, np.int64), np.empty(0, np.int64)
    for batch in (batch for part in parts for batch in part.batches(runner.files)):
        more = stable_hashes(batch, ["name"])
        chosen = more % _SAMPLING == 0
        hashes, first = np.unique(np.append(hashes, more[chosen]), return_index=True)
        sizes = np.append(sizes, np.diff(to_bytes(batch["name"])[0])[chosen])[first]
    require_room(
        len(hashes) * _SAMPLING, int(sizes.sum()) * _SAMPLING, runner.settings.memory_bytes
    )


def _needed_bytes(names: int, text_bytes: int) -> int:
    return names * _BYTES_PER_NAME + text_bytes * _COPIES_OF_TEXT - _FREE_BYTES
