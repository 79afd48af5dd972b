"""Finding the input's files, and looking at the start of each."""

import codecs
import errno
import lzma
import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

import pyarrow as pa

from mrtool.dataset.store import is_dataset
from mrtool.engine import Runner
from mrtool.engine.storage.files import FileSystem, cause_of, is_denial
from mrtool.engine.storage.locations import absolute, is_remote, is_uri, local_path
from mrtool.errors import InputError
from mrtool.options.reading import ReadOptions
from mrtool.readers.encoding import guess_encoding, looks_wide
from mrtool.sizes import KIB, MIB

STDIN = "-"
TEXT = "text"
LIST_MARK = "\x1f"
"""Comes before each item of a list that another format held in one cell."""
ID_MARK = "\0"
"""Parts an item's name from its id, where names may repeat. No input can hold it."""
_CHUNK_BYTES = 64 * KIB
_SAMPLE_LINES, _MOST_SAMPLE_BYTES = 24, 8 * MIB
_FULL_SAMPLES, _BRIEF_SAMPLE = 16, re.compile(r"(?:\n*+.++\n){50}")
_COMPRESSIONS = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9](?:1AY&SY|\x17rE8P)",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "lz4": rb"\x04\x22\x4d\x18",
    "xz": rb"\xfd7zXZ\x00",
}
_BINARY_FORMATS = {
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "Parquet": rb"PAR1[\x15\x00]",
    "Arrow": rb"ARROW1\0",
}
_TEXT_FORMATS = {
    "ARFF": r"(?i)(?:\s*%.*\n)*+\s*@(?:relation|attribute)\s",
    "SPMF": r"(?:\s*[#%@].*\n)*?\s*@(?:ITEM=|CONVERTED_FROM)",
    "JSON": r'(?:\s*(?://|/\*|#).*\n)*+\s*(?:\{\s*["}]|\[\s*["\[\]{]|\[\s*\d+\s*(?:,|\]\s*\n))',
}
OTHER_FORMATS = (*_BINARY_FORMATS, *_TEXT_FORMATS)


class Schema(NamedTuple):
    """What a format says of its columns."""

    names: list[str]
    lists: list[str]
    numeric: list[str]
    nominal: dict[str, list[str]]
    """With the values that each may take, or none if it may take any."""


@dataclass(frozen=True)
class TextSource:
    """A file of rows. Every other format becomes comma-separated text in scratch."""

    name: str
    """As the user knows it. `path` may be a copy in scratch."""
    path: str
    compression: str | None = None
    encoding: str | None = None
    """Known by now only if it was given, or if it is UTF-16."""
    format: str = TEXT
    schema: Schema | None = None
    """If there is one, the text has no header."""
    delimiter: str = " "
    skipped_lines: int = 0
    """At the top: a title, a header, or a line that declares the delimiter."""
    skipped_bytes: int = 0
    """At the end: a row of totals."""
    item_names: dict[str, str] = field(default_factory=dict)
    """What to show in place of some items."""

    def chunks(self, file: pa.NativeFile) -> Iterator[bytes]:
        """The decompressed bytes of this source's open file."""
        if self.compression == "xz":
            stream = lzma.open(file)  # noqa: SIM115
        else:
            stream = pa.input_stream(file, compression=self.compression)
        try:
            while chunk := stream.read(_CHUNK_BYTES):
                yield chunk
        except (OSError, EOFError, lzma.LZMAError) as error:
            raise InputError(
                f"{self.name} is cut short or damaged ({error}); fetch or make it again"
            ) from error

    def place(self, line: int) -> str:
        """Where a line of the text is, in the user's terms."""
        has_lines = self.format in (TEXT, "ARFF", "SPMF", "JSON Lines")
        return f"{self.name}, {'line' if has_lines else 'row'} {line}"

    def place_of(self, offset: int, files: FileSystem) -> str:
        """The same for a byte of the text."""
        return self.place(self.line_at(offset, files))

    def line_at(self, offset: int, files: FileSystem) -> int:
        line, last = 1, b""
        with files.open(self.path) as file:
            while chunk := file.read(min(MIB, offset - file.tell())):
                line += chunk.count(b"\n") + chunk.count(b"\r") - (last + chunk).count(b"\r\n")
                last = chunk[-1:]
        return line


class TextSample(NamedTuple):
    """A source's first lines, each ending in LF."""

    source: TextSource
    text: str
    encoding: str
    is_whole: bool
    is_brief: bool = False


def find_inputs(inputs: Sequence[str], files: FileSystem) -> list[str]:
    """The files and datasets that some inputs name. A folder gives its files in name order."""
    if inputs.count(STDIN) > 1:
        raise InputError("standard input can be read only once; give - once")
    found = []
    for path in inputs:
        with _reading(path):
            if is_remote(path) and not files.kind(path):
                raise FileNotFoundError(errno.ENOENT, "")
            if path != STDIN and not is_remote(path):
                os.stat(local_path(path))
            inside = list(_walk(path, files)) if path != STDIN else [path]
        if not inside:
            raise InputError(f"{path} is a folder with no files in it; check the path")
        found += inside
    return found


