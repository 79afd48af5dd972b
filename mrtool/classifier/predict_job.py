"""The map-only job that predicts every row of a table."""

from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from mrtool.classifier.data.examples import Examples, TableConverter, block_sized
from mrtool.classifier.events import RowsPredicted
from mrtool.classifier.model import Model
from mrtool.classifier.predict import Predictions, Predictor
from mrtool.dataset.baskets import BASKET_ID_COLUMN
from mrtool.engine import Job, Task
from mrtool.engine.arrays import Array, from_numpy
from mrtool.engine.runners.base import FinalJobRunner
from mrtool.engine.workspace import Answer
from mrtool.jit import Floats, Longs

PredictionEncoder: TypeAlias = Callable[[Array, Array | None, Predictions], pa.RecordBatch]
"""It makes output from some rows' numbers from 1, their ids if they have any, and predictions."""


def predict_table(
    model: Model,
    examples: Examples,
    costs: Floats | None,
    encode: PredictionEncoder,
    flow: FinalJobRunner[Answer],
) -> Generator[Answer]:
    """Stream predictions in the order of the rows, after the workers have encoded them.

    `flow` runs the job. It is `Runner.stream`, or something that leaves the output in files.
    """
    job = _PredictJob(
        converter=examples.converter,
        predictor=Predictor(model, costs),
        default_rule=model.size,
        part_offsets=examples.part_offsets,
        encode=encode,
    )
    yield from flow(job, examples.table.parts)
    examples.runner.emit(RowsPredicted(examples.table.rows, job.counters.get("BY_DEFAULT", 0)))


@dataclass
class _PredictJob(Job):
    converter: TableConverter
    predictor: Predictor
    default_rule: int
    part_offsets: Longs
    encode: PredictionEncoder
    counters: dict[str, int] = field(default_factory=dict)
    """In the driver, the totals of the tasks' counters so far."""
    name = "predict"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        next_number = self.part_offsets[task.index] + 1
        for batch in block_sized(batches, task):
            pieces = self.predictor.predict(self.converter.to_block(batch), task.memory_bytes // 8)
            start = 0
            for piece, predictions in pieces:
                is_by_default = predictions.rules[:, 0] == self.default_rule
                task.counters["BY_DEFAULT"] += is_by_default[predictions.outcomes].sum()
                numbers = from_numpy(np.arange(next_number, next_number + piece.size))
                ids = (
                    batch[BASKET_ID_COLUMN].slice(start, piece.size)
                    if BASKET_ID_COLUMN in batch.schema.names
                    else None
                )
                yield self.encode(numbers, ids, predictions)
                next_number += piece.size
                start += piece.size

    def check(self, counters: Mapping[str, int]) -> None:
        self.counters.update(counters)
