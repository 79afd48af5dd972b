"""The hash table of antecedents, against a dict of sets."""

import numpy as np
import pytest

from mrtool.classifier.kernels.hash_index import (
    SKIP_NOTHING,
    AntecedentHashTable,
    fill_slots,
    find_antecedents,
)

pytestmark = pytest.mark.oracle


def random_antecedents(random, rows, length):
    return np.int32([random.choice(6 + 20 // length, length, replace=False) for _ in range(rows)])


@pytest.mark.parametrize("length", [1, 2, 4])
@pytest.mark.parametrize("seed", range(4))
def test_it_finds_the_first_row_with_the_same_conditions(seed, length):
    random = np.random.default_rng(seed)
    antecedents = random_antecedents(random, 63, length)
    first_rows = {}
    for row, antecedent in enumerate(antecedents.tolist()):
        first_rows.setdefault(frozenset(antecedent), row)
    # The least size that leaves a slot empty makes probes collide and wrap around.
    slots = np.full(1 << len(first_rows).bit_length(), -1, np.int32)
    table = AntecedentHashTable(antecedents, length, slots)
    fill_slots(table)
    assert sorted(slots[slots >= 0].tolist()) == list(first_rows.values())

    for skipped in [SKIP_NOTHING, *range(length + 1)]:
        keys = random_antecedents(random, 150, length if skipped == SKIP_NOTHING else length + 1)
        rows = np.empty(len(keys), np.int32)
        find_antecedents(table, keys, skipped, rows)
        sets = keys if skipped == SKIP_NOTHING else np.delete(keys, skipped, axis=1)
        assert rows.tolist() == [first_rows.get(frozenset(key), -1) for key in sets.tolist()]
        assert rows.max() >= 0
