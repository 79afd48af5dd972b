"""Declaring kernels, and calling their compiled code."""

import ctypes
import functools
import struct
from collections.abc import Callable, Iterable
from typing import Any, ParamSpec, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray
from pyarrow import py_buffer

from mrtool.jit import cache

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
KERNELS: list[Callable[..., int]] = []
HELPERS: list[Callable[..., Any]] = []

# Numba's calling convention: status = function(&result, &exception, arguments...).
_ENTRY = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_char_p)

P = ParamSpec("P")
F = TypeVar("F", bound=Callable[..., Any])


def helper(function: F) -> F:
    """Mark a function that kernels may call."""
    HELPERS.append(function)
    return function


def kernel(function: Callable[P, int]) -> Callable[P, int]:
    """Replace a function by its compiled code. Arguments are passed by position."""
    layout = _layout(function)

    @functools.cache
    def entry() -> Callable[..., int]:
        return _ENTRY(cache.address(function.__module__.rpartition(".")[0], symbol(function)))

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> int:
        words: list[int] = []
        _flatten(layout, args, words)
        reply = (ctypes.c_int64 * 2)()
        if entry()(reply, ctypes.byref(reply, 8), struct.pack(f"{len(words)}q", *words)):
            raise IndexError(f"kernel {function.__name__} went out of bounds")
        return int(reply[0])

    KERNELS.append(call)
    return call


def symbol(function: Callable[..., Any]) -> str:
    """The name of a kernel in its object file."""
    return f"{function.__module__}.{function.__name__}".replace(".", "_")


def parameter_kinds(owner: Any) -> list[Any]:
    """The annotations of a function's parameters, or of a NamedTuple's fields."""
    return [kind for name, kind in owner.__annotations__.items() if name != "return"]


def _layout(owner: Any) -> list[Any]:
    """For each parameter, a scalar type, a dtype, or the layout of a NamedTuple."""
    return [
        kind if kind in (int, bool, float) else ARRAY_DTYPES.get(kind) or _layout(kind)
        for kind in parameter_kinds(owner)
    ]


def _flatten(layout: list[Any], values: Iterable[Any], words: list[int]) -> None:
    """Lay arguments out as 64-bit words; an array is its address and its length."""
    for kind, value in zip(layout, values, strict=True):
        if kind is int or kind is bool:
            words.append(int(value))
        elif kind is float:
            words += struct.unpack("q", struct.pack("d", value))
        elif type(kind) is list:
            _flatten(kind, value, words)
        elif value.dtype == kind and value.flags.c_contiguous:
            words += (py_buffer(value).address, value.size)  # five times as quick as NumPy's ctypes
        else:
            raise TypeError(f"expected a contiguous {kind} array, not {value!r}")
