"""Arrays that every task of a job may read, like a broadcast variable in Spark."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from mrtool.engine.arrays import unpack
from mrtool.engine.parts import Part
from mrtool.engine.task import Task


@dataclass(frozen=True)
class SideData:
    """A small handle to named arrays, made by `Runner.share`, for a job to carry."""

    part: Part

    def load(self, task: Task) -> dict[str, NDArray[Any]]:
        """Return the arrays by name. They are read-only."""
        return unpack(task.load(self.part)[0])
