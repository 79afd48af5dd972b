"""What the readers of all formats of results give."""

from collections.abc import Callable
from typing import Any, NamedTuple

REMEDY = "save rules with mrtool mine -o rules.csv"


class RecordChunk(NamedTuple):
    """A column is a list, or an Arrow array. What is no record at all has no columns."""

    columns: dict[str, Any]
    size: int
    place: Callable[[int], str]
    """Where a record is, such as "rules.csv, line 7"."""
