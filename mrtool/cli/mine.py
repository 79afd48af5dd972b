"""`mrtool mine`."""

from typing import Any

from mrtool.cli.command import INPUTS, command
from mrtool.cli.product import Product
from mrtool.cli.startup import call
from mrtool.options.declare import Option
from mrtool.options.output import RESULTS, OutputOptions
from mrtool.options.query import QueryOptions
from mrtool.options.read import ReadOptions
from mrtool.options.run import RunOptions, TerminalOptions
from mrtool.options.values import SWITCH

_ESTIMATE = Option("estimate", SWITCH, "Only say about how many results each support would give.")


@command(
    OutputOptions.options_for(RESULTS),
    QueryOptions.options(),
    [_ESTIMATE],
    ReadOptions.options(),
    RunOptions.options(),
    TerminalOptions.options(),
    arguments=[INPUTS],
)
def mine(inputs: list[str], estimate: bool = False, **options: Any) -> None:
    """Find what sells together: findings, association rules or frequent itemsets.

    With no threshold it gives findings: distinct associations that chance does not explain, each
    with its evidence in words. A terminal gets the best screenful. A file or a pipe gets every
    result.

    \b
    Examples:
      mrtool mine orders.csv
      mrtool mine orders.csv --antecedent '*coffee*' -o coffee.xlsx
      mrtool mine orders.csv --target next --within 30d
      mrtool mine baskets.csv --support 1% --confidence 60% -o rules.csv
      mrtool mine retail.dat.gz --min-count 50 --target closed -o sets.parquet
    """
    if estimate:
        call("estimate", [inputs], options, Product.DOCUMENT)
    else:
        call("mine", [inputs], options, Product.RESULTS)
