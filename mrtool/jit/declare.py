"""The decorators that mark functions for the compiler."""

from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from mrtool.jit.abi import bind, symbol_name
from mrtool.jit.loader import kernel_address

# Importing a module of kernels fills these, and the compiler reads them.
KERNELS: list[Callable[..., int]] = []
HELPERS: list[Callable[..., Any]] = []

P = ParamSpec("P")
F = TypeVar("F", bound=Callable[..., Any])


def helper(function: F) -> F:
    """Mark a function that kernels may call. Python still sees the uncompiled function."""
    HELPERS.append(function)
    return function


def kernel(function: Callable[P, int]) -> Callable[P, int]:
    """Replace a function by its compiled code. Arguments must be passed by position."""
    package = function.__module__.rpartition(".")[0]
    compiled = bind(function, lambda: kernel_address(package, symbol_name(function)))
    KERNELS.append(compiled)
    return compiled
