"""The job that converts files in other formats to delimited text.

A large file is shared among tasks, and their texts are then concatenated. JSON names its columns
only in its rows, so a task that has not written all of them, in their order, is run once more.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, groupby, pairwise
from typing import NamedTuple

import numpy as np
import orjson
import pyarrow as pa

from mrtool.engine import Job, Part, Runner, Task
from mrtool.engine.arrays import pack, unpack
from mrtool.engine.splits import cut_at_lines
from mrtool.engine.workspace import Workspace
from mrtool.errors import InputError
from mrtool.options.read import ReadOptions
from mrtool.readers.formats.arff import convert_arff
from mrtool.readers.formats.arrow import convert_columnar_file
from mrtool.readers.formats.converter import ConversionInput, ConvertedText
from mrtool.readers.formats.excel import convert_workbook
from mrtool.readers.formats.json import convert_json, read_first_json_line
from mrtool.readers.formats.spmf import convert_spmf
from mrtool.readers.sources import DeclaredSchema, TextSource

_CONVERTERS = {
    "ARFF": convert_arff,
    "Arrow": convert_columnar_file,
    "JSON": convert_json,
    "Parquet": convert_columnar_file,
    "SPMF": convert_spmf,
    "workbook": convert_workbook,
}
_BYTE_COPYING_FORMATS = ("ARFF", "SPMF")  # their text stays in the encoding of the original
_COLUMNAR_FORMATS = ("Arrow", "Parquet")
_COLUMNAR_GROWTH = 4  # about how many times as large their text is
_MAX_COLUMNAR_SPLITS = 1000  # since a split that has no row group in it is idle


@dataclass(frozen=True)
class _ByteSplit:
    """Some bytes of a source. It gives no batches, since the converter reads the file itself."""

    source_index: int
    span: range
    size_bytes: int
    """About the size of its text."""

    def read(self, task: Task) -> Iterator[pa.RecordBatch]:
        return iter(())

    def __str__(self) -> str:
        return f"bytes {self.span.start:,} to {self.span.stop:,} of input {self.source_index + 1}"


class _ConvertedSplit(NamedTuple):
    part: Part
    description: ConvertedText

    def lacks_columns(self, columns: list[str]) -> bool:
        """Tell whether any row was written with other columns than these, or in another order."""
        if self.description.has_late_columns:
            return True
        schema = self.description.schema
        return schema is not None and schema.names != columns and self.part.size_bytes > 0


def convert_to_text(
    sources: list[TextSource], options: ReadOptions, runner: Runner
) -> list[TextSource]:
    """Convert unpacked sources, and return a source for the text of each."""
    splits = [
        split
        for index, source in enumerate(sources)
        for split in _cut_source(index, source, runner)
    ]
    job = _Convert(sources, [[] for _ in sources], options, runner.settings.memory_bytes)
    results = _run_splits(job, splits, runner)
    descriptions = [
        _merge_descriptions([result.description for result in of_source])
        for of_source in _group_by_source(results)
    ]

    columns = [one.schema.names if one.schema else [] for one in descriptions]
    incomplete = [
        split for split in splits if results[split].lacks_columns(columns[split.source_index])
    ]
    if incomplete:
        runner.discard(results[split].part for split in incomplete)
        results |= _run_splits(replace(job, columns=columns), incomplete, runner)

    parts = [[result.part for result in of_source] for of_source in _group_by_source(results)]
    paths = _concatenate_parts(parts, runner)
    return [
        _text_source(source, path, description)
        for source, path, description in zip(sources, paths, descriptions, strict=True)
    ]


def _text_source(original: TextSource, path: str, description: ConvertedText) -> TextSource:
    is_encoding_unknown = original.format in _BYTE_COPYING_FORMATS and original.encoding is None
    return replace(
        original,
        path=path,
        encoding=None if is_encoding_unknown else "utf-8",
        format=description.format,
        schema=description.schema,
        delimiter=description.delimiter,
        item_names=description.item_names,
    )


def _cut_source(index: int, source: TextSource, runner: Runner) -> list[_ByteSplit]:
    """Return a source's splits. A workbook or a single JSON document has only one."""
    files = runner.files
    split_bytes = runner.settings.split_bytes
    size = files.size(source.path)
    if source.format in _COLUMNAR_FORMATS:
        step = max(split_bytes // _COLUMNAR_GROWTH, size // _MAX_COLUMNAR_SPLITS, 1)
        spans = [range(start, stop) for start, stop in pairwise([*range(0, size, step), size])]
        return [_ByteSplit(index, span, len(span) * _COLUMNAR_GROWTH) for span in spans]
    if (
        size <= split_bytes
        or source.format == "workbook"
        or (source.format == "JSON" and read_first_json_line(source, files) is None)
    ):
        return [_ByteSplit(index, range(size), size)]
    spans = [range(one.start, one.end) for one in cut_at_lines(source.path, 0, split_bytes, files)]
    return [_ByteSplit(index, span, len(span)) for span in spans]


def _run_splits(
    job: "_Convert", splits: list[_ByteSplit], runner: Runner
) -> dict[_ByteSplit, _ConvertedSplit]:
    """Convert some splits, or raise the fault that comes first in the input."""
    results = {}
    for split, output in zip(splits, runner.run(job, splits).outputs, strict=True):
        report = orjson.loads(unpack(next(output["part"].batches(runner.files)))["report"].data)
        if isinstance(report, str):
            raise InputError(report)
        schema = report["schema"]
        description = ConvertedText(
            format=report["format"],
            schema=DeclaredSchema(*schema) if schema else None,
            delimiter=report["delimiter"],
            item_names=report["item_names"],
            has_late_columns=report["has_late_columns"],
        )
        results[split] = _ConvertedSplit(output["text"], description)
    return results


def _group_by_source(results: dict[_ByteSplit, _ConvertedSplit]) -> list[list[_ConvertedSplit]]:
    groups = groupby(results, lambda split: split.source_index)
    return [[results[split] for split in splits] for _, splits in groups]


def _merge_descriptions(descriptions: list[ConvertedText]) -> ConvertedText:
    """Return the description of a whole file, from those of its splits."""
    item_names = dict(chain.from_iterable(one.item_names.items() for one in descriptions))
    schemas = [one.schema for one in descriptions if one.schema]
    if not schemas:
        return replace(descriptions[0], item_names=item_names)
    names = list(dict.fromkeys(chain.from_iterable(schema.names for schema in schemas)))
    # Two columns of a Parquet file may have one name, and then a split's own list is longer.
    names = max([names, *(schema.names for schema in schemas)], key=len)
    lists = list(dict.fromkeys(chain.from_iterable(schema.lists for schema in schemas)))
    schema = schemas[0]._replace(names=names, lists=lists)
    return replace(descriptions[0], schema=schema, item_names=item_names)


def _concatenate_parts(parts_by_source: list[list[Part]], runner: Runner) -> list[str]:
    """Return the path of each source's whole text. A single part is used where it is."""
    paths = []
    calls = []
    copied: list[Part] = []
    for parts in parts_by_source:
        if len(parts) == 1:
            paths.append(parts[0].path)
            continue
        path = runner.new_path("text")
        paths.append(path)
        calls.append(partial(_write_parts, parts, path))
        copied += parts
    runner.submit_all(calls, sum(part.size_bytes for part in copied))
    runner.discard(copied)
    return paths


def _write_parts(parts: list[Part], path: str, workspace: Workspace) -> None:
    with workspace.files.create_atomically(path) as out:
        for part in parts:
            out.writelines(workspace.files.chunks(part.path))


@dataclass
class _Convert(Job):
    """Writes a split's text, and reports in JSON its `ConvertedText` or its error's message."""

    sources: list[TextSource]
    columns: list[list[str]]
    """For each source, all of its columns if they are known."""
    options: ReadOptions
    memory_bytes: int
    name = "convert"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> list[pa.RecordBatch]:
        split = task.split
        assert isinstance(split, _ByteSplit)
        source = self.sources[split.source_index]
        original = ConversionInput(
            source=source,
            span=split.span,
            columns=self.columns[split.source_index],
            options=self.options,
            task=task,
            memory_bytes=self.memory_bytes,
        )
        path = task.new_path("text")
        report: ConvertedText | str
        try:
            with task.files.create_atomically(path) as out:
                report = _CONVERTERS[source.format](original, out)
                task.add_file_output("text", path, out.tell())
        except InputError as error:
            if split.span.start == 0:
                raise
            report = str(error)  # an earlier split may have a fault too, which must be named first
        return [pack(report=np.frombuffer(orjson.dumps(report, default=list), np.uint8))]
