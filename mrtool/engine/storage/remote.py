"""Object stores and HDFS, as a `Storage` over PyArrow's file systems."""

import ctypes
import fcntl
import functools
import hashlib
import io
import os
import shutil
import tempfile
from contextlib import suppress
from typing import Any

import pyarrow as pa
from pyarrow import fs

from mrtool.engine.storage.base import PathKind, RenamedOnCommit, StagedFile
from mrtool.engine.storage.locations import split_uri
from mrtool.sizes import KIB, MIB

_MIN_REQUEST_BYTES = 64 * KIB
_MAX_READ_AHEAD_BYTES = 4 * MIB
_PATH_KINDS: dict[Any, PathKind] = {fs.FileType.File: "file", fs.FileType.Directory: "folder"}


class RemoteStorage:
    """One bucket, container or name node. Its methods take whole URIs."""

    def __init__(self, scheme: str, filesystem: Any, root: str) -> None:
        self._scheme = scheme
        self._filesystem = filesystem
        self._root = root.rstrip("/")

    def open(self, uri: str) -> pa.NativeFile:
        file = self._filesystem.open_input_file(self._arrow_path(uri))
        return pa.PythonFile(_ReadAheadFile(file), "r")

    def load(self, uri: str) -> pa.NativeFile:
        """Download a file and map it. Workers that ask at the same time share one copy.

        The copy is unlinked at once, so its space is freed when the last worker unmaps it.
        """
        name = f"mrtool-copy-{os.getuid()}-{hashlib.sha256(uri.encode()).hexdigest()[:32]}"
        path = os.path.join(local_temporary_folder(), name)
        with (
            self._filesystem.open_input_file(self._arrow_path(uri)) as original,
            open(os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600), "r+b") as copy,
        ):
            if os.fstat(copy.fileno()).st_uid != os.getuid():
                raise PermissionError(f"{path} belongs to another user")
            try:
                fcntl.flock(copy, fcntl.LOCK_EX)  # the first to get it downloads for all
                if os.fstat(copy.fileno()).st_size != original.size():
                    shutil.copyfileobj(original, copy, _MAX_READ_AHEAD_BYTES)
                    copy.flush()
                return pa.memory_map(f"/dev/fd/{copy.fileno()}")
            finally:
                with suppress(FileNotFoundError):
                    os.remove(path)

    def create(self, uri: str) -> pa.NativeFile:
        return self._filesystem.open_output_stream(self._arrow_path(uri), compression=None)

    def stage(self, uri: str) -> StagedFile:
        if self._scheme == "s3":
            return _S3Upload(self.create(uri))
        return RenamedOnCommit(self, uri)

    def rename(self, uri: str, new_uri: str) -> None:
        self._filesystem.move(self._arrow_path(uri), self._arrow_path(new_uri))

    def delete(self, uri: str) -> None:
        self._filesystem.delete_file(self._arrow_path(uri))

    def kind(self, uri: str) -> PathKind:
        return _PATH_KINDS.get(self._filesystem.get_file_info(self._arrow_path(uri)).type)

    def names(self, uri: str) -> list[str]:
        selector = fs.FileSelector(self._arrow_path(uri), allow_not_found=True)
        return [entry.base_name for entry in self._filesystem.get_file_info(selector)]

    def make_folder(self, uri: str) -> None:
        if self._scheme not in ("s3", "gs"):  # there a folder is only a prefix of some names
            self._filesystem.create_dir(self._arrow_path(uri))

    def delete_folder(self, uri: str) -> None:
        self._filesystem.delete_dir(self._arrow_path(uri))

    def _arrow_path(self, uri: str) -> str:
        return self._root + split_uri(uri).path.rstrip("/")


@functools.cache
def connect(scheme: str, host: str, s3_options: tuple[tuple[str, str], ...]) -> RemoteStorage:
    """Return the storage at a host or bucket. Each process connects to it once."""
    try:
        if scheme == "s3" and s3_options:
            return RemoteStorage(scheme, fs.S3FileSystem(**dict(s3_options)), root=host)
        filesystem, root = fs.FileSystem.from_uri(f"{scheme}://{host}/")
    except (pa.ArrowException, ValueError) as error:
        raise OSError(str(error)) from error
    return RemoteStorage(scheme, filesystem, root)


def local_temporary_folder() -> str:
    """Return this machine's folder for large temporary files. Spark names one for its workers."""
    first_spark_folder = os.environ.get("SPARK_LOCAL_DIRS", "").partition(",")[0]
    return first_spark_folder or tempfile.gettempdir()


class _S3Upload:
    """A `StagedFile` that needs no temporary name, as S3 shows only completed uploads.

    Renaming would be a copy, and fail past 5 GB. But PyArrow cannot abort an upload, and completes
    it when the file is collected. So until it is committed, the file holds an extra reference.
    """

    def __init__(self, file: pa.NativeFile) -> None:
        self.file = file
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(file))

    def commit(self) -> None:
        self.file.close()
        ctypes.pythonapi.Py_DecRef(ctypes.py_object(self.file))

    def discard(self) -> None:
        """Do nothing. The extra reference stays, so the upload is never completed."""


class _ReadAheadFile(io.RawIOBase):
    """A buffered remote file. Requests are slow, so they double while reads are sequential."""

    def __init__(self, file: pa.NativeFile) -> None:
        self._file = file
        self._size = int(file.size())
        self._position = 0
        self._buffer = b""
        self._buffer_start = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origins = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._size}
        self._position = origins[whence] + offset
        return self._position

    def read(self, size: int | None = -1) -> bytes:
        remaining = max(0, self._size - self._position)
        if size is None or size < 0 or size > remaining:
            size = remaining
        at = self._position - self._buffer_start
        if 0 <= at <= len(self._buffer):
            data = self._buffer[at : at + size]
            read_ahead = min(2 * len(self._buffer), _MAX_READ_AHEAD_BYTES)
        else:
            data = b""
            read_ahead = 0
        missing = size - len(data)
        if missing > 0:
            self._buffer_start = self._position + len(data)
            request_bytes = max(missing, read_ahead, _MIN_REQUEST_BYTES)
            self._buffer = self._file.read_at(request_bytes, self._buffer_start)
            data += self._buffer[:missing]
        self._position += len(data)
        return data

    def close(self) -> None:
        self._file.close()
        super().close()
