"""Where output goes: a file that appears whole or not at all, or a stream."""

import bz2
import errno
import gzip
import lzma
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, Self

import pyarrow as pa

from mrtool.engine.storage.files import Draft, FileSystem, cause_of
from mrtool.engine.storage.locations import is_remote, local_path
from mrtool.errors import MrtoolError, RunError, UsageError, unwritable

STDOUT = "-"
_COMPRESSORS: dict[str, Callable[[bytes | memoryview], bytes]] = {
    ".gz": lambda data: gzip.compress(data, 4, mtime=0),
    ".bz2": bz2.compress,
    ".xz": lambda data: lzma.compress(data, preset=1),
    ".zst": lambda data: pa.compress(data, "zstd", asbytes=True),
}
_OPEN_FILE_PREFIXES = ("/dev/std", "/dev/fd/", "/proc/")


def format_suffix(path: str) -> str:
    """The suffix in lower case, before any that asks for compression."""
    stem, suffix = os.path.splitext(path.lower().rstrip("/"))
    return os.path.splitext(stem)[1] if suffix in _COMPRESSORS else suffix


def compression_suffix(path: str) -> str:
    suffix = os.path.splitext(path.lower().rstrip("/"))[1]
    return suffix if suffix in _COMPRESSORS else ""


def check_writable(uri: str, files: FileSystem) -> None:
    """Refuse at once what an executor would be refused at the end."""
    try:
        _refuse_folder(uri, files)
        files.try_writing(uri)
    except OSError as error:
        raise unwritable(UsageError, uri, cause_of(error)) from error


def _refuse_folder(uri: str, files: FileSystem) -> None:
    if uri.endswith("/") or files.kind(uri) == "folder":
        raise OSError(errno.EISDIR, "it names a folder")


def _unnamed_file(folder: str) -> BinaryIO | None:
    """A file that is gone even if the process is killed outright, where the system has those."""
    if hasattr(os, "O_TMPFILE") and os.path.isdir("/proc/self/fd"):
        with suppress(OSError):
            return open(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666), "wb")
    return None


def _name_file(file: BinaryIO, path: str) -> None:
    # Only with a folder's descriptor does Python follow the link. An absolute path ignores it.
    os.link(f"/proc/self/fd/{file.fileno()}", path, src_dir_fd=file.fileno())


class Destination:
    """Opened before the work, so that a bad path is refused at once. Use it in a `with` block."""

    def __init__(self, path: str, files: FileSystem | None = None) -> None:
        self._name = "standard output" if path == STDOUT else path
        self._owns_file = path != STDOUT
        self._target = os.path.realpath(local_path(path))
        self._partial: str | None = None
        self._draft: Draft | None = None
        self._is_unnamed = False
        self._compress = _COMPRESSORS.get(compression_suffix(path))
        self._file: BinaryIO
        with self._reporting(UsageError):
            if is_remote(path):
                files = files or FileSystem()
                _refuse_folder(path, files)
                self._draft = files.draft(path)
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
            self._draft.abandon()
            return
        with suppress(OSError):
            if self._owns_file:
                self._file.close()
        with suppress(OSError):
            if self._partial:
                os.remove(self._partial)

    def finish(self) -> None:
        """Give the file its name. The end of the block does it too."""
        if self._file.closed:
            return
        with self._reporting(RunError):
            if self._draft:
                self._draft.publish()
                return
            self._file.flush()
            if self._partial and self._is_unnamed:
                _name_file(self._file, self._partial)
            if self._owns_file:
                self._file.close()
            if self._partial:
                os.replace(self._partial, self._target)

    def write(self, chunks: Iterable[bytes | memoryview]) -> None:
        for chunk in chunks:
            # Each of these formats allows one compressed stream to follow another.
            rest = memoryview(self._compress(chunk) if self._compress else chunk)
            with self._reporting(RunError):
                while rest:  # an unbuffered standard output may take only some
                    rest = rest[self._file.write(rest) :]

    def _open(self, path: str) -> BinaryIO:
        exists = os.path.exists(path)
        if os.path.isdir(path) or path.endswith(os.sep) or not path:
            raise OSError(errno.EISDIR, "it names a folder")
        if os.path.abspath(path).startswith(_OPEN_FILE_PREFIXES) or (
            exists and not os.path.isfile(path)
        ):
            return open(path, "ab")
        if exists and not os.access(path, os.W_OK):
            raise OSError(errno.EACCES, "it is read-only")
        if not os.path.isdir(folder := os.path.dirname(self._target)):
            raise OSError(errno.ENOENT, "its folder does not exist")
        self._partial = os.path.join(folder, f".mrtool-{os.urandom(6).hex()}.partial")
        unnamed = _unnamed_file(folder)
        self._is_unnamed = unnamed is not None
        file = unnamed or open(self._partial, "xb")  # noqa: SIM115
        if exists:
            os.fchmod(file.fileno(), stat.S_IMODE(os.stat(path).st_mode))
        return file

    @contextmanager
    def _reporting(self, kind: type[MrtoolError]) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise
        except OSError as error:
            cause = cause_of(error) if self._draft or not error.strerror else error.strerror
            raise unwritable(kind, self._name, cause) from error
