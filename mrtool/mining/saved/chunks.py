"""The chunk of records that the reader of every format of results yields."""

from collections.abc import Callable
from typing import Any, NamedTuple

REMEDY = "save rules with mrtool mine -o rules.csv"


class RecordChunk(NamedTuple):
    """Some records as columns, each a list or an Arrow array whose values are not yet checked.

    Text that is no record at all gives a chunk with no columns. A header gives one of size 0, so
    that its columns are checked even if no record follows.
    """

    columns: dict[str, Any]
    size: int
    locate: Callable[[int], str]
    """Returns where the record at a position is, such as "rules.csv, line 7"."""
