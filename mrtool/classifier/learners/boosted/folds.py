"""The folds on which `tuning` holds rows out.

A row's weight is a run of copies of it. If they were dealt to different folds, learning the rows by
heart would look like skill, so they stay together. But in a table of counts, or one that is merely
sorted, equal neighbours are separate examples, and new rows will be like them. What tells the two
apart is that the cells of a weighted row seldom come up again in another run.
"""

import math
from typing import NamedTuple

import numpy as np

from mrtool.classifier.data.rows import Block
from mrtool.classifier.kernels.rule_growing import BoostingRows
from mrtool.classifier.learners.boosted.bins import Binning
from mrtool.jit import Longs

FOLDS = 3
ENOUGH_MINORITY_EXAMPLES = 600
"""Folds are used until they hold out this many examples that are not of the commonest class."""
MIN_RUNS = 100
MIN_DISTINCT_SHARE = 0.8
"""Runs of equal rows are copies if there are that many runs, and this share of them differ."""
_MAX_CELLS_OF_FOLDS = 1 << 21  # each fold has its own probabilities in memory
_HASH_MULTIPLIER = np.uint64(1_000_003)


class Folds(NamedTuple):
    """Some stratified folds."""

    rows: list[BoostingRows]
    """All rows for each fold, with those that it holds out last."""
    rows_per_example: float
    """It is over 1 if some rows are copies."""


def make_folds(block: Block, classes: int, binning: Binning, seed: int) -> Folds:
    """Return as many of FOLDS folds as it takes to measure a loss. Rows must be sorted by class."""
    examples = example_numbers(block)
    rows_per_example = block.size / (int(examples[-1]) + 1)
    minority_rows = max(1, block.size - int(np.bincount(block.labels).max()))
    wanted = math.ceil(FOLDS * ENOUGH_MINORITY_EXAMPLES * rows_per_example / minority_rows)
    affordable = max(1, _MAX_CELLS_OF_FOLDS // (block.size * classes))
    # Each FOLDS examples in turn are dealt to the folds from a random one on.
    shifts = np.random.default_rng(seed).integers(FOLDS, size=block.size // FOLDS + 1)
    row_folds = (examples + shifts[examples // FOLDS]) % FOLDS
    folds = []
    for fold in range(min(FOLDS, wanted, affordable)):
        is_held = row_folds == fold
        order = np.argsort(is_held, kind="stable")
        folds.append(binning.binned(block.take(order), block.size - int(is_held.sum())))
    return Folds(folds, rows_per_example)


def example_numbers(block: Block) -> Longs:
    """Return the rows' numbers from 0, in which the copies of a row share one."""
    hashes = np.zeros(block.size, np.uint64)
    for codes in block.codes:
        hashes *= _HASH_MULTIPLIER
        hashes += codes.astype(np.uint64)
    starts_run = np.append(True, (hashes[1:] != hashes[:-1]) | (np.diff(block.labels) != 0))
    runs = np.sort(hashes[starts_run])
    distinct = 1 + np.count_nonzero(runs[1:] != runs[:-1])
    if len(runs) >= MIN_RUNS and distinct >= MIN_DISTINCT_SHARE * len(runs):
        return np.cumsum(starts_run, dtype=np.int64) - 1
    return np.arange(block.size)
