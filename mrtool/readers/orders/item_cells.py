"""The items in a batch's cells, which may be one name each, lists, or codes with descriptions."""

import numpy as np

from mrtool.dataset.items import Names, concatenate_names
from mrtool.dataset.values import LIST_MARK
from mrtool.engine.arrays import Array, from_numpy, offsets_of, to_numpy
from mrtool.jit import Ints
from mrtool.readers.cells.names import (
    Coded,
    distinct_values,
    encode_names,
    flatten_lists,
    is_list_type,
    text_scalar,
)
from mrtool.readers.rows import TEXT_BLOCK, Rows
from mrtool.readers.selection import Selection

_PAIR_MARK = "\0"  # which no name can hold


def read_items(rows: Rows, selection: Selection, separator: str) -> tuple[Ints, Coded]:
    """Return the items of all rows, and the offsets that divide them among the rows."""
    plan = selection.plan
    if plan.is_ragged and rows.has(TEXT_BLOCK):
        columns = [rows[TEXT_BLOCK]]
    else:
        columns = [rows[name] for name in plan.item_columns]
    lists = [_read_column(rows, column, selection, separator) for column in columns]
    offsets, items = lists[0] if len(lists) == 1 else _interleave(lists)
    if plan.name_column:
        items = _pair_up(items, selection.texts(rows, plan.name_column))
    return offsets, items


def split_pairs(pairs: Names) -> tuple[Names, Names]:
    """Return the codes and the descriptions in the names that `read_items` gives for both."""
    marks = np.flatnonzero(pairs.data == ord(_PAIR_MARK))
    bounds = np.append(np.column_stack([pairs.offsets[:-1], marks, marks + 1]), pairs.offsets[-1])
    pieces = Names(bounds, pairs.data)
    firsts = 3 * np.arange(len(pairs))
    return pieces.take(firsts), pieces.take(firsts + 2)


def _read_column(
    rows: Rows, column: Array, selection: Selection, separator: str
) -> tuple[Ints, Coded]:
    if is_list_type(column.type):
        offsets, members = flatten_lists(column)
        return offsets, encode_names(members)
    cells = encode_names(column)
    if separator in ("", LIST_MARK):
        return np.arange(len(column) + 1, dtype=np.int32), cells
    from mrtool.readers.cells.lists import ListItemTooLongError, split_cells

    try:
        offsets, items = split_cells(selection.missing.blank(cells.names), cells.codes, separator)
    except ListItemTooLongError as error:
        row = np.argmax(cells.codes == error.args[0])
        message = "a list has an item of over 128 KiB; close any open quote, or shorten it"
        raise rows.error(row, message) from None
    return offsets, items


def _interleave(columns: list[tuple[Ints, Coded]]) -> tuple[Ints, Coded]:
    """Return each row's items from several columns, in the order of the columns."""
    sizes = [np.diff(offsets) for offsets, _ in columns]
    first_codes = offsets_of([len(items.names) for _, items in columns]).astype(np.int32)
    codes = np.concatenate(
        [items.codes + first for (_, items), first in zip(columns, first_codes, strict=False)]
    )
    row_of_item = np.concatenate([np.arange(len(one), dtype=np.int32).repeat(one) for one in sizes])
    in_order = codes[np.argsort(row_of_item, kind="stable")]
    names = concatenate_names([items.names for _, items in columns])
    offsets = offsets_of(np.sum(sizes, axis=0)).astype(np.int32)
    return offsets, encode_names(Coded(names, in_order).to_arrow())


def _pair_up(codes: Coded, descriptions: Coded) -> Coded:
    import pyarrow.compute as pc

    width = len(descriptions.names)
    pairs, pair_of_row = distinct_values(
        from_numpy(codes.codes * np.int64(width) + descriptions.codes)
    )
    left, right = np.divmod(to_numpy(pairs), width)
    halves = codes.names.take(left).to_arrow(), descriptions.names.take(right).to_arrow()
    joined = pc.binary_join_element_wise(*halves, text_scalar(_PAIR_MARK))
    return Coded(Names.from_arrow(joined), pair_of_row)
