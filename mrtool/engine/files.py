"""The file system through which tasks reach input, side data and output.

A task never opens a path by itself, so a runner can give it storage that other machines share.
"""

import hashlib
import os
from typing import Protocol

import pyarrow as pa


class FileSystem(Protocol):
    """What a task may do with a path."""

    def open(self, path: str) -> pa.NativeFile:
        """A seekable file, of which only what is read takes memory."""

    def load(self, path: str) -> pa.NativeFile:
        """A whole file, for reading at random. The caller counts all of it against the budget."""

    def create(self, path: str) -> pa.NativeFile:
        """A new file to write."""

    def rename(self, path: str, new_path: str) -> None:
        """Move a file in one step, replacing any other."""

    def delete(self, path: str) -> None:
        """Remove a file."""


class LocalFiles:
    """This machine's disks. Loading maps a file, so all workers share one copy."""

    def open(self, path: str) -> pa.NativeFile:
        return pa.OSFile(os.fsencode(path))

    def load(self, path: str) -> pa.NativeFile:
        return pa.memory_map(os.fsencode(path))

    def create(self, path: str) -> pa.NativeFile:
        return pa.OSFile(os.fsencode(path), "wb")

    def rename(self, path: str, new_path: str) -> None:
        os.replace(path, new_path)

    def delete(self, path: str) -> None:
        os.remove(path)


def digest(path: str, files: FileSystem) -> str:
    """A file's SHA-256."""
    state = hashlib.sha256()
    with files.open(path) as file:
        while chunk := file.read(1 << 18):
            state.update(chunk)
    return state.hexdigest()
