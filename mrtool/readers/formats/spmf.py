"""SPMF's text: baskets of numbers, with lines such as `@ITEM=7=tea` that name them."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import pyarrow as pa

from mrtool.dataset.items import Names
from mrtool.dataset.values import clean_name
from mrtool.engine import Job, LineSplit, Runner, Task
from mrtool.engine.arrays import batch_of
from mrtool.readers.decompress import unpack_files
from mrtool.readers.request import ReadRequest
from mrtool.readers.sources import InputFile, TextSample, read_sample
from mrtool.readers.text.decoding import NameDecoder

_METADATA_MARKS = b"@#%"
_METADATA_LINE = re.compile(
    rb"(?<![^\r\n])[ \t]*(?:@ITEM=(?P<id>[^=\r\n\0]*)=(?P<name>[^\r\n\0]*)|[@#%][^\r\n\0]*)"
)


def open_spmf(files: list[InputFile], request: ReadRequest, runner: Runner) -> list[TextSample]:
    """Return for each file the sample of a copy that has only baskets, with the items' names."""
    files = unpack_files(files, runner)
    splits = [LineSplit(file.path, 0, runner.files.size(file.path)) for file in files]
    samples = []
    for file, outputs in zip(files, runner.run(_BlankMetadata(), splits).outputs, strict=True):
        decoder = NameDecoder(file, runner.files)
        (declared,) = outputs["names"].batches(runner.files)
        ids, names = (decoder.decode_texts(column.to_pylist()) for column in declared.columns)
        item_names = dict(zip(ids, map(clean_name, names), strict=True))
        copy = replace(file, path=outputs["text"].path, item_names=item_names)
        # The copy is sampled as UTF-8, which it is if unpacking has transcoded it.
        samples.append(read_sample(replace(copy, encoding=file.encoding and "utf-8"), runner.files))
    return samples


@dataclass
class _BlankMetadata(Job):
    """Copies a file with all but its baskets blanked, so that those keep their line numbers."""

    name = "convert"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> list[pa.RecordBatch]:
        assert isinstance(task.split, LineSplit)
        names = {b"": b""}  # so that there is always a record to write

        def collect_name(line: re.Match[bytes]) -> bytes:
            if line["id"] and line["name"].strip():
                names[line["id"].strip()] = line["name"]
            return b""

        path = task.new_path("text")
        with task.files.create_atomically(path) as copy:
            for block in task.split.blocks(task):
                text = block.removeprefix(codecs.BOM_UTF8)
                has_metadata = any(mark in text for mark in _METADATA_MARKS)
                copy.write(_METADATA_LINE.sub(collect_name, text) if has_metadata else text)
            task.add_file_output("text", path, copy.tell())
        ids, texts = (Names.from_iterable(one) for one in (names, names.values()))
        task.write("names", batch_of(id=ids.to_arrow(text=False), name=texts.to_arrow(text=False)))
        return []
