"""Options that several commands share."""

from typing import Annotated, Any

from typer import Argument, Option

from mrtool.cli.groups import Group


def _option(name: str, metavar: str, help: str, panel: str) -> Any:
    return Option(name, metavar=metavar, help=help, rich_help_panel=panel, show_default=False)


def _reading(name: str, metavar: str, help: str) -> Any:
    return _option(name, metavar, help, "Reading the input")


def _running(name: str, metavar: str, help: str) -> Any:
    return _option(name, metavar, help, "Running")


INPUT_HELP = "CSV or other text, JSON, ARFF, Parquet or workbooks; folders; datasets; URIs; or -."
Inputs = Annotated[list[str], Argument(metavar="INPUT", help=INPUT_HELP)]

Layout = Annotated[
    str | None,
    _reading("--layout", "NAME", "baskets, long, table or onehot. Default: from the file."),
]
BasketColumn = Annotated[
    list[str] | None,
    _reading("--basket-column", "COLUMN", "The column of basket ids. Repeatable."),
]
ItemColumn = Annotated[
    list[str] | None, _reading("--item-column", "COLUMN", "The column of items. Repeatable.")
]
ExcludeColumn = Annotated[
    list[str] | None,
    _reading("--exclude-column", "COLUMN", "A column to leave out. Repeatable."),
]
TextColumn = Annotated[
    list[str] | None,
    _reading("--text-column", "COLUMN", "A column whose numbers are names. Repeatable."),
]
Bins = Annotated[
    int | None, _reading("--bins", "N", "Intervals for a table's numeric columns. Default: 4.")
]
Header = Annotated[
    bool | None,
    _reading("--header/--no-header", " ", "Whether a row names the columns. Default: worked out."),
]
Sheet = Annotated[
    str | None, _reading("--sheet", "NAME", "A workbook's sheet, by name or by number.")
]
ItemSeparator = Annotated[
    str | None,
    _reading("--item-separator", "CHAR", "What separates the items within a cell, or none."),
]
DecimalMark = Annotated[
    str | None, _reading("--decimal", "point|comma", "How to read a number such as 1,234.")
]
MissingId = Annotated[
    str | None,
    _reading("--missing-id", "WHAT", "skip, above or keep: for order lines with no id."),
]
IdsPerFile = Annotated[
    bool | None,
    _reading("--ids-per-file/--no-ids-per-file", " ", "Whether each file numbers its own baskets."),
]
Delimiter = Annotated[
    str | None,
    _reading("--delimiter", "CHAR", "A character, or tab or space. Default: from the file."),
]
Encoding = Annotated[
    str | None,
    _reading("--encoding", "NAME", "Default: UTF-8, UTF-16 or Windows-1252, from the file."),
]
IgnoreCase = Annotated[
    bool, _reading("--ignore-case", " ", "Merge names that differ only in letter case.")
]

Workers = Annotated[
    int | None, _running("--workers", "N", "Default: the cores that this process may use.")
]
Memory = Annotated[
    str | None,
    _running("--memory", "SIZE", "Budget for all processes, such as 256M. Default: half of all."),
]
Scratch = Annotated[
    str | None, _running("--scratch", "DIR", "Where temporary files go. Default: $TMPDIR.")
]
SplitSize = Annotated[
    str | None, _running("--split-size", "SIZE", "Text for each map task. Default: up to 8M.")
]
Reducers = Annotated[
    int | None, _running("--reducers", "N", "Reduce tasks. Default: one a split, up to 16.")
]
SortFactor = Annotated[
    int | None, _running("--sort-factor", "N", "Sorted runs to merge at once. Default: 32.")
]
Checkpoint = Annotated[
    str | None,
    _running("--checkpoint", "DIR", "Keep finished tasks here, so that a killed run can carry on."),
]
RunnerName = Annotated[
    str | None, _running("--runner", "local|spark", "Where the jobs run. Default: local.")
]
Master = Annotated[
    str | None, _running("--master", "URL", "Spark's master, such as spark://host:7077 or yarn.")
]
SparkConf = Annotated[
    list[str] | None, _running("--spark-conf", "KEY=VALUE", "A setting for Spark. Repeatable.")
]
SparkTimeout = Annotated[
    float | None,
    _running("--spark-timeout", "SECONDS", "How long to wait for Spark's executors. Default: 60."),
]
Events = Annotated[str | None, _running("--events", "FILE", "Log events as JSON Lines.")]
Profile = Annotated[
    str | None, _running("--profile", "FILE", "Save the run's jobs as JSON, for mrtool simulate.")
]
Tui = Annotated[
    bool, _running("--tui", " ", "Watch the run in the terminal, and then explore its results.")
]
Quiet = Annotated[
    bool,
    Option("--quiet", "-q", metavar=" ", help="Say nothing but errors.", rich_help_panel="Running"),
]

READING: Group = {
    "layout": (Layout, None),
    "basket_column": (BasketColumn, None),
    "item_column": (ItemColumn, None),
    "exclude_column": (ExcludeColumn, None),
    "text_column": (TextColumn, None),
    "bins": (Bins, None),
    "header": (Header, None),
    "sheet": (Sheet, None),
    "delimiter": (Delimiter, None),
    "item_separator": (ItemSeparator, None),
    "decimal": (DecimalMark, None),
    "missing_id": (MissingId, None),
    "ids_per_file": (IdsPerFile, None),
    "encoding": (Encoding, None),
    "ignore_case": (IgnoreCase, False),
}
RUNNING: Group = {
    "workers": (Workers, None),
    "memory": (Memory, None),
    "scratch": (Scratch, None),
    "split_size": (SplitSize, None),
    "reducers": (Reducers, None),
    "sort_factor": (SortFactor, None),
    "checkpoint": (Checkpoint, None),
    "runner": (RunnerName, None),
    "master": (Master, None),
    "spark_conf": (SparkConf, None),
    "spark_timeout": (SparkTimeout, None),
    "tui": (Tui, False),
    "events": (Events, None),
    "profile": (Profile, None),
    "quiet": (Quiet, False),
}
