import random
from collections import Counter
from itertools import groupby, pairwise, permutations

import numpy as np
import pytest

from mrtool.engine.arrays import offsets_of
from mrtool.mining.kernels.strata import (
    EXPECTED_UNIT,
    STRATUM_FIELDS,
    STRATUM_ROWS,
    CandidateSequences,
    Stratum,
    StratumTallies,
    tally_strata,
)

pytestmark = pytest.mark.oracle
ITEMS = 3
RULES = list(permutations(range(ITEMS), 2))


def tally(rows):
    """Return the tallies of all rules, for rows of a customer and two baskets."""
    candidates = CandidateSequences(
        np.arange(ITEMS + 1) * (ITEMS - 1), np.int32([y for _, y in RULES])
    )
    state = np.zeros(STRATUM_FIELDS, np.int64)
    stratum = Stratum(np.zeros(2 * ITEMS, np.int64), np.zeros(ITEMS, np.int32), state)
    tallies = StratumTallies(*np.zeros((len(StratumTallies._fields), len(RULES)), np.int64))
    for piece in (rows[:50], rows[50:], []):
        lists = [[*first, *(item + ITEMS for item in second)] for _, first, second in piece]
        offsets = offsets_of(list(map(len, lists))).astype(np.int32)
        ids = np.int32([item for one in lists for item in one])
        groups = np.int64([row[0] for row in piece])
        tally_strata(offsets, ids, groups, stratum, candidates, True, tallies)
    return tallies


def test_the_tallies_are_those_of_plain_tables():
    generator = random.Random(0)
    rows = [
        (customer, *(generator.sample(range(ITEMS), generator.randrange(3)) for _ in "ab"))
        for customer, length in enumerate([3, 200, 1, 64, 9, 70, 5])
        for _ in range(length)
    ]
    tallies = tally(rows)
    for rule, (x, y) in enumerate(RULES):
        totals = Counter()
        for _, grouped in groupby(rows, lambda row: row[0]):
            steps = [row[1:] for row in grouped]
            for start in range(0, len(steps), STRATUM_ROWS):
                table = [(x in a, y in b) for a, b in steps[start:][:STRATUM_ROWS] if y not in a]
                with_x, with_y = (sum(cells[side] for cells in table) for side in (0, 1))
                totals["counts"] += sum(map(all, table))
                totals["expected"] += EXPECTED_UNIT * with_x * with_y // max(1, len(table))
                totals["trials"] += min(with_x, with_y)
            balance = sum((y in b) - (y in a) for a, b in steps if x in (b if y in a else a))
            totals["forward"] += balance > 0
            totals["backward"] += balance < 0
        assert {name: getattr(tallies, name)[rule] for name in totals} == totals


def test_the_expected_count_is_the_mean_over_all_orders_of_a_history():
    orders = permutations([[0], [0, 2], [1], [0, 1], [2]])
    rows = [(n, *step) for n, order in enumerate(orders) for step in pairwise([[], *order, []])]
    tallies = tally(rows)
    assert tallies.expected / EXPECTED_UNIT == pytest.approx(tallies.counts, abs=1e-3)
