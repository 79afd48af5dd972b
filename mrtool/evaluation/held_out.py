"""The held-out predictions: a map-only job gives each row to the model of the row's own fold.

So they come in the order of the rows, and none is held in memory. A row that has a weight comes
that many times, as it was scored, and the figures can be worked out again from the output.
"""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from mrtool.classifier.data.examples import NO_LABEL, Examples, TableConverter, block_sized
from mrtool.classifier.data.rows import Block
from mrtool.classifier.model import Model
from mrtool.classifier.predict import Predictor
from mrtool.classifier.predict_job import RowOrigin, find_origins
from mrtool.dataset.baskets import BASKET_ID_COLUMN, repeat_rows
from mrtool.dataset.parts import with_weights
from mrtool.engine import Job, SideData, Task
from mrtool.engine.arrays import Array, from_numpy, to_numpy
from mrtool.engine.runners.base import FinalJobRunner
from mrtool.engine.workspace import Answer
from mrtool.evaluation.folds import FoldPlan
from mrtool.evaluation.tallies import pad_classes
from mrtool.jit import Floats, Ints, Longs

_NUMBER_COLUMN = "row"
_BYTES_PER_PROBABILITY = 512  # the share of a task's memory, with room for its copies as text


class HeldOut(NamedTuple):
    """What was predicted for some rows. Rows, repeats and folds count from 1."""

    rows: Longs
    ids: Array | None
    repeat: int
    folds: Ints
    actual: Ints
    labels: Ints
    probabilities: Floats


HeldOutEncoder: TypeAlias = Callable[[HeldOut], pa.RecordBatch]


def predict_held_out(
    examples: Examples,
    plan: FoldPlan | None,
    models: list[Model],
    encode: HeldOutEncoder,
    flow: FinalJobRunner[Answer],
) -> Generator[Answer]:
    """Stream encoded predictions, repeat after repeat. `flow` runs each job.

    `models` has one for each fold of each repeat. With no `plan`, all of the rows are one fold.
    """
    table = examples.table
    has_ids = bool(table.plan.id_columns)
    parts = with_weights([replace(part, hides_basket_ids=not has_ids) for part in table.parts])
    folds = plan.folds if plan else 1
    for repeat, first in enumerate(range(0, len(models), folds)):
        job = _HeldOutJob(
            converter=examples.converter,
            classes=len(examples.schema.classes),
            predictors=[Predictor(one, explains=False) for one in models[first : first + folds]],
            repeat=repeat,
            side_data=examples.runner.share(folds=plan.assign(repeat)) if plan else None,
            part_offsets=examples.part_offsets,
            origins=find_origins(table),
            encode=encode,
        )
        yield from flow(job, parts)


@dataclass
class _HeldOutJob(Job):
    converter: TableConverter
    classes: int
    predictors: list[Predictor]
    repeat: int
    side_data: SideData | None
    """Its array `folds` has the fold of every row, counting each as often as its weight."""
    part_offsets: Longs
    origins: list[RowOrigin]
    encode: HeldOutEncoder
    name = "predict"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        start = self.part_offsets[task.index]
        for batch in self._numbered_examples(batches, task):
            block = self.converter.to_block(batch)
            folds = np.zeros(block.size, np.int32)
            if self.side_data:
                folds = self.side_data.load(task)["folds"][start : start + block.size]
            start += block.size
            tested = np.flatnonzero((folds >= 0) & (block.labels != NO_LABEL))
            if not len(tested):
                continue
            block, folds = block.take(tested), folds[tested]
            has_ids = BASKET_ID_COLUMN in batch.schema.names
            ids = batch[BASKET_ID_COLUMN].take(from_numpy(tested)) if has_ids else None
            rows = to_numpy(batch[_NUMBER_COLUMN])[tested]
            predicted = self._predict(block, folds, task.memory_bytes // 8)
            yield self.encode(
                HeldOut(rows, ids, self.repeat + 1, folds + 1, block.labels, *predicted)
            )

    def _numbered_examples(
        self, batches: Iterator[pa.RecordBatch], task: Task
    ) -> Iterator[pa.RecordBatch]:
        """Yield the rows with their numbers in the input, each repeated by its weight."""
        numbers_of = self.origins[task.index].numbering(task)
        max_rows = max(1, task.memory_bytes // (self.classes * _BYTES_PER_PROBABILITY))
        done = 0
        for batch in block_sized(batches, task):
            numbers = from_numpy(numbers_of(np.arange(done, done + batch.num_rows)))
            done += batch.num_rows
            numbered = batch.append_column(_NUMBER_COLUMN, numbers)
            for repeated in repeat_rows(numbered, task.memory_bytes // 24):
                starts = range(0, repeated.num_rows, max_rows)
                yield from (repeated.slice(start, max_rows) for start in starts)

    def _predict(self, block: Block, folds: Ints, memory_bytes: int) -> tuple[Ints, Floats]:
        labels = np.empty(block.size, np.int32)
        probabilities = np.empty((block.size, self.classes))
        for fold in np.unique(folds).tolist():
            rows = np.flatnonzero(folds == fold)
            for piece, found in self.predictors[fold].predict(block.take(rows), memory_bytes):
                places, rows = rows[: piece.size], rows[piece.size :]
                labels[places] = found.labels[found.outcomes]
                padded = pad_classes(found.probabilities, self.classes)
                probabilities[places] = padded[found.outcomes]
        return labels, probabilities
