"""`mrtool mine`."""

from typing import Annotated, Any

from typer import Option

from mrtool.cli import options
from mrtool.cli.asking import CHOOSING, LENGTHS, MEASURING, THRESHOLDS
from mrtool.cli.groups import arguments_of, with_options
from mrtool.cli.results import results_of
from mrtool.cli.startup import started


@with_options(
    results_of("mine"), THRESHOLDS, CHOOSING, LENGTHS, MEASURING, options.READING, options.RUNNING
)
def mine(
    inputs: options.Inputs,
    target: Annotated[
        str, Option(metavar="NAME", help="rules, itemsets, closed, maximal or generators.")
    ] = "rules",
    top: Annotated[int | None, Option(metavar="N", help="Give only the N best.")] = None,
    taxonomy: Annotated[
        str | None,
        Option(metavar="FILE", help="Rows of an item and its parent, for rules across levels."),
    ] = None,
    estimate: Annotated[
        bool, Option("--estimate", metavar=" ", help="Only say how much each support would give.")
    ] = False,
    algorithm: Annotated[
        str, Option(metavar="NAME", help="hybrid, mrapriori or apriori. All find the same.")
    ] = "hybrid",
    trace: Annotated[
        bool, Option("--trace", metavar=" ", help="Show mrapriori's spaces at each level.")
    ] = False,
    **shared: Any,
) -> None:
    """Find association rules or frequent itemsets.

    A terminal gets the best screenful. A file or a pipe gets every result.

    \b
    Examples:
      mrtool mine orders.csv
      mrtool mine orders.csv --antecedent '*coffee*' --non-redundant --top 20
      mrtool mine baskets.csv --support 1% --confidence 60% -o rules.csv
      mrtool mine retail.dat.gz --min-count 50 --target closed -o sets.parquet
    """
    arguments = arguments_of(locals())
    with started(arguments, "text" if estimate else "results") as api:
        run = api.estimate if arguments.pop("estimate") else api.mine
        run(arguments.pop("inputs"), **arguments)
