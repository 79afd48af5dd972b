"""Reading rules back from any format that `mine` writes, or from a table in memory."""

import codecs
import csv
import os
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count, islice
from typing import Any, TypeAlias

import numpy as np
import orjson
import pyarrow as pa

from mrtool.data.options import ReadOptions
from mrtool.data.sources import examine, find_inputs
from mrtool.data.spelling import clean
from mrtool.engine import Runner
from mrtool.engine.arrays import Array, from_lists
from mrtool.engine.files import digest
from mrtool.engine.settings import format_size
from mrtool.errors import InputError, LimitError
from mrtool.mining.results.measures import SIDES
from mrtool.native import Floats

_Rows: TypeAlias = Iterator[tuple[str, Any]]
"""Where each rule is, in the user's terms, and the rule as a dict."""
_BYTES_PER_RULE, _BYTES_PER_ITEM = 160, 40
_TITLE_LINES = 10
_HEADER = re.compile(r'(?i)(?:^|([^\w" ]))[" ]*antecedent[" ]*([^\w" ]|$)')
_FIMI_RULE = re.compile(r"(.+) \((\d+), ([^,()]+)[^()]*\)\s*")
_FIMI_NAME = re.compile(r'"(?:[^"\\]|\\.)*"|\S+')
_REMEDY = "save rules with mrtool mine -o rules.csv"


@dataclass(frozen=True)
class SavedRules:
    """The sides are lists of positions in `names`. An undefined measure is NaN."""

    source: str
    names: list[str]
    sides: dict[str, Array]
    measures: dict[str, Floats]

    def __len__(self) -> int:
        return len(self.sides["antecedent"])


def read_rules(rules: Any, measures: Iterable[str], runner: Runner) -> SavedRules:
    """Read a path or an Arrow stream, with those of some measures that it has."""
    if isinstance(rules, str | os.PathLike):
        source, rows = _file_rows(os.fspath(rules), runner)
    elif hasattr(rules, "__arrow_c_stream__"):
        source, rows = "the table of rules", _table_rows(pa.RecordBatchReader.from_stream(rules))
    else:
        raise InputError(f"cannot read rules from {rules!r}; pass a path, or what mine returned")
    ids: dict[str, int] = defaultdict(count().__next__)
    sides = {side: (array("i", [0]), array("i")) for side in SIDES["rules"]}
    numbers: dict[str, array[float]] | None = None
    size_bytes, room_bytes = 0, runner.settings.memory_bytes // 2
    for place, row in rows:
        if not isinstance(row, dict) or not {*sides, "confidence"} <= row.keys():
            what = "an itemset" if isinstance(row, dict) and "items" in row else "not a rule"
            raise InputError(f"{source}, {place}: this is {what}; {_REMEDY}")
        numbers = numbers or {name: array("d") for name in measures if name in row}
        try:
            size_bytes += _BYTES_PER_RULE
            for side, (offsets, items) in sides.items():
                names = _names(row[side])
                size_bytes += _BYTES_PER_ITEM * len(names)
                if size_bytes <= room_bytes:
                    items.extend({ids[name] for name in names})
                    offsets.append(len(items))
            for name, values in numbers.items() if size_bytes <= room_bytes else ():
                values.append(_number(row.get(name)))
        except (ValueError, TypeError) as error:
            raise InputError(
                f"{source}, {place}: the rule is damaged ({error}); {_REMEDY}"
            ) from error
    if size_bytes > room_bytes:
        raise LimitError(
            f"the rules of {source} must fit in memory; give at least "
            f"--memory {format_size(2 * size_bytes + 2)}, or mine fewer"
        )
    return SavedRules(
        source,
        list(map(clean, ids)),
        {
            side: from_lists(*(np.array(one, np.int32) for one in pair))
            for side, pair in sides.items()
        },
        {
            name: np.array(values)
            for name, values in (numbers or {"confidence": array("d")}).items()
        },
    )


def _names(cell: Any) -> list[str]:
    names = cell
    with suppress(orjson.JSONDecodeError):
        names = orjson.loads(cell) if isinstance(cell, str) else cell
    if not isinstance(names, list) or set(map(type, names)) != {str}:
        raise ValueError(f'{cell!r:.40} is not a list of names, such as ["tea"]')
    return names


