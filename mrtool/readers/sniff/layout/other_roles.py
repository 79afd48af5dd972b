"""The roles of the columns that hold neither ids nor items, such as the quantity and the time."""

from dataclasses import replace
from typing import Any

from mrtool.dataset.plan import ReadPlan
from mrtool.readers.sniff import words
from mrtool.readers.sniff.sample import ColumnSample


def add_other_roles(plan: ReadPlan, sample: ColumnSample) -> ReadPlan:
    """Return the plan with the roles that the user gave, and those that the header makes plain."""
    roles: dict[str, Any] = dict(sample.given_roles)
    if time_column := roles.pop("time_column", None):
        roles["time_columns"] = (time_column,)
    if plan.layout == "long":
        free = [name for name in plan.other_columns if name in sample.unassigned]
        roles.setdefault("quantity_column", next(filter(words.is_units_name, free), None))
        if not sample.given_ids:
            roles["scope_columns"] = tuple(filter(words.is_day_or_shop_name, free))
    return replace(plan, **roles)
