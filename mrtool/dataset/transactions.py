"""A prepared dataset: baskets (transactions) in input order, with their items' names and counts.

This is the horizontal layout, which the thesis calls line space. Item ids follow first appearance
and never depend on counts, so adding parts to a dataset leaves its ids as they are.
"""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa

from mrtool.dataset.baskets import (
    CUSTOMER_COLUMN,
    DETAIL_TYPES,
    KEPT_COLUMN_PREFIX,
    TIME_COLUMN,
    VALUES_COLUMN,
)
from mrtool.dataset.items import Names
from mrtool.dataset.parts import BasketPart
from mrtool.dataset.plan import Kind, ReadPlan
from mrtool.jit import Longs

if TYPE_CHECKING:  # a run on plain baskets never imports the code for tables
    from mrtool.dataset.table import Table

MAX_BASKETS = 2**31 - 1


class Descriptions(NamedTuple):
    """Row r says that `lines[r]` order lines call the item `codes[r]` by the name `names[r]`."""

    codes: Names
    names: Names
    lines: Longs


@dataclass(frozen=True)
class Dataset:
    """A dataset keeps its baskets on disk, in parts, and their totals in memory.

    Item i is called `names[i]`, and is in `counts[i]` baskets. `lengths[n]` baskets have n items.
    A row with a weight counts as that many baskets.
    """

    parts: list[BasketPart]
    names: Names
    counts: Longs
    lengths: Counter[int]
    plan: ReadPlan = field(default_factory=ReadPlan)
    table: "Table | None" = None
    """If the input was a table, these are the rows that the baskets were made from."""
    identities: Names | None = None
    """If `names` are only for showing, these are what the items were counted by, such as codes."""
    descriptions: Descriptions | None = None
    """The names that the input gave to the codes. A later file may change which is commonest."""
    has_distinct_ids: bool = False
    """This is set if reading has shown that no two baskets share an id. It is not stored."""

    @property
    def has_ids(self) -> bool:
        """Tell whether the baskets have ids of their own, such as order numbers."""
        return bool(self.plan.id_columns)

    @property
    def baskets(self) -> int:
        """Return the number of baskets, empty ones included."""
        return self.lengths.total()

    @property
    def detail_names(self) -> list[str]:
        """Return the details that the input had, by their names in a batch."""
        plan = self.plan
        is_present = {
            VALUES_COLUMN: plan.value_column or plan.price_column,
            TIME_COLUMN: plan.time_columns,
            CUSTOMER_COLUMN: plan.customer_column,
        }
        kept = [KEPT_COLUMN_PREFIX + name for name in plan.kept_columns]
        return [name for name, column in is_present.items() if column] + kept

    def with_details(self, *names: str) -> "Dataset":
        """Return the dataset with parts that also give some details, by their names in a batch.

        A name that is not one of the details, such as a column that is not kept, is a KeyError.
        """
        types = dict(DETAIL_TYPES)
        for name in self.plan.kept_columns:
            kind = self.plan.type_of(name).kind
            is_number = kind in (Kind.NUMBER, Kind.TIME, Kind.CLOCK)
            types[KEPT_COLUMN_PREFIX + name] = pa.float64() if is_number else pa.large_string()
        fields = tuple(pa.field(name, types[name]) for name in names)
        return replace(self, parts=[replace(part, shown_details=fields) for part in self.parts])
