"""Reading a Spark DataFrame. The executors stage their own partitions in scratch."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import orjson
import pyarrow as pa

from mrtool.engine import Runner
from mrtool.engine.runners.spark.runner import SparkRunner
from mrtool.engine.storage.files import FileSystem
from mrtool.errors import InputError, UsageError
from mrtool.readers.formats.staged import Staging, open_staged, stage
from mrtool.readers.rows import RowSource


def stage_partitions(frame: Any, name: str, runner: Runner) -> RowSource:
    """Return the rows of all partitions, in order."""
    if not isinstance(runner, SparkRunner):
        raise UsageError('a Spark DataFrame needs runner="spark"; give that, or its toArrow()')
    if frame.isStreaming:
        raise InputError(f"{name} is a stream, which has no end; pass a DataFrame that is not")
    folder = runner.new_path("frame")
    runner.files.make_folder(folder)
    # Spark would take a name with a dot for a path, and refuses two that are the same.
    renamed = frame.toDF(*(f"_{number}" for number in range(len(frame.columns))))
    writer = _PartitionWriter(frame.columns, runner.files, folder)
    written = renamed.mapInArrow(writer, "partition long, staging binary")
    rows = sorted(runner.run_action("DataFrame", written.collect))
    stagings = [Staging(*orjson.loads(staging)) for _, staging in rows]
    return open_staged(name, ["Spark DataFrame"], stagings)


@dataclass(frozen=True)
class _PartitionWriter:
    """Stages a partition on an executor, and reports its `Staging` in JSON."""

    columns: list[str]
    files: FileSystem
    folder: str

    def __call__(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        from pyspark import TaskContext

        context = TaskContext.get()
        assert context
        named = (self._normalize(batch) for batch in batches if batch.num_rows)
        staging = stage(named, f"{self.folder}/{context.taskAttemptId()}", self.files)
        report = orjson.dumps(staging, default=list)
        yield pa.record_batch({"partition": [context.partitionId()], "staging": [report]})

    def _normalize(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """Restore the names. Put times in UTC, as `toArrow` does, whatever the session's zone."""
        columns = []
        for column in batch.columns:
            if pa.types.is_timestamp(column.type) and column.type.tz:
                column = column.cast(pa.timestamp(column.type.unit, "UTC"))
            columns.append(column)
        return pa.RecordBatch.from_arrays(columns, self.columns)
