"""The options of `recommend`."""

from dataclasses import dataclass

from mrtool.options.declare import OptionGroup, option
from mrtool.options.values import MEASURE, path, whole_number


@dataclass(frozen=True)
class RecommendOptions(OptionGroup):
    top: int = option(whole_number(1), "The most suggestions for a basket.", default=5)
    sort: str = option(
        MEASURE, "The measure that makes one rule better than another.", default="confidence"
    )
    taxonomy: str | None = option(path("FILE"), "The taxonomy that the rules were mined with.")
