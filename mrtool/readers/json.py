"""JSON Lines, or one JSON document."""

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
from mrtool.readers.records import BLANK, RecordWriter, in_runs
from mrtool.readers.sources import TextSource
from mrtool.readers.text.splits import LONGEST_LINE_BYTES
from mrtool.readers.to_text import Original, Rewritten

_SHAPES = bytes(48 if chr(n) in "0123456789" else 46 if chr(n) == "." else 32 for n in range(256))
_INEXACT = re.compile(rb'("(?:[^"\\\n]|\\.)*+"?)|(?<![\w.+-])(?:(-?\d{19,}+)|NaN)(?![\w.])')


def first_of_lines(source: TextSource, files: FileSystem) -> Any:
    """The first record of JSON Lines, or None if the file is one document."""
    with files.open(source.path) as file:
        text = io.TextIOWrapper(file, "utf-8-sig", "surrogateescape")
        lines = map(str.strip, iter(partial(text.readline, LONGEST_LINE_BYTES), ""))
        first = list(islice(filter(None, lines), 2))
    try:
        return (
            orjson.loads(_exact(first[0].encode(errors="surrogateescape")))
            if len(first) > 1
            else None
        )
    except orjson.JSONDecodeError:
        return None


def rewrite(original: Original, out: pa.NativeFile) -> Rewritten:
    name = original.source.name
    first = first_of_lines(original.source, original.files)

    def place(position: int) -> str:
        unit = "row" if first is None else "line"
        return f"{name}, {unit} {original.line_at(original.share.start) + position}"

    writer = RecordWriter(original.columns, original.options, place, first)
    try:
        writer.write(in_runs(_rows(original)) if first is None else _lines(original), out)
    except RecursionError:  # orjson reads 1,024 levels, and each takes several calls to flatten
        raise InputError(
            f"{name} has a value that is nested too deep; flatten or remove it"
        ) from None
    format = "JSON" if first is None else "JSON Lines"
    return Rewritten(format, writer.schema(), is_ragged=writer.is_ragged)


def _lines(original: Original) -> Iterator[list[Any]]:
    """Runs of records, with one for each line."""
    done = 0
    for _, block in original.blocks(original.share):
        for lines in in_runs(_exact(block).splitlines()):
            try:
                records = list(map(orjson.loads, lines))
            except orjson.JSONDecodeError:  # a blank line, or a fault to be named
                texts = (line.decode(errors="surrogateescape").strip() for line in lines)
                records = [
                    _parsed(text, original, above) if text else BLANK
                    for above, text in enumerate(texts, done)
                ]
            done += len(lines)
            yield records


def _exact(text: bytes) -> bytes:
    """orjson would round a whole number of over 64 bits, and refuse the NaN that Python writes."""
    if b"NaN" not in text and b" " + b"0" * 19 not in text.translate(_SHAPES):
        return text
    return _INEXACT.sub(lambda one: one[1] or (b'"%b"' % one[2] if one[2] else b"null"), text)


def _parsed(text: str | bytes, original: Original, lines_above: int) -> Any:
    """`lines_above` are those in the task's share."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError as error:
        line = original.line_at(original.share.start) + lines_above + error.lineno - 1
        raise InputError(
            f"{original.source.name}, line {line}: this is not JSON ({error.msg}); "
            "correct it, or give --delimiter if the file is not meant to be JSON"
        ) from error


def _rows(original: Original) -> list[Any]:
    """The rows of a document: itself, or the one array of rows that an object wraps."""
    text = original.whole("save it as JSON Lines").removeprefix(codecs.BOM_UTF8)
    document = _parsed(_exact(text), original, 0)

    def has_rows(value: Any) -> bool:
        return isinstance(value, list) and any(isinstance(row, list | dict) for row in value)

    inner = list(filter(has_rows, document.values())) if isinstance(document, dict) else []
    rows: list[Any] = inner[0] if len(inner) == 1 else document
    names = document.get("columns") if inner and rows is document.get("data") else None
    if isinstance(names, list) and all(type(x) is list and len(x) == len(names) for x in rows):
        return [dict(zip(map(str, names), row, strict=True)) for row in rows]
    if _is_keyed(rows):
        raise InputError(
            f"{original.source.name} is one object with a member for each row or column; "
            'save an array of rows, as pandas does with orient="records"'
        )
    return rows if has_rows(rows) or rows == [] else [rows]


def _is_keyed(document: Any) -> bool:
    """Whether it is a whole table, and not one row."""
    members = list(document.values()) if isinstance(document, dict) else []
    if members and all(isinstance(one, dict) for one in members):
        is_numbered = all(map(str.isdigit, document)) or all(map(str.isdigit, members[0]))
        are_alike = len(set(map(tuple, members))) == 1
        return is_numbered or (are_alike and min(len(members), len(members[0])) > 1)
    return len(members) > 2 and all(isinstance(one, list) for one in members)
