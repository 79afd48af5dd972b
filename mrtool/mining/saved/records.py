"""Detecting the format of saved results, and reading their records as chunks of columns."""

import codecs
import os
import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, count, groupby, repeat
from operator import itemgetter
from typing import Any, TypeAlias

import orjson
import pyarrow as pa

from mrtool.engine import Runner
from mrtool.engine.storage.files import FileSystem, file_sha256
from mrtool.errors import InputError
from mrtool.mining.saved.chunks import REMEDY, RecordChunk
from mrtool.options.read import ReadOptions
from mrtool.readers.formats.records import RECORDS_PER_BATCH, in_batches
from mrtool.readers.sources import InputFile, TextSample, examine, find_inputs

_Record: TypeAlias = dict[str, Any]
"""A result's values by column. Text that is no record at all gives an empty one."""
_RecordBatch: TypeAlias = tuple[Sequence[int], list[_Record]]
"""The line number of each of some records, and those records."""
_LineBatches: TypeAlias = Iterator[tuple[int, list[str]]]
"""Batches of lines, each as the number of its first line and the lines."""

_MAX_HEADER_LINE = 10  # a spreadsheet may have put a title above the header
# A cell that is `antecedent` or `items`. The groups are the delimiters before and after it.
_HEADER = re.compile(r'(?i)(?:^|([^\w" ]))[" ]*(?:antecedent|items)[" ]*([^\w" ]|$)')
# A line such as `a b (3)` or `a ==> b (3, 0.5)`. The groups are the items, count and confidence.
_FIMI_RESULT = re.compile(r"(.+) \((\d+)(?:, ([^,()]++)[^()]*)?\)\s*")
_FIMI_NAME = re.compile(r'"(?:[^"\\]|\\.)*"|\S+')


def read_chunks(
    data: Any, wanted: Container[str], runner: Runner
) -> tuple[str, Iterator[RecordChunk]]:
    """Return what messages call the input, and its records. Unwanted columns may be left out."""
    if hasattr(data, "__arrow_c_stream__"):
        name = "the table of rules"
        return name, _read_batches(pa.RecordBatchReader.from_stream(data), name)
    if not isinstance(data, str | os.PathLike):
        raise InputError(f"cannot read rules from {data!r}; pass a path, or what mine returned")
    path = os.fspath(data)
    files = runner.files
    if files.kind(path) == "folder" and not files.kind(os.path.join(path, "_SUCCESS")):
        raise InputError(
            f"{path} is a folder with no _SUCCESS file, so it does not hold finished results; "
            f"{REMEDY}"
        )
    samples = [examine(source, ReadOptions(), runner) for source in find_inputs([path], files)]
    runner.pin("the rules", lambda: [file_sha256(sample.source.path, files) for sample in samples])
    name = path if len(samples) > 1 else samples[0].source.name
    return name, chain.from_iterable(_read_file(sample, wanted, runner) for sample in samples)


def _read_file(sample: TextSample, wanted: Container[str], runner: Runner) -> Iterator[RecordChunk]:
    """Read one file. The format of text is told from its first line that is not blank."""
    source = sample.source
    if source.format == "workbook":
        raise InputError(f"{source.name} is a workbook; save the rules as CSV")
    head = sample.text.split("\n", _MAX_HEADER_LINE)[:_MAX_HEADER_LINE]
    first_line = next((line.strip() for line in head if line.strip()), "")
    if source.format == "Parquet":
        with _open_checked(source, runner.files) as file:
            yield from _read_parquet(file, wanted, source.name)
    elif not first_line or _FIMI_RESULT.fullmatch(first_line):
        yield from _read_lines(sample, _parse_fimi, wanted, runner.files)
    elif first_line.startswith(("[", "{")):
        yield from _read_lines(sample, _parse_json, wanted, runner.files)
    else:
        yield from _read_table(sample, head, wanted, runner)


@contextmanager
def _open_checked(source: InputFile, files: FileSystem) -> Iterator[pa.NativeFile]:
    """Open a file, and report any failure to read or decode it as damage."""
    with files.open(source.path) as file:
        try:
            yield file
        except (UnicodeError, pa.ArrowException, OSError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"{source.name} is damaged ({cause}); {REMEDY}") from error


def _read_lines(
    sample: TextSample,
    parse: Callable[[_LineBatches], Iterator[_RecordBatch]],
    wanted: Container[str],
    files: FileSystem,
) -> Iterator[RecordChunk]:
    source = sample.source
    with _open_checked(source, files) as file:
        lines = chain.from_iterable(_split_lines(source.chunks(file), sample.encoding))
        line_batches = zip(count(1, RECORDS_PER_BATCH), in_batches(lines))
        for line_numbers, records in parse(line_batches):
            yield from _to_chunks(records, line_numbers, wanted, source.name)


def _read_table(
    sample: TextSample, head: list[str], wanted: Container[str], runner: Runner
) -> Iterator[RecordChunk]:
    """Read CSV or TSV whose header is one of the lines in `head`."""
    from mrtool.mining.saved.delimited import read_delimited

    for number, line in enumerate(head, 1):
        match = _HEADER.search(line)
        if match is None:
            continue
        before, after = match.groups()
        delimiter = after if before is None else before
        if delimiter and delimiter.isascii():
            return read_delimited(sample.source, number, line, delimiter, wanted, runner)
    name = sample.source.name
    raise InputError(f"{name} has no column of antecedents, so it is not rules; {REMEDY}")


