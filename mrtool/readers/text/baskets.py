"""Plain baskets, in which every cell is an item. One job parses them, and counts their items."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from mrtool.dataset.baskets import count_lengths, total_lengths
from mrtool.dataset.builder import DatasetBuilder
from mrtool.dataset.item_budget import check_vocabulary
from mrtool.dataset.items import Names, NameTable, extend_with_zeros
from mrtool.dataset.parts import BasketPart
from mrtool.dataset.transactions import Dataset
from mrtool.engine import Part, Runner
from mrtool.engine.arrays import batch_of, from_lists, to_numpy
from mrtool.jit import BLOCK, Bytes, Longs
from mrtool.readers.cells.names import to_names
from mrtool.readers.kernels.baskets import ParsedBaskets, parse_baskets
from mrtool.readers.kernels.cells import ROWS, TABLE_FULL
from mrtool.readers.scan import ScanJob, TaskScan, run_scan
from mrtool.readers.sources import InputFile
from mrtool.readers.text.chunks import ChunkParser, TextSource
from mrtool.readers.text.decoding import NameDecoder
from mrtool.sizes import KIB

_MAX_NAME_BYTES = 64 * KIB


def read_baskets(files: list[InputFile], runner: Runner) -> list[tuple[Dataset, str]]:
    """Return a dataset for each unpacked file, and the encoding that its names showed."""
    sources = [TextSource(name=file.name, file=file) for file in files]
    result = run_scan(_ParseBaskets(), sources, runner, packs_sources=False)
    check_vocabulary(result.job.parts("names"), runner)
    pieces: list[list[Dataset]] = [[] for _ in files]
    for index, outputs in zip(result.first_sources, result.job.outputs, strict=True):
        if "part" in outputs:
            pieces[index].append(_task_dataset(outputs, runner))
    return [_join_and_decode(*pair, runner) for pair in zip(pieces, files, strict=True)]


def _task_dataset(outputs: dict[str, Part], runner: Runner) -> Dataset:
    (items,) = outputs["names"].batches(runner.files)
    names = Names.from_arrow(items["name"])
    lengths = total_lengths(outputs["lengths"].batches(runner.files))
    return Dataset([BasketPart(outputs["part"])], names, to_numpy(items["count"]), lengths)


def _join_and_decode(pieces: list[Dataset], file: InputFile, runner: Runner) -> tuple[Dataset, str]:
    if len(pieces) == 1:  # as with each of many small files, which need no renumbering
        dataset = pieces[0]
    else:
        builder = DatasetBuilder(runner)
        for piece in pieces:
            builder.add(piece)
        dataset = builder.build()
    decoder = NameDecoder(file, runner.files)
    names = to_names(decoder.decode(dataset.names).to_arrow())
    return replace(dataset, names=names), decoder.encoding


class _ParseBaskets(ScanJob[TextSource]):
    name = "parse"

    def scan(self, scan: TaskScan[TextSource]) -> Iterator[pa.RecordBatch]:
        for source, _, span in scan.spans():  # of which there is one
            parser = _BasketParser(source.file.delimiter)
            for baskets in parser.read(source.file.path, span, scan.task):
                scan.task.counters["MAP_INPUT_RECORDS"] += baskets.num_rows
                scan.task.write("lengths", count_lengths(baskets))
                yield baskets
            names = parser.names.names().to_arrow(text=False)
            scan.task.write("names", batch_of(name=names, count=parser.item_counts()))


class _BasketParser(ChunkParser[pa.RecordBatch]):
    def __init__(self, delimiter: str) -> None:
        super().__init__()
        self.names = NameTable()
        self._stamps_and_counts = np.zeros(2 * self.names.capacity, np.int64)
        self._delimiter = ord(delimiter)
        self._buffer = np.empty(_MAX_NAME_BYTES + BLOCK, np.uint8)

    def parse(self, text: Bytes, size: int) -> Iterator[pa.RecordBatch]:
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
        yield batch_of(items=from_lists(offsets, items[: offsets[-1]]))

    def item_counts(self) -> Longs:
        """Return how many of the baskets so far hold each name."""
        return self._stamps_and_counts[1::2][: len(self.names)]
