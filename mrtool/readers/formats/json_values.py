"""Parsing JSON into Python values without rounding any, and finding the rows of a document."""

import codecs
import re
from typing import Any

import orjson

from mrtool.errors import InputError
from mrtool.readers.formats.python_values import INT64_RANGE

# This table turns digits into 0, keeps points, and turns all other bytes into spaces. A long whole
# number is then a plain substring, which is far quicker to find than a match of a pattern.
_DIGIT_MASK = re.sub(rb"[^0.]", b" ", re.sub(rb"[0-9]", b"0", bytes(range(256))))
_MASKED_LONG_INTEGER = b" " + b"0" * 19
_STRING_OR_INEXACT_VALUE = re.compile(
    rb'(?P<string>"(?:[^"\\\n]|\\.)*+"?)|(?<![\w.+-])(?:(?P<integer>-?\d{19,}+)|NaN)(?![\w.])'
)
_MIN_COLUMNS_OF_LISTS = 3  # an object with fewer lists, and nothing else, may be one row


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


def parse_document(text: bytes, name: str) -> list[Any]:
    """Return the rows of a document, which may have any of these forms:

    - An array of rows: `[["tea"], ["jam"]]`.
    - An object with one such array among its members: `{"count": 1, "orders": [["tea"]]}`.
    - What pandas writes for orient="split": `{"columns": ["id", "item"], "data": [[1, "tea"]]}`.
    - A single row: `["tea", "jam"]`.
    """
    try:
        document = orjson.loads(protect_numbers(text.removeprefix(codecs.BOM_UTF8)))
    except orjson.JSONDecodeError as error:
        raise InputError(f"{name}, line {error.lineno}: {describe_fault(error)}") from error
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
            f"{name} is one object with a member for each row or column; "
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
