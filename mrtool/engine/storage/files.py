"""The file system through which tasks reach input, side data and output.

A task never opens a path by itself, so the same task runs on this machine's disks and on storage
that a cluster shares.
"""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, Protocol, TypeAlias

import pyarrow as pa

from mrtool.engine.storage.locations import is_remote, local_path, parts_of

if TYPE_CHECKING:
    from mrtool.engine.storage.remote import RemoteStorage

Kind: TypeAlias = Literal["file", "folder"] | None
_CHUNK_BYTES = 1 << 18


class Draft(Protocol):
    """A file that takes its name only when it is whole."""

    file: pa.NativeFile

    def publish(self) -> None:
        """Close it, and replace any file of its name."""

    def abandon(self) -> None:
        """Leave no trace of it."""


class _Disk:
    """This machine's disks. Loading maps a file, so all workers share one copy."""

    def open(self, path: str) -> pa.NativeFile:
        return pa.OSFile(os.fsencode(path))

    def load(self, path: str) -> pa.NativeFile:
        return pa.memory_map(os.fsencode(path))

    def create(self, path: str) -> pa.NativeFile:
        return pa.OSFile(os.fsencode(path), "wb")

    def draft(self, path: str) -> Draft:
        return RenamedDraft(self, path)

    def rename(self, path: str, new_path: str) -> None:
        os.replace(path, new_path)

    def delete(self, path: str) -> None:
        os.remove(path)

    def kind(self, path: str) -> Kind:
        return "folder" if os.path.isdir(path) else "file" if os.path.exists(path) else None

    def names(self, folder: str) -> list[str]:
        return os.listdir(folder)

    def make_folder(self, folder: str) -> None:
        os.makedirs(folder, exist_ok=True)

    def delete_folder(self, folder: str) -> None:
        shutil.rmtree(folder)


class RenamedDraft:
    """A draft under another name in the same folder."""

    def __init__(self, storage: "_Disk | RemoteStorage", path: str) -> None:
        self._storage, self._path = storage, path
        self._partial = _partial_name(path)
        self.file = storage.create(self._partial)

    def publish(self) -> None:
        self.file.close()
        self._storage.rename(self._partial, self._path)

    def abandon(self) -> None:
        with suppress(OSError):
            self.file.close()
        with suppress(OSError):
            self._storage.delete(self._partial)


@dataclass(frozen=True)
class FileSystem:
    """Paths and URIs alike. `s3` has options for PyArrow that replace the environment's."""

    s3: tuple[tuple[str, str], ...] = field(default=(), repr=False)

    def open(self, path: str) -> pa.NativeFile:
        """A seekable file, of which only what is read takes memory."""
        return self._storage(path).open(local_path(path))

    def load(self, path: str) -> pa.NativeFile:
        """A whole file, for reading at random. The caller counts all of it against the budget."""
        return self._storage(path).load(local_path(path))

    def create(self, path: str) -> pa.NativeFile:
        """A new file to write."""
        return self._storage(path).create(local_path(path))

    def draft(self, path: str) -> Draft:
        return self._storage(path).draft(local_path(path))

    @contextmanager
    def whole(self, path: str) -> Iterator[pa.NativeFile]:
        """A file that appears if the block ends well, and otherwise does not."""
        draft = self.draft(path)
        try:
            yield draft.file
            draft.publish()
        except BaseException:
            draft.abandon()
            raise

    def delete(self, path: str) -> None:
        """Remove a file."""
        self._storage(path).delete(local_path(path))

    def delete_all(self, path: str) -> None:
        """Remove a file or a folder, if there is one."""
        if (kind := self.kind(path)) == "folder":
            self._storage(path).delete_folder(local_path(path))
        elif kind:
            self.delete(path)

    def kind(self, path: str) -> Kind:
        """What is there, if anything."""
        return self._storage(path).kind(local_path(path))

    def names(self, folder: str) -> list[str]:
        """What a folder holds, in order."""
        return sorted(self._storage(folder).names(local_path(folder)))

    def make_folder(self, folder: str) -> None:
        """Make sure that files can be created in it."""
        self._storage(folder).make_folder(local_path(folder))

    def try_writing(self, path: str) -> None:
        """Raise what creating it would, and leave nothing."""
        self.create(trial := _partial_name(path)).close()
        self.delete(trial)

    def size(self, path: str) -> int:
        with self.open(path) as file:
            return int(file.size())

    def chunks(self, path: str) -> Iterator[bytes]:
        """A file's bytes, a little at a time."""
        with self.open(path) as file:
            while chunk := file.read(_CHUNK_BYTES):
                yield chunk

    def copy(self, path: str, new_path: str) -> None:
        with self.whole(new_path) as copy:
            copy.writelines(self.chunks(path))

    def _storage(self, path: str) -> "_Disk | RemoteStorage":
        if not is_remote(path):
            return _Disk()
        from mrtool.engine.storage.remote import store_at

        return store_at(*parts_of(path)[:2], self.s3)


def _partial_name(path: str) -> str:
    return f"{path}.{os.urandom(4).hex()}.partial"


def digest(path: str, files: FileSystem) -> str:
    """A file's SHA-256."""
    state = hashlib.sha256()
    for chunk in files.chunks(path):
        state.update(chunk)
    return state.hexdigest()


def cause_of(error: OSError) -> str:
    """Why a file could not be read or written, in one line."""
    return os.strerror(error.errno) if error.errno else str(error).partition("\n")[0].rstrip(".")


def is_denial(message: str) -> bool:
    """Whether a store has refused the keys, in the words that PyArrow passes on."""
    return any(
        word in message for word in ("ACCESS_DENIED", "SIGNATURE_DOES", "INVALID_ACCESS_KEY")
    )
