"""What `mine` returns."""

import mmap
import os
import tempfile
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

from mrtool.engine import Settings
from mrtool.engine.storage.locations import is_remote, local_path
from mrtool.errors import UsageError
from mrtool.mining.miner import MiningFinished, ResultSchema
from mrtool.output.destination import Destination
from mrtool.output.formats import choose_format, make_writer
from mrtool.output.html.writer import Subject
from mrtool.output.writers.columns import Columns
from mrtool.readers.prepare import PathLike


def keep(batches: Iterable[pa.RecordBatch], scratch: str | None) -> pa.Buffer:
    """Write batches to a file with no name, which lasts as long as the buffer that maps it."""
    folder = None if scratch is None or is_remote(scratch) else local_path(scratch)
    with tempfile.TemporaryFile(dir=folder) as file:
        writer = None
        for batch in batches:
            writer = writer or pa.ipc.new_stream(file, batch.schema)
            writer.write_batch(batch)
        if writer is None:
            return pa.py_buffer(b"")
        writer.close()
        file.flush()
        return pa.py_buffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


class Result:
    """Rules or itemsets. They stay on disk, in a compact form, until they are asked for.

    `len` gives their number, and iterating gives each as a dict. `found` is how many met the
    thresholds, which is more if `top` left some out.
    """

    def __init__(
        self,
        summary: MiningFinished,
        legend: ResultSchema,
        kept: pa.Buffer | None,
        subject: Subject,
    ) -> None:
        self.target, self.found = summary.target, summary.found
        self.baskets, self.min_count = summary.baskets, summary.min_count
        self._length, self._legend, self._kept = summary.reported, legend, kept
        self._subject = subject

    def __len__(self) -> int:
        return self._length

    def __repr__(self) -> str:
        return (
            f"<mrtool.Result: {len(self):,} {self.target}, "
            f"each in at least {self.min_count:,} of {self.baskets:,} baskets>"
        )

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for batch in self.to_reader():
            yield from batch.to_pylist()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.to_reader().__arrow_c_stream__(requested_schema)

    def to_reader(self) -> pa.RecordBatchReader:
        """A stream of Arrow batches."""
        columns = Columns(self._legend)
        return pa.RecordBatchReader.from_batches(columns.schema, map(columns, self._batches()))

    def to_arrow(self) -> pa.Table:
        """An Arrow table."""
        return self.to_reader().read_all()

    def to_pandas(self) -> Any:
        """A pandas data frame, if pandas is installed."""
        return self.to_arrow().to_pandas()

    def write(self, output: PathLike, format: str | None = None) -> None:
        """Save the results, in the format that the suffix implies unless one is named."""
        path = os.fspath(output)
        format = choose_format(path, format)
        writer = make_writer(format, self._legend, Settings().memory_bytes, self._subject)
        with Destination(path) as destination:
            destination.write(writer.chunks(map(writer.encode, self._batches())))

    def _batches(self) -> Iterable[pa.RecordBatch]:
        if self._kept is None:
            raise UsageError("these results went to the output; to keep them here, give no output")
        return pa.ipc.open_stream(self._kept) if self._kept.size else []
