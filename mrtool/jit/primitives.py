"""Machine operations that kernels can use and Python cannot spell. `lowering` gives their code.

The block operations always touch BLOCK elements, and `load_word` eight, even where the data ends
sooner. So the arrays that they are used on must have that much padding at their end.
"""

from typing import Any

from numpy.typing import NDArray

from mrtool.jit.abi import Bytes, Ints, Longs

BLOCK = 16


def popcount(word: int) -> int:
    """Return the number of set bits in a 64-bit word."""
    raise TypeError("only kernels can call popcount")


def trailing_zeros(word: int) -> int:
    """Return the position of the lowest set bit, or 64 if there is none."""
    raise TypeError("only kernels can call trailing_zeros")


def load_word(data: Bytes, at: int) -> int:
    """Return eight bytes from `at`, as a little-endian word."""
    raise TypeError("only kernels can call load_word")


def equal_mask(values: NDArray[Any], at: int, value: int) -> int:
    """Return a word whose bit k says that `values[at + k] == value`, for k under BLOCK."""
    raise TypeError("only kernels can call equal_mask")


def below_mask(values: NDArray[Any], at: int, value: int) -> int:
    """Return a word whose bit k says that `values[at + k] < value`, for k under BLOCK."""
    raise TypeError("only kernels can call below_mask")


def copy_block(target: NDArray[Any], to: int, source: NDArray[Any], at: int) -> None:
    """Copy BLOCK elements from `source[at:]` to `target[to:]`."""
    raise TypeError("only kernels can call copy_block")


def prefetch(values: NDArray[Any], at: int) -> None:
    """Start to bring `values[at]` into the processor's cache. Any index is safe."""
    raise TypeError("only kernels can call prefetch")


def as_longs(values: Ints) -> Longs:
    """Return the same memory as 64-bit words. It must start at an even element."""
    raise TypeError("only kernels can call as_longs")
