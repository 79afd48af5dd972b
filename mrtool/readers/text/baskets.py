"""The job that parses basket text into line space, one part for each split."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mrtool.dataset.builder import DatasetBuilder
from mrtool.dataset.item_budget import check_vocabulary
from mrtool.dataset.items import Names, NameTable, resized
from mrtool.dataset.transactions import Dataset, LinePart, count_lengths, total_lengths
from mrtool.engine import Job, Part, Runner, Task
from mrtool.engine.arrays import batch_of, from_lists, to_numpy
from mrtool.jit import BLOCK, Bytes
from mrtool.readers.kernels import baskets
from mrtool.readers.kernels.baskets import ROWS, Baskets, parse_baskets
from mrtool.readers.sources import TextSource
from mrtool.readers.text.splits import ChunkParser, TextSplit, Written, parse_all


class _Parser(ChunkParser[pa.RecordBatch]):
    def __init__(self, task: Task, delimiter: str) -> None:
        super().__init__(task)
        self.names = NameTable()
        self.tallies = np.zeros(2 * self.names.capacity, np.int64)
        self._delimiter = ord(delimiter)
        self._cell = np.empty(baskets.LONGEST_NAME_BYTES + BLOCK, np.uint8)

    def parse(self, text: Bytes, size: int) -> pa.RecordBatch:
        offsets, items = np.empty(size // 2 + 2, np.int32), np.empty(size // 2 + 1, np.int32)
        offsets[0] = 0
        while True:
            out, table = Baskets(offsets, items, self.tallies, self.state), self.names.table
            self.status = parse_baskets(text, size, self._delimiter, table, self._cell, out)
            if self.status != baskets.TABLE_FULL:
                break
            self.names.grow()
            self.tallies = resized(self.tallies, 2 * self.names.capacity)
        offsets = offsets[: self.state[ROWS] + 1]
        return batch_of(items=from_lists(offsets, items[: offsets[-1]]))


@dataclass
class _ParseBaskets(Job):
    delimiters: list[str]
    name = "parse"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        parser = _Parser(task, self.delimiters[TextSplit.of(task).source])
        for lines in parser.read(batches):
            task.write("lengths", count_lengths(lines))
            yield lines
        names = parser.names.names()
        counts = parser.tallies[1::2][: len(names)]
        task.write("names", batch_of(name=names.to_arrow(text=False), count=counts))


def parse(sources: list[TextSource], runner: Runner) -> Iterator[Dataset]:
    """A dataset for each source, whose names are still the file's bytes."""
    job = _ParseBaskets([source.delimiter for source in sources])
    return join_parts(parse_all(job, sources, runner), runner)


def join_parts(written: Written, runner: Runner) -> Iterator[Dataset]:
    """A dataset for each source, from tasks that wrote lines, `names` and `lengths`."""
    check_vocabulary(written.parts("names"), runner)
    return (_join([task for task in tasks if "part" in task], runner) for tasks in written.outputs)


def _join(parts: list[dict[str, Part]], runner: Runner) -> Dataset:
    if len(parts) == 1:  # as with each of many small files
        return _dataset(parts[0], runner)
    builder = DatasetBuilder(runner)
    for part in parts:
        builder.add(_dataset(part, runner))
    return builder.build()


def _dataset(part: dict[str, Part], runner: Runner) -> Dataset:
    (items,) = part["names"].batches(runner.files)
    names, counts = Names.from_arrow(items["name"]), to_numpy(items["count"])
    lengths = total_lengths(part["lengths"].batches(runner.files))
    return Dataset([LinePart(part["part"])], names, counts, lengths)
