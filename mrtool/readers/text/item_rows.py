"""The job that parses rows whose cells are items: order lines, and baskets under a header."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mrtool.dataset.builder import SetMaker
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Job, Runner, Task
from mrtool.engine.arrays import batch_of, offsets_of
from mrtool.errors import InputError
from mrtool.readers.sniff import words
from mrtool.readers.text.baskets import join_parts
from mrtool.readers.text.rows import (
    TOTALS,
    RowBatch,
    RowFormat,
    RowParser,
    cell_table,
    parse_formats,
)
from mrtool.readers.text.splits import TextSplit


@dataclass
class _ParseRows(Job):
    formats: list[RowFormat]
    separators: list[str]
    """For each source, what separates the items within a cell, if anything."""
    name = "parse"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        source = TextSplit.of(task).source
        parser, separator = RowParser(task, self.formats[source]), self.separators[source]
        table, sets = parser.names, SetMaker(task)
        if separator:
            from mrtool.readers.text.lists import ListError, split_cells

            table = cell_table()
        for batch in parser.read(batches):
            _, keys, offsets, cells = _without_totals(batch, parser)
            if prefix := parser.format.id_prefix:
                start = np.frombuffer(prefix.encode(errors="replace"), np.uint8)
                keys = keys.prefixed(np.tile(start, (len(keys), 1)))
            if separator:
                try:
                    bounds, items = split_cells(parser.take_names(), cells, separator)
                except ListError as error:
                    raise InputError(
                        f"{parser.format.source.name}: the list that starts with {str(error)!r} "
                        "has an item of over 128 KiB; close any open quote, or shorten it"
                    ) from None
                offsets, cells = bounds[offsets], table.add(items)
            ids = keys if parser.format.key_cells else None
            yield sets.make(offsets, cells - 1, len(table), ids)  # the empty name is no item
        names = table.names().take(np.arange(1, len(table)))
        counts = sets.counts(len(names))
        task.write("names", batch_of(name=names.to_arrow(text=False), count=counts))


def _without_totals(batch: RowBatch, parser: RowParser) -> RowBatch:
    """Leave out order lines with no item, whose id is such as `17 Total` or a report's footer."""
    format = parser.format
    if not format.are_order_lines or (batch.cells.all() and np.diff(batch.offsets).all()):
        return batch
    is_kept = np.diff(offsets_of(batch.cells > 0)[batch.offsets]) > 0
    empty = np.flatnonzero(~is_kept)
    is_kept[empty] = [
        not any(map(words.is_total, re.split(r"[\s:]+", key)))
        and (words.is_code(key) or not format.has_codes or not key)
        for key in map(bytes.decode, batch.keys.take(empty))
    ]
    parser.tally[TOTALS] += int((~is_kept).sum())
    return batch if is_kept.all() else batch.only(is_kept)


def parse_item_rows(
    formats: list[RowFormat], separators: list[str], runner: Runner
) -> tuple[Iterator[Dataset], Counter[str]]:
    """For each source a dataset whose names are still the file's bytes, and the rows left out."""
    written = parse_formats(_ParseRows(formats, separators), formats, runner)
    return join_parts(written, runner), written.tally
