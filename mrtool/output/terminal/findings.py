"""A screenful of findings, as numbered sentences."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pyarrow as pa

from mrtool.mining.results.schema import ResultSchema
from mrtool.output.writers.findings import FindingWords, findings_in_words

if TYPE_CHECKING:
    from rich.console import Console

_NUMBER_WIDTH = 4


def print_findings(
    schema: ResultSchema, batches: Iterable[pa.RecordBatch], max_lines: int | None
) -> int:
    """Print as many of the first findings as fit in `max_lines`, and return how many that was."""
    from rich.console import Console

    console = Console(highlight=False)
    findings = [finding for batch in batches for finding in findings_in_words(schema, batch)]
    lines = 0
    for shown, finding in enumerate(findings):
        text = _draw(console, shown + 1, finding)
        lines += text.count("\n")
        if max_lines and lines > max_lines and shown > 0:
            return shown
        console.file.write(text)
    return len(findings)


def _draw(console: "Console", number: int, finding: FindingWords) -> str:
    from rich.table import Table
    from rich.text import Text

    text = Text(finding.evidence)
    # The items stand in the sentence in order, after its first "with".
    at = finding.evidence.find(" with ") + len(" with")
    for item in finding.items:
        at = finding.evidence.find(f" {item}", at) + 1
        text.stylize("bold cyan", at, at + len(item))
        at += len(item)
    if finding.family:
        text.append(" " + finding.family_sentence(console.width), "dim")
    grid = Table.grid(padding=(0, 1))
    grid.add_column(justify="right", min_width=_NUMBER_WIDTH - 1, no_wrap=True)
    grid.add_column(overflow="fold")
    grid.add_row(f"{number}.", text)
    with console.capture() as capture:
        console.print(grid)
    return capture.get()
