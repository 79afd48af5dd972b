"""Kernels that number item names, grow their hash table, and copy them."""

from mrtool.jit import Bytes, Ints, Longs, kernel
from mrtool.jit.intern import FULL, InternTable, first_slot, intern


@kernel
def intern_all(table: InternTable, text: Bytes, offsets: Longs, ids: Ints) -> int:
    """Set `ids[i]` to the id of the name `text[offsets[i]:offsets[i + 1]]`, adding new names.

    Return how many names were done, which is fewer than all if the table became full.
    """
    for name in range(len(ids)):
        ids[name] = intern(table, text, offsets[name], offsets[name + 1] - offsets[name])
        if ids[name] == FULL:
            return name
    return len(ids)


@kernel
def rehash(old_slots: Longs, slots: Longs) -> int:
    """Copy every entry to a larger, empty array of slots, by linear probing.

    A slot is two numbers: a key, which is 0 if the slot is empty, and an id.
    """
    for old in range(0, len(old_slots), 2):
        key = old_slots[old]
        if key != 0:
            slot = first_slot(slots, key)
            while slots[slot] != 0:
                slot = (slot + 2) & (len(slots) - 2)  # The length is a power of two.
            slots[slot] = key
            slots[slot + 1] = old_slots[old + 1]
    return 0


@kernel
def copy_names(data: Bytes, starts: Longs, offsets: Longs, out: Bytes) -> int:
    """Fill `out[offsets[i]:offsets[i + 1]]` from `data[starts[i]:]`, for each i."""
    for name in range(len(starts)):
        shift = starts[name] - offsets[name]
        for at in range(offsets[name], offsets[name + 1]):
            out[at] = data[shift + at]
    return 0