def examine(name: str, options: ReadOptions, runner: Runner) -> TextSample:
    """Find a file's compression, format and encoding."""
    source = _locate(name, runner)
    head, is_whole = _head(source, runner.files)
    if kind := next((kind for kind, mark in _BINARY_FORMATS.items() if re.match(mark, head)), None):
        return TextSample(replace(source, format=kind), "", "utf-8", is_whole)
    if re.match(rb"(?s:.{257})ustar[\0 ]", head):
        raise InputError(f"{source.name} is a tar archive; unpack it, and give the folder")
    encoding = options.encoding
    if encoding is None and looks_wide(head):
        # Ending after a line feed, in either byte order, never cuts a character in half.
        lines = head[: (head.rfind(b"\n") + 2) // 2 * 2] or head
        encoding = guess_encoding(lines)
        if encoding is None:
            raise InputError(
                f"{source.name} is binary, not text; give CSV or other text, JSON, ARFF, "
                "Parquet or a workbook"
            )
    sample = _decoded(replace(source, encoding=encoding), head, is_whole)
    formats = (kind for kind, mark in _TEXT_FORMATS.items() if re.match(mark, sample.text))
    kind = TEXT if options.delimiter else next(formats, TEXT)
    encoding = sample.encoding if kind == "JSON" else encoding
    return sample._replace(source=replace(source, encoding=encoding, format=kind))


def sample_of(source: TextSource, files: FileSystem) -> TextSample:
    """The start of a file of text."""
    return _decoded(source, *_head(source, files))


def abridged(samples: Iterable[TextSample]) -> list[TextSample]:
    """Of many files the later ones keep only a few lines, which saves time and memory."""
    kept: list[TextSample] = []
    for sample in samples:
        start = _BRIEF_SAMPLE.match(sample.text) if len(kept) >= _FULL_SAMPLES else None
        kept.append(
            sample._replace(text=start[0], is_whole=False, is_brief=True) if start else sample
        )
    return kept


def _walk(path: str, files: FileSystem) -> Iterator[str]:
    if files.kind(path) != "folder" or is_dataset(path, files):
        yield path
        return
    for name in files.names(path):
        # Such as .DS_Store, Hadoop's _SUCCESS, and the lock beside a workbook that is open.
        if not name.startswith((".", "_", "~$")):
            yield from _walk(os.path.join(path, name), files)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        suspect = "the keys in the environment" if is_denial(str(error)) else "the path"
        raise InputError(f"cannot read {name}: {cause_of(error)}; check {suspect}") from error


def _locate(name: str, runner: Runner) -> TextSource:
    """A file that tasks can seek in. A pipe, or one that only the driver has, goes to scratch."""
    path = absolute(name)
    if not is_uri(name):
        with _reading(name):
            opened = nullcontext(sys.stdin.buffer) if name == STDIN else open(name, "rb")  # noqa: SIM115
        with opened as stream:
            if name == STDIN or not os.path.isfile(path) or not runner.reaches(name):
                path = runner.new_path("input")
                with runner.files.whole(path) as copy:
                    shutil.copyfileobj(stream, copy, MIB)
    with _reading(name), runner.files.open(path) as file:
        magic = file.read(16)
    kind = next((kind for kind, mark in _COMPRESSIONS.items() if re.match(mark, magic)), None)
    return TextSource("standard input" if name == STDIN else name, path, kind)


def _head(source: TextSource, files: FileSystem) -> tuple[bytes, bool]:
    """A file's first chunk, or more if its lines are long, and whether that is all of it."""
    chunks, lines = [], 0
    with files.open(source.path) as file:
        for chunk in source.chunks(file):
            chunks.append(chunk)
            ends = re.finditer(rb"[^\r\n][\r\n]", chunk) if len(chunk) == _CHUNK_BYTES else ()
            lines += len(list(islice(ends, _SAMPLE_LINES)))
            if lines >= _SAMPLE_LINES or len(chunks) * _CHUNK_BYTES >= _MOST_SAMPLE_BYTES:
                return b"".join(chunks), False
    return b"".join(chunks), True


def _decoded(source: TextSource, head: bytes, is_whole: bool) -> TextSample:
    head, encoding = head.removeprefix(codecs.BOM_UTF8), source.encoding
    if encoding is None and not head.isascii():
        last_end = max(head.rfind(b"\n"), head.rfind(b"\r"), 0) or head.rfind(b",")
        encoding = guess_encoding(head if is_whole else head[:last_end])
    text = head.decode(encoding or "utf-8", "replace")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if not is_whole:
        text = text[: text.rfind("\n") + 1] or text
    return TextSample(source, text, encoding or "utf-8", is_whole)
