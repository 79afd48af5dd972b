"""Loops over the bytes of records."""

from mrtool.jit import Bytes, Longs, kernel, scramble


@kernel
def hash_values(data: Bytes, offsets: Longs, hashes: Longs) -> int:
    """Fold each value's bytes into its running hash, the same way on every machine."""
    for record in range(len(hashes)):
        state = hashes[record]
        for at in range(offsets[record], offsets[record + 1]):
            state = (state ^ data[at]) * 0x100000001B3
        hashes[record] = scramble(state)
    return 0


@kernel
def mark_changes(data: Bytes, offsets: Longs, changes: Bytes) -> int:
    """Flag each value that differs from the one before it."""
    for record in range(1, len(offsets) - 1):
        before, start = offsets[record - 1], offsets[record]
        size = offsets[record + 1] - start
        difference = size ^ (start - before)
        if difference == 0:
            for at in range(size):
                difference |= data[before + at] ^ data[start + at]
        changes[record] |= difference != 0
    return 0


@kernel
def split_lines(text: Bytes, data: Bytes, offsets: Longs) -> int:
    """Copy text without its line ends (LF, CR LF or CR), and return the number of lines."""
    lines = size = 0
    previous = 10
    offsets[0] = 0
    for at in range(len(text)):
        byte = text[at]
        if byte != 10 and byte != 13:
            data[size] = byte
            size += 1
        elif byte == 13 or previous != 13:
            lines += 1
            offsets[lines] = size
        previous = byte
    if previous != 10 and previous != 13:
        lines += 1
        offsets[lines] = size
    return lines
