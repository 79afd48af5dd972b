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


Inputs = Annotated[
    list[str],
    Argument(
        metavar="INPUT",
        help="Basket files, plain or compressed; folders of them; datasets; or - for stdin.",
        show_default=False,
    ),
]

Layout = Annotated[
    str | None, _reading("--layout", "baskets", "Say that every row is a basket, if asked to.")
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
RunnerName = Annotated[str, _running("--runner", "local", "Where the jobs run.")]
Events = Annotated[str | None, _running("--events", "FILE", "Log events as JSON Lines.")]
Quiet = Annotated[
    bool,
    Option("--quiet", "-q", metavar=" ", help="Say nothing but errors.", rich_help_panel="Running"),
]

READING: Group = {
    "layout": (Layout, None),
    "delimiter": (Delimiter, None),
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
    "runner": (RunnerName, "local"),
    "events": (Events, None),
    "quiet": (Quiet, False),
}
