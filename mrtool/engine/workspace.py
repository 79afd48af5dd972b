"""Workspaces, and the remote calls that run in them."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from numpy.typing import NDArray

from mrtool.engine.arrays import pack
from mrtool.engine.parts import write_part
from mrtool.engine.settings import Settings
from mrtool.engine.side_data import SideData
from mrtool.engine.storage.files import FileSystem

Answer = TypeVar("Answer")


class Workspace:
    """A folder in scratch, with the run's settings and file system. Every runner is one."""

    def __init__(self, settings: Settings, files: FileSystem, folder: str) -> None:
        self.settings = settings
        self.files = files
        self._folder = folder
        self._paths: list[str] = []

    def new_path(self, name: str) -> str:
        """Return an unused path in scratch. The same calls give the same names in every run."""
        path = f"{self._folder}/{len(self._paths)}-{name}"
        self._paths.append(path)
        return path

    def share(self, **arrays: NDArray[Any]) -> SideData:
        """Store arrays where every task can load them, and return the handle."""
        return SideData(write_part(self.files, self.new_path("side.arrow"), pack(**arrays)))


RemoteCall: TypeAlias = Callable[[Workspace], Answer]
"""A picklable function that runs between jobs, reads many bytes and returns a small answer.

`Runner.submit` runs it near the data: in the driver on one machine, and on an executor on Spark.
"""
