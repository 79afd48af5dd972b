"""A hash table of antecedents of one length, with open addressing and linear probing.

An antecedent is a set, so `[3, 7]` and `[7, 3]` are the same key: the hash is a sum over the
conditions. A lookup can skip one position of its key, which finds the subsets of a longer
antecedent without copying them.
"""

from typing import NamedTuple

from mrtool.jit import Ints, helper, kernel, scramble

SKIP_NOTHING = -1


class AntecedentHashTable(NamedTuple):
    """An index to the rows of `antecedents`, which is a matrix of `length` columns."""

    antecedents: Ints
    length: int
    slots: Ints
    """Row numbers, or -1 where empty. Its size is a power of two, and over the number of rows."""


@helper
def _contains_all(antecedent: Ints, key: Ints, skipped: int) -> bool:
    """Tell whether an antecedent has every condition of a key, but for the skipped position."""
    for at in range(len(key)):
        is_there = at == skipped
        for other in range(len(antecedent)):
            is_there |= antecedent[other] == key[at]
        if not is_there:
            return False
    return True


@helper
def _find_slot(table: AntecedentHashTable, key: Ints, skipped: int) -> int:
    """Return the slot that holds a key, or else the empty one where it would go."""
    hashed = 0
    for at in range(len(key)):
        hashed += scramble(key[at] + 1) if at != skipped else 0
    mask = len(table.slots) - 1
    slot = hashed & mask
    while table.slots[slot] >= 0:
        start = table.slots[slot] * table.length
        if _contains_all(table.antecedents[start : start + table.length], key, skipped):
            break
        slot = (slot + 1) & mask
    return slot


@kernel
def fill_slots(table: AntecedentHashTable) -> int:
    """Enter all rows into slots that start as -1. Of equal antecedents, the first is kept."""
    for row in range(len(table.antecedents) // table.length):
        antecedent = table.antecedents[row * table.length : (row + 1) * table.length]
        slot = _find_slot(table, antecedent, SKIP_NOTHING)
        if table.slots[slot] < 0:
            table.slots[slot] = row
    return 0


@kernel
def find_antecedents(table: AntecedentHashTable, keys: Ints, skipped: int, rows: Ints) -> int:
    """Fill `rows` with the table's row for each row of the matrix `keys`, or -1 if it has none.

    Unless `skipped` is SKIP_NOTHING, `keys` has one more column, and that position is ignored.
    """
    length = table.length if skipped == SKIP_NOTHING else table.length + 1
    for number in range(len(rows)):
        key = keys[number * length : (number + 1) * length]
        rows[number] = table.slots[_find_slot(table, key, skipped)]
    return 0
