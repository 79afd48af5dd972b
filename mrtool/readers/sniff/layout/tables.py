"""Telling a table from order lines, and its ids from its values."""

import re
from itertools import groupby

from mrtool.errors import InputError
from mrtool.readers.sniff import grid, words
from mrtool.readers.sniff.layout.questions import (
    item_choices,
)
from mrtool.readers.sniff.layout.sample import ColumnSample
from mrtool.readers.sniff.roles import AS_TABLE, Roles, find_column


def is_table(sample: ColumnSample) -> bool:
    """Whether nothing suggests order lines."""
    if sample.options.layout or sample.items:
        return False
    first = sample.free[0]
    rest = sample.others([first] if not sample.ids else [])
    if len(rest) > 1 and all(grid.are_flags(sample.cells[name]) for name in rest):
        return True
    has_item = any(map(words.names_item, sample.free))
    if sample.ids:
        is_distinct = all(grid.are_distinct(sample.cells[name]) for name in sample.ids)
        return is_distinct and len(rest) > 1 and not has_item
    row_ids = sample.row_ids()
    owners = [name for name in sample.others([]) if sample.is_order(name)]
    if has_item and (owners or len(sample.others([])) <= 2):
        return False
    named = [name for name in sample.free if not words.names_order(name)]
    owners += [name for name in named if has_item and words.names_id(name)]
    owners += [first] if _is_grouped(sample, first) or words.names_party(first) else []
    return all(name in row_ids or words.names_item(name) for name in owners)


def table_roles(sample: ColumnSample, layout: str) -> Roles:
    row_ids = [] if sample.ids else sample.row_ids()
    if label := sample.options.label:
        label = find_column(sample.source, sample.names, label, "--label")
        row_ids = [name for name in row_ids if name != label]
    values = sample.items or sample.others(row_ids)
    flags = [grid.are_flags(sample.cells[name]) for name in values]
    if not (sample.ids or sample.items) and flags[2:] and flags == [False, *flags[1:]]:
        first, cells = values[0], sample.cells[values[0]]
        is_code = grid.counts_up(cells) or not all(map(words.is_quantity, cells))
        is_label = grid.are_distinct(cells) and (is_code or layout == "onehot")
        if all(flags[1:]) and sample.options.layout != "table":
            is_owner = words.names_id(first)
            row_ids, values = ([first], values[1:]) if is_label or is_owner else (row_ids, values)
    if lists := [name for name in values if name in sample.lists]:
        raise InputError(
            f"{sample.source}: the column {lists[0]} holds lists, which a table cannot; "
            f"add --exclude-column {lists[0]}"
        )
    ids, question = sample.ids or row_ids[:1], None
    if not sample.options.layout and not sample.ids and ids and sample.is_order(ids[0]):
        if all(grid.are_flags(sample.cells[name]) for name in values):
            question = {"to join the rows that share an id": ["--basket-column", ids[0]]}
        else:
            question = item_choices(sample, ids, values) | AS_TABLE
    return Roles(layout, tuple(ids), tuple(values), if_ids_repeat=question)


def _is_grouped(sample: ColumnSample, name: str) -> bool:
    """Whether a column of codes looks like the first column of order lines."""
    cells = sample.cells[name]
    if not cells or not all(re.fullmatch(r"[\w#/-]*\d[\w-]*", cell) for cell in cells):
        return False
    others = sample.others([name])
    if len(others) == 1:
        may_repeat = len(cells) >= grid.MOST_ROWS // 2 or not grid.are_distinct(cells)
        return may_repeat and not any(map(grid.are_flags, (cells, sample.cells[others[0]])))
    runs, distinct = len(list(groupby(cells))), len(set(cells))
    return runs == distinct and max(3, len(cells) / 25) <= distinct <= len(cells) / 1.5
