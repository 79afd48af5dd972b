"""apriori-gen against a plain join and prune."""

import numpy as np
import pytest

from mrtool.mining.kernels.candidates import FAMILY, JOIN_CURSOR_FIELDS, apriori_gen
from tests.support.rules import (
    bloom_filter_of,
    family_starts,
    flatten,
    plain_apriori_gen,
    random_level,
)

pytestmark = pytest.mark.oracle


def generate(level, bloom_filter, capacity):
    length = len(level[0])
    _, itemsets = flatten(level)
    starts = family_starts(level)
    cursor = np.zeros(JOIN_CURSOR_FIELDS, np.int64)
    candidates = []
    while cursor[FAMILY] < len(starts) - 1:
        out = np.empty((capacity, length + 1), np.int32)
        found = apriori_gen(itemsets, length, starts, bloom_filter, cursor, out.reshape(-1))
        candidates += map(tuple, out[:found].tolist())
    return candidates


def test_the_example_in_the_docstring():
    level = [(1, 0), (2, 1), (3, 0), (3, 1), (3, 2)]
    assert generate(level, bloom_filter_of(level), 10) == [(3, 1, 0), (3, 2, 1)]


@pytest.mark.parametrize("capacity", [1, 7, 1000])
@pytest.mark.parametrize("length", [1, 2, 3, 4])
def test_candidates_match_the_plain_version_in_order(length, capacity):
    level = random_level(capacity, 10, length)
    expected = [candidate for _, _, candidate in plain_apriori_gen(level)]
    assert expected
    assert generate(level, bloom_filter_of(level), capacity) == expected == sorted(expected)


def test_a_crowded_filter_keeps_too_many_candidates_but_loses_none():
    level = random_level(0, 10, 3)
    expected = {candidate for _, _, candidate in plain_apriori_gen(level)}
    assert set(generate(level, bloom_filter_of(level, words=2), 1000)) > expected
