"""Object stores and HDFS, through PyArrow's file systems."""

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

from mrtool.engine.storage.files import Draft, Kind, RenamedDraft
from mrtool.engine.storage.locations import parts_of
from mrtool.sizes import KIB, MIB

_LEAST_AHEAD_BYTES, _MOST_AHEAD_BYTES = 64 * KIB, 4 * MIB
_KINDS: dict[Any, Kind] = {fs.FileType.File: "file", fs.FileType.Directory: "folder"}


class RemoteStorage:
    """One bucket, container or name node. Its methods take whole URIs."""

    def __init__(self, scheme: str, system: Any, root: str) -> None:
        self._scheme, self._system, self._root = scheme, system, root.rstrip("/")

    def open(self, uri: str) -> pa.NativeFile:
        return pa.PythonFile(_ReadAhead(self._system.open_input_file(self._key(uri))), "r")

    def load(self, uri: str) -> pa.NativeFile:
        """Fetch it to this machine and map it. Workers that ask at once share one copy."""
        name = f"mrtool-copy-{os.getuid()}-{hashlib.sha256(uri.encode()).hexdigest()[:32]}"
        path = os.path.join(executor_folder(), name)
        with (
            self._system.open_input_file(self._key(uri)) as original,
            open(os.open(path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600), "r+b") as copy,
        ):
            if os.fstat(copy.fileno()).st_uid != os.getuid():
                raise PermissionError(f"{path} belongs to another user")
            try:
                fcntl.flock(copy, fcntl.LOCK_EX)
                if os.fstat(copy.fileno()).st_size != original.size():
                    shutil.copyfileobj(original, copy, _MOST_AHEAD_BYTES)
                    copy.flush()
                return pa.memory_map(f"/dev/fd/{copy.fileno()}")
            finally:
                with suppress(FileNotFoundError):
                    os.remove(path)

    def create(self, uri: str) -> pa.NativeFile:
        return self._system.open_output_stream(self._key(uri), compression=None)

    def draft(self, uri: str) -> Draft:
        return _Upload(self.create(uri)) if self._scheme == "s3" else RenamedDraft(self, uri)

    def rename(self, uri: str, new_uri: str) -> None:
        self._system.move(self._key(uri), self._key(new_uri))

    def delete(self, uri: str) -> None:
        self._system.delete_file(self._key(uri))

    def kind(self, uri: str) -> Kind:
        return _KINDS.get(self._system.get_file_info(self._key(uri)).type)

    def names(self, uri: str) -> list[str]:
        found = self._system.get_file_info(fs.FileSelector(self._key(uri), allow_not_found=True))
        return [entry.base_name for entry in found]

    def make_folder(self, uri: str) -> None:
        if self._scheme not in ("s3", "gs"):  # there a folder is only the start of some names
            self._system.create_dir(self._key(uri))

    def delete_folder(self, uri: str) -> None:
        self._system.delete_dir(self._key(uri))

    def _key(self, uri: str) -> str:
        return self._root + parts_of(uri)[2].rstrip("/")


@functools.cache
def store_at(scheme: str, host: str, s3: tuple[tuple[str, str], ...]) -> RemoteStorage:
    try:
        if scheme == "s3" and s3:
            return RemoteStorage(scheme, fs.S3FileSystem(**dict(s3)), host)
        return RemoteStorage(scheme, *fs.FileSystem.from_uri(f"{scheme}://{host}/"))
    except (pa.ArrowException, ValueError) as error:
        raise OSError(str(error)) from error


def executor_folder() -> str:
    """This machine's place for large temporary files. Spark names one for its Python workers."""
    return os.environ.get("SPARK_LOCAL_DIRS", "").partition(",")[0] or tempfile.gettempdir()


class _Upload:
    """S3 shows an object only once its upload is complete, so a draft needs no other name.

    Renaming would be a copy, and fail past 5 GB. But PyArrow cannot abort an upload, and completes
    it when the file is collected. So until it is published, the file holds an extra reference.
    """

    def __init__(self, file: pa.NativeFile) -> None:
        self.file = file
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(file))

    def publish(self) -> None:
        self.file.close()
        ctypes.pythonapi.Py_DecRef(ctypes.py_object(self.file))

    def abandon(self) -> None:
        pass


class _ReadAhead(io.RawIOBase):
    """Each read is a request, so fetch twice as much whenever the reader carries straight on."""

    def __init__(self, file: pa.NativeFile) -> None:
        self._file, self._size = file, int(file.size())
        self._position = self._start = 0
        self._held = b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, size: int | None = -1) -> bytes:
        left = max(0, self._size - self._position)
        size = left if size is None or size < 0 else min(size, left)
        at = self._position - self._start
        goes_on = 0 <= at <= len(self._held)
        data = self._held[at : at + size] if goes_on else b""
        if missing := size - len(data):
            ahead = min(2 * len(self._held), _MOST_AHEAD_BYTES) * goes_on
            self._start = self._position + len(data)
            self._held = self._file.read_at(max(missing, ahead, _LEAST_AHEAD_BYTES), self._start)
            data += self._held[:missing]
        self._position += len(data)
        return data

    def close(self) -> None:
        self._file.close()
        super().close()
