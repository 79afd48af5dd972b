"""Kernels that number item names, grow their hash table, and copy them."""

from mrtool.jit import Bytes, Ints, Longs, kernel
from mrtool.jit.intern import FULL, InternTable, first_slot, intern


@kernel
def intern_all(table: InternTable, text: Bytes, offsets: Longs, ids: Ints) -> int:
    """Give each name's id, and return how many were done before the table filled."""
    for name in range(len(ids)):
        ids[name] = intern(table, text, offsets[name], offsets[name + 1] - offsets[name])
        if ids[name] == FULL:
            return name
    return len(ids)


@kernel
def rehash(old_slots: Longs, slots: Longs) -> int:
    """Move every entry to a larger, empty array of slots."""
    for old in range(0, len(old_slots), 2):
        if old_slots[old] != 0:
            slot = first_slot(slots, old_slots[old])
            while slots[slot] != 0:
                slot = (slot + 2) & (len(slots) - 2)
            slots[slot] = old_slots[old]
            slots[slot + 1] = old_slots[old + 1]
    return 0


@kernel
def copy_names(data: Bytes, starts: Longs, offsets: Longs, out: Bytes) -> int:
    """Fill `out[offsets[i]:offsets[i + 1]]` from `data[starts[i]:]`."""
    for name in range(len(starts)):
        shift = starts[name] - offsets[name]
        for at in range(offsets[name], offsets[name + 1]):
            out[at] = data[shift + at]
    return 0
