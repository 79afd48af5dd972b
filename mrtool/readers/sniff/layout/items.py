"""Which column of order lines holds the item, and which holds the name to show for its code."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from mrtool.readers.sniff import grid, words
from mrtool.readers.sniff.layout.basket_ids import MIN_GROUPING
from mrtool.readers.sniff.sample import ColumnSample

MAX_SHARE_WITHOUT_CODE = 0.02
"""If more of the lines that have a name lack a code, the code is optional and is not the item."""
_MIN_SHARE_OF_COUNTING_ORDERS = 0.9
_MIN_RISING_ROWS = 10
_MIN_SHARE_WITH_USUAL_NAME = 0.5
_MAX_CODES_PER_NAME = 10  # the sizes of a shirt may share its name


class ItemColumns(NamedTuple):
    candidates: list[str]
    """The columns that may hold the items, the likeliest first."""
    is_clear: bool
    name_column: str | None = None


def find_items(sample: ColumnSample, ids: Sequence[str]) -> ItemColumns:
    """Return the column of items beside some ids. The first case that fits is taken:

    1. A code and a description that go together, as in `StockCode,Description`.
    2. A column with a name such as `product`. Two that differ leave it unclear.
    3. Any column that could hold items. It is clear if it is the only one.
    """
    if sample.given_items:
        return ItemColumns(sample.given_items, is_clear=True)
    columns = sample.used_columns(without=ids)
    possible = [name for name in columns if _can_hold_items(sample, name, ids)]
    possible = possible or list(filter(words.is_item_name, columns))
    named = sample.named(words.ITEMS, possible) or list(filter(words.is_item_name, possible))
    given_name = sample.given_roles.get("name_column")
    if given_name:
        codes = [code for code in named or possible if _is_code_of(sample, code, given_name)]
        if codes:
            return ItemColumns(sorted(codes, key=lambda one: not _is_code(sample, one))[:1], True)

    codes = [name for name in named if _is_code(sample, name)]
    for name in (name for name in named if name not in codes):
        code = next((code for code in codes if _is_code_of(sample, code, name)), None)
        if code and not sample.options.earlier:  # which may have been counted by either
            return ItemColumns([code], True, None if sample.options.names else name)
        named = [one for one in named if one not in codes or not _is_worse(sample, one, name)]

    def score(name: str) -> tuple[int, ...]:
        is_likely = words.is_item_name(name)
        is_description = is_likely and not codes and words.rank(name, words.LIKELY_ITEMS) == 1
        rank = 0 if is_likely else words.rank(name, words.ITEMS)
        return sample.is_filled(name), is_likely, not is_description, rank

    if named:
        best = sample.best(named, score)
        return ItemColumns(best, is_clear=len(best) == 1)
    repeating = [name for name in possible if not grid.are_distinct(sample.cells[name])]
    ranked = sorted(repeating or possible or columns, key=lambda name: _guess_order(sample, name))
    is_only = len(possible) == 1 and sample.varies_within(possible[0], ids)
    return ItemColumns(ranked, is_clear=is_only or len(columns) == 1)


def _guess_order(sample: ColumnSample, name: str) -> tuple[bool, int]:
    """Put words and ids before plain numbers, and many distinct values before few."""
    values = set(sample.cells[name])
    return all(map(words.is_quantity, values)) and not words.has_id_suffix(name), -len(values)


def _can_hold_items(sample: ColumnSample, name: str, ids: Sequence[str]) -> bool:
    """Rule out amounts, times, flags, line numbers, and what belongs to the order as a whole."""
    if not words.is_item_name(name):
        has_role = words.rank(name, words.MEASURES + words.TIMES + words.CUSTOMERS + words.SHOPS)
        if has_role or sample.is_order_id(name) or sample.has_fractions(name):
            return False
        if sample.has_dates(name) or sample.has_clock_times(name):
            return False
    is_sorted_by_product = words.is_item_name(name) and sample.grouping([name]) > 0
    shows_orders = sample.grouping(ids) >= MIN_GROUPING and not is_sorted_by_product
    is_constant = shows_orders and not sample.varies_within(name, ids)
    return not (is_constant or sample.has_flags(name) or _is_line_number(sample, name, ids))


def _is_line_number(sample: ColumnSample, name: str, ids: Sequence[str]) -> bool:
    """Tell whether numbers count within each order, as 1, 2 or 10, 20 do, or rise on every row."""
    cells = sample.filled(name)
    if words.rank(name, words.LINE_NUMBERS) and sample.has_codes(name):
        return True
    if len(set(cells)) < 2 or not all(cell.isdecimal() and len(cell) < 20 for cell in cells):
        return False
    numbers = list(map(int, cells))
    if len(numbers) >= _MIN_RISING_ROWS and all(a < b for a, b in pairwise(numbers)):
        return True
    first = min(numbers)
    orders = [sorted(set(map(int, lines))) for lines in sample.group(name, ids)]
    counting = sum(one == list(range(first, one[-1] + 1, first or 1)[:1000]) for one in orders)
    return first in (0, 1, 10) and counting > _MIN_SHARE_OF_COUNTING_ORDERS * len(orders)


def _is_code(sample: ColumnSample, name: str) -> bool:
    if words.rank(name, words.DESCRIPTIONS):
        return False
    return bool(words.rank(name, words.CODES)) or sample.has_codes(name)


def _is_worse(sample: ColumnSample, code: str, name: str) -> bool:
    """Tell whether a code is often missing beside a name, or is new on each line of one name."""
    names = sample.filled(name)
    pairs = [pair for pair in sample.keys([code, name]) if all(pair)]
    if len(pairs) < (1 - MAX_SHARE_WITHOUT_CODE) * len(names):
        return True
    is_per_line = grid.are_distinct(sample.filled(code)) and not grid.are_distinct(names)
    return is_per_line and words.is_item_name(name)


def _is_code_of(sample: ColumnSample, code: str, name: str) -> bool:
    """Tell whether the lines of each code mostly have one name, which few other codes have."""
    groups = sample.group(name, by=[code])
    repeats = sum(len(names) - 1 for names in groups)
    agreeing = sum(max(Counter(names).values()) - 1 for names in groups)
    is_specific = _MAX_CODES_PER_NAME * len(set(sample.filled(name))) >= len(groups)
    has_one_name = agreeing >= _MIN_SHARE_WITH_USUAL_NAME * repeats
    return has_one_name and is_specific and not _is_worse(sample, code, name)
