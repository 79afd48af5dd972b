"""Copying text that cannot be split at a byte offset to scratch, as plain UTF-8."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass, replace

import pyarrow as pa

from mrtool.data.sources import TextSource
from mrtool.engine import Job, RangeSplit, Runner, Task
from mrtool.errors import InputError


def unpack(sources: list[TextSource], runner: Runner) -> list[TextSource]:
    """The sources with a path that can be split. Files are unpacked side by side."""
    copies = {
        position: (source, runner.new_path("text"))
        for position, source in enumerate(sources)
        if source.compression or _needs_transcoding(source)
    }
    if copies:
        splits = []
        for position, (source, _) in copies.items():
            with runner.files.open(source.path) as file:
                splits.append(RangeSplit(position, position + 1, file.size()))
        runner.run(_Unpack(copies), splits)
    return [
        replace(source, path=copies[position][1], compression=None)
        if position in copies
        else source
        for position, source in enumerate(sources)
    ]


def _needs_transcoding(source: TextSource) -> bool:
    return source.encoding not in (None, "utf-8", "utf-8-sig")


@dataclass
class _Unpack(Job):
    copies: dict[int, tuple[TextSource, str]]
    name = "unpack"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> list[pa.RecordBatch]:
        source, path = self.copies[RangeSplit.bounds(batches).start]
        with task.files.open(source.path) as file, task.files.create(path) as copy:
            chunks = source.chunks(file)
            for chunk in _transcoded(source, chunks) if _needs_transcoding(source) else chunks:
                copy.write(chunk)
                task.progress(file.tell() / file.size())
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
