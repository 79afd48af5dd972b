"""Choosing the number that stands for a cut: the midpoint of a gap, or the roundest in a range."""

import math
from decimal import Decimal
from itertools import count

import numpy as np

_TIME_UNITS = ("Y", "M", "D", "h", "m")
_SUBMINUTE_UNITS = ("s", "ms", "us")
_MICROSECONDS = 10**6
_MINUTE_SECONDS = 60
_MAX_SECONDS = 1e12  # far past any date, but still a 64-bit number of microseconds


def midpoint(below: float, above: float) -> float:
    """Return a cut between two values: 5.55 rather than 5.550000000000001, and never `above`."""
    middle = below / 2 + above / 2
    for cut in (float(f"{middle:.13g}"), middle):
        if below <= cut < above:
            return cut
    return below


def roundest_number(low: float, high: float, near: float) -> float:
    """Return the roundest number from `low` up to, but not including, `high`.

    That is a multiple of the longest step among 100, 50, 10, 5, 1, 0.5 and so on. Of several, it is
    the nearest to `near`, and then the lower.

    >>> roundest_number(79.9, 80.13, near=80.015), roundest_number(74, 75, near=74.5)
    (80.0, 74.0)
    """
    if low <= 0 < high:
        return 0.0
    # No step that is longer than this has two multiples in the range.
    longest = math.floor(math.log10(high / 2 - low / 2 or high - low)) + 2
    for exponent in count(longest, -1):
        for digit in (5, 1):
            step = Decimal(digit).scaleb(exponent)
            before = math.floor(Decimal(repr(near)) / step)
            multiples = (float(before * step), float((before + 1) * step))
            if cuts := [cut for cut in multiples if low <= cut < high]:
                return min(cuts, key=lambda cut: abs(cut - near))
    raise AssertionError("a short enough step has `near` itself as a multiple")


def roundest_time(low: float, high: float, near: float, *, whole_minutes: bool = False) -> float:
    """Return the start of the longest unit of time from `low` up to `high`, nearest to `near`.

    With `whole_minutes` it is a whole minute even if the range has none, so that it cannot be the
    moment at which one row was recorded.

    >>> roundest_time(8.25 * 3600, 10.5 * 3600, near=9.375 * 3600) / 3600
    9.0
    """
    if abs(near) > _MAX_SECONDS:
        return midpoint(low, high)
    moment = np.datetime64(round(near * _MICROSECONDS), "us")
    for unit in _TIME_UNITS if whole_minutes else _TIME_UNITS + _SUBMINUTE_UNITS:
        starts = moment.astype(f"M8[{unit}]") + np.arange(2)
        times = [ticks / _MICROSECONDS for ticks in starts.astype("M8[us]").view("i8").tolist()]
        if cuts := [time for time in times if low <= time < high]:
            return float(min(cuts, key=lambda cut: abs(cut - near)))
    if whole_minutes:
        return float(round(near / _MINUTE_SECONDS) * _MINUTE_SECONDS)
    return round(near, 6)  # a model's file has no finer times than microseconds
