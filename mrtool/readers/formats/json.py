"""Converting JSON Lines, or one JSON document. A row is a list of items, or an object."""

import codecs
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

import orjson
import pyarrow as pa

from mrtool.engine.storage.files import FileSystem
from mrtool.errors import InputError
from mrtool.readers.formats.converter import ConversionInput, ConvertedText
from mrtool.readers.formats.records import BLANK_LINE, RecordWriter, in_batches
from mrtool.readers.sources import InputFile
from mrtool.readers.text.chunks import MAX_LINE_BYTES

# This table turns digits into 0, keeps points, and turns all other bytes into spaces. A long whole
# number is then a plain substring, which is far quicker to find than a match of a pattern.
_DIGIT_MASK = re.sub(rb"[^0.]", b" ", re.sub(rb"[0-9]", b"0", bytes(range(256))))
_MASKED_LONG_INTEGER = b" " + b"0" * 19
_STRING_OR_INEXACT_VALUE = re.compile(
    rb'(?P<string>"(?:[^"\\\n]|\\.)*+"?)|(?<![\w.+-])(?:(?P<integer>-?\d{19,}+)|NaN)(?![\w.])'
)
_MIN_COLUMNS_OF_LISTS = 3  # an object with fewer lists, and nothing else, may be one row


def convert_json(original: ConversionInput, out: pa.NativeFile) -> ConvertedText:
    """Write the rows of a span of JSON Lines, or of a whole document."""
    name = original.source.name
    first_record = read_first_json_line(original.source, original.files)
    is_lines = first_record is not None

    def describe_record(position: int) -> str:
        return f"{name}, {'line' if is_lines else 'row'} {original.first_line_number() + position}"

    writer = RecordWriter(original.columns, original.options, describe_record, first_record)
    try:
        batches = _read_lines(original) if is_lines else in_batches(_read_document(original))
        writer.write(batches, out)
    except RecursionError:  # orjson reads 1,024 levels, and each takes several calls to flatten
        raise InputError(
            f"{name} has a value that is nested too deep; flatten or remove it"
        ) from None
    format = "JSON Lines" if is_lines else "JSON"
    return ConvertedText(format, writer.schema(), has_late_columns=writer.has_late_columns)


def read_first_json_line(source: InputFile, files: FileSystem) -> Any:
    """Return the first record of JSON Lines, or None if the file is one document.

    It is JSON Lines if its first line is JSON by itself, and another line follows.
    """
    with files.open(source.path) as file:
        text = io.TextIOWrapper(file, "utf-8-sig", "surrogateescape")
        lines = map(str.strip, iter(partial(text.readline, MAX_LINE_BYTES), ""))
        first_lines = list(islice(filter(None, lines), 2))
    if len(first_lines) < 2:
        return None
    try:
        return orjson.loads(_protect_numbers(first_lines[0].encode(errors="surrogateescape")))
    except orjson.JSONDecodeError:
        return None


def _read_lines(original: ConversionInput) -> Iterator[list[Any]]:
    """Yield batches of records, with one record for each line of the span."""
    lines_done = 0
    for _, block in original.read_blocks(original.span):
        for lines in in_batches(_protect_numbers(block).splitlines()):
            try:
                records = list(map(orjson.loads, lines))
            except orjson.JSONDecodeError:  # a blank line, or a fault that must be named
                texts = (line.decode(errors="surrogateescape").strip() for line in lines)
                records = [
                    _parse(text, original, lines_above) if text else BLANK_LINE
                    for lines_above, text in enumerate(texts, lines_done)
                ]
            lines_done += len(lines)
            yield records


def _protect_numbers(text: bytes) -> bytes:
    """Put long whole numbers in quotes, and make NaN null.

    orjson would round a whole number of over 64 bits, and refuse the NaN that Python writes.

    >>> _protect_numbers(b'[12345678901234567890123, NaN, "NaN"]')
    b'["12345678901234567890123", null, "NaN"]'
    """
    if b"NaN" not in text and _MASKED_LONG_INTEGER not in text.translate(_DIGIT_MASK):
        return text
    return _STRING_OR_INEXACT_VALUE.sub(_protect_value, text)


def _protect_value(match: re.Match[bytes]) -> bytes:
    if match["string"]:  # matched only so that what is inside it is left alone
        return match["string"]
    if match["integer"]:
        return b'"%b"' % match["integer"]
    return b"null"


def _parse(text: str | bytes, original: ConversionInput, lines_above: int) -> Any:
    """Parse text that has `lines_above` lines of the task's span above it, or name its fault."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        line = original.first_line_number() + lines_above + error.lineno - 1
        raise InputError(
            f"{original.source.name}, line {line}: this is not JSON ({error.msg}); "
            "correct it, or give --delimiter if the file is not meant to be JSON"
        ) from error


def _read_document(original: ConversionInput) -> list[Any]:
    """Return the rows of a document, which may have any of these forms:

    - An array of rows: `[["tea"], ["jam"]]`.
    - An object with one such array among its members: `{"count": 1, "orders": [["tea"]]}`.
    - What pandas writes for orient="split": `{"columns": ["id", "item"], "data": [[1, "tea"]]}`.
    - A single row: `["tea", "jam"]`.
    """
    text = original.read_all("save it as JSON Lines").removeprefix(codecs.BOM_UTF8)
    document = _parse(_protect_numbers(text), original, lines_above=0)
    if _is_array_of_rows(document) or document == []:
        return list(document)
    if not isinstance(document, dict):
        return [document]
    arrays = [member for member in document.values() if _is_array_of_rows(member)]
    if len(arrays) == 1:
        rows: list[Any] = arrays[0]
        names = document.get("columns") if rows is document.get("data") else None
        if isinstance(names, list) and all(_is_list_of_length(row, len(names)) for row in rows):
            return [dict(zip(map(str, names), row, strict=True)) for row in rows]
        return rows
    if _is_keyed_table(document):
        raise InputError(
            f"{original.source.name} is one object with a member for each row or column; "
            'save an array of rows, as pandas does with orient="records"'
        )
    return [document]


def _is_array_of_rows(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(row, list | dict) for row in value)


def _is_list_of_length(value: Any, length: int) -> bool:
    return isinstance(value, list) and len(value) == length


def _is_keyed_table(document: dict[str, Any]) -> bool:
    """Tell whether an object is a whole table, and not one row. It is if its members are:

    - Objects, with numbers as the outer or the inner keys: `{"0": {"item": "tea"}}`.
    - Several objects with the same several keys: `{"a": {"x": 1, "y": 2}, "b": {"x": 3, "y": 4}}`.
    - Three or more lists: `{"id": [1], "item": ["tea"], "qty": [2]}`.
    """
    members = list(document.values())
    if members and all(isinstance(member, dict) for member in members):
        is_numbered = all(map(str.isdigit, document)) or all(map(str.isdigit, members[0]))
        have_same_keys = len(set(map(tuple, members))) == 1
        return is_numbered or (have_same_keys and len(members) > 1 and len(members[0]) > 1)
    are_lists = all(isinstance(member, list) for member in members)
    return are_lists and len(members) >= _MIN_COLUMNS_OF_LISTS
