"""How Python calls compiled code: the types of arguments, and their layout in memory.

All arguments are packed into one block of 64-bit words. A number is one word, an array is its
address and then its length, and a NamedTuple is its fields in order. So `f(7, a)` passes the words
`[7, address of a, len(a)]`. The compiler gives each kernel an entry point that unpacks the block.

Both that layout and the signature of the entry point are private to Numba. `self_test` checks them
after every compile.
"""

import ctypes
import functools
import struct
from collections.abc import Callable, Iterable
from typing import Any, ParamSpec, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pyarrow import py_buffer

Bytes: TypeAlias = NDArray[np.uint8]
Ints: TypeAlias = NDArray[np.int32]
Longs: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]

ARRAY_DTYPES: dict[object, np.dtype[Any]] = {
    Bytes: np.dtype(np.uint8),
    Ints: np.dtype(np.int32),
    Longs: np.dtype(np.int64),
    Floats: np.dtype(np.float64),
}

# Numba's calling convention: status = function(&result, &exception, arguments...).
_ENTRY_POINT = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_char_p)

P = ParamSpec("P")


def bind(function: Callable[P, int], find_address: Callable[[], int]) -> Callable[P, int]:
    """Return a function that runs the compiled code of `function`, which is found on first use."""
    layout = _layout(function)

    @functools.cache
    def entry_point() -> Callable[..., int]:
        return _ENTRY_POINT(find_address())

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> int:
        words: list[int] = []
        _append_words(layout, args, words)
        block = struct.pack(f"{len(words)}q", *words)
        reply = (ctypes.c_int64 * 2)()  # the result, and then the exception
        status = entry_point()(reply, ctypes.byref(reply, 8), block)
        if status != 0:
            raise IndexError(f"kernel {function.__name__} went out of bounds")
        return int(reply[0])

    return call


def symbol_name(function: Callable[..., Any]) -> str:
    """Return the name of a kernel's entry point in its object file."""
    return f"{function.__module__}.{function.__name__}".replace(".", "_")


def parameter_types(owner: Any) -> list[Any]:
    """Return the annotations of a function's parameters, or of a NamedTuple's fields."""
    return [annotation for name, annotation in owner.__annotations__.items() if name != "return"]


def _layout(owner: Any) -> list[Any]:
    """Return, for each parameter, its scalar type, its dtype, or the layout of its NamedTuple."""
    layout = []
    for annotation in parameter_types(owner):
        if annotation in (int, bool, float):
            layout.append(annotation)
        elif annotation in ARRAY_DTYPES:
            layout.append(ARRAY_DTYPES[annotation])
        else:
            layout.append(_layout(annotation))
    return layout


def _append_words(layout: list[Any], values: Iterable[Any], words: list[int]) -> None:
    for kind, value in zip(layout, values, strict=True):
        if kind is int or kind is bool:
            words.append(int(value))
        elif kind is float:
            words += struct.unpack("q", struct.pack("d", value))
        elif type(kind) is list:
            _append_words(kind, value, words)
        elif value.dtype == kind and value.flags.c_contiguous:
            # Arrow finds the address five times as quickly as NumPy's `ctypes` attribute does.
            words += (py_buffer(value).address, value.size)
        else:
            raise TypeError(f"expected a contiguous {kind} array, not {value!r}")
