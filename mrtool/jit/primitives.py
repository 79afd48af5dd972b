"""Machine operations that kernels can use and Python cannot spell. `lowering` gives their code.

The block operations touch BLOCK elements wherever the caller's data ends, so the arrays that
they are used on carry that much slack.
"""

from typing import Any

from numpy.typing import NDArray

from mrtool.jit.declare import Bytes, Ints, Longs

BLOCK = 16


def popcount(word: int) -> int:
    """The number of set bits in a 64-bit word."""
    raise TypeError("only kernels can call popcount")


def trailing_zeros(word: int) -> int:
    """The position of the lowest set bit, or 64 if there is none."""
    raise TypeError("only kernels can call trailing_zeros")


def load_word(data: Bytes, at: int) -> int:
    """Eight bytes from `at`, as a little-endian word."""
    raise TypeError("only kernels can call load_word")


def equal_mask(values: NDArray[Any], at: int, value: int) -> int:
    """A word whose bit k says that `values[at + k] == value`, for k under BLOCK."""
    raise TypeError("only kernels can call equal_mask")


def below_mask(values: NDArray[Any], at: int, value: int) -> int:
    """A word whose bit k says that `values[at + k] < value`, for k under BLOCK."""
    raise TypeError("only kernels can call below_mask")


def copy_block(target: NDArray[Any], to: int, source: NDArray[Any], at: int) -> None:
    """Copy BLOCK elements from `source[at:]` to `target[to:]`."""
    raise TypeError("only kernels can call copy_block")


def prefetch(values: NDArray[Any], at: int) -> None:
    """Start to bring `values[at]` into the cache. Any index is safe."""
    raise TypeError("only kernels can call prefetch")


def as_longs(values: Ints) -> Longs:
    """The same memory as 64-bit words. It must start at an even element."""
    raise TypeError("only kernels can call as_longs")
