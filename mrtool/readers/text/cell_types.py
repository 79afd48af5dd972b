"""What the text of a cell can mean. Each function takes a batch's distinct cells."""

import re
from enum import IntEnum
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mrtool.dataset.items import Names, NameTable
from mrtool.engine.arrays import Array, from_numpy, to_numpy
from mrtool.jit import Floats, Ints
from mrtool.readers.kernels.shapes import blur_digits
from mrtool.readers.sniff import words


class Kind(IntEnum):
    """A cell may be of several."""

    FILLED = 0
    PRESENT = 1
    """Filled, and not with a word such as NA."""
    POINT = 2
    """A number, if the decimal mark is a point."""
    COMMA = 3
    CODE = 4
    """Digits that would not survive as a number: 007, or very many."""
    FLAG = 5
    """True or false."""
    AMOUNT = 6
    """A flag, or a number that is not negative."""
    TRUE = 7
    """True, or an amount above zero."""


def _number(mark: str, thousands: str) -> str:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{thousands}' \xa0\x{{202f}}]\d{{3}})+"
    digits = (
        rf"(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE](?:-\d{{1,3}}|\+?[0-2]?\d{{1,2}}))?"
    )
    amount = rf"(?:[$€£¥] ?)?{digits}(?:[ \xa0]?[%€])?"
    return rf"[-+\x{{2212}}]?{amount}|\({amount}\)|{amount}-"


_NUMBERS = {Kind.POINT: _number(".", ","), Kind.COMMA: _number(",", ".")}
_NEGATIVE = r"[-(\x{2212}].*|.*-"


def kinds(cells: Names) -> NDArray[np.bool_]:
    """A matrix that says for each `Kind` which cells are of it."""
    text, shapes = _shapes(cells)
    filled = ~_matches(text, r"\??")
    code = _matches(text, r"0\d+|\d{16,}")
    point, comma = (_matches(text, pattern) & ~code for pattern in _NUMBERS.values())
    false = _matches(text, _any_of(words.FALSE_WORDS) + "|0(?:[.,]0+)?")
    true = _matches(text, _any_of(words.TRUE_WORDS) + "|1(?:[.,]0+)?")
    amount = true | false | ((point | comma) & ~_matches(text, _NEGATIVE))
    present = filled & ~_matches(text, _any_of(words.ABSENT_WORDS))
    found = [filled, present, point, comma, code, true | false, amount, amount & ~false]
    return np.array(found).take(shapes, 1)


def numbers(cells: Names, kind: Kind) -> Floats:
    """The value of each cell under a decimal mark, POINT or COMMA, or else NaN."""
    values, text, (samples, shapes) = np.full(len(cells), np.nan), cells.to_arrow(), _shapes(cells)
    mark = "." if kind == Kind.POINT else ","
    is_bare = _matches(samples, r"-?\d+" + r"(?:\.\d+)?" * (mark == "."))
    chosen = np.flatnonzero(is_bare[shapes])
    values[chosen] = to_numpy(text.take(from_numpy(chosen)).cast(pa.float64())) + 0.0
    chosen = np.flatnonzero((_matches(samples, _NUMBERS[kind]) & ~is_bare)[shapes])
    if not len(chosen):
        return values
    text = text.take(from_numpy(chosen))
    bare = pc.replace_substring_regex(text, rf"^[-+]|-$|[^-+0-9eE{mark}]", "")
    sizes = to_numpy(pc.replace_substring(bare, mark, ".").cast(pa.float64()))
    values[chosen] = np.where(_matches(text, _NEGATIVE), -sizes, sizes) + 0.0  # never -0.0
    return values


def _shapes(cells: Names) -> tuple[Array, Ints]:
    """Fewer cells that are of the same kinds, and which of them stands for each."""
    blurred, table = Names(cells.offsets, cells.data.copy()), NameTable()
    blur_digits(blurred.offsets, blurred.data)
    shapes = table.add(blurred)
    return table.names().to_arrow(), shapes


def _any_of(choices: tuple[str, ...]) -> str:
    return f"(?i:{'|'.join(map(re.escape, choices))})"


def _matches(text: Array, pattern: str) -> NDArray[Any]:
    found = pc.match_substring_regex(text, f"^(?:{pattern})$")
    return to_numpy(found.cast(pa.uint8())).astype(bool)
