"""Parsing JSON Lines into Arrow batches, with a row for each line.

Arrow's parser takes a piece of some lines if it can read them exactly. It cannot if a column has
mixed types, if a number might be rounded, or if any line is blank or faulty. Those pieces become
Python records. Either way a value has the same name, so it does not matter where pieces are cut.
"""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
from pyarrow import json as arrow_json
from pyarrow import types

from mrtool.engine import LineSplit, Task
from mrtool.engine.arrays import Array
from mrtool.readers.cells.names import to_doubles
from mrtool.readers.formats.batches import flatten_batch
from mrtool.readers.formats.cell_rows import ITEMS_COLUMN, MIXED_ROWS_MESSAGE
from mrtool.readers.formats.python_values import INT64_RANGE, MAX_EXACT_DOUBLE
from mrtool.readers.formats.records import (
    RECORDS_PER_BATCH,
    batch_of_records,
    find_stray,
    next_batch_size,
)
from mrtool.readers.rows import RowError, Span
from mrtool.readers.sources import MAX_LINE_BYTES
from mrtool.sizes import KIB

_MAX_ARROW_LINE_BYTES = 4 * KIB  # a longer one may nest deep enough to crash some versions of Arrow
_BASKET_START = b'{"%b":' % ITEMS_COLUMN.encode()
# This table turns digits into 0, keeps points, and turns all other bytes into spaces. A long whole
# number is then a plain substring, which is far quicker to find than a match of a pattern.
_DIGIT_MASK = re.sub(rb"[^0.]", b" ", re.sub(rb"[0-9]", b"0", bytes(range(256))))
_MASKED_LONG_INTEGER = b" " + b"0" * 19
_STRING_OR_INEXACT_VALUE = re.compile(
    rb'(?P<string>"(?:[^"\\\n]|\\.)*+"?)|(?<![\w.+-])(?:(?P<integer>-?\d{19,}+)|NaN)(?![\w.])'
)


