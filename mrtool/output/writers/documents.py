"""What the small outputs share: estimates, evaluations, models and simulations.

Each has its own layout as `table`, and its own nesting as `json` and `jsonl`. In any other text
format it is flat rows under a header.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import orjson

from mrtool.escape import visible, visible_json
from mrtool.output.writers.text_formats import TEXT_FORMATS, OutputColumn, ValueKind

FlatTable: TypeAlias = tuple[list[str], list[list[Any]]]
"""The names of some columns, and rows of strings, numbers and None."""


def json_document(content: Any) -> str:
    """Return indented JSON that holds no control code."""
    return visible_json(orjson.dumps(content, option=orjson.OPT_INDENT_2) + b"\n")


def json_lines(records: Iterable[Any]) -> str:
    """Return a line of JSON for each record."""
    return visible_json(b"".join(orjson.dumps(record) + b"\n" for record in records))


def plain_lines(lines: Iterable[str]) -> str:
    """Return lines for a person as one text, with any control code in them made visible."""
    return "".join(f"{visible(line)}\n" for line in lines)


def rows_text(names: Sequence[str], rows: Iterable[Iterable[object]], format_name: str) -> str:
    """Return a small table of strings, numbers and None, in one of the `TEXT_FORMATS`.

    >>> rows_text(["name", "size"], [["a,b", 2], ["=c", None]], "csv").splitlines()
    ['name,size', '"a,b",2', '"[""=c""]",']
    """
    return b"".join(row_chunks(names, [rows], format_name)).decode()


def row_chunks(
    names: Sequence[str], batches: Iterable[Iterable[Iterable[object]]], format_name: str
) -> Iterator[bytes]:
    """Yield the same table in pieces, from batches of its rows."""
    text_format = TEXT_FORMATS[format_name]
    columns = [OutputColumn(name, ValueKind.TEXT) for name in names]
    texts = (text_format.spell_rows(columns, rows).encode() for rows in batches)
    return (bytes(chunk) for chunk in text_format.frame(columns, texts) if chunk)
