"""The two loops of `mrtool.readers.cells.dates`: from cells to shapes, and on to seconds."""

from mrtool.jit import Bytes, Floats, Ints, Longs, helper, kernel

NO_DATE, CLOCK, ONE_READING, TWO_READINGS = range(4)
NO_HALF, AM, PM = range(3)
NUMBERS = ("year", "month", "day", "hour", "minute", "second", "fraction")
LAYOUT_SIZE = 2 * len(NUMBERS) + 3
"""A layout has the start and end of each of NUMBERS, then a named month, AM or PM, and a form."""
KEY_LETTERS, LETTER_VALUES = 3, 32
"""A word's key is its first bytes as digits in base 32, which are the same in either case."""

_ZERO, _NINE, _COLON, _FIRST_LETTER = b"09:A"
_MIN_BYTES, _MAX_BYTES = 4, 80
_MAX_DIGITS_BEFORE_COLON = 10
_FIRST_SHORT_YEAR = 69  # as in POSIX, 69 is 1969 and 68 is 2068
_MIN_YEAR_WITHOUT_DAY, _MAX_YEAR_WITHOUT_DAY = 1800, 2199  # so 4711-02 is a code
_DAYS_BEFORE_1970 = 719_468  # from 1 March of the year 0
_NAN = float("nan")


@helper
def _write_shape(text: Bytes, is_word_key: Bytes, shape: Bytes) -> int:
    """Copy text with every digit a 0. Return its length, or 0 once it is plainly no date."""
    key = letters = digits = 0
    has_colon = False
    for at in range(len(text)):
        byte = text[at]
        if byte >= _FIRST_LETTER and letters < KEY_LETTERS:
            key = key * LETTER_VALUES + byte % LETTER_VALUES
            letters += 1
        elif letters and not is_word_key[key]:
            return 0
        elif byte < _FIRST_LETTER:
            key = letters = 0
        is_digit = _ZERO <= byte <= _NINE
        shape[at] = _ZERO if is_digit else byte
        digits += is_digit
        has_colon |= byte == _COLON
        if digits > _MAX_DIGITS_BEFORE_COLON and not has_colon:
            return 0
    return len(text) if digits and (is_word_key[key] or not letters) else 0


@kernel
def find_date_shapes(
    offsets: Longs, data: Bytes, is_word_key: Bytes, shape_offsets: Longs, shapes: Bytes
) -> int:
    """Write each cell's shape, which is empty if it is plainly no date. Return their size."""
    size = 0
    for cell in range(len(offsets) - 1):
        text = data[offsets[cell] : offsets[cell + 1]]
        if _MIN_BYTES <= len(text) <= _MAX_BYTES:
            size += _write_shape(text, is_word_key, shapes[size : len(shapes)])
        shape_offsets[cell + 1] = size
    return size


@helper
def _number(text: Bytes, layout: Longs, field: int) -> tuple[int, int]:
    """Return the value of one of NUMBERS, and 10 to the power of its count of digits."""
    value, scale = 0, 1
    for at in range(layout[2 * field], layout[2 * field + 1]):
        value = 10 * value + text[at] - _ZERO
        scale *= 10
    return value, scale


@helper
def _midnight(year: int, month: int, day: int) -> float:
    """Return the seconds from 1970 to a date, or NaN if there is no such date."""
    is_leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    last_day = 28 + is_leap if month == 2 else 30 + (month + month // 8) % 2
    if not (year >= 1 and 1 <= month <= 12 and 1 <= day <= last_day):
        return _NAN
    # In years that start in March, the leap day comes last and five months have 153 days.
    year, month = (year, month - 3) if month >= 3 else (year - 1, month + 9)
    days = 365 * year + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 + day - 1
    return 86_400.0 * (days - _DAYS_BEFORE_1970)


@helper
def _time_of_day(text: Bytes, layout: Longs, half: int) -> float:
    """Return the seconds since midnight, or NaN if there is no such time."""
    hour, _ = _number(text, layout, 3)
    minute, _ = _number(text, layout, 4)
    second, _ = _number(text, layout, 5)
    fraction, scale = _number(text, layout, 6)
    if hour > (23 if half == NO_HALF else 12) or minute > 59 or second > 59:
        return _NAN
    if half != NO_HALF:
        hour = hour % 12 + (12 if half == PM else 0)
    return 3600 * hour + 60 * minute + second + fraction / scale


@kernel
def read_dates(
    offsets: Longs,
    data: Bytes,
    shape_of_cell: Ints,
    layouts: Longs,
    day_first: Floats,
    month_first: Floats,
    clock: Floats,
) -> int:
    """Write the values that cells have, given the layout of each shape. Leave the rest alone."""
    for cell in range(len(shape_of_cell)):
        end = (shape_of_cell[cell] + 1) * LAYOUT_SIZE
        named_month, half, form = layouts[end - 3], layouts[end - 2], layouts[end - 1]
        if form == NO_DATE:
            continue
        text, layout = data[offsets[cell] : offsets[cell + 1]], layouts[end - LAYOUT_SIZE : end]
        time = _time_of_day(text, layout, half)
        if form == CLOCK:
            clock[cell] = time
            continue
        year, year_scale = _number(text, layout, 0)
        month, _ = _number(text, layout, 1)
        day, day_scale = _number(text, layout, 2)
        if year_scale == 100:
            year += 1900 if year >= _FIRST_SHORT_YEAR else 2000
        if day_scale == 1 and _MIN_YEAR_WITHOUT_DAY <= year <= _MAX_YEAR_WITHOUT_DAY:
            day = 1
        day_first[cell] = month_first[cell] = _midnight(year, named_month or month, day) + time
        if form == TWO_READINGS:
            month_first[cell] = _midnight(year, day, month) + time
    return 0
