"""Unpacking: copying to scratch the files that cannot be cut into splits at a byte offset.

Compressed files are decompressed. Text whose `encoding` is set, as it is for UTF-16, becomes
UTF-8.
"""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass, replace

import pyarrow as pa

from mrtool.engine import Job, RangeSplit, Runner, Task
from mrtool.errors import InputError
from mrtool.readers.encoding import to_utf8
from mrtool.readers.sources import InputFile


def unpack_files(sources: list[InputFile], runner: Runner) -> list[InputFile]:
    """Return the sources with paths that can be split. Each file that needs it takes one task."""
    packed = [
        index
        for index, source in enumerate(sources)
        if source.compression or _needs_transcoding(source)
    ]
    if not packed:
        return sources
    splits = []
    for index in packed:
        with runner.files.open(sources[index].path) as file:
            splits.append(RangeSplit(index, index + 1, file.size()))
    copies = runner.run(_Unpack(sources), splits).parts("text")
    unpacked = list(sources)
    for index, copy in zip(packed, copies, strict=True):
        unpacked[index] = replace(sources[index], path=copy.path, compression=None)
    return unpacked


def _needs_transcoding(source: InputFile) -> bool:
    return source.encoding not in (None, "utf-8", "utf-8-sig")


@dataclass
class _Unpack(Job):
    """Copies one source in each task. A split is a range that holds only that source's index."""

    sources: list[InputFile]
    name = "unpack"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> list[pa.RecordBatch]:
        source = self.sources[RangeSplit.read_range(batches).start]
        path = task.new_path("text")
        with task.files.open(source.path) as file, task.files.create_atomically(path) as copy:
            chunks = source.chunks(file)
            if _needs_transcoding(source):
                chunks = _transcode(source, chunks)
            for chunk in chunks:
                copy.write(chunk)
                task.progress(file.tell() / file.size())
            task.add_file_output("text", path, copy.tell())
        return []


def _transcode(source: InputFile, chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Yield a source's text in UTF-8, or raise an error with the line that cannot be decoded."""
    line = 1
    try:
        for text in codecs.iterdecode(chunks, source.encoding or "utf-8"):
            if source.detected_encoding:  # the rest of the file may contradict it
                to_utf8(text.encode(source.detected_encoding), source.detected_encoding)
            yield text.encode()
            line += text.count("\n")
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].decode(error.encoding, "replace").count("\n")
        raise InputError(
            f"{source.name}, line {line}: the text is cut short, or is not {source.encoding}; "
            "check the file, or name its encoding with --encoding"
        ) from error
