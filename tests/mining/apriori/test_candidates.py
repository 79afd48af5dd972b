"""Slices of pairs cover every pair once, in the order of a level."""

import numpy as np
import pytest

from mrtool.mining.apriori.candidates import slice_pairs


@pytest.mark.parametrize(("max_size", "task_bytes"), [(1, 10**6), (25, 10**6), (10**6, 200)])
def test_slices_of_pairs_are_small_and_complete(max_size, task_bytes):
    slices = slice_pairs(20, max_size, task_bytes)
    pairs = np.concatenate([one.take(np.arange(len(one)), task=None) for one in slices])
    assert pairs.tolist() == [[rarer, other] for rarer in range(20) for other in range(rarer)]
    assert max(map(len, slices)) <= 25
