"""A sample as rows of cells, and the tests on its cells and columns that the sniffers share."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from mrtool.dataset.items import Names
from mrtool.dataset.values import is_absent, is_flag
from mrtool.jit import Floats
from mrtool.readers.sniff import words

Rows: TypeAlias = Sequence[Sequence[str]]
MAX_SAMPLE_ROWS = 1000

_MIN_COUNTER_CELLS = 3  # fewer numbers may have equal steps by chance
_VALUES_PER_MOVING_VALUE = 5  # in a table, at most one value in five is in several columns
_ROWS_CHECKED_FOR_REPEATS = 100
_MIN_SAMPLE_ROWS = 10  # fewer rows than this are a whole file
_ROUNDING_SHARE = 0.02  # a total may differ by so much from the sum of rounded figures


class SampleRow(NamedTuple):
    """A row that is not blank, with its cells trimmed."""

    cells: list[str]
    line: int
    """The number of its last line, from 1. Quotes can make a row span several lines."""
    follows_blank_row: bool


def read_rows(text: str, delimiter: str) -> list[SampleRow]:
    """Return the first rows of a text that are not blank, up to MAX_SAMPLE_ROWS."""
    return list(islice(_parse_rows(text, delimiter), MAX_SAMPLE_ROWS))


def _parse_rows(text: str, delimiter: str) -> Iterator[SampleRow]:
    lines = text.split("\n")
    if delimiter == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    follows_blank_row = False
    with suppress(csv.Error):  # the parser of the whole file will name the line
        for row in reader:
            cells = list(map(str.strip, row))
            if any(cells):
                yield SampleRow(cells, reader.line_num, follows_blank_row)
            follows_blank_row = not any(cells)


def column(rows: Rows, position: int) -> list[str]:
    """Return the cells of a column, without those that are empty or `?`."""
    return [row[position] for row in rows if position < len(row) and row[position] not in ("", "?")]


def width(row: Sequence[str]) -> int:
    """Return the length of a row up to its last cell that is not empty."""
    size = len(row)
    while size and not row[size - 1]:
        size -= 1
    return size


def are_distinct(cells: Sequence[str], min_share: float = 1) -> bool:
    """Tell whether there are cells, with at least `min_share` as many distinct values."""
    return len(cells) > 0 and len(set(cells)) >= min_share * len(cells)


def are_flags(cells: Sequence[str]) -> bool:
    """Tell whether every cell is true, false or missing."""
    return all(is_flag(cell) or is_absent(cell) for cell in set(cells))


def to_numbers(cells: Sequence[str]) -> Floats:
    """Return the value of each cell, or NaN, under the decimal mark that fits more of them."""
    from mrtool.readers.cells.convert import parse_numbers

    names = Names.from_iterable(map(str.encode, cells))
    marks = ("point", "comma") if ord(",") in names.data else ("point",)
    return min((parse_numbers(names, mark) for mark in marks), key=lambda one: np.isnan(one).sum())


def are_rising(cells: Sequence[str]) -> bool:
    """Tell whether every cell is a number that is greater than the one before."""
    return bool((np.diff(to_numbers(cells)) > 0).all())


def counts_up(cells: Sequence[str]) -> bool:
    """Tell whether cells rise in equal steps, after a prefix that they all share.

    >>> counts_up(["1", "2", "3"]), counts_up(["T100", "T200", "T300"]), counts_up(["1", "2", "4"])
    (True, True, False)
    """
    matches = [match for cell in cells if (match := re.fullmatch(r"(\D*)([0-9]{1,18})", cell))]
    if len(matches) < len(cells) or len(cells) < _MIN_COUNTER_CELLS:
        return False
    prefixes = {match[1] for match in matches}
    steps = {int(after[2]) - int(before[2]) for before, after in pairwise(matches)}
    return len(prefixes) == 1 and len(steps) == 1 and min(steps) > 0


def digit_pattern(cell: str) -> str:
    """Return a cell with a 0 for each run of digits, so that `T17` and `T204` are both `T0`."""
    return re.sub(r"\d+", "0", cell)


def looks_like_table(rows: Rows) -> bool:
    """Tell whether values recur as they do in a table: in their own column, or twice in a row.

    >>> looks_like_table([["red", "S"], ["red", "M"], ["blue", "S"]])
    True
    >>> looks_like_table([["yes", "yes", "no"], ["no", "yes", "no"]])
    True
    """
    if repeats_within_rows(rows):
        return True
    values, moving = _count_values(rows)
    filled_cells = sum(len(row) - row.count("") for row in rows)
    recurs_in_a_column = filled_cells > values + moving
    return recurs_in_a_column and moving <= values / _VALUES_PER_MOVING_VALUE


def looks_like_baskets(rows: Rows) -> bool:
    """Tell whether values recur as items do: in any column, but only once in a row.

    Rows in which no value recurs look like neither baskets nor a table.

    >>> looks_like_baskets([["tea", "jam"], ["jam", "ham"], ["ham", "tea"]])
    True
    """
    values, moving = _count_values(rows)
    return moving > values / _VALUES_PER_MOVING_VALUE and not repeats_within_rows(rows)


def _count_values(rows: Rows) -> tuple[int, int]:
    """Return how many distinct values there are, and how many of them are in several columns."""
    placed = {(position, cell) for row in rows for position, cell in enumerate(row) if cell}
    columns_per_value = Counter(cell for _, cell in placed)
    return len(columns_per_value), sum(count > 1 for count in columns_per_value.values())


def repeats_within_rows(rows: Rows, share: float = 0.5) -> bool:
    """Tell whether more than a share of the first rows hold a value twice, as `3,5,3` does."""
    checked = rows[:_ROWS_CHECKED_FOR_REPEATS]
    present = ([cell for cell in row if not is_absent(cell)] for row in checked)
    return sum(len(set(row)) < len(row) for row in present) > share * len(checked)


def is_total_row(row: list[str], above: Rows) -> bool:
    """Tell whether a row is a word such as Total, which is new to its column, and then totals.

    `above` may be only the first of the rows above it. A brand has figures like the others':

    >>> above = [["Shell", "10", "20"], ["BP", "12", "25"]]
    >>> is_total_row(["Total", "22", ""], above), is_total_row(["Total", "9", "21"], above)
    (True, False)
    """
    (place, word), *figures = [(at, cell) for at, cell in enumerate(row) if cell] or [(0, "")]
    if not words.is_total(word) or not all(words.is_quantity(cell) for _, cell in figures):
        return False
    if word in column(above, place):
        return False
    may_be_sample = len(above) >= _MIN_SAMPLE_ROWS
    compared = [_compare_to_sum(cell, column(above, at), may_be_sample) for at, cell in figures]
    # Beside one plain total the other figures may be anything, such as an average price.
    return all(is_sum for is_sum, _ in compared) or any(map(all, compared))


def _compare_to_sum(figure: str, cells: list[str], may_be_sample: bool) -> tuple[bool, bool]:
    """Tell whether a figure can be a column's sum, and whether it is outside the column's range."""
    numbers = to_numbers([figure, *cells])
    total, values = numbers[0], numbers[1:][~np.isnan(numbers[1:])]
    if np.isnan(total):
        return False, False
    if not len(values):  # it may count the names above it
        return True, True
    surplus = total - values.sum()
    is_outside = not values.min() <= total <= values.max()
    is_equal = abs(surplus) <= _ROUNDING_SHARE * abs(total)
    may_grow_to_it = may_be_sample and (surplus > 0 or values.min() < 0)
    return bool(is_equal or may_grow_to_it), is_outside
