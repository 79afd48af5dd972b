"""What sniffing finds out: how each file is written, and what its columns are for."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from mrtool.readers.sources import TextSource

if TYPE_CHECKING:
    from mrtool.readers.sniff.roles import ColumnRoles


@dataclass(frozen=True)
class SniffedFile:
    """One file, whose `source` now has its delimiter and the number of lines to skip."""

    source: TextSource
    rows: list[list[str]]
    """The first rows below any title and header. Plain space-separated baskets keep none."""
    names: list[str] | None = None
    """The names of the columns, from a header, from the format, or made up."""
    has_header: bool = False
    shows_delimiter: bool = True
    """It is false if the delimiter is only a default, as for a file with one item on each line."""


class ReadPlan(NamedTuple):
    """How to read some files. Without roles they are plain baskets.

    With roles, every file has names for its columns, and no name twice.
    """

    files: list[SniffedFile]
    roles: "ColumnRoles | None"
