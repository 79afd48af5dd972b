"""The interface that disks and remote stores have in common."""

from contextlib import suppress
from typing import Literal, Protocol, TypeAlias

import pyarrow as pa

from mrtool.atomic import StagedPath

PathKind: TypeAlias = Literal["file", "folder"] | None
"""What is at a path. None means that nothing is."""


class StagedFile(Protocol):
    """An open file that appears at its path only when it is committed."""

    file: pa.NativeFile

    def commit(self) -> None:
        """Close the file, and let it replace any other at its path."""

    def discard(self) -> None:
        """Leave no trace of the file, unless it has been committed."""


class Storage(Protocol):
    """One place that holds files. `FileSystem` states what each method does."""

    def open(self, path: str, /) -> pa.NativeFile: ...

    def load(self, path: str, /) -> pa.NativeFile: ...

    def create(self, path: str, /) -> pa.NativeFile: ...

    def stage(self, path: str, /) -> StagedFile: ...

    def rename(self, path: str, new_path: str, /) -> None: ...

    def delete(self, path: str, /) -> None: ...

    def kind(self, path: str, /) -> PathKind: ...

    def names(self, folder: str, /) -> list[str]: ...

    def make_folder(self, folder: str, /) -> None: ...

    def delete_folder(self, folder: str, /) -> None: ...


class RenamedOnCommit:
    """A `StagedFile` that is written under a temporary name in the same folder."""

    def __init__(self, storage: Storage, path: str) -> None:
        self._staged = StagedPath(path, rename=storage.rename, remove=storage.delete)
        self.file = storage.create(self._staged.path)

    def commit(self) -> None:
        self.file.close()
        self._staged.commit()

    def discard(self) -> None:
        with suppress(OSError):
            self.file.close()
        self._staged.discard()
