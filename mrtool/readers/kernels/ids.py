"""Checking that ids ascend, which proves in one pass that the lines of each order are adjacent."""

from mrtool.jit import Bytes, Longs, kernel


@kernel
def count_ascending(offsets: Longs, data: Bytes, strictly: bool) -> int:
    """Return how many names there are before the first that is less than the one above it.

    A shorter name is less than a longer one, so that 9 comes before 10. If they are to ascend
    `strictly`, an equal name ends the count too.
    """
    for name in range(1, len(offsets) - 1):
        above, start = offsets[name - 1], offsets[name]
        length = offsets[name + 1] - start
        difference = length - (start - above)
        at = 0
        while difference == 0 and at < length:
            difference = int(data[start + at]) - int(data[above + at])
            at += 1
        if difference < 0 or (strictly and difference == 0):
            return name
    return len(offsets) - 1
