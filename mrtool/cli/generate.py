"""`mrtool generate`."""

from typing import Annotated

from typer import Option

from mrtool.cli import options
from mrtool.cli.startup import started


def generate(
    baskets: Annotated[int, Option(metavar="N", help="Number of baskets (Tn).")] = 100_000,
    basket_length: Annotated[
        float, Option(metavar="MEAN", help="Mean items in a basket (Ts).")
    ] = 10,
    items: Annotated[int, Option(metavar="N", help="Number of items (N).")] = 1000,
    patterns: Annotated[
        int, Option(metavar="N", help="Number of patterns that baskets are made of (L).")
    ] = 2000,
    pattern_length: Annotated[
        float, Option(metavar="MEAN", help="Mean items in a pattern (P).")
    ] = 4,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same file.")] = 0,
    output: Annotated[
        str,
        Option(
            "--output",
            "-o",
            metavar="PATH",
            help="Items are separated by spaces, unless it ends in .csv or .tsv. Default: stdout.",
            show_default=False,
        ),
    ] = "-",
    workers: options.Workers = None,
    memory: options.Memory = None,
    scratch: options.Scratch = None,
    tui: options.Tui = False,
    events: options.Events = None,
    quiet: options.Quiet = False,
) -> None:
    """Make synthetic baskets, by Agrawal and Srikant's method.

    Each basket is filled with patterns that are drawn by weight and lose some items at random.

    \b
    Example:
      mrtool generate --baskets 200000 --basket-length 50 --pattern-length 6 -o t50.dat
    """
    arguments = dict(locals())
    with started(arguments) as api:
        api.generate(**arguments)
