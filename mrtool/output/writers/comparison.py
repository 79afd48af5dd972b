"""A comparison as rows: in Arrow's form, and in the formats for programs."""

import io
import shutil
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from mrtool.comparison.result import Change, ChangeReport
from mrtool.engine.arrays import Array, from_lists, from_numpy, offsets_of
from mrtool.output.writers.columns import nan_to_null, string_array
from mrtool.output.writers.comparison_words import ChangeWords
from mrtool.output.writers.documents import plain_lines
from mrtool.output.writers.text_formats import TEXT_FORMATS, OutputColumn, value_kind

_LINES_AROUND_TABLE = 10  # the command, the notes and the prompt
_ITEMS = pa.list_(pa.string())
CHANGE_SCHEMA = pa.schema(
    [
        ("segment", pa.string()),
        ("antecedent", _ITEMS),
        ("consequent", _ITEMS),
        ("count", pa.int64()),
        ("confidence", pa.float64()),
        ("baseline_count", pa.int64()),
        ("baseline_confidence", pa.float64()),
        ("p", pa.float64()),
        ("change", pa.string()),
        ("baskets", pa.int64()),
        ("baseline_baskets", pa.int64()),
        ("size", pa.float64()),
        ("baseline_size", pa.float64()),
        ("group", _ITEMS),
        ("evidence", pa.string()),
    ]
)
CHANGE_NAMES = {1: "more", -1: "less", 0: "none"}


def change_row(change: Change, words: ChangeWords) -> tuple[Any, ...]:
    """Return the cells of `CHANGE_SCHEMA`."""
    return (
        change.segment.name,
        change.antecedent,
        change.consequent,
        change.hits,
        change.hits / change.baskets if change.baskets else None,
        change.baseline_hits,
        change.baseline_hits / change.baseline_baskets if change.baseline_baskets else None,
        change.p,
        CHANGE_NAMES[change.sign],
        change.baskets,
        change.baseline_baskets,
        change.segment.size,
        change.segment.baseline_size,
        change.antecedent + change.consequent + change.family,
        words.evidence(change),
    )


def change_rows(report: ChangeReport) -> list[tuple[Any, ...]]:
    """Return a row for each change that is shown."""
    words = ChangeWords(report)
    return [change_row(change, words) for change in report.shown]


def changes_table(report: ChangeReport) -> pa.Table:
    """Return the same rows in Arrow's form."""
    rows = change_rows(report)
    columns = [
        _as_arrow([row[position] for row in rows], field.type)
        for position, field in enumerate(CHANGE_SCHEMA)
    ]
    return pa.Table.from_arrays(columns, schema=CHANGE_SCHEMA)


def changes_text(report: ChangeReport, format_name: str) -> Iterator[bytes | memoryview]:
    """Return the pieces of a file in one of the `TEXT_FORMATS`."""
    text_format = TEXT_FORMATS[format_name]
    columns = [OutputColumn(field.name, value_kind(field.type)) for field in CHANGE_SCHEMA]
    text = text_format.spell_rows(columns, change_rows(report))
    return text_format.frame(columns, iter([text.encode()]))


def changes_parquet(report: ChangeReport) -> memoryview:
    """Return a Parquet file of the rows."""
    import pyarrow.parquet as pq

    file = io.BytesIO()
    pq.write_table(changes_table(report), file, store_schema=False)
    return file.getbuffer()


def changes_for_reading(report: ChangeReport, *, on_screen: bool) -> bytes:
    """Return the table for a person. On a screen it is wrapped, and without `--top` cut short."""
    words = ChangeWords(report)
    if not on_screen:
        return plain_lines(words.table_lines()).encode()
    width, height = shutil.get_terminal_size()
    max_lines = None if report.top else max(1, height - _LINES_AROUND_TABLE)
    return plain_lines(words.table_lines(max_lines, width)).encode()


def _as_arrow(cells: list[Any], kind: pa.DataType) -> Array:
    if kind == _ITEMS:
        offsets = offsets_of([len(cell) for cell in cells]).astype(np.int32)
        return from_lists(offsets, _as_arrow([x for cell in cells for x in cell], pa.string()))
    if kind == pa.string():
        return string_array(cells).cast(kind)
    if kind == pa.int64():
        return from_numpy(np.array(cells, np.int64))
    return nan_to_null(np.array(cells, np.float64))
