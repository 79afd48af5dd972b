"""Loops over the bytes of records. Value r of a column is `data[offsets[r]:offsets[r + 1]]`."""

from mrtool.jit import Bytes, Longs, kernel, scramble

_FNV_PRIME = 0x100000001B3
_LF = ord("\n")
_CR = ord("\r")


@kernel
def hash_values(data: Bytes, offsets: Longs, hashes: Longs) -> int:
    """Fold each value's bytes into its running hash, the same way on every machine.

    The step for a byte is that of FNV-1a. The result is scrambled, since partitioning depends on
    its low bits.
    """
    for record in range(len(hashes)):
        state = hashes[record]
        for at in range(offsets[record], offsets[record + 1]):
            state = (state ^ data[at]) * _FNV_PRIME
        hashes[record] = scramble(state)
    return 0


@kernel
def mark_changes(data: Bytes, offsets: Longs, changes: Bytes) -> int:
    """Set `changes[r]` for each value that differs from the one before it. No flag is cleared."""
    for record in range(1, len(offsets) - 1):
        previous_start = offsets[record - 1]
        start = offsets[record]
        size = offsets[record + 1] - start
        # Differences are gathered with OR, as a loop that has no early exit can be vectorised.
        difference = size ^ (start - previous_start)
        if difference == 0:
            for at in range(size):
                difference |= data[previous_start + at] ^ data[start + at]
        changes[record] |= 1 if difference != 0 else 0
    return 0


@kernel
def split_lines(text: Bytes, data: Bytes, offsets: Longs) -> int:
    """Copy text without its line ends (LF, CR LF or CR), and return the number of lines."""
    lines = 0
    size = 0
    previous = _LF
    offsets[0] = 0
    for at in range(len(text)):
        byte = text[at]
        if byte != _LF and byte != _CR:
            data[size] = byte
            size += 1
        elif byte == _CR or previous != _CR:  # the LF of a CR LF ends no second line
            lines += 1
            offsets[lines] = size
        previous = byte
    if previous != _LF and previous != _CR:  # the last line has no line end
        lines += 1
        offsets[lines] = size
    return lines
