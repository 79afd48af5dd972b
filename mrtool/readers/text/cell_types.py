"""What the text of a cell can mean: a number, a flag, a code or nothing.

The functions work on all the distinct cells of a batch at once, with Arrow's regular expressions.

>>> cells = Names.from_iterable([b"$1,200.50", b"(3.5)", b"12%", b"tea"])
>>> parse_numbers(cells, CellKind.POINT).tolist()
[1200.5, -3.5, 12.0, nan]
"""

import re
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mrtool.dataset.items import Names, NameTable
from mrtool.dataset.values import ABSENT_WORDS, FALSE_WORDS, TRUE_WORDS
from mrtool.engine.arrays import Array, from_numpy, to_numpy
from mrtool.jit import Floats, Ints
from mrtool.readers.kernels.shapes import blur_digits


class CellKind(IntEnum):
    """What a cell may be. It can be of several kinds, and all eight fit in one byte as bits."""

    FILLED = 0
    """Not empty, and not `?`."""
    PRESENT = 1
    """Filled, and not with a word such as NA."""
    POINT = 2
    """A number, if the decimal mark is a point: 1,234.5."""
    COMMA = 3
    """A number, if the decimal mark is a comma: 1.234,5."""
    CODE = 4
    """Digits that would not survive as a number: 007, or more than 15 of them."""
    FLAG = 5
    """True or false."""
    AMOUNT = 6
    """A flag, or a number that is not negative."""
    TRUE = 7
    """An amount that is not false, such as `yes`, 1 or 2.5."""


def _number_pattern(decimal_mark: str, thousands_mark: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands_mark}' \xa0\x{{202f}}]\d{{3}})+"  # 1,234 or 1 234
    mantissa = (
        rf"(?:(?:\d+|{grouped})(?:[{decimal_mark}]\d*)?|[{decimal_mark}]\d+)"  # 1.5, 1. or .5
    )
    exponent = r"(?:[eE](?:-\d{1,3}|\+?[0-2]?\d{1,2}))?"  # up to 299, so that it stays finite
    amount = rf"(?:[$€£¥] ?)?{mantissa}{exponent}(?:[ \xa0]?[%€])?"
    return rf"[-+\x{{2212}}]?{amount}|\({amount}\)|{amount}-"  # accountants write (5) and 5-


_NUMBER_PATTERNS = {
    CellKind.POINT: _number_pattern(".", ","),
    CellKind.COMMA: _number_pattern(",", "."),
}
_NEGATIVE = r"[-(\x{2212}].*|.*-"
_CODE = r"0\d+|\d{16,}"


def classify_cells(cells: Names) -> NDArray[np.bool_]:
    """Return a matrix with a row for each `CellKind`, which says which cells are of that kind."""
    shapes, shape_of_cell = _find_shapes(cells)
    is_filled = ~_matches(shapes, r"\??")
    is_code = _matches(shapes, _CODE)
    is_point = _matches(shapes, _NUMBER_PATTERNS[CellKind.POINT]) & ~is_code
    is_comma = _matches(shapes, _NUMBER_PATTERNS[CellKind.COMMA]) & ~is_code
    is_false = _matches(shapes, _any_of(FALSE_WORDS) + "|0(?:[.,]0+)?")
    is_true = _matches(shapes, _any_of(TRUE_WORDS) + "|1(?:[.,]0+)?")
    is_amount = is_true | is_false | ((is_point | is_comma) & ~_matches(shapes, _NEGATIVE))
    masks = {
        CellKind.FILLED: is_filled,
        CellKind.PRESENT: is_filled & ~_matches(shapes, _any_of(ABSENT_WORDS)),
        CellKind.POINT: is_point,
        CellKind.COMMA: is_comma,
        CellKind.CODE: is_code,
        CellKind.FLAG: is_true | is_false,
        CellKind.AMOUNT: is_amount,
        CellKind.TRUE: is_amount & ~is_false,
    }
    return np.array([masks[kind] for kind in CellKind]).take(shape_of_cell, axis=1)


def parse_numbers(cells: Names, kind: CellKind) -> Floats:
    """Return each cell's value under a decimal mark, POINT or COMMA, or NaN if it is no number."""
    values = np.full(len(cells), np.nan)
    text = cells.to_arrow()
    shapes, shape_of_cell = _find_shapes(cells)

    # Arrow can cast plain numbers as they are. Adding 0.0 turns -0.0 into 0.0.
    is_plain = _matches(shapes, r"-?\d+(?:\.\d+)?" if kind == CellKind.POINT else r"-?\d+")
    plain = np.flatnonzero(is_plain[shape_of_cell])
    values[plain] = to_numpy(text.take(from_numpy(plain)).cast(pa.float64())) + 0.0

    is_formatted = _matches(shapes, _NUMBER_PATTERNS[kind]) & ~is_plain
    formatted = np.flatnonzero(is_formatted[shape_of_cell])
    if len(formatted):
        mark = "." if kind == CellKind.POINT else ","
        values[formatted] = _parse_formatted(text.take(from_numpy(formatted)), mark) + 0.0
    return values


def _parse_formatted(text: Array, decimal_mark: str) -> Floats:
    """Return the values of numbers that may have signs, currencies and grouped thousands."""
    digits = pc.replace_substring_regex(text, rf"^[-+]|-$|[^-+0-9eE{decimal_mark}]", "")
    magnitudes = to_numpy(pc.replace_substring(digits, decimal_mark, ".").cast(pa.float64()))
    return np.where(_matches(text, _NEGATIVE), -magnitudes, magnitudes)


def _find_shapes(cells: Names) -> tuple[Array, Ints]:
    """Return a few texts that are of the same kinds as the cells, and the one for each cell."""
    blurred = Names(cells.offsets, cells.data.copy())
    blur_digits(blurred.offsets, blurred.data)
    shapes = NameTable()
    shape_of_cell = shapes.add(blurred)
    return shapes.names().to_arrow(), shape_of_cell


def _any_of(words: tuple[str, ...]) -> str:
    return f"(?i:{'|'.join(map(re.escape, words))})"


def _matches(text: Array, pattern: str) -> NDArray[np.bool_]:
    found = pc.match_substring_regex(text, f"^(?:{pattern})$")
    return to_numpy(found.cast(pa.uint8())).astype(bool)
