"""The numeric columns of some rows as one stream of entries (column, value, label, count).

The stream is sorted in that order, and is read a chunk at a time, so a column may be larger than
memory. Here a column is a position among the numeric features.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mrtool.classifier.data.rows import Block, BlockReader, StoredRows, TrainingRows
from mrtool.classifier.kernels.discretize import ValueCounts
from mrtool.dataset.discretize import CutPointJob, distinct_values, flip_negative_bits
from mrtool.engine import Groups, Task
from mrtool.engine.arrays import batch_of, to_numpy
from mrtool.engine.parts import PartWriter
from mrtool.jit import Ints

EntryStream: TypeAlias = Callable[[], Iterable[pa.RecordBatch]]
"""Each call starts a new pass over the entries."""
Summarizer: TypeAlias = Callable[[EntryStream], Iterator[pa.RecordBatch]]
"""It makes records from a stream, which has all of the entries of some of the columns."""


def summarize_columns(rows: TrainingRows, summarize: Summarizer) -> list[tuple[Any, ...]]:
    """Return the records that a function makes of the stream, for rows that are not yet encoded."""
    if isinstance(rows, StoredRows):
        batches = list(rows.runner.stream(_SummarizeJob(rows.read, summarize), rows.splits))
    else:
        entries = [_sorted_entries(block) for block in rows.blocks()]
        batches = list(summarize(lambda: entries))
    records: list[tuple[Any, ...]] = []
    for batch in batches:
        records += zip(*(to_numpy(field).tolist() for field in batch.columns), strict=True)
    return records


def _sorted_entries(block: Block) -> pa.RecordBatch:
    """Return a block's entries in order. Values become integers that sort as the floats do."""
    by_class = np.argsort(block.labels.astype(np.int16), kind="stable")
    class_bounds = np.flatnonzero(np.diff(block.labels[by_class], prepend=-1, append=-1))
    class_entries: list[tuple[NDArray[Any], ...]] = []
    for start, stop in pairwise(class_bounds):
        columns, values, counts = distinct_values(block.numbers.take(by_class[start:stop], 1))
        labels = np.full(len(values), block.labels[by_class[start]])
        class_entries.append((columns, values, labels, counts))
    columns, values, labels, counts = map(np.concatenate, zip(*class_entries, strict=True))
    order = np.lexsort((values, columns))
    values = values[order] + 0.0  # which turns -0.0 into 0.0
    return batch_of(
        column=columns[order].astype(np.int32),
        value=flip_negative_bits(values.view(np.int64)),
        label=labels[order],
        count=counts[order],
    )


def read_entries(stream: EntryStream) -> Iterator[tuple[Ints, ValueCounts]]:
    """Make one pass, and yield the columns and the rest of the entries of each chunk."""
    position = 0
    for chunk in stream():
        if not chunk.num_rows:
            continue
        columns, bits, labels, counts = map(to_numpy, chunk.columns)
        yield (
            columns,
            ValueCounts(position, flip_negative_bits(bits).view(np.float64), labels, counts),
        )
        position += len(columns)


@dataclass
class _SummarizeJob(CutPointJob):
    """The shuffle sorts and sums the entries. Each reducer saves its own, and makes passes."""

    read: BlockReader
    summarize: Summarizer
    key = ("column", "value", "label")

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        return map(_sorted_entries, self.read(batches, task))

    def reduce(self, groups: Iterator[Groups], task: Task) -> Iterator[pa.RecordBatch]:
        writer = None
        for batch in map(self.combine, groups):
            if writer is None:
                writer = PartWriter(task.files, task.temporary_path("entries"), batch.schema)
            writer.write(batch)
        if writer is not None:
            part = writer.commit()
            yield from self.summarize(lambda: part.batches(task.files))
            task.files.delete(part.path)
