"""Kernels: Python functions that Numba compiles once, and that later runs load without it.

Importing Numba and starting its compiler takes longer than mining a small file, and every worker
would pay for it again. So the kernels of each `mrtool/<package>/kernels` folder are compiled to one
object file in the user's cache. A run only loads that file and calls into it, with the GIL
released.

Writing a kernel
----------------

Put it in any module of a `kernels` folder. Nothing needs to be registered, and the folder is
compiled again whenever one of its files changes. This one finds the long baskets::

    from mrtool.jit import Ints, Longs, helper, kernel

    @helper
    def basket_size(offsets: Longs, basket: int) -> int:
        return offsets[basket + 1] - offsets[basket]

    @kernel
    def find_long_baskets(offsets: Longs, min_size: int, found: Ints) -> int:
        '''Write the baskets with at least `min_size` items to `found`, and return how many.'''
        count = 0
        for basket in range(len(offsets) - 1):
            if basket_size(offsets, basket) >= min_size:
                found[count] = basket
                count += 1
        return count

The caller allocates the output, and passes the arguments by position::

    offsets = np.array([0, 3, 4, 8], np.int64)
    found = np.empty(len(offsets) - 1, np.int32)
    count = find_long_baskets(offsets, 3, found)  # found[:count] is [0, 2]

Then test it against a plain Python or NumPy version, in `tests/<package>/kernels/`, and mark the
test `oracle` so that it runs on both builds.

The rules
---------

A kernel works only on memory that its caller owns, which is what lets the engine count memory.

- Every parameter is annotated, because the annotations give the compiled signature. It is an
  `int`, a `bool`, a `float`, an array, or a NamedTuple of those. Do not use
  `from __future__ import annotations` in the module.
- An array is flat and contiguous: `Bytes` (uint8), `Ints` (int32), `Longs` (int64) or `Floats`
  (float64). Any other array raises TypeError at the call.
- An array has `a[i]`, `a[i] = v`, `a[i:j]` and `len(a)`, and nothing else: no negative indices, no
  `for x in a`, and no NumPy functions. A slice is a view.
- Reading any integer array gives a signed 64-bit int. Arithmetic wraps on overflow, and `>>`
  keeps the sign.
- A kernel returns one int, which is 0 if it has nothing to say. Other results go into arrays.
- A kernel allocates nothing, so it has no lists, dicts or strings. If a buffer is too small, it
  returns a value that says so, and the caller grows the buffer and calls again.
- It may call the `@helper` functions of its own folder and of this package, and the operations in
  `primitives`. A helper may return any number, a tuple, or nothing.
- Global constants are frozen into the code. Define them in the same folder, since an edit to any
  other would not cause a new compile.

Debugging
---------

With `NUMBA_BOUNDSCHECK=1`, as in the tests, every access is checked and a bad one raises
IndexError. The build that users get checks nothing. If a kernel does not compile, the RunError's
`__cause__` holds Numba's whole report. `kernel_name.__wrapped__` is the Python function, which
can be stepped through if it uses no primitives.

The modules
-----------

`declare` has the decorators, and `abi` passes arguments to compiled code. `loader` loads object
files from the `cache`, and starts the `compiler` for those that are missing. `lowering` teaches
Numba the arrays and the `primitives`, and `self_test` checks all of that before code is cached.
`helpers` and `intern` are for the kernels of every package.
"""

from mrtool.jit.abi import Bytes, Floats, Ints, Longs
from mrtool.jit.declare import helper, kernel
from mrtool.jit.helpers import scramble, sort
from mrtool.jit.loader import compile_missing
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
