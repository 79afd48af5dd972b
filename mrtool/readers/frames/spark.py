"""Reading a Spark DataFrame. The executors write each partition to scratch as a file of text."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import orjson
import pyarrow as pa

from mrtool.engine import Runner
from mrtool.engine.runners.spark.runner import SparkRunner
from mrtool.engine.storage.files import FileSystem
from mrtool.errors import InputError, UsageError
from mrtool.readers.formats.arrow import write_batches
from mrtool.readers.sources import DeclaredSchema, InputFile


def write_partitions(frame: Any, name: str, runner: Runner) -> list[InputFile]:
    """Write the partitions that have rows, and return a source for each, in order."""
    if not isinstance(runner, SparkRunner):
        raise UsageError('a Spark DataFrame needs runner="spark"; give that, or its toArrow()')
    if frame.isStreaming:
        raise InputError(f"{name} is a stream, which has no end; pass a DataFrame that is not")
    folder = runner.new_path("frame")
    runner.files.make_folder(folder)
    # Spark would take a name with a dot for a path, and refuses two that are the same.
    renamed = frame.toDF(*(f"_{number}" for number in range(len(frame.columns))))
    writer = _PartitionWriter(name, frame.columns, runner.files, folder)
    written = renamed.mapInArrow(writer, "partition long, report binary")
    rows = sorted(runner.run_action("DataFrame", written.collect))

    sources = []
    for partition, encoded_report in rows:
        report = orjson.loads(encoded_report)
        if "error" in report:
            raise InputError(report["error"])
        source = InputFile(
            name=f"{name} (partition {partition})" if len(rows) > 1 else name,
            path=report["path"],
            encoding="utf-8",
            format="Spark DataFrame",
            schema=DeclaredSchema(*report["schema"]),
            delimiter=",",
        )
        sources.append(source)
    return sources


@dataclass(frozen=True)
class _PartitionWriter:
    """Writes a partition on an executor, and reports in JSON its path and schema, or an error."""

    name: str
    columns: list[str]
    files: FileSystem
    folder: str

    def __call__(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        from pyspark import TaskContext

        context = TaskContext.get()
        assert context
        batches = (self._normalize(batch) for batch in batches if batch.num_rows)
        first = next(batches, None)
        if first is None:
            return
        path = f"{self.folder}/{context.taskAttemptId()}"
        report: dict[str, Any] = {"path": path}
        try:
            with self.files.create_atomically(path) as out:
                report["schema"] = list(write_batches(chain([first], batches), self.name, out))
        except InputError as error:
            report["error"] = str(error)
        yield pa.record_batch(
            {"partition": [context.partitionId()], "report": [orjson.dumps(report)]}
        )

    def _normalize(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """Restore the names. Put times in UTC, as `toArrow` does, whatever the session's zone."""
        columns = []
        for column in batch.columns:
            if pa.types.is_timestamp(column.type) and column.type.tz:
                column = column.cast(pa.timestamp(column.type.unit, "UTC"))
            columns.append(column)
        return pa.RecordBatch.from_arrays(columns, self.columns)
