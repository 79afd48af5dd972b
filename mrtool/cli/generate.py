"""`mrtool generate`."""

from typing import Any

from mrtool.cli.command import command
from mrtool.cli.product import Product
from mrtool.cli.startup import call
from mrtool.options.generate import GenerateOptions
from mrtool.options.output import OutputOptions
from mrtool.options.run import RunOptions, TerminalOptions

_OUTPUT = OutputOptions.path_option(
    "PATH", "Items are separated by spaces, unless it ends in .csv or .tsv. Default: stdout."
)


@command(
    [_OUTPUT],
    GenerateOptions.options(),
    RunOptions.options("workers", "memory", "scratch", "events"),
    TerminalOptions.options(),
)
def generate(**options: Any) -> None:
    """Make synthetic baskets, by Agrawal and Srikant's method.

    Each basket is filled with patterns that are drawn by weight and lose some items at random.

    \b
    Example:
      mrtool generate --baskets 200000 --basket-length 50 --pattern-length 6 -o t50.dat
    """
    call("generate", [], options, Product.BASKETS)
