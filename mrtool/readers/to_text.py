"""What the rewriters of all formats are given, give back and share."""

import codecs
import datetime
import numbers
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

import pyarrow as pa

from mrtool.dataset.items import Names
from mrtool.engine import LineSplit, Task
from mrtool.engine.storage.files import FileSystem
from mrtool.errors import InputError, LimitError
from mrtool.options.reading import ReadOptions
from mrtool.readers import item_names
from mrtool.readers.sources import LIST_MARK, Schema, TextSource
from mrtool.sizes import MIB, format_size

LARGEST_WHOLE_NUMBER = 2.0**63
_COPIES, _UNZIPPED_COPIES, _FREE_BYTES = 16, 4, 32 * MIB


class Original(NamedTuple):
    """An unpacked file, and the bytes of it that one task is to rewrite."""

    source: TextSource
    share: range
    columns: list[str]
    """All that the file has, if an earlier try has found them."""
    options: ReadOptions
    task: Task
    memory_bytes: int

    @property
    def files(self) -> FileSystem:
        return self.task.files

    def blocks(self, span: range) -> Iterator[tuple[int, bytes]]:
        """Runs of whole lines, each after its offset. A byte order mark is left out."""
        at = span.start
        for block in LineSplit(self.source.path, at, span.stop).blocks(self.task) if span else ():
            text = block if at else block.removeprefix(codecs.BOM_UTF8)
            at += len(block)
            yield at - len(text), text

    def line_at(self, offset: int) -> int:
        """It reads the file up to there, so it is for errors."""
        return self.source.line_at(offset, self.files)

    def whole(self, remedy: str, unzipped_bytes: int = 0) -> bytes:
        """The bytes of a format that cannot be streamed, if the budget can hold what they mean."""
        with self.files.open(self.source.path) as file:
            needed = max(file.size() * _COPIES, unzipped_bytes * _UNZIPPED_COPIES) - _FREE_BYTES
            if needed > self.memory_bytes:
                raise LimitError(
                    f"{self.source.name} must be read whole, which --memory "
                    f"{format_size(self.memory_bytes)} is too small for; "
                    f"give at least {format_size(needed)}, or {remedy}"
                )
            return bytes(file.read())

    def decoded(self, texts: Iterable[bytes]) -> list[str]:
        """Clean names from pieces of the file."""
        raw = Names.of(map(bytes.strip, texts))
        return [name.decode() for name in item_names.decode(raw, self.source, self.files)[0]]


@dataclass(frozen=True)
class Rewritten:
    """What describes the new text. All but the last are members of a `TextSource`."""

    format: str
    schema: Schema | None = None
    delimiter: str = ","
    item_names: dict[str, str] = field(default_factory=dict)
    is_ragged: bool = False
    """Whether some columns were found only after rows had been written without them."""


def write_columns(columns: Iterable[Sequence[Any]], rows: int, out: pa.NativeFile) -> None:
    """Write some rows as CSV. A column at a time, the work is done by built-in functions."""
    texts = [_quoted(cell_texts(column)) for column in columns]
    lines = map(",".join, zip(*texts, strict=True)) if texts else [""] * rows
    out.write("\n".join([*lines, ""]).encode(errors="surrogateescape"))


def _quoted(texts: Sequence[str]) -> Sequence[str]:
    if not any(map("".join(texts).__contains__, ',"\r\n')):
        return texts
    return ['"' + text.replace('"', '""') + '"' for text in texts]


def cell_texts(values: Sequence[Any]) -> Sequence[str]:
    """The `cell_text` of each."""
    kinds = set(map(type, values))
    if kinds <= {str}:
        return values
    return list(
        map(repr if kinds == {int} else _list_text if kinds == {list} else cell_text, values)
    )


def is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | set | frozenset) or getattr(value, "ndim", 0) > 0


def marked_item(item: str) -> InputError:
    return InputError(f"the item {item!r} in a list holds the control code U+001F; remove it")


def _list_text(values: Iterable[Any]) -> str:
    items = list(values)
    text = LIST_MARK + LIST_MARK.join(cell_texts(items))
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
