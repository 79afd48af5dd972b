"""Side data: arrays that every task of a job may read."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from mrtool.engine.arrays import unpack
from mrtool.engine.job import Task
from mrtool.engine.parts import Part


@dataclass(frozen=True)
class SideData:
    """A small handle to named arrays, made by `Runner.share`, for a job to carry."""

    part: Part

    def load(self, task: Task) -> dict[str, NDArray[Any]]:
        """The arrays, read-only."""
        return unpack(task.load(self.part)[0])
