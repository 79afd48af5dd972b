"""Where output goes: a file that appears whole or not at all, or a stream."""

import bz2
import errno
import gzip
import lzma
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import BinaryIO, Self

import pyarrow as pa

from mrtool.atomic import StagedPath
from mrtool.engine.storage.base import StagedFile
from mrtool.engine.storage.files import FileSystem, describe_os_error
from mrtool.engine.storage.locations import is_remote, local_path
from mrtool.errors import MrtoolError, RunError, UsageError, unwritable
from mrtool.options.output import STDOUT

_COMPRESSORS: dict[str, Callable[[bytes | memoryview], bytes]] = {
    ".gz": lambda data: gzip.compress(data, 4, mtime=0),
    ".bz2": bz2.compress,
    ".xz": lambda data: lzma.compress(data, preset=1),
    ".zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}
_OPEN_FILE_PREFIXES = ("/dev/std", "/dev/fd/", "/proc/")


def format_suffix(path: str) -> str:
    """Return the suffix that names the format, such as `.csv` for `Rules.CSV.gz`."""
    stem, suffix = os.path.splitext(path.lower().rstrip("/"))
    return os.path.splitext(stem)[1] if suffix in _COMPRESSORS else suffix


def compression_suffix(path: str) -> str:
    """Return the suffix that asks for compression, such as `.gz`, or else an empty text."""
    suffix = os.path.splitext(path.lower().rstrip("/"))[1]
    return suffix if suffix in _COMPRESSORS else ""


def check_writable(uri: str, files: FileSystem) -> None:
    """Refuse now a URI that an executor would fail to write at the end of the run."""
    try:
        _refuse_folder(uri, files)
        files.check_writable(uri)
    except OSError as error:
        raise unwritable(UsageError, uri, describe_os_error(error)) from error


def _refuse_folder(uri: str, files: FileSystem) -> None:
    if uri.endswith("/") or files.kind(uri) == "folder":
        raise OSError(errno.EISDIR, "it names a folder")


def _unnamed_file(folder: str) -> BinaryIO | None:
    """Open a file that leaves no trace even if the process is killed, if the system can."""
    if hasattr(os, "O_TMPFILE") and os.path.isdir("/proc/self/fd"):
        with suppress(OSError):
            return open(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None


def _name_file(file: BinaryIO, path: str) -> None:
    # Only with a folder's descriptor does Python follow the link. An absolute path ignores it.
    os.link(f"/proc/self/fd/{file.fileno()}", path, src_dir_fd=file.fileno())


class Destination:
    """An output that one process writes: a file, a URI, a device or standard output.

    Open it in a `with` block before the work starts, so that a bad path is refused at once. A file
    gets its name when the block ends well. Otherwise any older file of that name stays as it was.
    """

    def __init__(self, path: str, files: FileSystem | None = None) -> None:
        self._name = "standard output" if path == STDOUT else path
        self._owns_file = path != STDOUT
        self._staged: StagedPath | None = None
        self._draft: StagedFile | None = None
        self._is_unnamed = False
        self._compress = _COMPRESSORS.get(compression_suffix(path))
        self._file: BinaryIO
        with self._explain_errors(UsageError):
            if is_remote(path):
                files = files or FileSystem()
                _refuse_folder(path, files)
                self._draft = files.stage(path)
                self._file = self._draft.file
            else:
                self._file = self._open(local_path(path)) if self._owns_file else sys.stdout.buffer

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        try:
            if error is None:
                self.finish()
        finally:
            self._abandon()

    def _abandon(self) -> None:
        """Remove all trace of a file that has not been finished."""
        if self._draft:
            self._draft.discard()
            return
        if self._owns_file:
            with suppress(OSError):
                self._file.close()
        if self._staged:
            self._staged.discard()

    def finish(self) -> None:
        """Give the file its name. The end of the block does it too."""
        if self._file.closed:
            return
        with self._explain_errors(RunError):
            if self._draft:
                self._draft.commit()
                return
            self._file.flush()
            if self._staged and self._is_unnamed:
                _name_file(self._file, self._staged.path)
            if self._owns_file:
                self._file.close()
            if self._staged:
                self._staged.commit()

    def write(self, chunks: Iterable[bytes | memoryview]) -> None:
        for chunk in chunks:
            # Each of these formats allows one compressed stream to follow another.
            rest = memoryview(self._compress(chunk) if self._compress else chunk)
            with self._explain_errors(RunError):
                while rest:  # an unbuffered standard output may take only some
                    rest = rest[self._file.write(rest) :]

    def _open(self, path: str) -> BinaryIO:
        exists = os.path.exists(path)
        if os.path.isdir(path) or path.endswith(os.sep) or not path:
            raise OSError(errno.EISDIR, "it names a folder")
        is_device_or_pipe = exists and not os.path.isfile(path)
        if is_device_or_pipe or os.path.abspath(path).startswith(_OPEN_FILE_PREFIXES):
            return open(path, "ab")
        if exists and not os.access(path, os.W_OK):
            raise OSError(errno.EACCES, "it is read-only")
        target = os.path.realpath(path)
        folder = os.path.dirname(target)
        if not os.path.isdir(folder):
            raise OSError(errno.ENOENT, "its folder does not exist")
        self._staged = StagedPath(target)
        unnamed = _unnamed_file(folder)
        self._is_unnamed = unnamed is not None
        file = unnamed or open(self._staged.path, "xb")  # noqa: SIM115
        if exists:
            os.fchmod(file.fileno(), stat.S_IMODE(os.stat(path).st_mode))
        return file

    @contextmanager
    def _explain_errors(self, kind: type[MrtoolError]) -> Iterator[None]:
        """Turn the system's errors into one of ours that names the output."""
        try:
            yield
        except BrokenPipeError:
            raise
        except OSError as error:
            cause = (
                describe_os_error(error) if self._draft or not error.strerror else error.strerror
            )
            raise unwritable(kind, self._name, cause) from error


def write_file(path: str, content: bytes) -> None:
    """Write a whole output at once."""
    with Destination(path) as destination:
        destination.write([content])


def open_destination(
    path: str | None, files: FileSystem | None = None
) -> AbstractContextManager[Destination | None]:
    """Open an output that is optional. With no path, the `with` block gets None."""
    return nullcontext() if path is None else Destination(path, files)