class LineParser:
    """Parses a span of lines that are all objects or all lists. Faults are raised as `RowError`."""

    def __init__(self, path: str, span: Span, are_lists: bool, task: Task) -> None:
        self._blocks = LineSplit(path, span.start, span.stop).blocks(task)
        self._offset = span.start  # that of the piece in hand
        self._are_lists = are_lists
        self._lines_per_piece = RECORDS_PER_BATCH
        self._schema: pa.Schema | None = None  # it is given to Arrow once that has guessed times

    def batches(self) -> Iterator[pa.RecordBatch]:
        """Yield flat batches, in which a line that is a list is a basket."""
        for piece in self._pieces():
            batch = self._parse_with_arrow(piece)
            if batch is None:
                batch = batch_of_records(self._parse_with_python(piece), self._are_lists)
            self._lines_per_piece = next_batch_size(batch)
            yield batch

    def lists(self) -> Iterator[list[Any]]:
        """Yield the list on every line. A blank line has an empty one."""
        for piece in self._pieces():
            yield from (record or [] for record in self._parse_with_python(piece))

    def _pieces(self) -> Iterator[bytes]:
        for block in self._blocks:
            if len(block) > MAX_LINE_BYTES and len(block.splitlines()[0]) > MAX_LINE_BYTES:
                raise RowError(self._offset, "the line is longer than 64 MiB; divide it")
            block = block if block.endswith(b"\n") or b"\r" in block else block + b"\n"
            line_end = b"\n" if b"\n" in block else b"\r"
            ends = np.flatnonzero(np.frombuffer(block, np.uint8) == ord(line_end)) + 1
            start = lines_done = 0
            while start < len(block):
                lines_done += self._lines_per_piece
                stop = int(ends[lines_done - 1]) if lines_done < len(ends) else len(block)
                yield block[start:stop]
                self._offset += stop - start
                start = stop

    def _parse_with_python(self, piece: bytes) -> list[Any]:
        """Return the record on each line, or None if it is blank."""
        lines = protect_numbers(piece).splitlines()
        try:
            records = list(map(orjson.loads, lines))
            if find_stray(records, self._are_lists) is None:
                return records
        except orjson.JSONDecodeError:
            pass  # there is a blank line, or a fault that must be named
        records = []
        offset = self._offset
        for line, original in zip(lines, piece.splitlines(keepends=True), strict=True):
            try:
                record = orjson.loads(line) if line.strip() else None
            except orjson.JSONDecodeError as error:
                raise RowError(offset, describe_fault(error)) from None
            if line.strip() and not isinstance(record, list if self._are_lists else dict):
                raise RowError(offset, MIXED_ROWS_MESSAGE)
            records.append(record)
            offset += len(original)
        return records

    def _parse_with_arrow(self, piece: bytes) -> pa.RecordBatch | None:
        """Return the batch for a piece, or None unless it is surely what Python would make."""
        text = np.frombuffer(piece, np.uint8)
        starts = np.append(0, np.flatnonzero(text[:-1] == ord("\n")) + 1)
        is_short = np.diff(starts, append=len(text)).max() <= _MAX_ARROW_LINE_BYTES
        if not is_short or (text[starts] != ord("[" if self._are_lists else "{")).any():
            return None
        if self._are_lists:  # Arrow reads only objects
            piece = _BASKET_START + piece.rstrip().replace(b"\n", b"}\n" + _BASKET_START) + b"}"
        try:
            table = self._read_table(piece)
        except (pa.ArrowException, UnicodeDecodeError):
            self._schema = None
            return None
        if table.num_rows != len(starts) or not table.columns:
            return None
        batch = flatten_batch(table.combine_chunks().to_batches()[0])
        is_in_doubt = self._are_lists and table.num_columns > 1
        return batch if not is_in_doubt and all(map(_is_exact, batch.columns)) else None

    def _read_table(self, piece: bytes) -> pa.Table:
        """Parse a piece. Arrow takes some strings for times, and must then be told otherwise."""
        reading = arrow_json.ReadOptions(use_threads=False, block_size=len(piece) + 1)
        while True:
            parsing = arrow_json.ParseOptions(explicit_schema=self._schema)
            table = arrow_json.read_json(pa.BufferReader(piece), reading, parsing)
            table.validate(full=True)  # some versions lose a null at the start of a list
            found = pa.struct(table.schema)
            if (wanted := _without_times(found)) == found:
                return table
            self._schema = pa.schema(wanted)


def _without_times(kind: pa.DataType) -> pa.DataType:
    if types.is_struct(kind):
        return pa.struct([field.with_type(_without_times(field.type)) for field in kind])
    if types.is_list(kind):
        return pa.list_(_without_times(kind.value_type))
    return pa.string() if types.is_timestamp(kind) else kind


def _is_exact(column: Array) -> bool:
    """Tell whether a flat column has no number that may be rounded, no NaN and no empty object."""
    if types.is_list(column.type):
        column = column.values
    if types.is_floating(column.type):
        exact = np.count_nonzero(np.abs(to_doubles(column)) < MAX_EXACT_DOUBLE)
        return bool(exact == len(column) - column.null_count)
    return not types.is_struct(column.type)


def protect_numbers(text: bytes) -> bytes:
    """Put whole numbers of over 64 bits in quotes, and make NaN null.

    orjson would round those numbers, and refuse the NaN that Python writes.

    >>> protect_numbers(b'[12345678901234567890123, NaN, "NaN"]')
    b'["12345678901234567890123", null, "NaN"]'
    """
    if b"NaN" not in text and _MASKED_LONG_INTEGER not in text.translate(_DIGIT_MASK):
        return text
    return _STRING_OR_INEXACT_VALUE.sub(_protect_value, text)


def _protect_value(match: re.Match[bytes]) -> bytes:
    if match["string"]:  # matched only so that what is inside it is left alone
        return match["string"]
    if digits := match["integer"]:
        fits = len(digits) <= len(str(INT64_RANGE.start)) and int(digits) in INT64_RANGE
        return digits if fits else b'"%b"' % digits
    return b"null"


def describe_fault(error: orjson.JSONDecodeError) -> str:
    """Return the cause and the remedy, which are to follow the name of a line."""
    return (
        f"this is not JSON ({error.msg}); "
        "correct it, or give --delimiter if the file is not meant to be JSON"
    )
