"""`mrtool recommend`."""

from typing import Annotated, Any

from typer import Argument, Option

from mrtool.cli import options
from mrtool.cli.groups import arguments_of, with_options
from mrtool.cli.results import results_of
from mrtool.cli.startup import started


@with_options(results_of("recommend"), options.READING, options.RUNNING)
def recommend(
    rules: Annotated[str, Argument(metavar="RULES", help="A file of rules that mine wrote.")],
    inputs: Annotated[list[str], Argument(metavar="BASKETS", help=options.INPUT_HELP)],
    top: Annotated[int, Option(metavar="N", help="Most suggestions for a basket.")] = 5,
    sort: Annotated[
        str, Option(metavar="MEASURE", help="What makes one rule better than another.")
    ] = "confidence",
    taxonomy: Annotated[
        str | None, Option(metavar="FILE", help="The taxonomy that the rules were mined with.")
    ] = None,
    **shared: Any,
) -> None:
    """Suggest items for each basket, each with the rule behind it.

    \b
    Examples:
      mrtool mine orders.csv -o rules.csv
      mrtool recommend rules.csv open-orders.csv --top 3
    """
    arguments = arguments_of(locals())
    with started(arguments) as api:
        api.recommend(arguments.pop("rules"), arguments.pop("inputs"), **arguments)
