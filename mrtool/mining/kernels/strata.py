"""Comparing rules "X, then Y" with chance inside strata, as Mantel and Haenszel's test does.

A row is a step from a first basket to a second, with the ids that `sequences.histories` describes.
A *stratum* is up to 64 neighbouring rows of one group, so the rows that hold an id are the bits of
one word. Only rows whose first basket lacks Y are compared. If 10 such rows have X first in 2, and
Y second in 3, then chance puts the two in 2 * 3 / 10 of them, and they can meet in 2 at most.
"""

from typing import NamedTuple

from mrtool.jit import Ints, Longs, helper, kernel, popcount

STRATUM_ROWS = 64
EXPECTED_UNIT = 1 << 24
"""Expected counts are whole multiples of one over this, so the order of a sum changes nothing."""
# The fields of a stratum's state.
ROWS, ITEMS, GROUP, STRATUM_FIELDS = range(4)


class CandidateSequences(NamedTuple):
    """The rules to compare. Those whose X is item i run from `starts[i]` to `starts[i + 1]`."""

    starts: Longs
    consequents: Ints  # Y, by its id in a first basket


class Stratum(NamedTuple):
    """The stratum that is being filled. It starts as zeros, and lasts from one call to the next."""

    rows_by_id: Longs
    items: Ints  # the distinct items of its rows
    state: Longs


class StratumTallies(NamedTuple):
    """What the strata add up to, for each candidate. All start as zeros."""

    counts: Longs
    expected: Longs
    trials: Longs  # the highest count that the strata's totals allow
    forward: Longs  # the customers who bought Y more often just after X than just before it
    backward: Longs  # and those who did so less often
    balances: Longs  # after less before, for the latest customer who did either
    latest_customers: Longs


@helper
def _add_table(tallies: StratumTallies, rule: int, rows: int, with_x: int, with_y: int) -> None:
    """Add the 2x2 table of some rows. Each argument is a set of rows."""
    x_count = popcount(rows & with_x)
    y_count = popcount(rows & with_y)
    if x_count > 0 and y_count > 0:
        tallies.counts[rule] += popcount(rows & with_x & with_y)
        tallies.expected[rule] += EXPECTED_UNIT * x_count * y_count // popcount(rows)
        tallies.trials[rule] += min(x_count, y_count)


@helper
def _add_balance(tallies: StratumTallies, rule: int, customer: int, change: int) -> None:
    """Change a customer's balance, and keep that customer counted once, on the right side."""
    old = tallies.balances[rule] if tallies.latest_customers[rule] == customer else 0
    new = old + change
    tallies.forward[rule] += (1 if new > 0 else 0) - (1 if old > 0 else 0)
    tallies.backward[rule] += (1 if new < 0 else 0) - (1 if old < 0 else 0)
    tallies.balances[rule] = new
    tallies.latest_customers[rule] = customer


@helper
def _close(
    stratum: Stratum, candidates: CandidateSequences, is_history: bool, tallies: StratumTallies
) -> None:
    """Add a stratum to the tallies, and empty it."""
    rows_by_id = stratum.rows_by_id
    n_items = len(stratum.items)
    size = stratum.state[ROWS]
    all_rows = -1 if size == STRATUM_ROWS else (1 << size) - 1
    for at in range(stratum.state[ITEMS]):
        x = stratum.items[at]
        x_first = rows_by_id[x]
        x_second = rows_by_id[n_items + x]
        for rule in range(candidates.starts[x], candidates.starts[x + 1]):
            y_first = rows_by_id[candidates.consequents[rule]]
            y_second = rows_by_id[n_items + candidates.consequents[rule]]
            if (y_first | y_second) == 0:
                continue
            _add_table(tallies, rule, all_rows & ~y_first, x_first, y_second)
            if is_history:
                after = popcount(x_first & ~y_first & y_second)
                before = popcount(x_second & ~y_second & y_first)
                _add_balance(tallies, rule, stratum.state[GROUP], after - before)
    for at in range(stratum.state[ITEMS]):
        rows_by_id[stratum.items[at]] = 0
        rows_by_id[n_items + stratum.items[at]] = 0
    stratum.state[ROWS] = 0
    stratum.state[ITEMS] = 0


@kernel
def tally_strata(
    offsets: Ints,
    ids: Ints,
    groups: Longs,
    stratum: Stratum,
    candidates: CandidateSequences,
    is_history: bool,
    tallies: StratumTallies,
) -> int:
    """Add some rows, each of which has a group. With `is_history`, the groups are customers.

    The last stratum stays open. A call with no rows closes it.
    """
    state = stratum.state
    n_items = len(stratum.items)
    if len(groups) == 0:
        _close(stratum, candidates, is_history, tallies)
    for row in range(len(groups)):
        if state[ROWS] == STRATUM_ROWS or groups[row] != state[GROUP]:
            _close(stratum, candidates, is_history, tallies)
            state[GROUP] = groups[row]
        for at in range(offsets[row], offsets[row + 1]):
            item = ids[at] if ids[at] < n_items else ids[at] - n_items
            if (stratum.rows_by_id[item] | stratum.rows_by_id[n_items + item]) == 0:
                stratum.items[state[ITEMS]] = item
                state[ITEMS] += 1
            stratum.rows_by_id[ids[at]] |= 1 << state[ROWS]
        state[ROWS] += 1
    return 0
