"""The outcome of reading some input, before its pieces are joined."""

from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias

from mrtool.dataset.transactions import Dataset
from mrtool.readers.ambiguity import Choices

if TYPE_CHECKING:
    from mrtool.dataset.table import Table

Piece: TypeAlias = "Dataset | Table"
"""What some input is read into: baskets, or a table that has not been turned into items."""


@dataclass
class Reading:
    """What some input holds, and how it was read."""

    pieces: list[Piece] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """These are phrases for the user, such as `comma-separated`."""
    left_out: Counter[str] = field(default_factory=Counter)
    """How many rows were left out, for each `Omission`."""
    choices_if_ids_repeat: Choices | None = None
    """What to ask the user if several rows turn out to have the same id."""
    stored_datasets: int = 0
    """How many of the pieces are prepared datasets."""
