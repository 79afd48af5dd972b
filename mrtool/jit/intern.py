"""A hash table that numbers byte strings in order of first appearance.

A name of under eight bytes is its own key, so most lookups touch one slot and nothing else.
Text is read a word at a time, and needs BLOCK bytes of slack at its end.
"""

from typing import NamedTuple

from mrtool.jit.declare import Bytes, Longs, helper
from mrtool.jit.helpers import scramble
from mrtool.jit.primitives import BLOCK, copy_block, load_word

FULL = -1
_SPREAD = 0x2545F4914F6CDD1D


class InternTable(NamedTuple):
    slots: Longs  # pairs of key and id, a power of two of them; key 0 is empty
    offsets: Longs  # name i is data[offsets[i]:offsets[i + 1]]
    data: Bytes
    size: Longs  # one number: how many names there are


@helper
def _key(text: Bytes, start: int, length: int) -> int:
    if length < 8:
        return (load_word(text, start) & ((1 << 8 * length) - 1)) | (length + 1) << 56
    state = length
    for at in range(start, start + length - 8, 8):
        state = scramble(state ^ load_word(text, at))
    return scramble(state ^ load_word(text, start + length - 8)) | 1 << 62


@helper
def first_slot(slots: Longs, key: int) -> int:
    return ((key ^ key >> 29) * _SPREAD >> 31) & (len(slots) - 2)


@helper
def _spells(table: InternTable, name: int, text: Bytes, start: int, length: int) -> bool:
    own = table.offsets[name]
    if table.offsets[name + 1] - own != length:
        return False
    difference = load_word(table.data, own + length - 8) ^ load_word(text, start + length - 8)
    at = 0
    while difference == 0 and at < length - 8:
        difference = load_word(table.data, own + at) ^ load_word(text, start + at)
        at += 8
    return difference == 0


@helper
def intern(table: InternTable, text: Bytes, start: int, length: int) -> int:
    """The id of `text[start:start + length]`, which is added if it is new; or FULL."""
    slots = table.slots
    key = _key(text, start, length)
    slot = first_slot(slots, key)
    while slots[slot] != 0:
        name: int = slots[slot + 1]
        if slots[slot] == key and (length < 8 or _spells(table, name, text, start, length)):
            return name
        slot = (slot + 2) & (len(slots) - 2)
    name = int(table.size[0])
    end = table.offsets[name]
    if name + 1 == len(table.offsets) or end + length + BLOCK > len(table.data):
        return FULL
    for at in range(0, length, BLOCK):
        copy_block(table.data, end + at, text, start + at)
    table.offsets[name + 1] = end + length
    table.size[0] = name + 1
    slots[slot] = key
    slots[slot + 1] = name
    return name
