"""Rows of typed cells that do not name their columns, as those of a sheet or of a list of lists.

They may have all that delimited text has: a title, a header that comes again, blank rows and a last
row of totals. So the first rows are shown to the sniffer as text. The cells keep their types.
"""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import accumulate, chain, islice, repeat, zip_longest
from typing import Any

import pyarrow as pa

from mrtool.dataset.values import cell_text, is_list
from mrtool.errors import InputError
from mrtool.readers.formats.python_values import columns_of, to_batch
from mrtool.readers.omissions import Omission
from mrtool.readers.request import ReadRequest
from mrtool.readers.sniff import grid, words
from mrtool.readers.sniff.headerless import infer_column_names
from mrtool.readers.sniff.headers import find_numbered_columns
from mrtool.readers.sniff.single_file import OtherFiles, SniffedFile, sniff_file
from mrtool.readers.sources import InputFile, TextSample

ITEMS_COLUMN = "items"
"""The one column of rows that are plain baskets."""
MIXED_ROWS_MESSAGE = (
    "the rows must be all lists of items or all objects; correct or remove this one"
)
_CELLS_PER_BATCH = 1 << 16
_MIN_SAMPLE_ROWS = 24
_ROWS_PER_OVERFLOWING_ROW = 5  # if over one row in five is too wide, the last cell is a list


class CellRows:
    """Rows that can be read once. Creating it sniffs the first of them.

    `known_names` are the columns of another file. Rows with no header get names as text does, or
    else are plain baskets. Those, and items that run on past a header such as `tid,items`, become a
    column of lists.
    """

    def __init__(
        self,
        rows: Iterable[Iterable[Any]],
        name: str,
        request: ReadRequest,
        known_names: list[str] | None = None,
    ) -> None:
        stream = _require_lists(rows, name)
        head = _take_sample(stream)
        sniffed, self._skipped_rows = _sniff(head, name, request, known_names)
        self.header = sniffed.names if sniffed.has_header else None
        self.notes = [] if self.header else ["no header"]
        if title_rows := self._skipped_rows - sniffed.has_header:
            self.notes.insert(0, f"from row {title_rows + 1}")
        self.left_out: Counter[str] = Counter()
        self.has_numbers = False
        self._name = name
        self._rows = chain(head[self._skipped_rows :], stream)
        self._sample = sniffed.rows

        names = self.header or known_names or infer_column_names([sniffed], request)
        self._names = list(names or [ITEMS_COLUMN])
        widths = list(map(grid.width, sniffed.rows))
        overflowing = sum(width > len(self._names) for width in widths)
        last = self._names[-1]
        is_for_items = words.is_item_name(last) or words.is_item_list_name(last)
        self._is_series = len(self._names) - 1 in find_numbered_columns(self._names)[1]
        self._may_widen = self._is_series or request.layout == "baskets"
        runs_on = overflowing > len(widths) / _ROWS_PER_OVERFLOWING_ROW
        self._ends_in_list = not names or (runs_on and is_for_items and not self._is_series)
        self._has_columns = bool(names)
        if len(widths) > 1 and not self._ends_in_list:
            self._widen(min(widths))

    def batches(self) -> Iterator[pa.RecordBatch]:
        """Yield a row for each that was given. One that is not data is made blank."""
        if self._skipped_rows:
            yield self._to_batch([[]] * self._skipped_rows)
        rows = self._data_rows()
        while group := list(islice(rows, max(1, _CELLS_PER_BATCH // len(self._names)))):
            yield self._to_batch(group)

    def _data_rows(self) -> Iterator[list[Any]]:
        """Yield the rows below the header. The latest is held back, as it may be a total."""
        header = list(filter(None, self.header or ()))
        held: list[Any] = []
        held_number = self._skipped_rows
        for number, row in enumerate(self._rows, self._skipped_rows + 1):
            texts = filter(None, _texts(row))
            first = next(texts, None)
            if header and first == header[0] and list(texts) == header[1:]:
                self.left_out[Omission.REPEATED_HEADER] += 1
            elif first:
                yield from filter(None, [held])
                yield from repeat([], number - held_number - 1)
                held, held_number = self._fit(row, number), number
        last = list(_texts(held))
        above = [row for row in self._sample if any(map(str.__ne__, row, last))]
        if self._has_columns and above and grid.is_total_row(last, above):
            self.left_out[Omission.TOTAL] += 1
        elif held:
            yield held

    def _fit(self, row: list[Any], number: int) -> list[Any]:
        """Add columns for a row that is wider than the header, or refuse it."""
        if len(row) <= len(self._names) or self._ends_in_list:
            return row
        if extra := grid.width(list(_texts(row[len(self._names) :]))):
            if not self._may_widen:
                raise InputError(
                    f"{self._name}, row {number:,}: the row has more cells than there are columns; "
                    "remove the last ones, or name their columns in the header"
                )
            self._widen(len(self._names) + extra)
        return row

    def _widen(self, width: int) -> None:
        """Add columns, which go on from a last one such as `Item 3`, or else have no names."""
        while len(self._names) < width:
            series = words.split_number(self._names[-1]) if self._is_series else None
            self._names.append(f"{series[0]}{series[1] + 1}" if series else "")

    def _to_batch(self, rows: list[list[Any]]) -> pa.RecordBatch:
        if self._ends_in_list:
            at = len(self._names) - 1
            padding = [None] * at
            rows = [
                [*(row + padding)[:at], [cell for cell in row[at:] if cell is not None]]
                if row
                else []
                for row in rows
            ]
        columns = [
            (name, cells)
            for name, *cells in islice(zip_longest(self._names, *rows), len(self._names))
        ]
        self.has_numbers = self.has_numbers or any(
            not {int, float}.isdisjoint(map(type, cells)) for _, cells in columns
        )
        return to_batch(chain.from_iterable(columns_of(*pair) for pair in columns), len(rows))


def _require_lists(rows: Iterable[Any], name: str) -> Iterator[list[Any]]:
    for number, row in enumerate(rows, 1):
        if not is_list(row):
            raise InputError(f"{name}, row {number:,}: {MIXED_ROWS_MESSAGE}")
        yield list(row)


def _texts(row: Iterable[Any]) -> Iterator[str]:
    return map(str.strip, map(cell_text, row))


def _take_sample(rows: Iterator[list[Any]]) -> list[list[Any]]:
    head = []
    cells = filled_rows = 0
    for row in rows:
        head.append(row)
        cells += len(row)
        filled_rows += any(_texts(row))
        is_enough = filled_rows >= _MIN_SAMPLE_ROWS and cells >= _CELLS_PER_BATCH
        if is_enough or filled_rows >= grid.MAX_SAMPLE_ROWS:
            break
    return head


def _sniff(
    head: list[list[Any]], name: str, request: ReadRequest, known_names: list[str] | None
) -> tuple[SniffedFile, int]:
    """Return what the sniffer makes of some rows, and how many of them are above the data."""
    rows = [[text.replace("\r", "\n") for text in _texts(row)] for row in head]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    source = InputFile(name, path="")
    sample = TextSample(source, text.getvalue(), "utf-8", is_whole=False)
    reference = SniffedFile(source, [], known_names) if known_names else None
    sniffed = sniff_file(sample, replace(request, delimiter=","), OtherFiles(reference))
    last_lines = accumulate(1 + "".join(row).count("\n") for row in rows)
    return sniffed, sum(line <= sniffed.source.skipped_lines for line in last_lines)
