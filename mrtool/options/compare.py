"""The options of `compare`."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from mrtool.errors import UsageError
from mrtool.options.declare import OptionGroup, ValueType, option
from mrtool.options.values import (
    SWITCH,
    join_choices,
    parse_share,
    path_or_object,
    text,
    texts,
    whole_number,
)

TIME_PARTS = ("year", "quarter", "month", "week", "day", "weekday", "hour")


@dataclass(frozen=True)
class CompareOptions(OptionGroup):
    by: str | None = option(
        text("COLUMN"),
        "Divide one input into segments by this column. After a column of times, add "
        f"{join_choices(':' + part for part in TIME_PARTS)}.",
    )
    baseline: str | None = option(
        text("VALUE"), "The segment to compare the others with. Default: each against the rest."
    )
    segment: tuple[str, ...] = option(
        texts("VALUE"), "Ask only about this segment. Repeatable.", default=()
    )
    rules_file: Any = option(
        path_or_object("FILE"), "Compare these rules, which mine wrote, and seek no others."
    )
    fail_on_change: bool = option(
        SWITCH, "Exit with status 3 if anything differs by more than chance.", default=False
    )
    significant: Fraction = option(
        ValueType("LEVEL", parse_share),
        "The highest chance of reporting anything where nothing differs. Default: 5%.",
        default=Fraction(1, 20),
    )
    ignore_customers: bool = option(
        SWITCH,
        "Count every basket as separate evidence, even if one customer bought many.",
        default=False,
    )
    top: int | None = option(whole_number(1), "Give only the N strongest differences.")

    def check(self) -> None:
        if self.by is None and (self.baseline is not None or self.segment):
            flag = "--segment" if self.segment else "--baseline"
            raise UsageError(f"{flag} names a value of a column; add --by COLUMN")
        if not 0 < self.significant < 1:
            raise UsageError("--significant must be between 0 and 1; write it like 0.01 or 1%")
