"""What a cell can be read as: a number, a date, a flag, a code or nothing.

A cell may be several of these, so it gets a set of bits. Counting those over a column's cells is
all that type inference needs.

>>> bits = classify_text(Names.from_iterable([b"1,250", b"yes"]), MissingWords())
>>> [[trait.name for trait in Trait if cell >> trait & 1] for cell in bits.tolist()]
... # doctest: +NORMALIZE_WHITESPACE
[['PRESENT', 'POINT', 'COMMA', 'UNCLEAR_COMMA', 'AMOUNT', 'TRUE', 'NUMBER'],
 ['PRESENT', 'FLAG', 'AMOUNT', 'TRUE']]
"""

import re
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from mrtool.dataset.items import Names
from mrtool.dataset.plan import Kind
from mrtool.dataset.values import ABSENT_WORDS, FALSE_WORDS, TRUE_WORDS
from mrtool.jit import Floats, Ints
from mrtool.readers.cells.dates import parse_dates
from mrtool.readers.cells.missing import MIN_SHARE_OF_PEERS, PEER_OF_NA, MissingWords
from mrtool.readers.cells.numbers import NEGATIVE_PATTERN, NUMBER_PATTERNS, find_shapes, matches


class Trait(IntEnum):
    """The position of each bit. A cell that is not PRESENT has none."""

    PRESENT = 0
    """It is not missing, and no word such as `-` or `none` that means so among numbers."""
    POINT = 1
    """It is a number, if the decimal mark is a point: 1,234.5."""
    COMMA = 2
    """It is a number, if the decimal mark is a comma: 1.234,5."""
    UNCLEAR_POINT = 3
    """It is both, and has a point: 1.234."""
    UNCLEAR_COMMA = 4
    """It is both, and has a comma: 1,234."""
    CODE = 5
    """It has digits that would not survive as a number: 007, or more than 15 of them."""
    FLAG = 6
    """It is true or false."""
    AMOUNT = 7
    """It is a flag, or a number."""
    TRUE = 8
    """It is `yes`, or an amount above 0."""
    DAY_FIRST = 9
    """It is a date, if the day comes before the month where that is open: 13/04/2019."""
    MONTH_FIRST = 10
    """It is a date, if the month comes first: 04/13/2019."""
    UNCLEAR_DATE = 11
    """It is two different dates: 01/04/2019."""
    CLOCK = 12
    """It is a time of day."""
    PEER_OF_NA = 13
    """It is a code such as EU."""
    NUMBER = 14
    """It is a number under either mark."""
    DATE = 15
    """It is a date in either order."""
    NEGATIVE = 16
    TOO_LONG = 17
    """It is a typed whole number, such as an account's, that a double would round."""


_FIRST_INEXACT_INTEGER = 2.0**53
_CODE = r"0\d+|\d{16,}"
_ZERO = r"[^1-9]*(?:[eE][-+]?\d+)?"  # among numbers
_ONE = r"1(?:[.,]0+)?(?:[eE][-+]?0+)?"


def classify_text(cells: Names, missing: MissingWords) -> Ints:
    """Return the bits of each cell."""
    shapes, shape_of_cell = find_shapes(cells)
    is_code = matches(shapes, _CODE)
    is_point = matches(shapes, NUMBER_PATTERNS["point"]) & ~is_code
    is_comma = matches(shapes, NUMBER_PATTERNS["comma"]) & ~is_code
    is_number = is_point | is_comma
    is_false = matches(shapes, _any_of(FALSE_WORDS)) | (is_number & matches(shapes, _ZERO))
    is_true = matches(shapes, f"{_any_of(TRUE_WORDS)}|{_ONE}")
    is_positive = is_number & ~is_false & ~matches(shapes, NEGATIVE_PATTERN)
    of_shapes = _to_bits(
        PRESENT=~matches(shapes, _any_of(ABSENT_WORDS)),
        POINT=is_point,
        COMMA=is_comma,
        UNCLEAR_POINT=is_point & is_comma & matches(shapes, r".*\.\d.*"),
        UNCLEAR_COMMA=is_point & is_comma & matches(shapes, r".*,\d.*"),
        NUMBER=is_number,
        NEGATIVE=is_number & ~is_false & ~is_positive,
        CODE=is_code,
        FLAG=is_true | is_false,
        AMOUNT=is_true | is_false | is_number,
        TRUE=is_true | is_positive,
        PEER_OF_NA=matches(shapes, PEER_OF_NA),
    )
    day_first, month_first, clock = parse_dates(cells)
    bits = of_shapes[shape_of_cell] | _to_bits(
        DAY_FIRST=~np.isnan(day_first),
        MONTH_FIRST=~np.isnan(month_first),
        DATE=~np.isnan(np.fmin(day_first, month_first)),
        UNCLEAR_DATE=np.abs(day_first - month_first) > 0,
        CLOCK=~np.isnan(clock),
    )
    bits[missing.find(cells)] = 0
    return bits


def classify_values(values: Floats, kind: Kind, were_floats: bool) -> Ints:
    """Return the bits of typed values. Infinity is present, but is no number."""
    is_present = ~np.isnan(values)
    if kind == Kind.TIME:
        return _to_bits(
            PRESENT=is_present, DATE=is_present, DAY_FIRST=is_present, MONTH_FIRST=is_present
        )
    if kind == Kind.CLOCK:
        return _to_bits(PRESENT=is_present, CLOCK=is_present)
    is_number = np.isfinite(values)
    return _to_bits(
        PRESENT=is_present,
        POINT=is_number,
        COMMA=is_number,
        FLAG=(values == 0) | (values == 1),
        NUMBER=is_number,
        NEGATIVE=is_number & (values < 0),
        TOO_LONG=(np.abs(values) >= _FIRST_INEXACT_INTEGER) & (not were_floats),
        AMOUNT=is_number,
        TRUE=is_number & (values > 0),
    )


def has_trait(bits: Ints, trait: Trait) -> NDArray[np.bool_]:
    """Tell for each cell whether a bit is set."""
    return (bits & (1 << trait)).astype(bool)


def is_na_a_code(peers: int, present: int) -> bool:
    """Tell whether NA is a value, in a column with so many codes such as EU among its cells."""
    return bool(peers > 0 and peers >= MIN_SHARE_OF_PEERS * present)


def _to_bits(**masks: NDArray[np.bool_]) -> Ints:
    bits: Ints = np.bitwise_or.reduce(
        [mask.astype(np.int32) << Trait[name].value for name, mask in masks.items()]
    )
    return bits


def _any_of(words: tuple[str, ...]) -> str:
    return f"(?i:{'|'.join(map(re.escape, words))})"
