"""The object that `mine` returns, and the temporary file in which it keeps its results."""

import mmap
import os
import tempfile
from collections.abc import Iterable
from contextlib import closing

import pyarrow as pa

from mrtool.api.rows import RowSequence, pick_rows
from mrtool.engine import Runner
from mrtool.engine.storage.locations import scratch_folder
from mrtool.errors import UsageError
from mrtool.mining.events import MiningFinished
from mrtool.mining.miner import Miner
from mrtool.mining.results.job import identity_encoder
from mrtool.mining.results.schema import ResultSchema
from mrtool.options.query import TARGETS_WITHOUT_SUPPORT, QueryOptions
from mrtool.output.messages.mining import target_noun
from mrtool.output.phrases import format_count
from mrtool.output.provenance import SELECTION_TITLE, Provenance
from mrtool.output.results import save_results
from mrtool.output.writers.results import ResultColumns
from mrtool.readers.inputs import PathLike


class MemorySink:
    """The `ResultSink` of a run with no output. It leaves the results in `stream`, as Arrow IPC."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self.stream: pa.Buffer | None = None

    def adapt(self, query: QueryOptions) -> QueryOptions:
        return query

    def write(self, miner: Miner) -> MiningFinished:
        with closing(miner.results(identity_encoder, self._runner.stream)) as batches:
            self.stream = _map_to_unnamed_file(batches, self._runner.settings.scratch)
        return miner.summary


def _map_to_unnamed_file(batches: Iterable[pa.RecordBatch], scratch: str | None) -> pa.Buffer:
    """Write batches to a file with no name, which lasts as long as the buffer that maps it."""
    with tempfile.TemporaryFile(dir=scratch_folder(scratch)) as file:
        writer = None
        for batch in batches:
            if writer is None:
                writer = pa.ipc.new_stream(file, batch.schema)
            writer.write_batch(batch)
        if writer is None:
            return pa.py_buffer(b"")
        writer.close()
        file.flush()
        return pa.py_buffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


class Result(RowSequence):
    """Findings, rules or itemsets. They stay on disk, in a compact form, until they are asked for.

    `len` gives their number, and iterating or a position gives a dict. `head` and slices give a
    Result. `found` is how many met the thresholds, which is more if `top` or a slice left some out.
    """

    def __init__(
        self,
        summary: MiningFinished,
        schema: ResultSchema,
        stream: pa.Buffer | None,
        query: QueryOptions,
        provenance: Provenance,
    ) -> None:
        self.target = query.given_target
        self.found = summary.found
        self.baskets = summary.baskets
        self.min_count = summary.min_count
        self._positions = range(summary.reported)
        self._schema = schema
        self._stream = stream
        self._query = query
        self._provenance = provenance

    def __len__(self) -> int:
        return len(self._positions)

    def to_reader(self) -> pa.RecordBatchReader:
        """Return the results as a stream of Arrow batches."""
        columns = ResultColumns(self._schema)
        return pa.RecordBatchReader.from_batches(columns.schema, map(columns, self._batches()))

    def write(self, output: PathLike, format: str | None = None) -> None:
        """Save the results, in the format that the suffix implies unless one is named."""
        save_results(
            self._batches(), self._schema, self._query, self._provenance, os.fspath(output), format
        )

    def _batches(self) -> Iterable[pa.RecordBatch]:
        if self._stream is None:
            raise UsageError("these results went to the output; to keep them here, give no output")
        batches = pa.ipc.open_stream(self._stream) if self._stream.size else []
        return pick_rows(batches, self._positions)

    def _narrow(self, rows: slice) -> None:
        self._positions = self._positions[rows]
        note = f"{len(self):,} of the {self.found:,} that were found, picked in Python"
        self._provenance = self._provenance.with_note(SELECTION_TITLE, note)

    def _summary(self) -> str:
        results = format_count(len(self), target_noun(self._query.target))
        baskets = f"{self.baskets:,} {'pairs of baskets' if self._query.has_pairs else 'baskets'}"
        if self._query.target in TARGETS_WITHOUT_SUPPORT:
            return f"{results} in {baskets}"
        return f"{results}, each in at least {self.min_count:,} of {baskets}"

    def _basket_count(self) -> int:
        return self.baskets
