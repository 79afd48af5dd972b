"""The options that say where results go, and the formats that each command writes."""

from typing import Annotated

from typer import Option

from mrtool.cli.groups import Group

_TEXT = ("table", "csv", "tsv", "jsonl", "json")
FORMATS = {
    "mine": (*_TEXT, "parquet", "fimi", "html"),
    "recommend": (*_TEXT, "parquet"),
    "predict": (*_TEXT, "parquet"),
    "show": (*_TEXT, "html"),
    "evaluate": (*_TEXT, "html"),
    "simulate": (*_TEXT, "html"),
    "init": ("table", "json"),
}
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


def results_of(command: str, default: str = "table on a terminal, tsv in a pipe") -> Group:
    *others, last = FORMATS[command]
    text = f"{', '.join(others)} or {last}. Default: {default}."
    format = Annotated[str | None, Option("--format", metavar="NAME", help=text)]
    return {"output": (_Output, "-"), "format": (format, None)}
