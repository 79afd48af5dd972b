"""What the rewriters of all formats are given, give back and share."""

import csv
import datetime
import io
import numbers
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa

from mrtool.data import spelling
from mrtool.data.names import Names
from mrtool.data.options import ReadOptions
from mrtool.data.sources import LIST_MARK, Schema, TextSource
from mrtool.engine.files import FileSystem
from mrtool.engine.settings import MIB, format_size
from mrtool.errors import InputError, LimitError

LARGEST_WHOLE_NUMBER = 2.0**63
_ROWS_AT_ONCE = 256
_COPIES_IN_MEMORY, _FREE_BYTES = 16, 32 * MIB


class Original(NamedTuple):
    """An unpacked file that is to be rewritten."""

    source: TextSource
    options: ReadOptions
    files: FileSystem
    memory_bytes: int

    def whole(self, remedy: str) -> bytes:
        """The bytes of a format that cannot be streamed, if the budget can hold what they mean."""
        with self.files.open(self.source.path) as file:
            needed = file.size() * _COPIES_IN_MEMORY - _FREE_BYTES
            if needed > self.memory_bytes:
                raise LimitError(
                    f"{self.source.name} must be read whole, which --memory "
                    f"{format_size(self.memory_bytes)} is too small for; "
                    f"give at least {format_size(needed)}, or {remedy}"
                )
            return bytes(file.read())

    def decoded(self, texts: Iterable[str]) -> list[str]:
        """Clean names from pieces of the source's `lines`."""
        raw = Names.of(text.strip().encode(errors="surrogateescape") for text in texts)
        return [name.decode() for name in spelling.decode(raw, self.source, self.files)[0]]


@dataclass(frozen=True)
class Rewritten:
    """The members of a `TextSource` that describe the new text."""

    format: str
    schema: Schema | None = None
    delimiter: str = ","
    item_names: dict[str, str] = field(default_factory=dict)


def write_rows(rows: Iterable[Sequence[str]], out: pa.NativeFile) -> None:
    stream = iter(rows)
    while some := list(islice(stream, _ROWS_AT_ONCE)):
        text = io.StringIO()
        csv.writer(text).writerows(some)
        out.write(text.getvalue().encode(errors="surrogateescape"))


def is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | set | frozenset) or getattr(value, "ndim", 0) > 0


def marked_item(item: str) -> InputError:
    return InputError(f"the item {item!r} in a list holds the control code U+001F; remove it")


def _list_text(values: Iterable[Any]) -> str:
    items = list(values)
    text = LIST_MARK + LIST_MARK.join(map(cell_text, items))
    if text.count(LIST_MARK) > len(items):  # as it also is for a list within a list
        for item in items:
            if isinstance(item, str) and LIST_MARK in item:
                raise marked_item(item)
    return text


def cell_text(value: Any) -> str:
    """A value as CSV would have it. A whole number has no point, and NaN is empty."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float | Decimal | numbers.Real):
        if value != value:
            return ""
        is_whole = abs(float(value)) < LARGEST_WHOLE_NUMBER and value % 1 == 0
        return str(int(value)) if is_whole else str(value)  # type: ignore[arg-type]
    if is_list(value):
        return _list_text(value)
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return value.decode(errors="surrogateescape") if isinstance(value, bytes) else str(value)
