"""Finding the input's files, and looking at the start of each."""

import codecs
import lzma
import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace

import pyarrow as pa

from mrtool.data import dialect
from mrtool.data.encoding import guess_encoding, looks_wide
from mrtool.data.options import ReadOptions
from mrtool.data.store import is_dataset
from mrtool.engine import Runner
from mrtool.engine.files import FileSystem
from mrtool.engine.settings import KIB, MIB
from mrtool.errors import InputError

STDIN = "-"
_SEPARATOR_LINE = r'"?sep=([ -~\t])"?\n'  # Excel's way to declare the delimiter
_CHUNK_BYTES = 64 * KIB
_COMPRESSIONS = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9](?:1AY&SY|\x17rE8P)",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "lz4": rb"\x04\x22\x4d\x18",
    "xz": rb"\xfd7zXZ\x00",
}
_CONTAINERS = {
    "a zip archive or a spreadsheet": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "a Parquet file": rb"PAR1\x15",
    "a tar archive": rb"(?s:.{257})ustar[\0 ]",
}


@dataclass(frozen=True)
class TextSource:
    """A file of basket text."""

    name: str
    """As the user knows it. `path` may be a copy in scratch."""
    path: str
    compression: str | None = None
    encoding: str | None = None
    """Known by now only if it was given, or if it is UTF-16."""
    delimiter: str = dialect.SPACE
    skipped_lines: int = 0
    """At the top: a title, or a line that declares the delimiter."""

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


def find_inputs(inputs: Sequence[str]) -> list[str]:
    """The files and datasets that some inputs name. A folder gives its files in name order."""
    if inputs.count(STDIN) > 1:
        raise InputError("standard input can be read only once; give - once")
    found = []
    for path in inputs:
        with _reading(path):
            if path != STDIN:
                os.stat(path)
            inside = list(_walk(path)) if path != STDIN else [path]
        if not inside:
            raise InputError(f"{path} is a folder with no files in it; check the path")
        found += inside
    return found


def examine(names: Sequence[str], options: ReadOptions, runner: Runner) -> list[TextSource]:
    """Say how to read each file, or refuse it before any long work."""
    sources: list[TextSource] = []
    unmarked: list[int] = []
    shared = None
    for name in names:
        source, sample = _sample(_locate(name, runner), options, runner.files)
        declared = re.match(_SEPARATOR_LINE, sample)
        sample = sample[declared.end() :] if declared else sample
        if not options.layout:
            dialect.refuse_other_formats(source.name, sample)
        delimiter = options.delimiter or (declared[1] if declared else None)
        delimiter = delimiter or dialect.find_delimiter(source.name, sample)
        # One short part among many may be of one width by chance.
        if delimiter and not options.layout and (len(names) == 1 or sample.count("\n") >= 10):
            dialect.refuse_tables(source.name, sample, delimiter)
        if delimiter is None and not dialect.repeats_words(sample):
            unmarked.append(len(sources))
        shared = shared or delimiter
        delimiter = delimiter or dialect.plain_delimiter(source.name, sample)
        skipped = bool(declared) + (0 if options.layout else dialect.title_lines(sample, delimiter))
        sources.append(replace(source, delimiter=delimiter, skipped_lines=skipped))
    # A part that holds only baskets of one item shows no delimiter, but its neighbours do.
    for position in unmarked if shared else ():
        sources[position] = replace(sources[position], delimiter=shared or dialect.SPACE)
    return sources


def _walk(path: str) -> Iterator[str]:
    if not os.path.isdir(path) or is_dataset(path):
        yield path
        return
    for name in sorted(os.listdir(path)):
        if not name.startswith((".", "_")):  # such as .DS_Store and Hadoop's _SUCCESS
            yield from _walk(os.path.join(path, name))


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}; check the path") from error


def _locate(name: str, runner: Runner) -> TextSource:
    """A file that tasks can seek in. A pipe is copied to scratch."""
    with _reading(name):
        opened = nullcontext(sys.stdin.buffer) if name == STDIN else open(name, "rb")  # noqa: SIM115
    path = os.path.realpath(name)
    with opened as stream:
        if name == STDIN or not os.path.isfile(path):
            path = runner.new_path("input")
            with open(path, "wb") as copy:
                shutil.copyfileobj(stream, copy, MIB)
    with runner.files.open(path) as file:
        magic = file.read(16)
    kind = next((kind for kind, mark in _COMPRESSIONS.items() if re.match(mark, magic)), None)
    return TextSource("standard input" if name == STDIN else name, path, kind)


def _sample(source: TextSource, options: ReadOptions, files: FileSystem) -> tuple[TextSource, str]:
    """The source with its encoding, and its first lines as text that ends each with LF."""
    with files.open(source.path) as file:
        head = next(source.chunks(file), b"")
    for kind, mark in _CONTAINERS.items():
        if re.match(mark, head):
            raise InputError(
                f"{source.name} is {kind}, which this version cannot read; "
                "save its baskets as text, one a line"
            )
    encoding = options.encoding
    if encoding is None and looks_wide(head):
        # Ending after a line feed, in either byte order, never cuts a character in half.
        lines = head[: (head.rfind(b"\n") + 2) // 2 * 2] or head
        encoding = guess_encoding(lines)
        if encoding is None:
            raise InputError(
                f"{source.name} is binary, not text; give a text file with one basket a line"
            )
    sample = head.removeprefix(codecs.BOM_UTF8).decode(encoding or "utf-8", "replace")
    sample = sample.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if len(head) == _CHUNK_BYTES:
        sample = sample[: sample.rfind("\n") + 1] or sample
    return replace(source, encoding=encoding), sample
