"""Copying text that cannot be split at a byte offset to scratch, as plain UTF-8."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass, replace

import pyarrow as pa

from mrtool.engine import Job, RangeSplit, Runner, Task
from mrtool.errors import InputError
from mrtool.readers.sources import TextSource


def unpack(sources: list[TextSource], runner: Runner) -> list[TextSource]:
    """The sources with a path that can be split. Files are unpacked side by side."""
    packed = [n for n, one in enumerate(sources) if one.compression or _needs_transcoding(one)]
    if not packed:
        return sources
    copies = runner.run(_Unpack(sources), whole_files(sources, packed, runner)).parts("text")
    unpacked = list(sources)
    for position, copy in zip(packed, copies, strict=True):
        unpacked[position] = replace(sources[position], path=copy.path, compression=None)
    return unpacked


def whole_files(sources: list[TextSource], chosen: list[int], runner: Runner) -> list[RangeSplit]:
    """A split for each of some sources, which starts at its position."""
    splits = []
    for position in chosen:
        with runner.files.open(sources[position].path) as file:
            splits.append(RangeSplit(position, position + 1, file.size()))
    return splits


def _needs_transcoding(source: TextSource) -> bool:
    return source.encoding not in (None, "utf-8", "utf-8-sig")


@dataclass
class _Unpack(Job):
    sources: list[TextSource]
    name = "unpack"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> list[pa.RecordBatch]:
        source, path = self.sources[RangeSplit.bounds(batches).start], task.new_path("text")
        with task.files.open(source.path) as file, task.files.whole(path) as copy:
            chunks = source.chunks(file)
            for chunk in _transcoded(source, chunks) if _needs_transcoding(source) else chunks:
                copy.write(chunk)
                task.progress(file.tell() / file.size())
            task.adopt("text", path, copy.tell())
        return []


def _transcoded(source: TextSource, chunks: Iterator[bytes]) -> Iterator[bytes]:
    line = 1
    try:
        for text in codecs.iterdecode(chunks, source.encoding or "utf-8"):
            yield text.encode()
            line += text.count("\n")
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object[: error.start].decode(error.encoding, "replace").count("\n")
        raise InputError(
            f"{source.name}, line {line}: the text is cut short, or is not {source.encoding}; "
            "check the file, or name its encoding with --encoding"
        ) from error
