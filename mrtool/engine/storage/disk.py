"""This machine's disks, as a `Storage`."""

import os
import shutil

import pyarrow as pa

from mrtool.engine.storage.base import PathKind, RenamedOnCommit, StagedFile


class DiskStorage:
    """Takes the operating system's paths. Loading maps a file, so all workers share one copy."""

    # Arrow is given paths as bytes, since it refuses a string that is not valid UTF-8.

    def open(self, path: str) -> pa.NativeFile:
        return pa.OSFile(os.fsencode(path))

    def load(self, path: str) -> pa.NativeFile:
        return pa.memory_map(os.fsencode(path))

    def create(self, path: str) -> pa.NativeFile:
        return pa.OSFile(os.fsencode(path), "wb")

    def stage(self, path: str) -> StagedFile:
        return RenamedOnCommit(self, path)

    def rename(self, path: str, new_path: str) -> None:
        os.replace(path, new_path)

    def delete(self, path: str) -> None:
        os.remove(path)

    def kind(self, path: str) -> PathKind:
        if os.path.isdir(path):
            return "folder"
        return "file" if os.path.exists(path) else None

    def names(self, folder: str) -> list[str]:
        return os.listdir(folder)

    def make_folder(self, folder: str) -> None:
        os.makedirs(folder, exist_ok=True)

    def delete_folder(self, folder: str) -> None:
        shutil.rmtree(folder)
