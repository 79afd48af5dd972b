"""`mrtool recommend`."""

from typing import Any

from mrtool.cli.command import INPUTS, Argument, command
from mrtool.cli.product import Product
from mrtool.cli.startup import call
from mrtool.options.output import SUGGESTIONS, OutputOptions
from mrtool.options.read import ReadOptions
from mrtool.options.recommend import RecommendOptions
from mrtool.options.run import RunOptions, TerminalOptions


@command(
    OutputOptions.options_for(SUGGESTIONS),
    RecommendOptions.options(),
    ReadOptions.options(),
    RunOptions.options(),
    TerminalOptions.options(),
    arguments=[
        Argument(
            "rules", "RULES", "Past orders to learn from, or a file of rules that mine wrote."
        ),
        INPUTS._replace(metavar="BASKETS", is_required=False),
    ],
)
def recommend(rules: str, inputs: list[str] | None = None, **options: Any) -> None:
    """Suggest items for each basket, each with the rule behind it.

    \b
    Examples:
      mrtool recommend orders.csv open-orders.csv --top 3
      mrtool recommend orders.csv --per-item -o bought-together.csv
      mrtool recommend orders.csv --backtest
    """
    call("recommend", [rules, inputs or None], options, Product.DOCUMENT)
