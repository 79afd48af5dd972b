"""The commands as Python functions. Options keep their command-line names."""

from mrtool.api.datasets import generate, init
from mrtool.api.mining import estimate, mine
from mrtool.api.recommending import recommend
from mrtool.api.result import Result
from mrtool.mining.levelwise.intersection import intersect

__all__ = ["Result", "estimate", "generate", "init", "intersect", "mine", "recommend"]
