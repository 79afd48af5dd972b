"""Checking that the distinct item names fit in the memory budget, as nothing else has to."""

import numpy as np

from mrtool.engine import Part, Runner
from mrtool.engine.arrays import to_bytes
from mrtool.engine.keys import stable_hashes
from mrtool.errors import LimitError
from mrtool.sizes import MIB, format_size

# These cover the tables that number a name, and what each worker keeps for an item.
_BYTES_PER_NAME = 256
_COPIES_OF_TEXT = 8
# This much is small beside the program itself, and is not counted.
_FREE_BYTES = 16 * MIB
_SAMPLE_ONE_IN = 64


def check_vocabulary(parts: list[Part], runner: Runner) -> None:
    """Raise a `LimitError`, with the budget that would do, if the distinct names will not fit.

    Each part lists the names that one task met. They are judged before they are merged.
    """
    memory_bytes = runner.settings.memory_bytes
    all_names = sum(part.records for part in parts)
    all_bytes = sum(part.size_bytes for part in parts)
    if _needed_bytes(all_names, all_bytes) <= memory_bytes:
        return
    # Parts share names, so the sums above may be far too high.
    names, text_bytes = _estimate_distinct_names(parts, runner)
    needed = _needed_bytes(names, text_bytes)
    if needed > memory_bytes:
        raise LimitError(
            f"--memory {format_size(memory_bytes)} is too small for about {names:,} distinct "
            f"items; give at least {format_size(needed + needed // 20)}"
        )


def _estimate_distinct_names(parts: list[Part], runner: Runner) -> tuple[int, int]:
    """Estimate the number of distinct names, and their bytes.

    A name is sampled by its hash, so it has the same chance however many parts hold it.
    """
    hashes = np.empty(0, np.int64)
    sizes = np.empty(0, np.int64)
    for part in parts:
        for batch in part.batches(runner.files):
            new_hashes = stable_hashes(batch, ["name"])
            offsets, _ = to_bytes(batch["name"])
            is_sampled = new_hashes % _SAMPLE_ONE_IN == 0
            hashes = np.append(hashes, new_hashes[is_sampled])
            sizes = np.append(sizes, np.diff(offsets)[is_sampled])
            hashes, first_positions = np.unique(hashes, return_index=True)
            sizes = sizes[first_positions]
    return len(hashes) * _SAMPLE_ONE_IN, int(sizes.sum()) * _SAMPLE_ONE_IN


def _needed_bytes(names: int, text_bytes: int) -> int:
    return names * _BYTES_PER_NAME + text_bytes * _COPIES_OF_TEXT - _FREE_BYTES
