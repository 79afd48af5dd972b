"""The options of `recommend`."""

from dataclasses import dataclass

from mrtool.errors import UsageError
from mrtool.options.declare import OptionGroup, option
from mrtool.options.values import MEASURE, SWITCH, path, whole_number


@dataclass(frozen=True)
class RecommendOptions(OptionGroup):
    top: int = option(whole_number(1), "The most suggestions for a basket.", default=5)
    per_item: bool = option(
        SWITCH, "List what is bought together with each item, in place of BASKETS.", default=False
    )
    backtest: bool = option(
        SWITCH,
        "Hide an item of each basket, and report how often it is suggested. With no BASKETS, "
        "try the last fifth of the orders.",
        default=False,
    )
    sort: str | None = option(
        MEASURE,
        "Rank an item by its best rule under this measure. Default: by the sum of its rules' "
        "weights if they have any, or else by confidence.",
    )
    taxonomy: str | None = option(path("FILE"), "The taxonomy that the rules were mined with.")

    def check(self) -> None:
        if self.per_item and self.backtest:
            raise UsageError("--per-item and --backtest give different things; choose one")
