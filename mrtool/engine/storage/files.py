"""The file system through which tasks reach input, side data and output.

A task never opens a path by itself, so the same task runs on this machine's disks and on storage
that a cluster shares.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import pyarrow as pa

from mrtool.engine.storage.base import PathKind, StagedFile, Storage
from mrtool.engine.storage.disk import DiskStorage
from mrtool.engine.storage.locations import is_remote, local_path, split_uri
from mrtool.sizes import KIB

_CHUNK_BYTES = 256 * KIB
_ACCESS_DENIED_CODES = ("ACCESS_DENIED", "SIGNATURE_DOES", "INVALID_ACCESS_KEY")


@dataclass(frozen=True)
class FileSystem:
    """Reads and writes paths and URIs alike. It is picklable, and its failures are OSErrors."""

    s3: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    """Options for PyArrow's S3FileSystem, which replace the environment's. They may be secret."""

    def open(self, path: str) -> pa.NativeFile:
        """Open a seekable file, of which only what is read takes memory."""
        return self._storage(path).open(local_path(path))

    def load(self, path: str) -> pa.NativeFile:
        """Map a whole file for random access. The caller counts all of it against the budget."""
        return self._storage(path).load(local_path(path))

    def create(self, path: str) -> pa.NativeFile:
        """Open a new file for writing. Others may see it before it is complete."""
        return self._storage(path).create(local_path(path))

    def stage(self, path: str) -> StagedFile:
        """Open a new file that the caller will either commit or discard."""
        return self._storage(path).stage(local_path(path))

    @contextmanager
    def create_atomically(self, path: str) -> Iterator[pa.NativeFile]:
        """Open a new file that appears at the end of the block, unless the block raises."""
        staged = self.stage(path)
        try:
            yield staged.file
            staged.commit()
        except BaseException:
            staged.discard()
            raise

    def delete(self, path: str) -> None:
        """Remove a file."""
        self._storage(path).delete(local_path(path))

    def delete_all(self, path: str) -> None:
        """Remove a file or a folder, if there is one."""
        kind = self.kind(path)
        if kind == "folder":
            self._storage(path).delete_folder(local_path(path))
        elif kind == "file":
            self.delete(path)

    def kind(self, path: str) -> PathKind:
        """Return "file" or "folder", or None if nothing is there."""
        return self._storage(path).kind(local_path(path))

    def names(self, folder: str) -> list[str]:
        """Return the sorted names of a folder's entries."""
        return sorted(self._storage(folder).names(local_path(folder)))

    def make_folder(self, folder: str) -> None:
        """Make sure that files can be created in a folder, which may exist already."""
        self._storage(folder).make_folder(local_path(folder))

    def check_writable(self, path: str) -> None:
        """Raise the error that creating a file would, but leave nothing behind."""
        # The probe's name extends the real one, since a store may grant access by prefix.
        if is_remote(path) and not split_uri(path).path:
            path += "/"  # a longer name would be that of another bucket
        probe = f"{path}.{os.urandom(4).hex()}.partial"
        self.create(probe).close()
        self.delete(probe)

    def size(self, path: str) -> int:
        """Return a file's size in bytes."""
        with self.open(path) as file:
            return int(file.size())

    def chunks(self, path: str) -> Iterator[bytes]:
        """Yield a file's bytes, a little at a time."""
        with self.open(path) as file:
            while chunk := file.read(_CHUNK_BYTES):
                yield chunk

    def copy(self, path: str, new_path: str) -> None:
        """Copy a file atomically, within one storage or between two."""
        with self.create_atomically(new_path) as copy:
            copy.writelines(self.chunks(path))

    def _storage(self, path: str) -> Storage:
        if not is_remote(path):
            return DiskStorage()
        from mrtool.engine.storage.remote import connect  # a local run does not need pyarrow.fs

        uri = split_uri(path)
        return connect(uri.scheme, uri.host, self.s3)


def file_sha256(path: str, files: FileSystem) -> str:
    """Return a file's SHA-256 in hexadecimal."""
    state = hashlib.sha256()
    for chunk in files.chunks(path):
        state.update(chunk)
    return state.hexdigest()


def describe_os_error(error: OSError) -> str:
    """Return, in one line, why a file could not be read or written."""
    if error.errno:
        return os.strerror(error.errno)
    first_line = str(error).partition("\n")[0]
    return first_line.rstrip(".")


def is_access_denied(message: str) -> bool:
    """Tell whether an error message from PyArrow says that a store refused the credentials."""
    return any(code in message for code in _ACCESS_DENIED_CODES)
