"""Telling whether the cells of a column are lists of items, and what separates those."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain, islice

from mrtool.dataset.values import BRACKETS, LIST_CONSTRUCTORS, is_absent
from mrtool.readers.sniff import grid, words

_LIST = rf"\[.*\]|\{{.*\}}|\(\s*(?:['\"].*)?\)|{LIST_CONSTRUCTORS}\(.*\)"
_INTERVAL = r"\[[-\d.]+[,-] ?[-\d.]+\]"

# How many distinct cells an item must be in, on average. The words of names recur too, so
# splitting at spaces needs more evidence.
_MIN_CELLS_PER_ITEM = 1.2
_MIN_CELLS_PER_WORD = 1.5
_MIN_DISTINCT_SHARE_FOR_SPACES = 0.5  # whole names recur more than whole lists do
_MAX_VALUES_CHECKED = 5000
_MIN_SHARE_OF_MOVING_ANSWERS = 0.5
_MIN_SHARE_OF_RECURRING_ANSWERS = 0.7


def find_item_separator(cells: Sequence[str], expects_lists: bool) -> str:
    """Return what separates the items in cells, or an empty string if each cell is one name.

    `expects_lists` says that the column has a name such as `items`. Then any comma, semicolon or
    pipe is a separator, and spaces may be. Otherwise over a third of the cells must have the
    punctuation, and the parts must recur in other cells.

    >>> find_item_separator(["tea;jam", "jam", "ham;tea"], expects_lists=False)
    ';'
    >>> find_item_separator(["salt, fine", "tea", "jam"], expects_lists=False)
    ''
    >>> find_item_separator(["tea jam", "jam", "ham tea jam"], expects_lists=True)
    ' '

    Lists in brackets give BRACKETS, unless they all look like intervals of numbers.

    >>> [find_item_separator([cell], expects_lists=False) for cell in ("[tea, jam]", "[18, 25]")]
    ['[', '']
    """
    if _are_bracketed(cells, expects_lists):
        are_intervals = all(re.fullmatch(_INTERVAL, cell) for cell in cells)
        return "" if are_intervals and not expects_lists else BRACKETS
    cells_with = {mark: sum(mark in cell for cell in cells) for mark in ",;|"}
    commonest = max(cells_with, key=lambda mark: cells_with[mark])
    if not expects_lists:
        return commonest if _separates_items(cells, commonest) else ""
    if cells_with[commonest]:
        return commonest
    return " " if _separates_items(cells, " ") else ""


def find_answer_separator(values: Sequence[str]) -> str:
    """Return what separates the answers in a table's column with these distinct values, if any.

    An answer that follows another also comes first or alone in some cell, and the second part of
    `Yes, often` never does. Answers also recur in other cells, and `Ely` in `Ely, UK` does not.
    Commas are common in any text, so they need both signs.

    >>> [find_answer_separator(one) for one in (["go;sql", "sql", "go"], ["Ely, UK", "Rye, UK"])]
    [';', '']
    """
    step = 1 + len(values) // _MAX_VALUES_CHECKED
    checked = values[::step]
    if _are_bracketed(checked, expects_lists=False):
        return find_item_separator(checked, expects_lists=False)
    for mark in ";|,":
        lists = [[part.strip() for part in value.split(mark) if part.strip()] for value in checked]
        firsts = {parts[0] for parts in lists if parts}
        laters = [part for parts in lists for part in parts[1:]]
        moving = sum(part in firsts for part in laters)
        if not moving or (mark == "," and all(map(words.is_quantity, laters))):
            continue
        cells_with = Counter(part for parts in lists for part in set(parts))
        recurs = [cells_with[part] > 1 for parts in lists if len(parts) > 1 for part in parts]
        do_move = moving >= _MIN_SHARE_OF_MOVING_ANSWERS * len(laters)
        do_recur = sum(recurs) >= _MIN_SHARE_OF_RECURRING_ANSWERS * len(recurs)
        if (do_move and do_recur) if mark == "," else (do_move or do_recur):
            return mark
    return ""


def find_late_separator(lines: Mapping[str, int], sampled: Sequence[str], is_strict: bool) -> str:
    """Return the separator that a sample would have shown, had the cells that have it come first.

    `lines` says how often each cell occurs. If `is_strict`, half of the parts must also be whole
    cells, which those of `salt, fine` are not.

    >>> find_late_separator({"tea": 2, "jam": 1, "tea;jam": 9}, ["tea", "jam"], is_strict=True)
    ';'
    """
    for mark in sorted(set(",;|").difference("".join(sampled))):
        late = [cell for cell in lines if mark in cell][: grid.MAX_SAMPLE_ROWS]
        parts = [part.strip() for cell in late for part in cell.split(mark)]
        if is_strict and 2 * sum(part in lines for part in parts) < len(parts):
            continue
        repeats = (cell for cell in late for _ in range(lines[cell] - 1))
        first = list(islice(chain(late, repeats, sampled), grid.MAX_SAMPLE_ROWS))
        if _separates_items([*first, *set(sampled).intersection(parts)], mark):
            return mark
    return ""


def _separates_items(cells: Sequence[str], mark: str) -> bool:
    """Tell whether a mark is common, and splits the cells into parts that recur."""
    if sum(mark in cell for cell in cells) <= len(cells) / 3:
        return False
    cells_per_part = Counter(
        part for cell in set(cells) for part in {part.strip() for part in cell.split(mark)}
    )
    if mark != " ":
        return cells_per_part.total() >= _MIN_CELLS_PER_ITEM * len(cells_per_part)
    words_recur = cells_per_part.total() >= _MIN_CELLS_PER_WORD * len(cells_per_part)
    return words_recur and grid.are_distinct(cells, _MIN_DISTINCT_SHARE_FOR_SPACES)


def _are_bracketed(cells: Sequence[str], expects_lists: bool) -> bool:
    """Tell whether a column holds lists in brackets, and not just some names that have brackets.

    Missing cells are ignored. Plain cells may stand among the lists, since R prints a list of one
    item as that item. Then some list must have a comma, and the lists must be over half of the
    cells. If no plain cell has a separator, over a third will do, or any where lists are expected.
    """
    pattern = rf"{_LIST}|\(.*\)" if expects_lists else _LIST
    is_list = re.compile(pattern, re.DOTALL).fullmatch
    lists = [cell for cell in cells if is_list(cell)]
    plain = [cell for cell in cells if not (is_list(cell) or is_absent(cell))]
    if not lists or not plain:
        return bool(lists)
    if not any("," in cell for cell in lists):
        return False
    list_share = len(lists) / (len(lists) + len(plain))
    if list_share > 1 / 2:
        return True
    are_single_items = not any(re.search("[,;|]", cell) for cell in plain)
    return are_single_items and (expects_lists or list_share > 1 / 3)