def _number(cell: Any) -> float:
    if cell is None or cell == "":
        return np.nan
    if not isinstance(cell, str):
        return float(cell)
    # A spreadsheet may have saved it again, with a decimal comma or as a percentage.
    return float(cell.replace(",", ".").removesuffix("%")) / (100 if cell.endswith("%") else 1)


def _table_rows(batches: Iterable[pa.RecordBatch]) -> _Rows:
    rows = (row for batch in batches for row in batch.to_pylist())
    return ((f"row {number}", row) for number, row in enumerate(rows, 1))


def _file_rows(path: str, runner: Runner) -> tuple[str, _Rows]:
    if runner.files.kind(path) == "folder":
        raise InputError(f"{path} is a folder; give the file of rules first, and then the baskets")
    sample = examine(find_inputs([path], runner.files)[0], ReadOptions(), runner)
    source = sample.source
    runner.pin("the rules", lambda: digest(source.path, runner.files))

    def rows() -> _Rows:
        with runner.files.open(source.path) as file:
            try:
                if source.format == "Parquet":
                    import pyarrow.parquet as pq

                    yield from _table_rows(
                        pq.ParquetFile(file).iter_batches(4096, use_threads=False)
                    )
                elif source.format == "spreadsheet":
                    raise InputError(f"{source.name} is a spreadsheet; save the rules as CSV")
                else:
                    yield from _text_rows(_lines(source.chunks(file), sample.encoding), source.name)
            except (UnicodeError, csv.Error, pa.ArrowException, OSError) as error:
                raise InputError(f"{source.name} is damaged ({error}); {_REMEDY}") from error

    return source.name, rows()


def _lines(chunks: Iterator[bytes], encoding: str) -> Iterator[str]:
    held = ""
    for text in codecs.iterdecode(chunks, encoding):
        # A last CR waits, in case its LF opens the next chunk.
        *lines, held = re.split(r"\r\n|\n|\r(?!\Z)", (held + text).removeprefix("\ufeff"))
        yield from lines
    yield held.rstrip("\r")


def _text_rows(lines: Iterator[str], name: str) -> _Rows:
    head = list(islice(lines, _TITLE_LINES))
    first = next((line.strip() for line in head if line.strip()), "")
    numbered = enumerate(chain(head, lines), 1)
    if first.startswith(("[", "{")):
        return _json_rows(numbered)
    if _FIMI_RULE.fullmatch(first) or not first:
        return ((f"line {number}", _fimi_row(line)) for number, line in numbered if line.strip())
    for position, line in enumerate(head):
        if (header := _HEADER.search(line)) and (delimiter := header[1] or header[2]):
            return _csv_rows(islice(chain(head, lines), position, None), delimiter, position)
    raise InputError(f"{name} has no column of antecedents, so it is not rules; {_REMEDY}")


def _json_rows(lines: Iterator[tuple[int, str]]) -> _Rows:
    """JSON Lines or an array. Another tool may have spread an object over several lines."""
    held = ""
    for number, line in lines:
        held = (held + line).strip()
        if text := held.removeprefix("[").removesuffix("]").strip(" ,"):
            if not text.endswith("}"):
                continue
            try:
                rows = orjson.loads(f"[{text}]")
            except orjson.JSONDecodeError:
                rows = [None]
            yield from ((f"line {number}", row) for row in rows)
        held = ""
    if held:
        yield "its last line", None


def _csv_rows(lines: Iterator[str], delimiter: str, skipped: int) -> _Rows:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    header = [cell.strip().lower() for cell in next(reader)]
    for cells in filter(lambda cells: any(map(str.strip, cells)), reader):
        is_whole = len(cells) >= len(header) and not any(cells[len(header) :])
        row = dict(zip(header, map(str.strip, cells), strict=False)) if is_whole else None
        yield f"line {skipped + reader.line_num}", row


def _fimi_row(line: str) -> dict[str, Any] | None:
    with suppress(ValueError):
        if match := _FIMI_RULE.fullmatch(line):
            words = _FIMI_NAME.findall(match[1])
            names = [orjson.loads(word) if word.startswith('"') else word for word in words]
            sides = names[: words.index("==>")], names[words.index("==>") + 1 :]
            return dict(
                zip(SIDES["rules"], sides, strict=True), count=match[2], confidence=match[3]
            )
    return None
