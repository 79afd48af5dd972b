"""The job that parses rows whose cells are items: order lines, and baskets under a header.

Each row becomes a basket with its id. Joining the rows of one order is left to `group_orders`.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mrtool.dataset.builder import BasketDeduplicator
from mrtool.dataset.items import Names, NameTable
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Job, Runner, Task
from mrtool.engine.arrays import offsets_of
from mrtool.errors import InputError
from mrtool.readers.sniff import words
from mrtool.readers.text.baskets import build_datasets, write_item_counts
from mrtool.readers.text.rows import (
    TOTAL_ROWS,
    RowBatch,
    RowFormat,
    RowParser,
    new_cell_table,
    run_row_job,
)
from mrtool.readers.text.splits import text_split_of


def read_item_rows(
    formats: list[RowFormat], separators: list[str], runner: Runner
) -> tuple[list[Dataset], Counter[str]]:
    """Return a dataset for each source, and the numbers of rows that were left out.

    The datasets' names may still be in the files' own encodings.
    """
    outputs = run_row_job(_ParseItemRows(formats, separators), formats, runner)
    return build_datasets(outputs, runner), outputs.skipped_rows


@dataclass
class _ParseItemRows(Job):
    formats: list[RowFormat]
    separators: list[str]
    """For each source, what separates the items within a cell, if anything."""
    name = "parse"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        index = text_split_of(task).source_index
        format = self.formats[index]
        separator = self.separators[index]
        parser = RowParser(task, format)
        items = new_cell_table() if separator else parser.names
        sets = BasketDeduplicator(task)
        for batch in parser.read(batches):
            if format.are_order_lines:
                batch = _drop_totals(batch, parser)
            if separator:
                batch = _split_lists(batch, parser, separator, items)
            ids = _add_prefix(batch.keys, format.id_prefix) if format.id_column_count else None
            # The empty name has the number 0. As -1 it is no item, and is dropped.
            yield sets.deduplicate(batch.offsets, batch.cells - 1, len(items), ids)
        names = items.names().take(np.arange(1, len(items)))
        write_item_counts(task, names, sets.counts(len(names)))


def _add_prefix(ids: Names, prefix: str) -> Names:
    if not prefix:
        return ids
    prefix_bytes = np.frombuffer(prefix.encode(errors="replace"), np.uint8)
    return ids.with_prefixes(np.tile(prefix_bytes, (len(ids), 1)))


def _split_lists(batch: RowBatch, parser: RowParser, separator: str, items: NameTable) -> RowBatch:
    """Replace each cell by the items of its list, as numbered in `items`."""
    from mrtool.readers.text.lists import ListItemTooLongError, split_cells

    try:
        item_offsets, names = split_cells(parser.take_names(), batch.cells, separator)
    except ListItemTooLongError as error:
        raise InputError(
            f"{parser.format.source.name}: the list that starts with {str(error)!r} "
            "has an item of over 128 KiB; close any open quote, or shorten it"
        ) from None
    return batch._replace(offsets=item_offsets[batch.offsets], cells=items.add(names))


def _drop_totals(batch: RowBatch, parser: RowParser) -> RowBatch:
    """Leave out the order lines that have no item, and a total or a footer in place of an id."""
    if batch.cells.all() and np.diff(batch.offsets).all():
        return batch
    items_per_row = np.diff(offsets_of(batch.cells > 0)[batch.offsets])
    empty_rows = np.flatnonzero(items_per_row == 0)
    is_dropped = np.zeros(len(items_per_row), bool)
    is_dropped[empty_rows] = [
        _is_total_or_footer(key.decode(), parser.format) for key in batch.keys.take(empty_rows)
    ]
    parser.skipped_rows[TOTAL_ROWS] += int(is_dropped.sum())
    return batch.filter(~is_dropped) if is_dropped.any() else batch


def _is_total_or_footer(key: str, format: RowFormat) -> bool:
    """Tell whether an id is such as `17 Total`, or is `Printed 1 May` where the rest are codes."""
    if any(map(words.is_total, re.split(r"[\s:]+", key))):
        return True
    return format.ids_are_codes and key != "" and not words.is_code(key)
