"""Numbers as people write them: with grouped thousands, a currency, or a decimal comma."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from mrtool.dataset.items import Names, NameTable
from mrtool.engine.arrays import Array, from_numpy, to_numpy
from mrtool.jit import Floats, Ints
from mrtool.readers.kernels.shapes import blur_digits


def _number_pattern(decimal_mark: str, thousands_mark: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands_mark}' \xa0\x{{202f}}]\d{{3}})+"  # 1,234 or 1 234
    mantissa = (
        rf"(?:(?:\d+|{grouped})(?:[{decimal_mark}]\d*)?|[{decimal_mark}]\d+)"  # 1.5, 1. or .5
    )
    exponent = r"(?:[eE](?:-\d{1,3}|\+?[0-2]?\d{1,2}))?"  # up to 299, so that it stays finite
    amount = rf"(?:[$€£¥] ?)?{mantissa}{exponent}(?:[ \xa0]?[%€])?"
    return rf"[-+\x{{2212}}]?{amount}|\({amount}\)|{amount}-"  # accountants write (5) and 5-


NUMBER_PATTERNS = {"point": _number_pattern(".", ","), "comma": _number_pattern(",", ".")}
NEGATIVE_PATTERN = r"[-(\x{2212}].*|.*-"


def parse_formatted_numbers(cells: Names, decimal: str) -> Floats:
    """Return each cell's value under a decimal mark, point or comma, or NaN if it is no number."""
    values = np.full(len(cells), np.nan)
    shapes, shape_of_cell = find_shapes(cells)
    is_number = matches(shapes, NUMBER_PATTERNS[decimal])
    mark = "." if decimal == "point" else ","
    is_plain = matches(shapes, rf"-?\d+(?:[{mark}]\d+)?")  # which spares the slower patterns
    for is_chosen, is_formatted in ((is_plain, False), (is_number & ~is_plain, True)):
        chosen = np.flatnonzero(is_chosen[shape_of_cell])
        digits = text = cells.to_arrow().take(from_numpy(chosen))
        if is_formatted:
            digits = pc.replace_substring_regex(text, rf"^[-+]|-$|[^-+0-9eE{mark}]", "")
        values[chosen] = to_numpy(pc.replace_substring(digits, mark, ".").cast(pa.float64()))
        if is_formatted:
            values[chosen[matches(text, NEGATIVE_PATTERN)]] *= -1
    return values


def find_shapes(cells: Names) -> tuple[Array, Ints]:
    """Return a few texts that match the same patterns as the cells, and the one for each cell."""
    blurred = Names(cells.offsets, cells.data.copy())
    blur_digits(blurred.offsets, blurred.data)
    shapes = NameTable()
    shape_of_cell = shapes.add(blurred)
    return shapes.names().to_arrow(), shape_of_cell


def matches(text: Array, pattern: str) -> NDArray[np.bool_]:
    """Tell for each text whether all of it matches a pattern."""
    found = pc.match_substring_regex(text, f"^(?:{pattern})$")
    return to_numpy(found.cast(pa.uint8())).astype(bool)
