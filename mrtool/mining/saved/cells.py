"""The job that turns the cells of saved results into item ids and numbers, and checks them."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mrtool.dataset.items import Names, NameTable
from mrtool.dataset.kernels.recode import deduplicate_items
from mrtool.engine.arrays import Array, batch_of, from_lists, from_numpy, to_lists
from mrtool.jit import Ints
from mrtool.readers.cells.lists import split_bracketed, strip_constructors, unescape_item
from mrtool.readers.cells.names import (
    distinct_values,
    encode_names,
    flatten_lists,
    is_list_type,
    to_doubles,
    to_names,
)
from mrtool.readers.kernels.lists import NOT_A_LIST, UNQUOTED
from mrtool.readers.rows import Projection, Rows, RowSource
from mrtool.readers.scan import ScanJob, TaskScan, pack_json

REMEDY = "save rules with mrtool mine -o rules.csv"
WHOLE_RULE = "rules"
"""In this column arules writes both sides of a rule, as `{tea,jam} => {scones}`."""
_SIDE_PATTERNS = {"antecedent": r"(?s) => \{.*", "consequent": r"(?s)^.*?\} => "}  # the rest
_EMPTY_LISTS = (b"[]", b"{}", b"()")
_CONVERSION_ERRORS = (ValueError, pa.ArrowException)


@dataclass
class ParseResults(ScanJob[RowSource]):
    """Writes sides as sets of ids, measures as doubles, and any `texts` as strings.

    Each task also writes the `names` of its own ids, and as `sizes` how many items each side has.
    """

    sides: tuple[str, ...]
    measures: tuple[str, ...]
    texts: tuple[str, ...] = ()
    name = "parse results"

    def scan(self, scan: TaskScan[RowSource]) -> Iterator[pa.RecordBatch]:
        items = _ItemNumbering()
        converters: dict[str, Callable[[Array], Array]] = {
            side: partial(items.to_ids, may_be_empty=side == "antecedent") for side in self.sides
        }
        converters |= dict.fromkeys(self.measures, _to_numbers)
        converters |= dict.fromkeys(self.texts, _to_texts)
        sizes: Counter[str] = Counter()
        for source, _, span in scan.spans():
            has_whole_rules = self.sides[0] not in source.columns
            wanted = (*converters, WHOLE_RULE) if has_whole_rules else tuple(converters)
            for rows in source.read(span, Projection(wanted), scan.task, scan.left_out):
                if len(rows):
                    split = _split_rules(rows) if has_whole_rules else rows
                    columns = {name: _convert(split, name, how) for name, how in converters.items()}
                    sizes.update({side: len(columns[side].values) for side in self.sides})
                    yield batch_of(**columns)
        scan.task.write("sizes", pack_json(sizes))
        scan.task.write("names", batch_of(name=items.names.names().to_arrow()))


def _split_rules(rows: Rows) -> Rows:
    for side, rest in _SIDE_PATTERNS.items():
        text = to_names(rows[WHOLE_RULE]).to_arrow()
        rows = rows.with_column(side, pc.replace_substring_regex(text, rest, ""))
    return rows


def _convert(rows: Rows, name: str, convert: Callable[[Array], Array]) -> Array:
    """Convert a whole column at once. If that fails, try its cells one by one to say which."""
    column = rows[name] if rows.has(name) else pa.nulls(len(rows))
    with suppress(*_CONVERSION_ERRORS):
        return convert(column)
    converted = []
    for row in range(len(rows)):
        try:
            converted.append(convert(column.slice(row, 1)))
        except _CONVERSION_ERRORS as error:
            message = f"the rule is damaged in its {name} ({error!s:.100}); {REMEDY}"
            raise rows.error(row, message) from error
    return pa.concat_arrays(converted)


class _ItemNumbering:
    """Numbers the items that a task meets. Every word is an item, even one such as NA."""

    def __init__(self) -> None:
        self.names = NameTable()
        self._tokens = NameTable()
        self._token_ids = np.empty(0, np.int32)

    def to_ids(self, column: Array, *, may_be_empty: bool) -> Array:
        """Convert cells that are each a list of names, or the text of such a list."""
        if not is_list_type(column.type):
            cells, codes = encode_names(column)
            return self._parse_lists(cells, may_be_empty).take(from_numpy(codes))
        offsets, members = flatten_lists(column)
        if members.null_count or column.null_count or not (may_be_empty or np.diff(offsets).all()):
            raise _not_a_list_error(column[0].as_py())
        names, codes = encode_names(members)
        return self._as_sets(offsets, self.names.add(names)[codes])

    def _parse_lists(self, cells: Names, may_be_empty: bool) -> Array:
        """Convert `["tea"]`, mlxtend's `frozenset({'tea'})` and arules' `{tea}`."""
        is_square = cells[0].startswith("[")  # and then names must be in quotes
        lists, tokens = split_bracketed(cells if is_square else strip_constructors(cells))
        offsets, positions = to_lists(lists)
        marks = tokens.data[tokens.offsets[:-1]]
        empty_cells = cells.take(np.flatnonzero(np.diff(offsets) == 0))
        is_lacking = any(not may_be_empty or cell not in _EMPTY_LISTS for cell in empty_cells)
        if NOT_A_LIST in marks or (is_square and UNQUOTED in marks) or is_lacking:
            raise _not_a_list_error(cells[0])
        numbers = self._tokens.add(tokens)
        new_names = Names.from_iterable(
            token[1:] if token[0] == UNQUOTED else unescape_item(token).encode()
            for token in tokens.take(np.flatnonzero(numbers >= len(self._token_ids)))
        )
        new_ids = self.names.add(to_names(new_names.to_arrow()))
        self._token_ids = np.append(self._token_ids, new_ids)
        return self._as_sets(offsets, self._token_ids[numbers][positions])

    def _as_sets(self, offsets: Ints, ids: Ints) -> Array:
        stamps, counts = np.zeros((2, len(self.names)), np.int64)
        set_offsets, set_ids = np.empty_like(offsets), np.empty_like(ids)
        size = deduplicate_items(offsets, ids, stamps, 0, counts, set_offsets, set_ids)
        return from_lists(set_offsets, set_ids[:size])


def _not_a_list_error(cell: object) -> ValueError:
    return ValueError(f'{cell!r:.40} is not a list of names, such as ["tea"]')


def _to_texts(column: Array) -> Array:
    return to_names(column).to_arrow()


def _to_numbers(column: Array) -> Array:
    """Convert cells to doubles. An empty one is NaN."""
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        return from_numpy(to_doubles(column))
    cells, codes = distinct_values(column)
    try:
        values = to_doubles(cells)
    except pa.ArrowException:
        values = np.array([_parse_number(cell.decode()) for cell in to_names(cells)])
    return from_numpy(values[codes])


def _parse_number(cell: str) -> float:
    """Convert a cell that a spreadsheet may have saved with a decimal comma or as a percentage.

    >>> _parse_number("0,5"), _parse_number("25%"), _parse_number("")
    (0.5, 0.25, nan)
    """
    digits = cell.replace(",", ".").removesuffix("%")
    try:
        number = float(digits or "nan")
    except ValueError:
        raise ValueError(f"{cell!r:.40} is not a number") from None
    return number / 100 if cell.endswith("%") else number
