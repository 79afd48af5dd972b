"""The records of a file of results, in chunks of columns whose values are not yet checked."""

import codecs
import os
import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, count, groupby, repeat
from operator import itemgetter
from typing import Any, TypeAlias

import orjson
import pyarrow as pa

from mrtool.engine import Runner
from mrtool.engine.storage.files import FileSystem, digest
from mrtool.errors import InputError
from mrtool.mining.saved.chunks import REMEDY, RecordChunk
from mrtool.options.reading import ReadOptions
from mrtool.readers.records import RUN_RECORDS, in_runs
from mrtool.readers.sources import TextSample, TextSource, examine, find_inputs

_Run: TypeAlias = tuple[Sequence[int], list[dict[str, Any]]]
"""Some records after their lines. What is no record at all is an empty one."""
_Lines: TypeAlias = Iterator[tuple[int, list[str]]]
"""Runs of lines, each after the number of its first."""
_TITLE_LINES = 10
_HEADER = re.compile(r'(?i)(?:^|([^\w" ]))[" ]*(?:antecedent|items)[" ]*([^\w" ]|$)')
_FIMI_RESULT = re.compile(r"(.+) \((\d+)(?:, ([^,()]++)[^()]*)?\)\s*")
_FIMI_NAME = re.compile(r'"(?:[^"\\]|\\.)*"|\S+')


def chunks_of(
    data: Any, wanted: Container[str], runner: Runner
) -> tuple[str, Iterator[RecordChunk]]:
    """What messages call the input, and its records. It may leave out unwanted columns."""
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
    return name, chain.from_iterable(_of_file(one, wanted, runner) for one in samples)


def _of_file(sample: TextSample, wanted: Container[str], runner: Runner) -> Iterator[RecordChunk]:
    source = sample.source
    if source.format == "workbook":
        raise InputError(f"{source.name} is a workbook; save the rules as CSV")
    head = sample.text.split("\n", _TITLE_LINES)[:_TITLE_LINES]
    first = next((line.strip() for line in head if line.strip()), "")
    if source.format == "Parquet":
        with _opened(source, runner.files) as file:
            yield from _of_parquet(file, wanted, source.name)
    elif not first or _FIMI_RESULT.fullmatch(first):
        yield from _of_lines(sample, _fimi_runs, wanted, runner.files)
    elif first.startswith(("[", "{")):
        yield from _of_lines(sample, _json_runs, wanted, runner.files)
    else:
        yield from _of_table(sample, head, wanted, runner)


@contextmanager
def _opened(source: TextSource, files: FileSystem) -> Iterator[pa.NativeFile]:
    with files.open(source.path) as file:
        try:
            yield file
        except (UnicodeError, pa.ArrowException, OSError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"{source.name} is damaged ({cause}); {REMEDY}") from error


def _of_lines(
    sample: TextSample,
    parse: Callable[[_Lines], Iterator[_Run]],
    wanted: Container[str],
    files: FileSystem,
) -> Iterator[RecordChunk]:
    source = sample.source
    with _opened(source, files) as file:
        lines = chain.from_iterable(_lines(source.chunks(file), sample.encoding))
        for run in parse(zip(count(1, RUN_RECORDS), in_runs(lines))):
            yield from _of_objects(run, wanted, f"{source.name}, line")


def _of_table(
    sample: TextSample, head: list[str], wanted: Container[str], runner: Runner
) -> Iterator[RecordChunk]:
    from mrtool.mining.saved.delimited import chunks_below

    for number, line in enumerate(head, 1):
        header = _HEADER.search(line)
        if header and (delimiter := header[1] or header[2]) and delimiter.isascii():
            return chunks_below(sample.source, number, line, delimiter, wanted, runner)
    name = sample.source.name
    raise InputError(f"{name} has no column of antecedents, so it is not rules; {REMEDY}")


