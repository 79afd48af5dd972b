"""A prepared dataset: baskets (transactions) in input order, with their items' names and counts.

This is the horizontal layout, which the thesis calls line space. Item ids follow first appearance
and never depend on counts, so adding parts to a dataset leaves its ids as they are.
"""

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mrtool.dataset.input_layout import InputLayout
from mrtool.dataset.items import Names
from mrtool.dataset.parts import BasketPart
from mrtool.jit import Longs

if TYPE_CHECKING:  # a run on plain baskets never imports the code for tables
    from mrtool.dataset.table import Table

MAX_BASKETS = 2**31 - 1


@dataclass(frozen=True)
class Dataset:
    """A dataset keeps its baskets on disk, in parts, and their totals in memory.

    Item i is called `names[i]`, and is in `counts[i]` baskets. `lengths[n]` baskets have n items.
    """

    parts: list[BasketPart]
    names: Names
    counts: Longs
    lengths: Counter[int]
    input_layout: InputLayout = InputLayout()  # noqa: RUF009
    table: "Table | None" = None
    """If the input was a table, these are the rows that the baskets were made from."""
    identities: Names | None = None
    """These tell the items apart where two may share a name, as they may in SPMF input."""

    @property
    def has_ids(self) -> bool:
        """Tell whether the baskets have ids of their own, such as order numbers."""
        return bool(self.input_layout.id_columns)

    @property
    def baskets(self) -> int:
        """Return the number of baskets, empty ones included."""
        return self.lengths.total()
