"""A Spark DataFrame as input. Executors write each partition to scratch, as a file of text."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import orjson
import pyarrow as pa

from mrtool.data.formats.arrow import write_batches
from mrtool.data.sources import Schema, TextSource
from mrtool.engine import Runner
from mrtool.engine.files import FileSystem
from mrtool.engine.runners.spark.runner import SparkRunner
from mrtool.errors import InputError, UsageError


def spark_sources(frame: Any, name: str, runner: Runner) -> list[TextSource]:
    """A source for each partition that has rows, in order."""
    if not isinstance(runner, SparkRunner):
        raise UsageError('a Spark DataFrame needs runner="spark"; give that, or its toArrow()')
    if frame.isStreaming:
        raise InputError(f"{name} is a stream, which has no end; pass a DataFrame that is not")
    folder = runner.new_path("frame")
    runner.files.make_folder(folder)
    written = frame.mapInArrow(_Rewrite(name, runner.files, folder), "partition long, facts binary")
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
    files: FileSystem
    folder: str

    def __call__(self, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        from pyspark import TaskContext

        batches, context = (batch for batch in batches if batch.num_rows), TaskContext.get()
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