def _of_parquet(file: pa.NativeFile, wanted: Container[str], name: str) -> Iterator[RecordChunk]:
    import pyarrow.parquet as pq

    reader = pq.ParquetFile(file)
    columns = [column for column in reader.schema_arrow.names if column in wanted]
    yield RecordChunk(dict.fromkeys(columns, ()), 0, _places(f"{name}, row", [1]))
    yield from _of_batches(reader.iter_batches(columns=columns, use_threads=False), name)


def _of_batches(batches: Iterable[pa.RecordBatch], name: str) -> Iterator[RecordChunk]:
    first = 1
    for batch in batches:
        columns = dict(zip(batch.schema.names, batch.columns, strict=True))
        yield RecordChunk(
            columns, len(batch), _places(f"{name}, row", range(first, first + len(batch) + 1))
        )
        first += len(batch)


def _places(unit: str, numbers: Sequence[int]) -> Callable[[int], str]:
    return lambda position: f"{unit} {numbers[position]}"


def _lines(chunks: Iterator[bytes], encoding: str) -> Iterator[list[str]]:
    held = ""
    for text in codecs.iterdecode(chunks, encoding):
        # A last CR waits, in case its LF opens the next chunk.
        text = (held + text).removeprefix("\ufeff")
        *lines, held = re.split(r"\r\n|\n|\r(?!\Z)", text) if "\r" in text else text.split("\n")
        yield lines
    yield [held.rstrip("\r")]


def _of_objects(run: _Run, wanted: Container[str], unit: str) -> Iterator[RecordChunk]:
    """A chunk's objects all have the same members."""
    (numbers, records), done = run, 0
    for names, alike in groupby(records, tuple):
        some = list(alike)
        columns = {name: list(map(itemgetter(name), some)) for name in names if name in wanted}
        yield RecordChunk(columns, len(some), _places(unit, numbers[done : done + len(some)]))
        done += len(some)


def _json_runs(runs: _Lines) -> Iterator[_Run]:
    """JSON Lines or an array. Another tool may have spread an object over several lines."""
    held: list[str] = []
    for first, lines in runs:
        if not held and (
            records := _objects(map(orjson.loads, map(str.rstrip, lines, repeat(", "))))
        ):
            yield range(first, first + len(lines)), records
            continue
        numbers: list[int] = []
        records = []
        for number, line in enumerate(lines, first):
            is_open = bool(held)
            held += filter(None, [line.strip()])
            if is_open and "}" not in line:  # joining at every line would take quadratic time
                continue
            text = "".join(held).removeprefix("[").removesuffix("]").strip(" ,")
            if text.endswith("}"):
                found = _objects(_members(text)) or [{}]
                numbers += [number] * len(found)
                records += found
            if text.endswith("}") or not text:
                held = []
        yield numbers, records
    if held:
        yield [number], [{}]


def _members(text: str) -> Iterator[Any]:
    yield from orjson.loads(f"[{text}]")


def _objects(values: Iterator[Any]) -> list[dict[str, Any]]:
    """Values that are parsed as they are taken, or nothing unless all of them are objects."""
    with suppress(orjson.JSONDecodeError):
        found = list(values)
        return found if set(map(type, found)) == {dict} else []
    return []


def _fimi_runs(runs: _Lines) -> Iterator[_Run]:
    for first, lines in runs:
        numbers = [number for number, line in enumerate(lines, first) if line.strip()]
        yield numbers, list(map(_fimi_record, filter(str.strip, lines)))


def _fimi_record(line: str) -> dict[str, Any]:
    if not (match := _FIMI_RESULT.fullmatch(line)):
        return {}
    text, baskets, confidence = match.groups()
    names = words = _FIMI_NAME.findall(text) if '"' in text else text.split()
    if '"' in text:
        try:
            names = [orjson.loads(word) if word.startswith('"') else word for word in words]
        except orjson.JSONDecodeError:
            return {}
    if "==>" not in words:
        return {"items": names, "count": baskets}
    arrow = words.index("==>")
    rule = {"antecedent": names[:arrow], "consequent": names[arrow + 1 :], "count": baskets}
    return rule | {"confidence": confidence} if confidence else rule
