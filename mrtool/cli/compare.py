"""`mrtool compare`."""

from typing import Any

from mrtool.cli.command import INPUTS, command
from mrtool.cli.product import Product
from mrtool.cli.startup import call
from mrtool.errors import UsageError
from mrtool.options.compare import CompareOptions
from mrtool.options.output import COMPARISON, OutputOptions
from mrtool.options.read import ReadOptions
from mrtool.options.run import RunOptions, TerminalOptions


@command(
    OutputOptions.options_for(COMPARISON),
    CompareOptions.options(),
    ReadOptions.options(),
    RunOptions.options(),
    TerminalOptions.options(),
    arguments=[INPUTS],
)
def compare(inputs: list[str], **options: Any) -> None:
    """Find what differs between two inputs, or between the segments of one.

    Give OLD and NEW, or any inputs and --by. It reports the items and rules that differ by more
    than chance and the sizes of the baskets explain, strongest first, and each family only once.

    \b
    Examples:
      mrtool compare may.csv june.csv
      mrtool compare orders.csv --by country --segment Germany
      mrtool compare orders.csv --by date:month --baseline 2024-05 -o months.html
      mrtool compare may.csv june.csv --rules-file rules.csv --fail-on-change
    """
    if "by" not in options and len(inputs) > 2:
        raise UsageError(
            f"there are {len(inputs)} inputs; give two, which may be folders, or add --by COLUMN"
        )
    call("compare", [inputs] if "by" in options else inputs, options, Product.DOCUMENT)
