"""A Spark DataFrame as input. Executors write each partition to scratch, as a file of text."""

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
from mrtool.readers.arrow import write_batches
from mrtool.readers.sources import Schema, TextSource


def spark_sources(frame: Any, name: str, runner: Runner) -> list[TextSource]:
    """A source for each partition that has rows, in order."""
    if not isinstance(runner, SparkRunner):
        raise UsageError('a Spark DataFrame needs runner="spark"; give that, or its toArrow()')
    if frame.isStreaming:
        raise InputError(f"{name} is a stream, which has no end; pass a DataFrame that is not")
    folder = runner.new_path("frame")
    runner.files.make_folder(folder)
    # Spark would take a name with a dot for a path, and refuses two that are the same.
    numbered = frame.toDF(*(f"_{number}" for number in range(len(frame.columns))))
    written = numbered.mapInArrow(
        _Rewrite(name, frame.columns, runner.files, folder), "partition long, facts binary"
    )
    facts = [orjson.loads(facts) for _, facts in sorted(runner.act("DataFrame", written.collect))]
    for one in (one for one in facts if "error" in one):
        raise InputError(one["error"])
    return [
        TextSource(
            f"{name} (partition {one['partition']})" if facts[1:] else name,
            one["path"],
            encoding="utf-8",
            format="Spark DataFrame",
            schema=Schema(*one["schema"]),
            delimiter=",",
        )
        for one in facts
    ]


@dataclass(frozen=True)
class _Rewrite:
    name: str
    columns: list[str]
    files: FileSystem
    folder: str

    def __call__(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        from pyspark import TaskContext

        batches, context = (
            (self._restored(batch) for batch in batches if batch.num_rows),
            TaskContext.get(),
        )
        assert context
        if (first := next(batches, None)) is None:
            return
        path, partition = f"{self.folder}/{context.taskAttemptId()}", context.partitionId()
        facts: dict[str, Any] = {"partition": partition, "path": path}
        try:
            with self.files.whole(path) as out:
                facts["schema"] = list(write_batches(chain([first], batches), self.name, out))
        except InputError as error:
            facts["error"] = str(error)
        yield pa.record_batch({"partition": [partition], "facts": [orjson.dumps(facts)]})

    def _restored(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """Times are in UTC, as `toArrow` has them, whatever the session's zone."""
        columns = [
            one.cast(pa.timestamp(one.type.unit, "UTC")) if getattr(one.type, "tz", None) else one
            for one in batch.columns
        ]
        return pa.RecordBatch.from_arrays(columns, self.columns)
