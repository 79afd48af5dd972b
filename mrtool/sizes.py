"""Sizes in bytes, and their spelling in options and messages, such as `256M`."""

import re
from fractions import Fraction

from mrtool.errors import UsageError

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
_UNITS = "BKMGT"


def parse_size(value: int | str, option: str) -> int:
    """Return the bytes that a number or a text stands for. Units are powers of 1,024.

    >>> parse_size("1.5K", "--memory")
    1536
    """
    match = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*(?:([KMGT])I?)?B?\s*", str(value).upper())
    size = int(Fraction(match[1]) * 1024 ** _UNITS.index(match[2] or "B")) if match else 0
    if size < 1:
        raise UsageError(f"{option} {value} is not a size; write it like 512K, 256M or 4G")
    return size


def format_size(size_bytes: int) -> str:
    """Spell a size, rounded up, so that a user can pass it to an option.

    >>> format_size(256 * MIB), format_size(256 * MIB + 1)
    ('256M', '257M')
    """
    power = max((p for p in range(len(_UNITS)) if _suits_unit(size_bytes, 1024**p)), default=0)
    return f"{-(-size_bytes // 1024**power)}{_UNITS[power]}"


def _suits_unit(size_bytes: int, unit_bytes: int) -> bool:
    """Tell whether the unit gives the size exactly, or to within a tenth."""
    return size_bytes >= 10 * unit_bytes or (size_bytes > 0 and size_bytes % unit_bytes == 0)
