r"""The ids of baskets, as text.

The parts of an id of several columns are joined by `|`. Any `|` or `\` within them is escaped, so
that different parts never give the same id.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pyarrow import types

from mrtool.dataset.items import Names
from mrtool.engine.arrays import Array, to_numpy
from mrtool.jit import Longs
from mrtool.readers.cells.names import distinct_values, text_scalar, to_names
from mrtool.readers.kernels.ids import count_ascending
from mrtool.readers.omissions import Omission
from mrtool.readers.rows import Rows, RowSource
from mrtool.readers.scan import TaskScan
from mrtool.readers.selection import Selection
from mrtool.readers.sniff.words import TIME_OF_DAY

ROUNDED_NUMBER = r"\d[.,]\d{1,14}[eE]\+\d\d"
"""A spreadsheet writes a long number, such as an id or a barcode, in this form: 1.23457E+12."""
ROUNDED_REMEDY = (
    "a spreadsheet has rounded it, so different ones may now be equal; export the data again, "
    "with that column as text"
)

_LINES_PER_STRAY_LINE = (
    10  # if more than one line in ten has no id, that is how the file is written
)
_AS_ABOVE = {"if they belong to the basket above": ["--missing-id", "above"]}
_MISSING_ID_CHOICES = {
    "to leave such rows out": ["--missing-id", "skip"],
    **_AS_ABOVE,
    "if that is an id like any other": ["--missing-id", "keep"],
}


class Ids(NamedTuple):
    """The id of each of some rows, and whether any of its parts is missing."""

    names: Names
    is_missing: NDArray[np.bool_]


def find_changes(column: Array) -> NDArray[np.bool_]:
    """Tell for each row but the first whether its cell may differ from the one above."""
    if types.is_dictionary(column.type):
        column = column.indices
    is_plain = types.is_integer(column.type) and not column.null_count
    values = to_numpy(column) if is_plain else distinct_values(column)[1]
    is_changed: NDArray[np.bool_] = values[1:] != values[:-1]
    return is_changed


def ids_of(rows: Rows, selection: Selection, prefix: str) -> Ids:
    """Return the ids of some rows, each after a prefix."""
    plan = selection.plan
    parts = [
        _days_of(rows[name]) if name == plan.day_column else to_names(_decoded(rows[name]))
        for name in plan.id_columns
    ]
    missing = selection.missing.for_ids()
    is_missing = np.logical_or.reduce([missing.find(part) for part in parts])
    names = parts[0] if len(parts) == 1 else _join_parts(parts)
    if prefix:
        prefix_bytes = np.frombuffer(prefix.encode(errors="replace"), np.uint8)
        names = names.with_prefixes(np.tile(prefix_bytes, (len(names), 1)))
    return Ids(names, is_missing)


def _decoded(column: Array) -> Array:
    """Return a plain column. Ids seldom repeat here, so finding the distinct ones would not pay."""
    return column.dictionary.take(column.indices) if types.is_dictionary(column.type) else column


def _days_of(timestamps: Array) -> Names:
    import pyarrow.compute as pc

    if types.is_timestamp(timestamps.type) and timestamps.type.tz:
        timestamps = pc.local_timestamp(timestamps)
    texts = to_names(timestamps).to_arrow()
    return Names.from_arrow(pc.replace_substring_regex(texts, TIME_OF_DAY, ""))


def read_ids(
    rows: Rows, selection: Selection, scan: TaskScan[RowSource]
) -> tuple[Rows, Names | None]:
    """Return the ids of rows that are each a basket, and the rows without any that are skipped."""
    if not selection.plan.id_columns:
        return rows, None
    ids = ids_of(rows, selection, selection.id_prefix(scan.current.source))
    is_kept = check_ids(rows, ids, np.arange(len(rows) + 1), selection, scan)
    if is_kept.all():
        return rows, ids.names
    return rows.filter(is_kept), ids.names.take(np.flatnonzero(is_kept))


def check_ids(
    rows: Rows, ids: Ids, bounds: Longs, selection: Selection, scan: TaskScan[RowSource]
) -> NDArray[np.bool_]:
    """Tell which ids to keep, or refuse one by which rows cannot be joined.

    Id i is that of the rows from `bounds[i]` up to `bounds[i + 1]`.
    """
    if not selection.joins_rows:
        return np.ones(len(ids.names), bool)
    if (rounded := find_rounded(ids.names)) is not None:
        raise rows.error(bounds[rounded], f"the id is {ids.names[rounded]}, and {ROUNDED_REMEDY}")
    missing_id = selection.plan.options.get("missing_id")
    if missing_id == "keep":
        return np.ones(len(ids.names), bool)
    if missing_id != "skip" and ids.is_missing.any():
        row = bounds[ids.is_missing.argmax()]
        likeliest = _AS_ABOVE if _are_on_first_lines(ids, bounds) else {}
        raise rows.error(row, "the row has no basket id", likeliest | _MISSING_ID_CHOICES)
    scan.left_out[Omission.NO_ID] += int(np.diff(bounds)[ids.is_missing].sum())
    return ~ids.is_missing


def _are_on_first_lines(ids: Ids, bounds: Longs) -> bool:
    """Tell whether no id is on two lines, and many lines have none, as below merged cells."""
    lines_with_id = int(np.diff(bounds)[~ids.is_missing].sum())
    distinct = len(set(ids.names.take(np.flatnonzero(~ids.is_missing))))
    are_many = _LINES_PER_STRAY_LINE * (bounds[-1] - lines_with_id) > bounds[-1]
    return bool(are_many) and 0 < distinct == lines_with_id


def find_rounded(names: Names) -> int | None:
    """Return the position of the first name that is a rounded number, if any."""
    if ord("+") not in names.data:
        return None
    from mrtool.readers.cells.numbers import matches

    is_rounded = matches(names.to_arrow(), rf"(?:.*[| ])?{ROUNDED_NUMBER}(?:\|.*)?")
    return int(is_rounded.argmax()) if is_rounded.any() else None


def do_ascend(ids: Names, strictly: bool = False) -> bool:
    """Tell whether no id is less than the one before it, by length and then by bytes."""
    return count_ascending(ids.offsets, ids.data, strictly) == len(ids)


def _join_parts(parts: list[Names]) -> Names:
    import pyarrow.compute as pc

    texts = [part.to_arrow() for part in parts]
    for position, part in enumerate(parts):
        if ord("|") in part.data or ord("\\") in part.data:
            texts[position] = pc.replace_substring_regex(texts[position], r"[|\\]", r"\\\0")
    return Names.from_arrow(pc.binary_join_element_wise(*texts, text_scalar("|")))
