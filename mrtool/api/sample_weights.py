"""Turning scikit-learn's `sample_weight` into repeats of rows, since the learners count rows."""

from typing import Any

import numpy as np

from mrtool.classifier.data.rows import Block
from mrtool.errors import InputError
from mrtool.jit import Floats, Ints, Longs

_MAX_MEAN_REPEATS = 10
"""Fractional weights are scaled up only until the rows are repeated this often on average."""


def checked_weights(sample_weight: Any, rows: int) -> Floats:
    """Return a weight for each row, or raise InputError. One number stands for every row."""
    weights = np.asarray(sample_weight, np.float64)
    if not weights.ndim:
        weights = np.full(rows, weights)
    if weights.shape != (rows,):
        raise InputError(
            f"sample_weight has the shape {weights.shape}; give a number for each of {rows:,} rows"
        )
    if not np.isfinite(weights).all() or weights.min() < 0:
        raise InputError("sample_weight must hold finite numbers of 0 or more; correct it")
    if not weights.any():
        raise InputError("every sample_weight is zero; give some rows a weight above zero")
    return weights


def repeats_for(weights: Floats, labels: Ints, max_rows: int) -> Longs:
    """Return how often to repeat each row, so that there are about `max_rows` at most.

    Whole weights are the repeats. Others are first scaled up, if the median row would count for
    less than one. They are then rounded up or down in turn, which keeps the sum of each class.

    >>> repeats_for(np.array([0.25, 0.25, 0.5]), np.zeros(3, int), 100).tolist()
    [1, 1, 2]
    >>> repeats_for(np.full(4, 1.5), np.zeros(4, int), 100).tolist()
    [2, 1, 2, 1]
    """
    used = weights[weights > 0]
    largest = used.max()
    shares = used / largest  # so that neither huge nor tiny weights overflow
    largest_repeats = largest
    if (used % 1).any():
        typical = max(np.median(shares), shares.mean() / _MAX_MEAN_REPEATS)
        largest_repeats = max(largest, 1 / typical)
    largest_repeats = min(largest_repeats, max_rows / shares.sum())
    scaled = weights if largest_repeats == largest else weights / largest * largest_repeats
    repeats = np.empty(len(weights), np.int64)
    for label in np.unique(labels).tolist():
        rows = labels == label
        repeats[rows] = np.diff(np.floor(scaled[rows].cumsum() + 0.5), prepend=0)
    return repeats


def ordered_if_repeated(block: Block) -> Block:
    """Return the rows sorted if any follows a copy of itself, and otherwise as they are.

    Some learners draw rows by position, but scikit-learn requires that weighted rows in any order
    give the model of repeated ones. Other rows keep their order, and so give the command's model.
    """
    keys = [*block.numbers, *block.codes, block.labels]
    is_copy = np.ones(block.size - 1, bool)
    for key in keys:
        is_copy &= (key[1:] == key[:-1]) | (np.isnan(key[1:]) & np.isnan(key[:-1]))
    return block.take(np.lexsort(keys)) if is_copy.any() else block
