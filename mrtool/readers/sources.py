"""Finding the input's files, and telling from the start of each how it is stored.

The compression, the format and the encoding are told from the content, never from the name.
"""

import codecs
import errno
import io
import lzma
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from itertools import dropwhile, islice
from typing import AnyStr, NamedTuple

import pyarrow as pa

from mrtool.engine import Runner
from mrtool.engine.storage.files import FileSystem, describe_os_error, is_access_denied
from mrtool.engine.storage.locations import (
    absolute,
    is_postgres,
    is_remote,
    is_uri,
    local_path,
    without_password,
)
from mrtool.errors import InputError
from mrtool.readers.encoding import (
    WINDOWS_1252,
    detect_encoding,
    first_non_ascii_line,
    is_utf16_or_binary,
)
from mrtool.readers.folders import reject_parts_of_tables, walk
from mrtool.readers.request import ReadRequest
from mrtool.sizes import KIB, MIB

STDIN = "-"
TEXT = "text"
"""The format of delimited text."""
DATABASE = "database"
MAX_LINE_BYTES = 64 * MIB
ID_MARK = "\0"
"""This separates an item's name from its id, where names may repeat. No input can hold it."""

_NO_OPTIONS = ReadRequest()

# A sample is one chunk, or as many as it takes to get enough lines.
_CHUNK_BYTES = 64 * KIB
_MIN_SAMPLE_LINES = 24
_MAX_SAMPLE_BYTES = 8 * MIB
_MAX_FULL_SAMPLES = 16
_SHORT_SAMPLE = re.compile(r"(?:\n*+.++\n){50}")  # 50 lines that are not empty

_COMPRESSION_SIGNATURE_BYTES = 16
_COMPRESSION_SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9](?:1AY&SY|\x17rE8P)",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "lz4": rb"\x04\x22\x4d\x18",
    "xz": rb"\xfd7zXZ\x00",
}
_BINARY_SIGNATURES = {
    "workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",  # a zip archive, or the container of xls
    "Parquet": rb"PAR1[\x15\x00]",
    "Arrow": rb"ARROW1\0|\xff{4}(?s:...)\0",  # a file, or a stream's mark and its schema's size
    DATABASE: rb"SQLite format 3\0|(?s:.{8}DUCK..\0\0)",
}
_TAR_SIGNATURE = rb"(?s:.{257})ustar[\0 ]"
# Each of these may follow lines of comments.
_TEXT_SIGNATURES = {
    "ARFF": r"(?i)(?:\s*%.*\n)*+\s*@(?:relation|attribute)\s",
    "SPMF": r"(?:\s*[#%@].*\n)*?\s*@(?:ITEM=|CONVERTED_FROM)",
    # {" or {} or [" or [[ or [] or [{ or [1, or [1]. A name such as `[new] tea` is none of them.
    "JSON": r'(?:\s*(?://|/\*|#).*\n)*+\s*(?:\{\s*["}]|\[\s*["\[\]{]|\[\s*\d+\s*(?:,|\]\s*\n))',
}


