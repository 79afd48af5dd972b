"""The job that parses plain basket text into a dataset, with one part for each split."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mrtool.dataset.baskets import count_lengths, total_lengths
from mrtool.dataset.builder import DatasetBuilder
from mrtool.dataset.item_budget import check_vocabulary
from mrtool.dataset.items import Names, NameTable, extend_with_zeros
from mrtool.dataset.parts import BasketPart
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Job, Part, Runner, Task
from mrtool.engine.arrays import batch_of, from_lists, to_numpy
from mrtool.jit import BLOCK, Bytes, Longs
from mrtool.readers.kernels.baskets import ParsedBaskets, parse_baskets
from mrtool.readers.kernels.cells import ROWS, TABLE_FULL
from mrtool.readers.sources import TextSource
from mrtool.readers.text.splits import ChunkParser, ParseOutputs, run_parse_job, text_split_of
from mrtool.sizes import KIB

_MAX_NAME_BYTES = 64 * KIB


def read_baskets(sources: list[TextSource], runner: Runner) -> list[Dataset]:
    """Return a dataset for each source. Its names are still in the file's own encoding."""
    job = _ParseBaskets([source.delimiter for source in sources])
    return build_datasets(run_parse_job(job, sources, runner), runner)


def write_item_counts(task: Task, names: Names, counts: Longs) -> None:
    """Write the names that a task numbered, and how many of its baskets hold each."""
    task.write("names", batch_of(name=names.to_arrow(text=False), count=counts))


def build_datasets(outputs: ParseOutputs, runner: Runner) -> list[Dataset]:
    """Return a dataset for each source, from tasks that wrote baskets, `names` and `lengths`."""
    check_vocabulary(outputs.parts("names"), runner)
    return [
        _source_dataset([task for task in tasks if "part" in task], runner)
        for tasks in outputs.by_source
    ]


def _source_dataset(tasks: list[dict[str, Part]], runner: Runner) -> Dataset:
    if len(tasks) == 1:  # as with each of many small files, which need no renumbering
        return _task_dataset(tasks[0], runner)
    builder = DatasetBuilder(runner)
    for task in tasks:
        builder.add(_task_dataset(task, runner))
    return builder.build()


def _task_dataset(outputs: dict[str, Part], runner: Runner) -> Dataset:
    (items,) = outputs["names"].batches(runner.files)
    names = Names.from_arrow(items["name"])
    counts = to_numpy(items["count"])
    lengths = total_lengths(outputs["lengths"].batches(runner.files))
    return Dataset([BasketPart(outputs["part"])], names, counts, lengths)


@dataclass
class _ParseBaskets(Job):
    delimiters: list[str]
    """One for each source."""
    name = "parse"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        parser = _BasketParser(task, self.delimiters[text_split_of(task).source_index])
        for baskets in parser.read(batches):
            task.write("lengths", count_lengths(baskets))
            yield baskets
        write_item_counts(task, parser.names.names(), parser.item_counts())


class _BasketParser(ChunkParser[pa.RecordBatch]):
    def __init__(self, task: Task, delimiter: str) -> None:
        super().__init__(task)
        self.names = NameTable()
        self._stamps_and_counts = np.zeros(2 * self.names.capacity, np.int64)
        self._delimiter = ord(delimiter)
        self._buffer = np.empty(_MAX_NAME_BYTES + BLOCK, np.uint8)

    def parse(self, text: Bytes, size: int) -> pa.RecordBatch:
        max_items = size // 2 + 1  # an item has at least one byte and a separator
        offsets = np.empty(max_items + 1, np.int32)
        items = np.empty(max_items, np.int32)
        offsets[0] = 0
        while True:
            out = ParsedBaskets(offsets, items, self._stamps_and_counts, self.state)
            table = self.names.table
            self.status = parse_baskets(text, size, self._delimiter, table, self._buffer, out)
            if self.status != TABLE_FULL:
                break
            self.names.grow()
            self._stamps_and_counts = extend_with_zeros(
                self._stamps_and_counts, 2 * self.names.capacity
            )
        offsets = offsets[: self.state[ROWS] + 1]
        return batch_of(items=from_lists(offsets, items[: offsets[-1]]))

    def item_counts(self) -> Longs:
        """Return how many of the baskets so far hold each name."""
        return self._stamps_and_counts[1::2][: len(self.names)]
