"""The job that rewrites files as text, one task for each."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import orjson
import pyarrow as pa

from mrtool.data.formats import arff, arrow, records, spmf
from mrtool.data.formats.rewriting import Original, Rewritten
from mrtool.data.options import ReadOptions
from mrtool.data.sources import TEXT, Schema, TextSource
from mrtool.data.unpacking import whole_files
from mrtool.engine import Job, RangeSplit, Runner, Task
from mrtool.engine.arrays import pack, unpack

_REWRITERS = {
    "ARFF": arff.rewrite,
    "Arrow": arrow.rewrite_file,
    "JSON": records.rewrite_json,
    "Parquet": arrow.rewrite_file,
    "SPMF": spmf.rewrite,
    "spreadsheet": records.rewrite_sheet,
}


def convert(sources: list[TextSource], options: ReadOptions, runner: Runner) -> list[TextSource]:
    """Unpacked sources, all of them as text."""
    chosen = [position for position, source in enumerate(sources) if source.format != TEXT]
    job = _Convert(sources, options, runner.settings.memory_bytes)
    converted = list(sources)
    outputs = runner.run(job, whole_files(sources, chosen, runner)).outputs
    for position, output in zip(chosen, outputs, strict=True):
        facts = orjson.loads(unpack(next(output["part"].batches(runner.files)))["facts"].data)
        schema = facts.pop("schema")
        converted[position] = replace(
            sources[position], path=output["text"].path, schema=schema and Schema(*schema), **facts
        )
    return converted


@dataclass
class _Convert(Job):
    sources: list[TextSource]
    options: ReadOptions
    memory_bytes: int
    name = "convert"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> list[pa.RecordBatch]:
        source, path = self.sources[RangeSplit.bounds(batches).start], task.new_path("text")
        original = Original(source, self.options, task.files, self.memory_bytes)
        with task.files.whole(path) as out:
            facts: Rewritten = _REWRITERS[source.format](original, out)
            task.adopt("text", path, out.tell())
        return [pack(facts=np.frombuffer(orjson.dumps(facts, default=list), np.uint8))]