@dataclass(frozen=True)
class InputFile:
    """One of the input's files, and what is known so far about how it is written."""

    name: str
    """The name by which the user knows it. `path` may be a copy in scratch."""
    path: str = field(repr=False)  # the URI of a database may hold a password
    compression: str | None = None
    encoding: str | None = None
    """Unpacking transcodes the file from this. It is set by the user, or for UTF-16 or JSON."""
    detected_encoding: str | None = None
    """That of the first line that is not ASCII, if the sample has such a line."""
    format: str = TEXT
    delimiter: str = " "
    skipped_lines: int = 0
    """The lines at the top that are a title, a header, or a declaration of the delimiter."""
    item_names: dict[str, str] = field(default_factory=dict)
    """The names to show in place of some ids, as SPMF declares them."""

    def chunks(self, file: pa.NativeFile) -> Iterator[bytes]:
        """Yield the decompressed bytes of this source's open file."""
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

    def find_encoding(self, files: FileSystem, legacy: str = WINDOWS_1252) -> str | None:
        """Return the encoding of the first line that is not ASCII, however far down that is."""
        with files.open(self.path) as file:
            line = first_non_ascii_line(self.chunks(file))
        return detect_encoding(line, legacy) if line else None

    def lines(self, files: FileSystem, start: int = 0) -> Iterator[bytes]:
        """Yield the lines of an unpacked file from an offset on, with their line ends."""
        for block in self.blocks(files, start):
            yield from block.splitlines(keepends=True)

    def blocks(self, files: FileSystem, start: int = 0) -> Iterator[bytes]:
        """Yield an unpacked file from an offset on, in pieces that are whole lines."""
        with files.open(self.path) as file:
            file.seek(start)
            text = io.TextIOWrapper(file, "latin-1", newline="")  # a character for each byte
            while block := text.read(_CHUNK_BYTES):
                yield (block + text.readline(MAX_LINE_BYTES)).encode("latin-1")

    def find_line(
        self, test: Callable[[bytes], object], files: FileSystem
    ) -> tuple[int, list[bytes]]:
        """Return the offset of the first line that passes a test, and some lines from there on.

        The test must also pass any text that holds such a line. If none does, there are no lines.
        """
        offset = 0
        for block in self.blocks(files):
            if test(block):
                lines = list(dropwhile(lambda line: not test(line), block.splitlines(True)))
                return offset + len(block) - sum(map(len, lines)), lines
            offset += len(block)
        return 0, []

    def describe_offset(self, offset: int, files: FileSystem) -> str:
        """Return where a byte of the text is for the user, as in `a.csv, line 7`."""
        return f"{self.name}, line {self.line_at(offset, files)}"

    def line_at(self, offset: int, files: FileSystem) -> int:
        """Return the number of a byte's line. This reads the file up to there, so it is slow."""
        line = 1
        previous_byte = b""
        with files.open(self.path) as file:
            while chunk := file.read(min(MIB, offset - file.tell())):
                crlf_count = (previous_byte + chunk).count(b"\r\n")
                line += chunk.count(b"\n") + chunk.count(b"\r") - crlf_count
                previous_byte = chunk[-1:]
        return line


class TextSample(NamedTuple):
    """The first lines of a source, decoded, with LF for every kind of line end."""

    source: InputFile
    text: str
    encoding: str
    """The encoding that the sample suggests. The rest of the file may show another."""
    is_whole: bool
    """Whether the sample is the whole file."""
    is_shortened: bool = False
    """Whether `shorten_later_samples` has cut it down."""
    late_lines: str = ""
    """Some later lines of plain baskets, which show a delimiter that `text` does not."""


def find_inputs(inputs: Sequence[str], files: FileSystem) -> list[str]:
    """Return the files and datasets that some paths name. A folder's files are in name order."""
    if inputs.count(STDIN) > 1:
        raise InputError("standard input can be read only once; give - once")
    found = []
    walked = []
    for path in inputs:
        if path == STDIN or is_postgres(path):
            found.append(path)
            continue
        with _reporting_read_errors(path):
            if not is_remote(path):
                os.stat(local_path(path))  # for the system's own words on what is wrong
            elif not files.kind(path):
                raise FileNotFoundError(errno.ENOENT, "")
            inside = list(walk(path, files))
        if not inside:
            raise InputError(f"{path} is a folder with no files in it; check the path")
        found += inside
        walked.append(path)
    reject_parts_of_tables(walked, files)
    return found


def examine(name: str, runner: Runner, request: ReadRequest = _NO_OPTIONS) -> TextSample:
    """Return a sample of a file, whose source has its compression, format and encoding.

    The sample of a binary format has no text.
    """
    if is_postgres(name):
        server = InputFile(without_password(name), name, format=DATABASE)
        return TextSample(server, "", "utf-8", is_whole=False)
    source = _open_source(name, runner)
    head, is_whole = _read_head(source, runner.files)
    if binary_format := _match_signature(_BINARY_SIGNATURES, head):
        return TextSample(replace(source, format=binary_format), "", "utf-8", is_whole)
    if re.match(_TAR_SIGNATURE, head):
        raise InputError(f"{source.name} is a tar archive; unpack it, and give the folder")

    source = _with_encoding(source, head, request, runner.files)
    sample = _decode_head(source, head, is_whole)
    is_delimited = request.is_given("delimiter")  # an inherited one says nothing of this file
    format = None if is_delimited else _match_signature(_TEXT_SIGNATURES, sample.text)
    if format == "JSON":  # its parser needs UTF-8, so decoding cannot wait for the names
        source = replace(source, encoding=sample.encoding)
    return sample._replace(source=replace(source, format=format or TEXT))


def read_sample(source: InputFile, files: FileSystem) -> TextSample:
    """Return a sample of a source that is known to be text."""
    head, is_whole = _read_head(source, files)
    return _decode_head(source, head, is_whole)


