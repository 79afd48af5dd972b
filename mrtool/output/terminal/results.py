"""A screenful of results, as a table that fits the terminal.

Rich is imported on use, since a run that writes a file does not need it.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pyarrow as pa

from mrtool.mining.measures import HOLDOUT_PREFIX
from mrtool.mining.results.schema import ResultSchema
from mrtool.output.terminal.findings import print_findings
from mrtool.output.writers.display import SIDE_HEADINGS
from mrtool.output.writers.table import ResultCells

if TYPE_CHECKING:
    from rich.table import Table

_MIN_SCREEN_ROWS = 5
_LINES_AROUND_TABLE = 7  # the command, three notes, the heading and the prompt
_HEADING_LINES = 2
_NUMBER_WIDTH = 9
_DISPENSABLE_COLUMNS = (f"{HOLDOUT_PREFIX}support", f"{HOLDOUT_PREFIX}count", "support")
"""These follow from the others, so on a narrow screen they are dropped, in this order."""


def screen_rows() -> int:
    """Return the most results that one screen can show."""
    from rich.console import Console

    return max(_MIN_SCREEN_ROWS, Console().height - _LINES_AROUND_TABLE)


def print_results(
    result_schema: ResultSchema, batches: Iterable[pa.RecordBatch], max_lines: int | None
) -> int:
    """Print as many of the first results as fit in `max_lines`, and return how many that was."""
    from rich.console import Console

    if result_schema.has_groups:
        return print_findings(result_schema, batches, max_lines)
    console = Console(highlight=False)
    cells = ResultCells(result_schema)
    numbers = _numbers_that_fit(cells.numbers, console.width)
    rows: list[tuple[str, ...]] = []
    for results in batches:
        columns = [cells.side_texts(results, side) for side in cells.sides]
        columns += [cells.number_texts(results, name) for name in numbers]
        rows += zip(*(column.to_pylist() for column in columns), strict=True)
    # Long lists of items wrap, so the only way to learn the table's height is to draw it.
    while rows:
        with console.capture() as capture:
            console.print(_table(cells.sides, numbers, rows))
        text = capture.get()
        lines = text.count("\n")
        excess_lines = lines - _HEADING_LINES - max_lines if max_lines else 0
        if excess_lines <= 0 or len(rows) == 1:
            console.file.write(text)
            break
        excess_rows = max(1, len(rows) * excess_lines // lines)
        del rows[-excess_rows:]
    return len(rows)


def _numbers_that_fit(numbers: tuple[str, ...], width: int) -> list[str]:
    """Return the columns of numbers to show, so as to leave half of the width for the items."""
    shown = list(numbers)
    for name in _DISPENSABLE_COLUMNS:
        if name in shown and _NUMBER_WIDTH * len(shown) > width // 2:
            shown.remove(name)
    return shown


def _table(sides: tuple[str, ...], numbers: list[str], rows: list[tuple[str, ...]]) -> "Table":
    from rich import box
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for side in sides:
        table.add_column(SIDE_HEADINGS[side], overflow="fold")
    for name in numbers:
        table.add_column(name.replace(HOLDOUT_PREFIX, "holdout\n"), justify="right", no_wrap=True)
    for position, row in enumerate(rows):
        table.add_row(*map(Text, row), style="cyan" if position % 2 else "")
    return table
