"""The records of a file of results, in chunks of columns whose values are not yet checked."""

import codecs
import csv
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, groupby, islice
from typing import Any, NamedTuple, TypeAlias

import orjson
import pyarrow as pa

from mrtool.data.options import ReadOptions
from mrtool.data.sources import Sample, examine, find_inputs
from mrtool.engine import Runner
from mrtool.engine.files import FileSystem, digest
from mrtool.errors import InputError
from mrtool.mining.results.measures import SIDES

REMEDY = "save rules with mrtool mine -o rules.csv"
_Numbered: TypeAlias = Iterator[tuple[int, Any]]
"""Each record after its line."""
_CHUNK_RECORDS = 4096
_TITLE_LINES = 10
_HEADER = re.compile(r'(?i)(?:^|([^\w" ]))[" ]*(?:antecedent|items)[" ]*([^\w" ]|$)')
_FIMI_RESULT = re.compile(r"(.+) \((\d+)(?:, ([^,()]++)[^()]*)?\)\s*")
_FIMI_NAME = re.compile(r'"(?:[^"\\]|\\.)*"|\S+')


class Chunk(NamedTuple):
    """A column is a list, or an Arrow array. What is no record at all has no columns."""

    columns: dict[str, Any]
    unit: str
    """Such as "rules.csv, line"."""
    numbers: Sequence[int]

    @property
    def size(self) -> int:
        return len(self.numbers)

    def place(self, position: int) -> str:
        return f"{self.unit} {self.numbers[position] if self.numbers else 1}"


def chunks_of(data: Any, runner: Runner) -> tuple[str, Iterator[Chunk]]:
    """What messages call the input, and its records."""
    if hasattr(data, "__arrow_c_stream__"):
        name = "the table of rules"
        return name, _of_batches(pa.RecordBatchReader.from_stream(data), name)
    if not isinstance(data, str | os.PathLike):
        raise InputError(f"cannot read rules from {data!r}; pass a path, or what mine returned")
    path, files = os.fspath(data), runner.files
    if files.kind(path) == "folder" and not files.kind(os.path.join(path, "_SUCCESS")):
        raise InputError(f"{path} is a folder, but not a finished one of results; {REMEDY}")
    samples = [examine(one, ReadOptions(), runner) for one in find_inputs([path], files)]
    runner.pin("the rules", lambda: [digest(one.source.path, files) for one in samples])
    name = path if samples[1:] else samples[0].source.name
    return name, chain.from_iterable(map(partial(_of_file, files), samples))


def _of_file(files: FileSystem, sample: Sample) -> Iterator[Chunk]:
    source = sample.source
    with files.open(source.path) as file:
        try:
            if source.format == "Parquet":
                import pyarrow.parquet as pq

                reader = pq.ParquetFile(file)
                yield Chunk(dict.fromkeys(reader.schema_arrow.names, ()), f"{source.name}, row", ())
                yield from _of_batches(reader.iter_batches(use_threads=False), source.name)
            elif source.format == "spreadsheet":
                raise InputError(f"{source.name} is a spreadsheet; save the rules as CSV")
            else:
                yield from _of_text(_lines(source.chunks(file), sample.encoding), source.name)
        except (UnicodeError, csv.Error, pa.ArrowException, OSError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"{source.name} is damaged ({cause}); {REMEDY}") from error


def _of_batches(batches: Iterable[pa.RecordBatch], name: str) -> Iterator[Chunk]:
    first = 1
    for batch in batches:
        columns = dict(zip(batch.schema.names, batch.columns, strict=True))
        yield Chunk(columns, f"{name}, row", range(first, first := first + batch.num_rows))


def _lines(chunks: Iterator[bytes], encoding: str) -> Iterator[str]:
    held = ""
    for text in codecs.iterdecode(chunks, encoding):
        # A last CR waits, in case its LF opens the next chunk.
        text = (held + text).removeprefix("\ufeff")
        *lines, held = re.split(r"\r\n|\n|\r(?!\Z)", text) if "\r" in text else text.split("\n")
        yield from lines
    yield held.rstrip("\r")


def _of_text(lines: Iterator[str], name: str) -> Iterator[Chunk]:
    head, unit = list(islice(lines, _TITLE_LINES)), f"{name}, line"
    first = next((line.strip() for line in head if line.strip()), "")
    numbered = enumerate(chain(head, lines), 1)
    if _FIMI_RESULT.fullmatch(first) or not first:
        return _of_objects(((n, _fimi_record(line)) for n, line in numbered if line.strip()), unit)
    if first.startswith(("[", "{")):
        return _of_objects(_json_records(numbered), unit)
    for position, line in enumerate(head):
        if (header := _HEADER.search(line)) and (delimiter := header[1] or header[2]):
            rest = islice(chain(head, lines), position, None)
            return _of_rows(rest, delimiter, position, unit)
    raise InputError(f"{name} has no column of antecedents, so it is not rules; {REMEDY}")


def _of_objects(records: _Numbered, unit: str) -> Iterator[Chunk]:
    """A chunk's objects all have the same members."""
    for names, alike in groupby(records, lambda one: type(one[1]) is dict and one[1].keys()):
        while some := list(islice(alike, _CHUNK_RECORDS)):
            numbers, objects = zip(*some, strict=True)
            yield Chunk({x: [one[x] for one in objects] for x in names or ()}, unit, numbers)


def _of_rows(lines: Iterator[str], delimiter: str, skipped: int, unit: str) -> Iterator[Chunk]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    header = [cell.strip().lower() for cell in next(reader)]
    yield Chunk(dict.fromkeys(header, ()), unit, range(skipped + 1, skipped + 1))
    width = len(header)
    rows = ((skipped + reader.line_num, row) for row in reader if any(map(str.strip, row)))
    for is_whole, alike in groupby(
        rows, lambda one: len(one[1]) >= width and not any(one[1][width:])
    ):
        while some := list(islice(alike, _CHUNK_RECORDS)):
            numbers, cells = zip(*some, strict=True)
            columns = zip(header, zip(*cells, strict=False), strict=False)
            yield Chunk(dict(columns) if is_whole else {}, unit, numbers)


def _json_records(lines: Iterator[tuple[int, str]]) -> _Numbered:
    """JSON Lines or an array. Another tool may have spread an object over several lines."""
    held: list[str] = []
    for number, line in lines:
        is_open = bool(held)
        held += filter(None, [line.strip()])
        if is_open and "}" not in line:  # joining at every line would take quadratic time
            continue
        if text := "".join(held).removeprefix("[").removesuffix("]").strip(" ,"):
            if not text.endswith("}"):
                continue
            try:
                records = orjson.loads(f"[{text}]")
            except orjson.JSONDecodeError:
                records = [None]
            for record in records:
                yield number, record
        held = []
    if held:
        yield number, None


def _fimi_record(line: str) -> dict[str, Any] | None:
    with suppress(ValueError):
        if match := _FIMI_RESULT.fullmatch(line):
            names = words = _FIMI_NAME.findall(match[1])
            if '"' in line:
                names = [orjson.loads(word) if word.startswith('"') else word for word in words]
            if "==>" not in words:
                return {"items": names, "count": match[2]}
            sides = names[: words.index("==>")], names[words.index("==>") + 1 :]
            numbers = {"count": match[2]} | ({"confidence": match[3]} if match[3] else {})
            return dict(zip(SIDES["rules"], sides, strict=True)) | numbers
    return None