def shorten_later_samples(samples: Iterable[TextSample]) -> list[TextSample]:
    """Cut all but the first few samples down to 50 lines, which saves time and memory."""
    result = []
    for index, sample in enumerate(samples):
        if index >= _MAX_FULL_SAMPLES and (start := _SHORT_SAMPLE.match(sample.text)):
            sample = sample._replace(text=start[0], is_whole=False, is_shortened=True)
        result.append(sample)
    return result


@contextmanager
def _reporting_read_errors(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        suspect = "the keys in the environment" if is_access_denied(str(error)) else "the path"
        raise InputError(
            f"cannot read {without_password(name)}: {describe_os_error(error)}; check {suspect}"
        ) from error


def _match_signature(signatures: dict[str, AnyStr], start: AnyStr) -> str | None:
    """Return the name of the first pattern that matches the start of a file, if any."""
    return next((name for name, pattern in signatures.items() if re.match(pattern, start)), None)


def _open_source(name: str, runner: Runner) -> InputFile:
    """Return a source that tasks can seek in, with its compression."""
    path = absolute(name) if is_uri(name) else _make_seekable(name, runner)
    with _reporting_read_errors(name), runner.files.open(path) as file:
        start = file.read(_COMPRESSION_SIGNATURE_BYTES)
    compression = _match_signature(_COMPRESSION_SIGNATURES, start)
    return InputFile("standard input" if name == STDIN else name, path, compression)


def _make_seekable(name: str, runner: Runner) -> str:
    """Return a local file's path. A pipe, or a file that only the driver has, goes to scratch."""
    if name in runner.copied_inputs:
        return runner.copied_inputs[name]
    path = absolute(name)
    with _reporting_read_errors(name):
        opened = nullcontext(sys.stdin.buffer) if name == STDIN else open(name, "rb")  # noqa: SIM115
    with opened as stream:
        if name == STDIN or not os.path.isfile(path) or not runner.tasks_can_reach(name):
            path = runner.new_path("input")
            with runner.files.create_atomically(path) as copy:
                shutil.copyfileobj(stream, copy, MIB)
            runner.copied_inputs[name] = path
    return path


def _read_head(source: InputFile, files: FileSystem) -> tuple[bytes, bool]:
    """Return a file's first chunk, or more if its lines are long, and whether that is all of it."""
    chunks = []
    lines = 0
    with files.open(source.path) as file:
        for chunk in source.chunks(file):
            chunks.append(chunk)
            if len(chunk) == _CHUNK_BYTES:  # a shorter one is the last, so reading on costs nothing
                line_ends = re.finditer(rb"[^\r\n][\r\n]", chunk)
                lines += len(list(islice(line_ends, _MIN_SAMPLE_LINES)))
            if lines >= _MIN_SAMPLE_LINES or len(chunks) * _CHUNK_BYTES >= _MAX_SAMPLE_BYTES:
                return b"".join(chunks), False
    return b"".join(chunks), True


def _with_encoding(
    source: InputFile, head: bytes, request: ReadRequest, files: FileSystem
) -> InputFile:
    """Return the source with its encoding as far as that is needed now, or refuse it as binary."""
    if request.is_given("encoding"):
        return replace(source, encoding=request.encoding)
    if is_utf16_or_binary(head):
        # Ending after a line feed, in either byte order, never cuts a character in half.
        if encoding := detect_encoding(head[: (head.rfind(b"\n") + 2) // 2 * 2] or head):
            return replace(source, encoding=encoding)
        line = len(head[: head.find(b"\0") + 1].splitlines()) or 1
        raise InputError(
            f"{source.name}, line {line}: a NUL byte, so this is binary or damaged; check the "
            "file, or give CSV or other text, JSON, ARFF, Parquet, a workbook or a database"
        )
    if request.encoding and not request.encoding.startswith("utf"):
        # An earlier input's encoding takes the place of Windows-1252. It is settled before parsing,
        # since a character of one such as Shift JIS may have the byte of a delimiter.
        found = source.find_encoding(files, legacy=request.encoding)
        return replace(source, encoding=found or request.encoding, detected_encoding=found)
    return (
        source if head.isascii() else replace(source, detected_encoding=source.find_encoding(files))
    )


def _decode_head(source: InputFile, head: bytes, is_whole: bool) -> TextSample:
    head = head.removeprefix(codecs.BOM_UTF8)
    encoding = source.encoding or source.detected_encoding or "utf-8"
    text = head.decode(encoding, "replace")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if not is_whole and "\n" in text:
        text = text[: text.rfind("\n") + 1]
    return TextSample(source, text, encoding, is_whole)
