"""A folder in scratch, and the settings under which it is used."""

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
    """What an errand has to work with. A runner is one."""

    def __init__(self, settings: Settings, files: FileSystem, folder: str) -> None:
        self.settings, self.files, self._folder = settings, files, folder
        self._paths: list[str] = []

    def new_path(self, name: str) -> str:
        """An unused path in scratch."""
        self._paths.append(f"{self._folder}/{len(self._paths)}-{name}")
        return self._paths[-1]

    def share(self, **arrays: NDArray[Any]) -> SideData:
        """Put arrays where every task can load them."""
        return SideData(write_part(self.files, self.new_path("side.arrow"), pack(**arrays)))


RemoteCall: TypeAlias = Callable[[Workspace], Answer]
"""Picklable work between jobs, which reads many bytes and gives a small answer."""
