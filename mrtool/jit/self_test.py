"""A known-answer test of freshly compiled code. Only the compiler's process imports this.

Kernels are called through conventions that are private to Numba, and a release that changed them
could give wrong counts with no error. So one small kernel is linked into every package. Before the
object code is cached, it is loaded and that kernel is called, both exactly as a run would do it.

The kernel takes every kind of argument, uses every primitive, and returns a result. In the build
that checks bounds, it must also report an index that is out of range.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mrtool.jit.abi import Bytes, Floats, Ints, Longs, bind, symbol_name
from mrtool.jit.cache import checks_bounds
from mrtool.jit.loader import load_object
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


class _Buffers(NamedTuple):
    """A number stands between the arrays, so that any change in a tuple's layout shows."""

    text: Bytes
    ints: Ints
    scale: float
    floats: Floats


def self_test_kernel(word: int, flag: bool, buffers: _Buffers, index: int, out: Longs) -> int:
    """Write one answer to `out` for each thing that is tested."""
    text = buffers.text
    ints = buffers.ints
    prefetch(text, 0)
    out[0] = flag
    out[1] = text[index]
    out[2] = ints[1:3][1]
    out[3] = len(ints[2:])
    out[4] = popcount(word)
    out[5] = trailing_zeros(word)
    out[6] = load_word(text, 1)
    out[7] = equal_mask(text, 1, 0xC3)
    out[8] = below_mask(ints, 0, -5)
    out[9] = as_longs(ints)[5]
    copy_block(text, BLOCK, text, 0)
    buffers.floats[1] = buffers.floats[0] * buffers.scale
    return word - 1


def passes_self_test(code: bytes) -> bool:
    """Load object code, and tell whether the self-test's kernel in it behaves as it must."""
    engine = load_object(code)
    address = engine.get_function_address(symbol_name(self_test_kernel))
    if not address:
        return False
    compiled = bind(self_test_kernel, lambda: address)
    if not _gives_known_answers(compiled):
        return False
    return not checks_bounds() or _reports_bad_index(compiled)


def _gives_known_answers(compiled: Callable[..., int]) -> bool:
    word = -(2**40)
    expected = [
        1,
        0xC2,  # a byte is unsigned
        -6,  # a 32-bit integer keeps its sign
        14,
        24,
        40,
        int.from_bytes(bytes(range(0xC1, 0xC9)), "little", signed=True),
        0b100,
        0b111,
        (3 << 32) + 2,
    ]
    buffers = _new_buffers()
    out = np.zeros(len(expected), np.int64)
    try:
        result = compiled(word, True, buffers, 2, out)
    except IndexError:
        return False
    return bool(
        result == word - 1
        and out.tolist() == expected
        and buffers.text.tolist() == 2 * list(range(0xC0, 0xD0))
        and buffers.floats.tolist() == [1.5, -0.375]
    )


def _reports_bad_index(compiled: Callable[..., int]) -> bool:
    buffers = _new_buffers()
    try:
        compiled(1, True, buffers, len(buffers.text), np.zeros(10, np.int64))
    except IndexError:
        return True
    return False


def _new_buffers() -> _Buffers:
    # The text is a view that stops one byte short, so a bounds check that fails does no harm.
    text = np.arange(0xC0, 0xE1, dtype=np.uint8)[:-1]
    ints = np.arange(-8, 8, dtype=np.int32)
    return _Buffers(text=text, ints=ints, scale=-0.25, floats=np.array([1.5, 0.0]))
