"""Helpers that kernels of every package may call."""

from mrtool.jit.declare import Ints, helper


@helper
def scramble(word: int) -> int:
    """A one-to-one mix of 64 bits, in which every bit affects every other."""
    word = (word ^ ((word >> 32) & 0xFFFFFFFF)) * 0x2545F4914F6CDD1D
    word = (word ^ ((word >> 32) & 0xFFFFFFFF)) * 0x5851F42D4C957F2D
    return word ^ ((word >> 32) & 0xFFFFFFFF)


@helper
def sort(values: Ints) -> None:
    """Shell sort, in place: insertion sort for a few values, and not quadratic for many."""
    gap = 1
    while 8 * gap < len(values):
        gap = 3 * gap + 1
    while gap > 0:
        for position in range(gap, len(values)):
            value, at = values[position], position
            while at >= gap and values[at - gap] > value:
                values[at] = values[at - gap]
                at -= gap
            values[at] = value
        gap //= 3
