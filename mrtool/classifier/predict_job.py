"""The job that predicts a table's rows."""

from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from mrtool.classifier.data.examples import Binding, Examples, in_blocks
from mrtool.classifier.events import RowsPredicted
from mrtool.classifier.model import Model
from mrtool.classifier.predict import Predictions, Predictor
from mrtool.dataset.transactions import ID
from mrtool.engine import Job, Task
from mrtool.engine.arrays import Array, from_numpy
from mrtool.engine.runners import Flow
from mrtool.engine.workspace import Answer
from mrtool.jit import Floats, Longs

Encode: TypeAlias = Callable[[Array, Array | None, Predictions], pa.RecordBatch]
"""From the rows' numbers from 1, their ids if they have any, and what was predicted."""


def predict_table(
    model: Model, examples: Examples, costs: Floats | None, encode: Encode, flow: Flow[Answer]
) -> Generator[Answer]:
    """Stream predictions in the order of the rows, after the workers have encoded them."""
    job = _Predict(examples.binding, Predictor(model, costs), model.size, examples.firsts, encode)
    yield from flow(job, examples.table.parts)
    examples.runner.emit(RowsPredicted(examples.table.rows, job.totals.get("BY_DEFAULT", 0)))


@dataclass
class _Predict(Job):
    binding: Binding
    predictor: Predictor
    default: int
    firsts: Longs
    encode: Encode
    totals: dict[str, int] = field(default_factory=dict)
    name = "predict"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        number = self.firsts[task.index] + 1
        for batch in in_blocks(batches, task):
            done = 0
            for _, found in self.predictor.predict(
                self.binding.block(batch), task.memory_bytes // 8
            ):
                rows = len(found.outcomes)
                ids = batch[ID].slice(done, rows) if ID in batch.schema.names else None
                task.counters["BY_DEFAULT"] += (found.rules[:, 0] == self.default)[
                    found.outcomes
                ].sum()
                yield self.encode(from_numpy(np.arange(number, number + rows)), ids, found)
                number, done = number + rows, done + rows

    def check(self, counters: Mapping[str, int]) -> None:
        self.totals.update(counters)
