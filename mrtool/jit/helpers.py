"""Helpers that kernels of every package may call."""

from mrtool.jit.abi import Ints
from mrtool.jit.declare import helper


@helper
def scramble(word: int) -> int:
    """Return a hash of a 64-bit word. It is one-to-one, and every bit affects every other."""
    # `>>` keeps the sign, so the mask makes it a logical shift.
    word = (word ^ ((word >> 32) & 0xFFFFFFFF)) * 0x2545F4914F6CDD1D
    word = (word ^ ((word >> 32) & 0xFFFFFFFF)) * 0x5851F42D4C957F2D
    return word ^ ((word >> 32) & 0xFFFFFFFF)


@helper
def sort(values: Ints) -> None:
    """Shell sort in place. It is insertion sort for a few values, and faster for many."""
    gap = 1
    while 8 * gap < len(values):
        gap = 3 * gap + 1
    while gap > 0:
        for position in range(gap, len(values)):
            value = values[position]
            at = position
            while at >= gap and values[at - gap] > value:
                values[at] = values[at - gap]
                at -= gap
            values[at] = value
        gap //= 3
