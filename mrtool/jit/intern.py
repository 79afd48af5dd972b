"""A hash table that numbers byte strings in order of first appearance.

Interning "tea", "jam" and "tea" gives the ids 0, 1 and 0. The table uses open addressing with
linear probing. A name of under eight bytes is its own key, so most lookups touch one slot and
nothing else. A longer name's key is a hash, so a match is confirmed against the stored bytes.

Text is read a word or a block at a time, and needs BLOCK bytes of padding at its end.
"""

from typing import NamedTuple

from mrtool.jit.abi import Bytes, Longs
from mrtool.jit.declare import helper
from mrtool.jit.helpers import scramble
from mrtool.jit.primitives import BLOCK, copy_block, load_word

FULL = -1
"""What `intern` returns if a new name does not fit. The caller grows the table and tries again."""

_WORD_BYTES = 8
_HASHED_KEY_FLAG = 1 << 62  # keeps a hash from being 0, or equal to the key of a short name
_SLOT_MULTIPLIER = 0x2545F4914F6CDD1D


class InternTable(NamedTuple):
    """The table's buffers. There must be more slots than `offsets` has capacity for names."""

    slots: Longs  # pairs of key and id, a power of two of them; key 0 marks an empty slot
    offsets: Longs  # name i is data[offsets[i]:offsets[i + 1]]
    data: Bytes
    size: Longs  # one element: the number of names


@helper
def _key(text: Bytes, start: int, length: int) -> int:
    """Return a name's key, which is never 0."""
    if length < _WORD_BYTES:
        name_bytes = load_word(text, start) & ((1 << (8 * length)) - 1)
        return name_bytes | ((length + 1) << 56)
    last_word_start = start + length - _WORD_BYTES  # it may overlap the word before
    state = length
    for at in range(start, last_word_start, _WORD_BYTES):
        state = scramble(state ^ load_word(text, at))
    return scramble(state ^ load_word(text, last_word_start)) | _HASHED_KEY_FLAG


@helper
def first_slot(slots: Longs, key: int) -> int:
    """Return the even index in `slots` at which the search for a key starts."""
    mixed = (key ^ (key >> 29)) * _SLOT_MULTIPLIER
    return (mixed >> 31) & (len(slots) - 2)


@helper
def _equals_stored(table: InternTable, name_id: int, text: Bytes, start: int, length: int) -> bool:
    """Tell whether a stored name equals some text, which has at least eight bytes."""
    stored = table.offsets[name_id]
    if table.offsets[name_id + 1] - stored != length:
        return False
    last = length - _WORD_BYTES
    difference = load_word(table.data, stored + last) ^ load_word(text, start + last)
    at = 0
    while difference == 0 and at < last:
        difference = load_word(table.data, stored + at) ^ load_word(text, start + at)
        at += _WORD_BYTES
    return difference == 0


@helper
def intern(table: InternTable, text: Bytes, start: int, length: int) -> int:
    """Return the id of `text[start:start + length]`, adding it if it is new, or else FULL."""
    slots = table.slots
    key = _key(text, start, length)
    slot = first_slot(slots, key)
    while slots[slot] != 0:
        name_id: int = slots[slot + 1]
        if slots[slot] == key and (
            length < _WORD_BYTES or _equals_stored(table, name_id, text, start, length)
        ):
            return name_id
        slot = (slot + 2) & (len(slots) - 2)

    name_id = int(table.size[0])
    end = table.offsets[name_id]
    if name_id + 1 == len(table.offsets) or end + length + BLOCK > len(table.data):
        return FULL
    for at in range(0, length, BLOCK):
        copy_block(table.data, end + at, text, start + at)
    table.offsets[name_id + 1] = end + length
    table.size[0] = name_id + 1
    slots[slot] = key
    slots[slot + 1] = name_id
    return name_id
