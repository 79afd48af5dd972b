"""Inputs for the tests of queries, measures and their kernels."""

from itertools import accumulate, chain

import numpy as np

import mrtool


def mine_one_rule(baskets, with_x, with_y, with_both, **options):
    """Return the rule x => y, mined from baskets that have this contingency table."""
    data = [["x", "y"]] * with_both
    data += [["x"]] * (with_x - with_both)
    data += [["y"]] * (with_y - with_both)
    data += [[]] * (baskets - len(data))
    (rule,) = mrtool.mine(data, min_count=1, confidence=0, antecedent="x", **options)
    return rule


def flatten(lists):
    """Return lists of integers as kernels take them: offsets, and all values in one array."""
    offsets = np.array([0, *accumulate(map(len, lists))], np.int32)
    return offsets, np.fromiter(chain.from_iterable(lists), np.int32)
