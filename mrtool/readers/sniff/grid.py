"""A sample as rows of cells, and what can be told from its columns."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, pairwise
from typing import NamedTuple, TypeAlias

from mrtool.readers.sniff import words

Rows: TypeAlias = Sequence[Sequence[str]]
MOST_ROWS = 1000
BRACKETS = "["
"""In place of a separator: each cell is a list in brackets."""
LIST_CALL = r"(?:c|list|set|frozenset|array|character|integer|numeric)"
_LIST = rf"\[.*\]|\{{.*\}}|\(\s*(?:['\"].*)?\)|{LIST_CALL}\(.*\)"


class Row(NamedTuple):
    cells: list[str]
    line: int
    """Its last, from 1."""
    follows_gap: bool


def read_rows(text: str, delimiter: str) -> list[Row]:
    """The first rows that are not blank."""
    return list(islice(_rows(text, delimiter), MOST_ROWS))


def column(rows: Rows, position: int) -> list[str]:
    """A column's cells that are not missing."""
    return [row[position] for row in rows if position < len(row) and row[position] not in ("", "?")]


def width(row: Sequence[str]) -> int:
    """Up to the last cell that is not empty."""
    size = len(row)
    while size and not row[size - 1]:
        size -= 1
    return size


def are_distinct(cells: Sequence[str], share: float = 1) -> bool:
    return len(set(cells)) >= share * len(cells) > 0


def are_flags(cells: Sequence[str]) -> bool:
    return all(words.is_flag(cell) or words.is_missing(cell) for cell in set(cells))


def counts_up(cells: Sequence[str]) -> bool:
    """Whether cells go as 1, 2, 3 or T100, T200, T300 do."""
    parts = [part for cell in cells if (part := re.fullmatch(r"(\D*)([0-9]{1,18})", cell))]
    if len(parts) < max(3, len(cells)) or len({part[1] for part in parts}) > 1:
        return False
    steps = {int(after[2]) - int(before[2]) for before, after in pairwise(parts)}
    return len(steps) == 1 and min(steps) > 0


def shape(cell: str) -> str:
    """A cell with each run of digits reduced to one."""
    return re.sub(r"\d+", "0", cell)


def keeps_to_columns(rows: Rows) -> bool:
    """Whether values come again as in a table: in one column, or twice in a row."""
    homes, wandering = _homes(rows)
    cells = sum(map(len, rows)) - sum(row.count("") for row in rows)
    return repeats_within_rows(rows) or (cells > homes + wandering and wandering <= homes / 5)


def wanders(rows: Rows) -> bool:
    """Whether values come again as in baskets: in any column, and once in a row."""
    homes, wandering = _homes(rows)
    return wandering > homes / 5 and not repeats_within_rows(rows)


def list_separator(cells: Sequence[str], is_promised: bool) -> str:
    """What separates the items of cells that are lists, or nothing if they are single names."""
    if _are_bracketed(cells, is_promised):
        is_interval = all(re.fullmatch(r"\[[-\d.]+[,-] ?[-\d.]+\]", cell) for cell in cells)
        return "" if is_interval and not is_promised else BRACKETS
    presence = {mark: sum(mark in cell for cell in cells) for mark in ",;|"}
    mark = max(presence, key=presence.__getitem__)
    if is_promised and presence[mark]:
        return mark
    mark = " " if is_promised else mark
    split = [[part.strip() for part in cell.split(mark)] for cell in set(cells)]
    places = Counter(part for parts in split for part in set(parts))
    is_common = sum(mark in cell for cell in cells) > len(cells) / 3
    # The words of names recur too, but whole names then recur more.
    recurs = places.total() >= (1.5 if mark == " " else 1.2) * len(places)
    is_varied = mark != " " or are_distinct(cells, 0.5)
    return mark if is_common and recurs and is_varied else ""


def _are_bracketed(cells: Sequence[str], is_promised: bool) -> bool:
    """Some may be missing, and R writes a list of one item as that item."""
    is_list = re.compile(rf"{_LIST}|\(.*\)" if is_promised else _LIST, re.DOTALL).fullmatch
    lists = list(filter(is_list, cells))
    plain = [cell for cell in cells if not (is_list(cell) or words.is_missing(cell))]
    if not lists or not plain:
        return bool(lists)
    share = len(lists) / (len(lists) + len(plain))
    are_single = not any(re.search("[,;|]", cell) for cell in plain)
    is_enough = share > 0.5 or (are_single and (is_promised or share > 1 / 3))
    return is_enough and any("," in cell for cell in lists)


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    lines = text.split("\n")
    if delimiter == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    follows_gap = False
    with suppress(csv.Error):  # the parser will name the line
        for row in reader:
            if any(cells := list(map(str.strip, row))):
                yield Row(cells, reader.line_num, follows_gap)
            follows_gap = not any(cells)


def _homes(rows: Rows) -> tuple[int, int]:
    """How many values there are, and how many of them are in several columns."""
    pairs = {pair for row in rows for pair in enumerate(row) if pair[1]}
    columns = Counter(cell for _, cell in pairs)
    return len(columns), sum(count > 1 for count in columns.values())


def repeats_within_rows(rows: Rows, share: float = 0.5) -> bool:
    filled = ([cell for cell in row if not words.is_missing(cell)] for row in rows[:100])
    return sum(len(set(row)) < len(row) for row in filled) > share * len(rows[:100])