def _read_parquet(file: pa.NativeFile, wanted: Container[str], name: str) -> Iterator[RecordChunk]:
    import pyarrow.parquet as pq

    reader = pq.ParquetFile(file)
    columns = [column for column in reader.schema_arrow.names if column in wanted]
    yield RecordChunk(dict.fromkeys(columns, ()), 0, _locator(f"{name}, row", [1]))
    yield from _read_batches(reader.iter_batches(columns=columns, use_threads=False), name)


def _read_batches(batches: Iterable[pa.RecordBatch], name: str) -> Iterator[RecordChunk]:
    first_row = 1
    for batch in batches:
        columns = dict(zip(batch.schema.names, batch.columns, strict=True))
        # There is one number more than rows, so that an empty batch has a location too.
        row_numbers = range(first_row, first_row + len(batch) + 1)
        yield RecordChunk(columns, len(batch), _locator(f"{name}, row", row_numbers))
        first_row += len(batch)


def _locator(prefix: str, numbers: Sequence[int]) -> Callable[[int], str]:
    return lambda position: f"{prefix} {numbers[position]}"


def _split_lines(chunks: Iterator[bytes], encoding: str) -> Iterator[list[str]]:
    """Yield the lines that each chunk completes. They may end in LF, CRLF or CR."""
    unfinished = ""
    for decoded in codecs.iterdecode(chunks, encoding):
        text = (unfinished + decoded).removeprefix("\ufeff")
        # A last CR waits, in case its LF opens the next chunk.
        lines = re.split(r"\r\n|\n|\r(?!\Z)", text) if "\r" in text else text.split("\n")
        unfinished = lines.pop()
        yield lines
    yield [unfinished.rstrip("\r")]


def _to_chunks(
    records: list[_Record], line_numbers: Sequence[int], wanted: Container[str], source_name: str
) -> Iterator[RecordChunk]:
    """Yield a chunk for each stretch of records that have the same keys."""
    start = 0
    for names, group in groupby(records, key=tuple):
        alike = list(group)
        stop = start + len(alike)
        columns = {name: list(map(itemgetter(name), alike)) for name in names if name in wanted}
        locate = _locator(f"{source_name}, line", line_numbers[start:stop])
        yield RecordChunk(columns, len(alike), locate)
        start = stop


def _parse_json(line_batches: _LineBatches) -> Iterator[_RecordBatch]:
    """Parse JSON Lines or a JSON array. Another tool may have spread an object over several lines.

    Such an object has the number of its last line.
    """
    pending: list[str] = []  # the lines of an object that has not ended yet
    for first_number, lines in line_batches:
        if not pending:
            # As a rule each line is one object, and in an array a comma follows it.
            records = _load_objects(map(str.rstrip, lines, repeat(", ")))
            if records:
                yield range(first_number, first_number + len(lines)), records
                continue
        line_numbers: list[int] = []
        records = []
        for number, line in enumerate(lines, first_number):
            is_continuation = bool(pending)
            if line.strip():
                pending.append(line.strip())
            if is_continuation and "}" not in line:
                continue  # joining at every line would take quadratic time
            text = "".join(pending).removeprefix("[").removesuffix("]").strip(" ,")
            if text.endswith("}"):
                found = _load_array_members(text)
                line_numbers += [number] * len(found)
                records += found
            if text.endswith("}") or not text:
                pending = []
        yield line_numbers, records
    if pending:
        yield [number], [{}]


def _load_objects(texts: Iterable[str]) -> list[_Record]:
    """Return the JSON object in each text, or an empty list unless every text is one."""
    try:
        values = list(map(orjson.loads, texts))
    except orjson.JSONDecodeError:
        return []
    return values if _are_objects(values) else []


def _load_array_members(text: str) -> list[_Record]:
    """Return some JSON objects with commas between them, or one empty record if it is not that."""
    try:
        values: list[Any] = orjson.loads(f"[{text}]")
    except orjson.JSONDecodeError:
        return [{}]
    return values if _are_objects(values) else [{}]


def _are_objects(values: list[Any]) -> bool:
    return set(map(type, values)) == {dict}


def _parse_fimi(line_batches: _LineBatches) -> Iterator[_RecordBatch]:
    for first_number, lines in line_batches:
        line_numbers = [number for number, line in enumerate(lines, first_number) if line.strip()]
        yield line_numbers, [_parse_fimi_line(line) for line in lines if line.strip()]


def _parse_fimi_line(line: str) -> _Record:
    """Return the itemset or rule on a line, or an empty record if there is none.

    >>> _parse_fimi_line('"green tea" ==> jam (3, 0.5)')
    {'antecedent': ['green tea'], 'consequent': ['jam'], 'count': '3', 'confidence': '0.5'}
    """
    match = _FIMI_RESULT.fullmatch(line)
    if match is None:
        return {}
    text, baskets, confidence = match.groups()
    if '"' in text:
        words = _FIMI_NAME.findall(text)
        try:
            names = [orjson.loads(word) if word.startswith('"') else word for word in words]
        except orjson.JSONDecodeError:
            return {}
    else:
        words = text.split()
        names = words
    if "==>" not in words:  # an item of that name is in quotes
        return {"items": names, "count": baskets}
    arrow = words.index("==>")
    rule = {"antecedent": names[:arrow], "consequent": names[arrow + 1 :], "count": baskets}
    if confidence:
        rule["confidence"] = confidence
    return rule
