"""Exact association rules from basket files, on a file-streaming MapReduce engine."""

from importlib import import_module
from typing import TYPE_CHECKING

from mrtool.errors import InputError, LimitError, MrtoolError, RunError, UsageError
from mrtool.version import __version__

if TYPE_CHECKING:
    from mrtool.api import Result, estimate, generate, init, intersect, mine, recommend

__all__ = [
    "InputError",
    "LimitError",
    "MrtoolError",
    "Result",
    "RunError",
    "UsageError",
    "__version__",
    "estimate",
    "generate",
    "init",
    "intersect",
    "mine",
    "recommend",
]


def __getattr__(name: str) -> object:
    # The API loads NumPy and PyArrow, which `mrtool --help` has no use for.
    if name in __all__:
        return getattr(import_module("mrtool.api"), name)
    raise AttributeError(f"module 'mrtool' has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
