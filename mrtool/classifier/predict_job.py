"""The map-only job that predicts every row of a table."""

from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from mrtool.classifier.data.examples import Examples, TableConverter, block_sized
from mrtool.classifier.events import RowsPredicted
from mrtool.classifier.model import Model
from mrtool.classifier.predict import BlockPredictions, Predictor
from mrtool.dataset.baskets import BASKET_ID_COLUMN
from mrtool.dataset.parts import with_weights
from mrtool.dataset.table import Table
from mrtool.engine import Job, Part, Task
from mrtool.engine.arrays import Array, from_numpy, to_numpy
from mrtool.engine.runners.base import FinalJobRunner
from mrtool.engine.workspace import Answer
from mrtool.jit import Floats

PredictionEncoder: TypeAlias = Callable[[Array, Array | None, BlockPredictions], pa.RecordBatch]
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
        origins=_find_origins(examples.table),
        encode=encode,
    )
    parts = with_weights(examples.table.parts)  # so that a dataset's weighted row has one answer
    yield from flow(job, parts)
    rows = sum(part.data.records for part in parts)
    examples.runner.emit(RowsPredicted(rows, job.counters.get("BY_DEFAULT", 0)))


class _Origin(NamedTuple):
    """Where a part's rows were in the input: after `rows_before`, and where any mask is true."""

    rows_before: int
    mask: Part | None


def _find_origins(table: Table) -> list[_Origin]:
    if not table.masks:
        starts = accumulate((part.data.records for part in table.parts), initial=0)
        return [_Origin(start, None) for start in starts]
    starts = accumulate((mask.is_kept.records for mask in table.masks), initial=0)
    pairs = zip(starts, table.masks, strict=False)
    return [_Origin(start, mask.is_kept) for start, mask in pairs if mask.has_part]


@dataclass
class _PredictJob(Job):
    converter: TableConverter
    predictor: Predictor
    default_rule: int
    origins: list[_Origin]
    encode: PredictionEncoder
    counters: dict[str, int] = field(default_factory=dict)
    """In the driver, the totals of the tasks' counters so far."""
    name = "predict"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        rows_before, mask = self.origins[task.index]
        kept = None
        if mask:
            masks = [to_numpy(batch["is_kept"]) for batch in mask.batches(task.files)]
            kept = np.flatnonzero(np.concatenate(masks))
        done = 0
        for batch in block_sized(batches, task):
            pieces = self.predictor.predict(self.converter.to_block(batch), task.memory_bytes // 8)
            start = 0
            for piece, predictions in pieces:
                is_by_default = predictions.rules[:, 0] == self.default_rule
                task.counters["BY_DEFAULT"] += is_by_default[predictions.outcomes].sum()
                places = np.arange(done, done + piece.size)
                numbers = from_numpy(rows_before + 1 + (places if kept is None else kept[places]))
                ids = (
                    batch[BASKET_ID_COLUMN].slice(start, piece.size)
                    if BASKET_ID_COLUMN in batch.schema.names
                    else None
                )
                yield self.encode(numbers, ids, predictions)
                done += piece.size
                start += piece.size

    def check(self, counters: Mapping[str, int]) -> None:
        self.counters.update(counters)
