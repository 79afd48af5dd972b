"""Reading results from CSV or TSV, with the parser that reads any other table."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa

from mrtool.engine import Job, Runner, Task
from mrtool.engine.arrays import Array, batch_of
from mrtool.mining.saved.chunks import RecordChunk
from mrtool.readers.decompress import unpack_files
from mrtool.readers.kernels.rows import NOT_ALLOWED, UNUSED, VALUE
from mrtool.readers.sniff import grid
from mrtool.readers.sources import InputFile
from mrtool.readers.text.rows import RowFormat, RowParser, run_row_job


def read_delimited(
    source: InputFile,
    header_line: int,
    header: str,
    delimiter: str,
    wanted: Container[str],
    runner: Runner,
) -> Iterator[RecordChunk]:
    """Yield the wanted columns, as text, of the rows below a header. Lines count from 1."""
    all_names = [cell.lower() for row in grid.read_rows(header, delimiter) for cell in row.cells]
    names = [name for name in all_names if name in wanted]
    yield RecordChunk(dict.fromkeys(names, ()), 0, lambda _: source.describe_line(header_line))

    (text,) = unpack_files(
        [replace(source, delimiter=delimiter, skipped_lines=header_line)], runner
    )
    roles = [VALUE if name in wanted else UNUSED for name in all_names]
    roles.append(NOT_ALLOWED)  # for any cell past the header's last
    row_format = RowFormat(tuple(roles), grid.width(all_names), text, header.encode())
    parts = run_row_job(_ParseResults(row_format, names), [row_format], runner).parts("part")

    def locate(starts: Array, position: int) -> str:
        return text.describe_offset(starts[position].as_py(), runner.files)

    for part in parts:
        for batch in part.batches(runner.files):
            columns = {name: batch[name] for name in names}
            yield RecordChunk(columns, len(batch), partial(locate, batch["start"]))
    runner.discard(parts)


@dataclass
class _ParseResults(Job):
    """Writes each row's wanted cells as text, and as `start` where the row is in the file."""

    row_format: RowFormat
    column_names: list[str]
    name = "parse results"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        parser = RowParser(task, self.row_format)
        for batch in parser.read(batches):
            texts = parser.take_names()
            text_ids = batch.cells.reshape(-1, len(self.column_names))
            columns = {
                name: texts.take(ids).to_arrow()
                for name, ids in zip(self.column_names, text_ids.T, strict=True)
            }
            yield batch_of(start=batch.starts, **columns)
