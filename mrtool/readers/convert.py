"""The job that rewrites files as text.

A large file is shared among tasks, and their texts are joined. JSON names its columns only in its
rows, so a task that has not written all of them, in their order, is run once more.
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
from mrtool.options.reading import ReadOptions
from mrtool.readers import arff, arrow, excel, json, spmf
from mrtool.readers.sources import Schema, TextSource
from mrtool.readers.to_text import Original, Rewritten

_REWRITERS = {
    "ARFF": arff.rewrite,
    "Arrow": arrow.rewrite_file,
    "JSON": json.rewrite,
    "Parquet": arrow.rewrite_file,
    "SPMF": spmf.rewrite,
    "workbook": excel.rewrite,
}
_GROWTH = {"Arrow": 4, "Parquet": 4}  # about how many times as large their text is
_MOST_SHARES = 1000  # of such a file, since a share with no group of rows in it is idle


@dataclass(frozen=True)
class _Share:
    """Some bytes of the source at a position. The rewriter reads them by itself."""

    source: int
    span: range
    size_bytes: int
    """About that of its text."""

    def read(self, task: Task) -> Iterator[pa.RecordBatch]:
        return iter(())

    def __str__(self) -> str:
        return f"bytes {self.span.start:,} to {self.span.stop:,} of input {self.source + 1}"


class _Text(NamedTuple):
    part: Part
    facts: Rewritten

    def lacks(self, columns: list[str]) -> bool:
        schema = self.facts.schema
        is_other = schema is not None and schema.names != columns and self.part.size_bytes > 0
        return is_other or self.facts.is_ragged


def convert(sources: list[TextSource], options: ReadOptions, runner: Runner) -> list[TextSource]:
    """Unpacked sources of other formats, as text."""
    shares = [
        _Share(position, span, len(span) * _GROWTH.get(source.format, 1))
        for position, source in enumerate(sources)
        for span in _cut(source, runner)
    ]
    job = _Convert(sources, [[] for _ in sources], options, runner.settings.memory_bytes)
    texts = _run(job, shares, runner)
    facts = [_merged([text.facts for text in own]) for own in _by_source(texts)]
    job.columns = [one.schema.names if one.schema else [] for one in facts]
    if again := [share for share in shares if texts[share].lacks(job.columns[share.source])]:
        runner.discard(texts[share].part for share in again)
        texts |= _run(job, again, runner)
    paths = _joined([[text.part for text in own] for own in _by_source(texts)], runner)
    return [
        replace(
            source,
            path=path,
            format=one.format,
            schema=one.schema,
            delimiter=one.delimiter,
            item_names=one.item_names,
        )
        for source, path, one in zip(sources, paths, facts, strict=True)
    ]


def _cut(source: TextSource, runner: Runner) -> list[range]:
    files, split_bytes = runner.files, runner.settings.split_bytes
    size, format = files.size(source.path), source.format
    if format in _GROWTH:
        cuts = [*range(0, size, max(split_bytes // _GROWTH[format], size // _MOST_SHARES, 1)), size]
        return [range(*bounds) for bounds in pairwise(cuts)]
    if size <= split_bytes or format == "workbook":
        return [range(size)]
    if format == "JSON" and json.first_of_lines(source, files) is None:
        return [range(size)]
    return [range(one.start, one.end) for one in cut_at_lines(source.path, 0, split_bytes, files)]


def _run(job: "_Convert", shares: list[_Share], runner: Runner) -> dict[_Share, _Text]:
    texts = {}
    for share, output in zip(shares, runner.run(job, shares).outputs, strict=True):
        facts = orjson.loads(unpack(next(output["part"].batches(runner.files)))["facts"].data)
        if isinstance(facts, str):
            raise InputError(facts)
        schema = facts.pop("schema")
        texts[share] = _Text(output["text"], Rewritten(schema=schema and Schema(*schema), **facts))
    return texts


def _by_source(texts: dict[_Share, _Text]) -> list[list[_Text]]:
    return [[texts[share] for share in own] for _, own in groupby(texts, lambda one: one.source)]


def _merged(facts: list[Rewritten]) -> Rewritten:
    """Those of a whole file, from those of its shares."""
    schemas = [one.schema for one in facts if one.schema]
    names = list(dict.fromkeys(chain.from_iterable(one.names for one in schemas)))
    # Two columns of a Parquet file may have one name.
    names = max([names, *(one.names for one in schemas)], key=len)
    lists = list(dict.fromkeys(chain.from_iterable(one.lists for one in schemas)))
    return replace(
        facts[0],
        schema=schemas[0]._replace(names=names, lists=lists) if schemas else None,
        item_names=dict(chain.from_iterable(one.item_names.items() for one in facts)),
    )


def _joined(texts: list[list[Part]], runner: Runner) -> list[str]:
    """A path for each list of texts."""
    paths = [runner.new_path("text") if parts[1:] else parts[0].path for parts in texts]
    several = {path: parts for path, parts in zip(paths, texts, strict=True) if parts[1:]}
    parts = list(chain.from_iterable(several.values()))
    errands = [partial(_join, some, path) for path, some in several.items()]
    runner.submit_all(errands, sum(part.size_bytes for part in parts))
    runner.discard(parts)
    return paths


def _join(parts: list[Part], path: str, workspace: Workspace) -> None:
    with workspace.files.whole(path) as out:
        for part in parts:
            out.writelines(workspace.files.chunks(part.path))


@dataclass
class _Convert(Job):
    sources: list[TextSource]
    columns: list[list[str]]
    options: ReadOptions
    memory_bytes: int
    name = "convert"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> list[pa.RecordBatch]:
        share, path = task.split, task.new_path("text")
        assert isinstance(share, _Share)
        source, columns = self.sources[share.source], self.columns[share.source]
        original = Original(source, share.span, columns, self.options, task, self.memory_bytes)
        facts: Rewritten | str
        try:
            with task.files.whole(path) as out:
                facts = _REWRITERS[source.format](original, out)
                task.adopt("text", path, out.tell())
        except InputError as error:
            if not share.span.start:
                raise
            facts = str(error)  # an earlier share may have a fault too, which must be named first
        return [pack(facts=np.frombuffer(orjson.dumps(facts, default=list), np.uint8))]
