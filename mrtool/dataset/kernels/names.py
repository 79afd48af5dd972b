"""Kernels that number item names, grow their hash table, and copy them."""

from mrtool.jit import BLOCK, Bytes, Ints, Longs, copy_block, kernel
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
def copy_rows(
    offsets: Longs, data: Bytes, width: int, rows: Longs, new_offsets: Longs, out: Bytes
) -> int:
    """Copy some rows to `out`, which needs BLOCK spare bytes. Return how many elements they have.

    Row r has the elements from `offsets[r]` up to `offsets[r + 1]`, each of `width` bytes.
    """
    filled = new_offsets[0] = 0
    for index in range(len(rows)):
        start = offsets[rows[index]]
        length = offsets[rows[index] + 1] - start
        source, target, size = width * start, width * filled, width * length
        if source + size + BLOCK <= len(data):
            copy_block(out, target, data, source)  # most rows need no more
            for at in range(BLOCK, size, BLOCK):
                copy_block(out, target + at, data, source + at)
        else:
            for at in range(size):
                out[target + at] = data[source + at]
        filled += length
        new_offsets[index + 1] = filled
    return filled
