"""Kernels: Python functions that Numba compiles once, and that later runs load without it.

Importing Numba and waking its compiler takes longer than mining a small file, and every worker
would pay it again. So the kernels of each `kernels` package are compiled to one object file in
the user's cache, and a run only maps that file and calls into it, with the GIL released.

A kernel works on memory that its caller owns, which is what lets the engine count memory:

- Arguments are ints, floats, flat arrays of the four types below, or NamedTuples of those.
  The result is an int.
- An array has `a[i]`, `a[i] = v`, `a[i:j]` and `len(a)`, and no negative indices. Reading any
  integer array gives a 64-bit int.
- It allocates nothing. When it needs more room it returns, and is called again.
- It may call the `@helper` functions of its own package and of this one.

`NUMBA_BOUNDSCHECK=1` selects a build in which every access is checked.
"""

from mrtool.jit.cache import compile_missing
from mrtool.jit.declare import Bytes, Floats, Ints, Longs, helper, kernel
from mrtool.jit.helpers import scramble, sort
from mrtool.jit.primitives import (
    BLOCK,
    as_longs,
    below_mask,
    copy_block,
    equal_mask,
    load_word,
    popcount,
    prefetch,
    trailing_zeros,
)

__all__ = [
    "BLOCK",
    "Bytes",
    "Floats",
    "Ints",
    "Longs",
    "as_longs",
    "below_mask",
    "compile_missing",
    "copy_block",
    "equal_mask",
    "helper",
    "kernel",
    "load_word",
    "popcount",
    "prefetch",
    "scramble",
    "sort",
    "trailing_zeros",
]
