"""Results in CSV or TSV, which are parsed as any other table is."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa

from mrtool.engine import Job, Runner, Task
from mrtool.engine.arrays import Array, batch_of
from mrtool.mining.saved.chunks import RecordChunk
from mrtool.readers.decompress import unpack
from mrtool.readers.kernels.rows import NOT_ALLOWED, UNUSED, VALUE
from mrtool.readers.sniff import grid
from mrtool.readers.sources import TextSource
from mrtool.readers.text.rows import RowFormat, RowParser, parse_formats


def chunks_below(
    source: TextSource,
    line: int,
    header: str,
    delimiter: str,
    wanted: Container[str],
    runner: Runner,
) -> Iterator[RecordChunk]:
    """The rows below a header, whose cells are still text."""
    cells = [cell.lower() for row in grid.read_rows(header, delimiter) for cell in row.cells]
    names = [name for name in cells if name in wanted]
    yield RecordChunk(dict.fromkeys(names, ()), 0, lambda _: source.place(line))
    (text,) = unpack([replace(source, delimiter=delimiter, skipped_lines=line)], runner)
    roles = (*(VALUE if name in wanted else UNUSED for name in cells), NOT_ALLOWED)
    format = RowFormat(roles, grid.width(cells), text, header.encode())
    parts = parse_formats(_ParseResults(format, names), [format], runner).parts("part")

    def place(starts: Array, position: int) -> str:
        return text.place_of(starts[position].as_py(), runner.files)

    for batch in (batch for part in parts for batch in part.batches(runner.files)):
        yield RecordChunk(
            {name: batch[name] for name in names}, len(batch), partial(place, batch["start"])
        )
    runner.discard(parts)


@dataclass
class _ParseResults(Job):
    format: RowFormat
    names: list[str]
    name = "parse results"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        parser = RowParser(task, self.format)
        for batch in parser.read(batches):
            cells, matrix = parser.take_names(), batch.cells.reshape(-1, len(self.names))
            columns = (cells.take(column).to_arrow() for column in matrix.T)
            yield batch_of(start=batch.starts, **dict(zip(self.names, columns, strict=True)))
