"""Results for a person to read: a screenful for a terminal, or all of them as plain lines."""

import math
from collections.abc import Iterable, Iterator
from itertools import repeat

import numpy as np
import orjson
import pyarrow as pa

from mrtool.engine.arrays import Array, from_lists, from_numpy, to_lists
from mrtool.escape import visible
from mrtool.jit import Floats
from mrtool.mining.measures import HOLDOUT, SIDES, measure
from mrtool.mining.miner import ResultSchema
from mrtool.output.writers.columns import packed_lines, texts_of
from mrtool.output.writers.text import unpacked

_HEADINGS = {"antecedent": "if", "consequent": "then", "items": "items"}
_FORMATS = {"count": ",.0f", "confidence": ".1%", "leverage": ".5f", "fisher_p": ".1e"}
_FORMATS |= dict.fromkeys(["lift", "conviction", "chi_square", "odds_ratio"], ",.2f")
_COLUMN_WIDTH, _UNDEFINED = 9, "-"
_LINES_AROUND_TABLE = 7  # the command, three notes, the heading and the prompt


def shown_name(name: str) -> str:
    """A name as it stands in a list."""
    return visible(orjson.dumps(name).decode() if ", " in name or "=>" in name else name)


def shown_number(name: str, value: float, baskets: int = 10_000) -> str:
    """A measure, rounded."""
    return _UNDEFINED if math.isnan(value) else format(value, _style(name, baskets))


def shown_numbers(name: str, values: Floats, baskets: int = 10_000, width: int = 0) -> Array:
    """The same for a column. Each distinct number is spelt once."""
    distinct, positions = np.unique(values, return_inverse=True)
    defined = distinct[~np.isnan(distinct)].tolist()  # NaN sorts last
    texts = map(format, defined, repeat(f">{width or ''}{_style(name, baskets)}"))
    return texts_of([*texts, _UNDEFINED.rjust(width)]).take(from_numpy(positions))


def _style(name: str, baskets: int) -> str:
    """A support has enough decimals that one basket is not 0%."""
    if name.removeprefix(HOLDOUT) == "support":
        return f".{max(1, math.ceil(math.log10(max(1, baskets))) - 2)}%"
    return _FORMATS.get(name.removeprefix(HOLDOUT), ".3f")


class _Cells:
    """The text of each column of a batch. Each distinct name is spelt once."""

    def __init__(self, legend: ResultSchema) -> None:
        self._legend = legend
        self._names: dict[int, str] = {}
        self.sides = SIDES[legend.kind]
        self.numbers = ("count", *legend.measures)

    def of_side(self, results: pa.RecordBatch, side: str) -> Array:
        import pyarrow.compute as pc

        offsets, items = to_lists(results[side])
        labels, positions = np.unique(items[offsets[0] : offsets[-1]], return_inverse=True)
        for label in set(labels.tolist()).difference(self._names):
            self._names[label] = shown_name(self._legend.names[label])
        names = texts_of([*map(self._names.__getitem__, labels.tolist()), ", "])
        lists = from_lists(offsets - offsets[0], names.take(from_numpy(positions)))
        return pc.binary_join(lists, names[-1])

    def of_number(self, results: pa.RecordBatch, name: str, width: int = 0) -> Array:
        totals = self._legend.totals
        return shown_numbers(name, measure(name, results, totals), totals.baskets, width)

    def text(self, name: str, value: float) -> str:
        return shown_number(name, value, self._legend.totals.baskets)


class PlainTableWriter:
    """Numbers come first, as their widths are known before any result is."""

    def __init__(self, legend: ResultSchema) -> None:
        self._cells = cells = _Cells(legend)
        baskets = legend.totals.baskets
        widest = {"support": 1.0, "confidence": 1.0, "fisher_p": 1e-100, "leverage": -0.1}
        widest |= dict.fromkeys(
            ["count", "lift", "conviction", "chi_square", "odds_ratio"], baskets
        )
        self._widths = {
            name: max(len(name), len(cells.text(name, widest.get(name.removeprefix(HOLDOUT), -1))))
            for name in cells.numbers
        }

    def encode(self, results: pa.RecordBatch) -> pa.RecordBatch:
        cells = self._cells
        numbers = [cells.of_number(results, *column) for column in self._widths.items()]
        sides = [cells.of_side(results, side) for side in cells.sides]
        marks = ["", *["  "] * len(numbers), *[" => "] * (len(sides) - 1), "\n"]
        return packed_lines(marks, numbers + sides)

    def chunks(self, encoded: Iterable[pa.RecordBatch]) -> Iterator[bytes | memoryview]:
        texts = unpacked(encoded)
        first = next(texts, b"")
        headings = [name.rjust(width) for name, width in self._widths.items()]
        headings.append(" => ".join(_HEADINGS[side] for side in self._cells.sides))
        yield "  ".join(headings).encode() + b"\n"
        yield first
        yield from texts


def screen_rows() -> int:
    """The most results that one screen can show."""
    from rich.console import Console

    return max(5, Console().height - _LINES_AROUND_TABLE)


def show(legend: ResultSchema, batches: Iterable[pa.RecordBatch], most_lines: int | None) -> int:
    """Print results on the terminal, as many as fit in `most_lines`, and return how many."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    cells, console = _Cells(legend), Console(highlight=False)
    # The items need room more than the columns that follow from the others do.
    for name in (f"{HOLDOUT}support", f"{HOLDOUT}count", "support"):
        if _COLUMN_WIDTH * len(cells.numbers) > console.width // 2:
            cells.numbers = tuple(one for one in cells.numbers if one != name)
    rows: list[tuple[str, ...]] = []
    for results in batches:
        columns = [cells.of_side(results, side) for side in cells.sides]
        columns += [cells.of_number(results, name) for name in cells.numbers]
        rows += zip(*(column.to_pylist() for column in columns), strict=True)
    while rows:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for side in cells.sides:
            table.add_column(_HEADINGS[side], overflow="fold")
        for name in cells.numbers:
            table.add_column(name.replace(HOLDOUT, "holdout\n"), justify="right", no_wrap=True)
        for position, row in enumerate(rows):
            table.add_row(*map(Text, row), style="cyan" if position % 2 else "")
        with console.capture() as capture:
            console.print(table)
        excess = capture.get().count("\n") - 2 - (most_lines or math.inf)
        if excess <= 0 or len(rows) == 1:
            console.file.write(capture.get())
            break
        del rows[-max(1, len(rows) * int(excess) // capture.get().count("\n")) :]
    return len(rows)
