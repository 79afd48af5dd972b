"""The read plan, which says how an input was read: its layout, and each column's role and type.

Sniffing makes it from a sample, and the readers follow it. Datasets and models store it, so that a
later file is read as the first was.
"""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from typing import Any

from mrtool.dataset.baskets import KEPT_COLUMN_PREFIX
from mrtool.dataset.typed_json import parse
from mrtool.errors import UsageError
from mrtool.options.read import LAYOUTS, ReadOptions


class Kind(StrEnum):
    """What a column's cells are."""

    TEXT = "text"
    NUMBER = "number"
    TIME = "time"
    """A date, with or without a time of day. Its value is in seconds since 1970."""
    CLOCK = "clock"
    """A time of day alone. Its value is in seconds since midnight."""
    FLAG = "flag"
    """A boolean of a typed format."""
    LIST = "list"
    """A list of a typed format."""


@dataclass(frozen=True)
class ColumnType:
    """A column's kind, and how its values are spelt where they are text."""

    kind: Kind = Kind.TEXT
    decimal: str = "point"
    """The decimal mark of numbers: point or comma."""
    date_order: str = ""
    """It is dmy or mdy, or empty if no date needed it."""
    separator: str = ""
    """What separates the answers in a table's multi-select cells."""
    has_words: bool = False
    """Whether words such as `Less than 1 year` stand among the numbers, as values of their own."""
    keeps_na: bool = False
    """Whether NA is a value, as it is among codes such as EU."""
    knows_decimal: bool = False
    """Whether a cell or the user has settled `decimal`. Only then does a later file inherit it."""


@dataclass(frozen=True)
class ReadPlan:
    """A plan is plain data. Its columns are named as in the first file that has names."""

    layout: str = "baskets"
    """This is one of the values of --layout."""
    id_columns: tuple[str, ...] = ()
    """Together these identify a basket or a row."""
    item_columns: tuple[str, ...] = ()
    """These hold the items, or a table's attributes."""
    other_columns: tuple[str, ...] = ()
    """These are all the rest. Some of them have one of the roles below."""

    name_column: str | None = None
    """It has the name to show for the code in the item column."""
    quantity_column: str | None = None
    price_column: str | None = None
    value_column: str | None = None
    weight_column: str | None = None
    customer_column: str | None = None
    time_columns: tuple[str, ...] = ()
    """A column of dates, and then any separate column of the time of day."""
    day_column: str | None = None
    """A timestamp among the id columns that counts by its day, being given as `COLUMN:day`."""
    scope_columns: tuple[str, ...] = ()
    """Columns such as the date and the shop, with each value of which the ids might start again."""
    kept_columns: tuple[str, ...] = ()
    """Other columns that are constant within each basket, and that a dataset keeps."""

    item_separator: str = ""
    """What separates the items in a cell. It is empty if a cell is one item."""
    is_ragged: bool = False
    """Whether rows may end early, or go on past the last column."""
    padding: str = ""
    """A word such as NA that fills up short rows, and is no item."""
    bins: int | None = None
    """A table's numeric columns were discretized into this many intervals, at most."""

    types: Mapping[str, ColumnType] = field(default_factory=dict)
    """The types of the columns that were read as more than names."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """The options that the user gave, and that a later file needs too, by their keywords."""

    def type_of(self, column: str) -> ColumnType:
        return self.types.get(column) or ColumnType()

    @property
    def unread_columns(self) -> list[str]:
        """The columns that a model has learnt from, but that none of its rules needs."""
        if self.layout != "table":
            return []
        others = (name for name in self.other_columns if name != self.weight_column)
        return [name for name in others if name in self.types]

    def without_varying(self, varying: Collection[str]) -> "ReadPlan":
        """Return the plan without the kept columns whose details are among some that vary."""
        kept = (name for name in self.kept_columns if KEPT_COLUMN_PREFIX + name not in varying)
        return replace(self, kept_columns=tuple(kept))

    def to_json(self) -> dict[str, Any]:
        """Describe the plan for a dataset's manifest or a model's file."""
        return asdict(self)

    @classmethod
    def from_json(cls, described: Any) -> "ReadPlan":
        """Return the plan in some parsed JSON, or raise ValueError if anything in it is wrong."""
        try:
            plan: ReadPlan = parse(cls, described)
            ReadOptions.from_options(bins=plan.bins)
            # The user's `none` is kept as an empty separator, which is not an option's value.
            unsplit = {"item_separator": "none"} if plan.options.get("item_separator") == "" else {}
            options = ReadOptions.from_options(**{**plan.options, **unsplit})
        except (UsageError, TypeError, AttributeError) as error:
            raise ValueError(f"the read plan is wrong: {error}") from error
        spellings = [*plan.types.values(), ColumnType(separator=plan.item_separator)]
        if plan.layout not in LAYOUTS or not all(map(_is_known_spelling, spellings)):
            raise ValueError("the read plan has an unknown layout or spelling")
        return replace(plan, options={name: getattr(options, name) for name in plan.options})


def words_column(column: str) -> str:
    """Return the name of the table's column that holds the words among a column's numbers."""
    return f"{column} (words)"


def _is_known_spelling(column: ColumnType) -> bool:
    return (
        column.decimal in ("point", "comma")
        and column.date_order in ("", "dmy", "mdy")
        and len(column.separator.encode()) <= 1
    )
