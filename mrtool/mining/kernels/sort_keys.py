"""Sort keys for results: bytes that compare as "best first" does."""

from mrtool.jit import Bytes, Ints, Longs, helper, kernel


@helper
def _put(data: Bytes, at: int, value: int, size: int) -> int:
    for byte in range(size):
        data[at + byte] = value >> 8 * (size - 1 - byte)
    return at + size


@kernel
def put_descending(values: Longs, size: int, cursors: Longs, data: Bytes) -> int:
    """Append `size` bytes to each key, so that larger values, taken as unsigned, sort first."""
    for record in range(len(values)):
        cursors[record] = _put(data, cursors[record], ~values[record], size)
    return 0


@kernel
def put_items(offsets: Ints, items: Ints, size: int, cursors: Longs, data: Bytes) -> int:
    """Append each list's items and an end mark, so that a list sorts before its extensions."""
    for record in range(len(cursors)):
        cursor = cursors[record]
        for at in range(offsets[record], offsets[record + 1]):
            cursor = _put(data, cursor, items[at] + 1, size)
        cursors[record] = _put(data, cursor, 0, size)
    return 0
