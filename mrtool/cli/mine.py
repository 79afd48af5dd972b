"""`mrtool mine`."""

from typing import Annotated, Any

from typer import Option

from mrtool.cli import options
from mrtool.cli.groups import arguments_of, with_options
from mrtool.cli.startup import started


@with_options(options.READING, options.RUNNING)
def mine(
    inputs: options.Inputs,
    support: Annotated[
        str | None,
        Option("--support", metavar="SHARE", help="Least share of baskets, such as 0.01 or 1%."),
    ] = None,
    min_count: Annotated[
        int | None, Option(metavar="N", help="Least number of baskets, in place of --support.")
    ] = None,
    confidence: Annotated[str, Option(metavar="SHARE", help="Least confidence of a rule.")] = "50%",
    target: Annotated[str, Option(metavar="rules|itemsets", help="What to find.")] = "rules",
    algorithm: Annotated[
        str, Option(metavar="NAME", help="hybrid, mrapriori or apriori. All find the same.")
    ] = "hybrid",
    trace: Annotated[
        bool, Option("--trace", metavar=" ", help="Show mrapriori's spaces at each level.")
    ] = False,
    max_length: Annotated[
        int | None, Option(metavar="N", help="Most items in an itemset, or in a whole rule.")
    ] = None,
    max_consequent: Annotated[
        int | None, Option(metavar="N", help="Most items on the right of a rule.")
    ] = None,
    top: Annotated[int | None, Option(metavar="N", help="Give only the N best.")] = None,
    sort: Annotated[
        str | None,
        Option(metavar="MEASURE", help="Best first, by lift, confidence, support or count."),
    ] = None,
    max_results: Annotated[
        int, Option(metavar="N", help="Stop with an error if there are more.")
    ] = 500_000_000,
    output: Annotated[
        str,
        Option(
            "--output",
            "-o",
            metavar="PATH",
            help="The suffix picks the format. Default: stdout.",
            show_default=False,
        ),
    ] = "-",
    format: Annotated[
        str | None,
        Option(
            "--format",
            metavar="NAME",
            help="table, csv, tsv, jsonl, json, parquet or fimi. "
            "Default: table on a terminal, tsv in a pipe.",
        ),
    ] = None,
    **shared: Any,
) -> None:
    """Find association rules or frequent itemsets.

    A terminal gets the best screenful. A file or a pipe gets every result.

    \b
    Examples:
      mrtool mine baskets.csv --support 1% --confidence 60%
      mrtool mine baskets.csv --support 1% --top 20 --sort confidence
      mrtool mine retail.dat.gz --min-count 50 --target itemsets -o sets.parquet
    """
    arguments = arguments_of(locals())
    with started(arguments) as api:
        api.mine(arguments.pop("inputs"), **arguments)
