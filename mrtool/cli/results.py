"""The options that say where results go."""

from typing import Annotated

from typer import Option

from mrtool.cli.groups import Group

_Output = Annotated[
    str,
    Option(
        "--output",
        "-o",
        metavar="PATH",
        help="The suffix picks the format. Default: stdout.",
        show_default=False,
    ),
]
_Format = Annotated[
    str | None,
    Option(
        "--format",
        metavar="NAME",
        help="table, csv, tsv, jsonl or json; for rules and predictions parquet; for mine fimi; "
        "for mine, evaluate and simulate html. Default: table on a terminal, tsv in a pipe.",
    ),
]
RESULTS: Group = {"output": (_Output, "-"), "format": (_Format, None)}
