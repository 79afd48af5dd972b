"""Writing sort keys: strings of bytes whose ascending order is the order wanted for results.

The keys of a batch are built one field at a time, in one buffer, `data`. `cursors[r]` is where the
next byte of key r goes, and each kernel moves it past what it writes. Numbers are big-endian, so
that comparing bytes compares numbers. With one byte for each item, the list [0, 4] is written as
the bytes 1, 5, 0.
"""

from mrtool.jit import Bytes, Ints, Longs, helper, kernel

_END_OF_LIST = 0  # Items are written plus 1, so this sorts before any of them.


@helper
def _put_big_endian(data: Bytes, at: int, value: int, width_bytes: int) -> int:
    """Write a value's lowest bytes, and return the position after them."""
    for byte in range(width_bytes):
        data[at + byte] = value >> (8 * (width_bytes - 1 - byte))
    return at + width_bytes


@kernel
def put_descending(values: Longs, width_bytes: int, cursors: Longs, data: Bytes) -> int:
    """Append a value to each key, so that larger values, taken as unsigned, sort first."""
    for row in range(len(values)):
        cursors[row] = _put_big_endian(data, cursors[row], ~values[row], width_bytes)
    return 0


@kernel
def put_items(offsets: Ints, items: Ints, width_bytes: int, cursors: Longs, data: Bytes) -> int:
    """Append a list of items and an end mark to each key. A list sorts before its extensions."""
    for row in range(len(cursors)):
        cursor = cursors[row]
        for at in range(offsets[row], offsets[row + 1]):
            cursor = _put_big_endian(data, cursor, items[at] + 1, width_bytes)
        cursors[row] = _put_big_endian(data, cursor, _END_OF_LIST, width_bytes)
    return 0
