"""JSON Lines, or one JSON document."""

import codecs
import io
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

import orjson
import pyarrow as pa

from mrtool.data.formats.records import BLANK, RecordWriter, in_runs
from mrtool.data.formats.rewriting import Original, Rewritten
from mrtool.data.sources import TextSource
from mrtool.data.splitting import LONGEST_LINE_BYTES
from mrtool.engine.files import FileSystem
from mrtool.errors import InputError


def first_of_lines(source: TextSource, files: FileSystem) -> Any:
    """The first record of JSON Lines, or None if the file is one document."""
    with files.open(source.path) as file:
        text = io.TextIOWrapper(file, "utf-8-sig", "surrogateescape")
        lines = map(str.strip, iter(partial(text.readline, LONGEST_LINE_BYTES), ""))
        first = list(islice(filter(None, lines), 2))
    try:
        return orjson.loads(first[0]) if len(first) > 1 else None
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
        for lines in in_runs(block.splitlines()):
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
    document = _parsed(text, original, 0)

    def has_rows(value: Any) -> bool:
        return isinstance(value, list) and any(isinstance(row, list | dict) for row in value)

    inner = list(filter(has_rows, document.values())) if isinstance(document, dict) else []
    rows: list[Any] = inner[0] if len(inner) == 1 else document
    return rows if has_rows(rows) or rows == [] else [rows]
