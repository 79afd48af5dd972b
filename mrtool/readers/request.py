"""What a command asks of the readers: the user's options, and what an earlier input has settled."""

from dataclasses import dataclass, replace
from typing import Any

from mrtool.dataset.plan import ReadPlan
from mrtool.options.read import ReadOptions

_REMEMBERED_OPTIONS = (
    "rows",
    "returns",
    "drop_item",
    "missing_values",
    "header",
    "sheet",
    "delimiter",
    "item_separator",
    "decimal",
    "date_order",
    "missing_id",
    "ids_per_file",
    "encoding",
    "ignore_case",
    "exclude_column",
)
"""These say how the files are written or what they mean, and the columns' roles do not show it."""
_ROLE_FIELDS = (
    "name_column",
    "quantity_column",
    "price_column",
    "value_column",
    "weight_column",
    "customer_column",
)
ROLE_OPTIONS = (*_ROLE_FIELDS, "time_column")
"""Each of these gives one column a role besides that of an id or of items."""
DAY_SUFFIX = ":day"
"""After a column in --basket-column, this says that only the date of a timestamp counts."""


@dataclass(frozen=True)
class ReadRequest(ReadOptions):
    """The options by which to read, with the fields that only a command can set."""

    label: str | None = None
    """A table's column of classes, which is never numeric or an id. Empty means the last one."""
    keeps_details: bool = False
    """Whether to read each basket's time, customer, values and other columns."""
    seeks_only_values: bool = False
    """Whether the details are only the values, and any other that an option has named."""
    earlier: ReadPlan | None = None
    """The plan of the dataset or model whose columns, and their types, this input must have."""
    inherited: frozenset[str] = frozenset()
    """The options that come from `earlier`. It is no error if one of those does not apply."""

    @classmethod
    def of(cls, options: ReadOptions, **needs: Any) -> "ReadRequest":
        """Return the request for some options. The keywords are this class's own fields."""
        return cls(**ReadOptions.select(vars(options)), **needs)

    def following(self, earlier: ReadPlan) -> "ReadRequest":
        """Return a request to read as an earlier input was read, but for the options given now."""
        settled = dict(earlier.options) | _column_options(earlier)
        inherited = {name: value for name, value in settled.items() if not self.is_set(name)}
        return replace(self, **inherited, earlier=earlier, inherited=frozenset(inherited))

    def without_inherited(self) -> "ReadRequest":
        """Return the request as it was before `following`."""
        defaults = {name: getattr(ReadOptions, name) for name in self.inherited}
        return replace(self, **defaults, inherited=frozenset())

    def is_given(self, name: str) -> bool:
        """Tell whether the user has given an option to this run."""
        return self.is_set(name) and name not in self.inherited

    def remembered(self) -> dict[str, Any]:
        """Return the options that a plan stores."""
        return {name: getattr(self, name) for name in _REMEMBERED_OPTIONS if self.is_set(name)}


def basket_columns(plan: ReadPlan) -> tuple[str, ...]:
    """Return the values of --basket-column that give a plan's ids."""
    return tuple(name + DAY_SUFFIX if name == plan.day_column else name for name in plan.id_columns)


def _column_options(plan: ReadPlan) -> dict[str, Any]:
    """Return the options that give a later file's columns the roles that they have in a plan."""
    options: dict[str, Any] = {name: getattr(plan, name) for name in _ROLE_FIELDS}
    if plan.time_columns:
        options["time_column"] = plan.time_columns[0]
    if plan.layout == "long":
        options |= {"layout": "long", "basket_column": basket_columns(plan)}
    if plan.layout == "table":
        options["layout"] = "table"
    if plan.layout in ("long", "table") and not plan.is_ragged:
        options |= {"item_column": plan.item_columns, "exclude_column": ()}
    return options
