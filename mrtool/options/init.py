"""The options of `init`."""

from dataclasses import dataclass

from mrtool.options.declare import OptionGroup, option
from mrtool.options.values import SWITCH


@dataclass(frozen=True)
class InitOptions(OptionGroup):
    append: bool = option(SWITCH, "Add to the dataset, and do not replace it.", default=False)
