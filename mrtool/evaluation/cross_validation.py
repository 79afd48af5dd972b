"""Cross-validation. Cuts, thresholds and rules are all learnt inside the training fold.

While the table fits in a task, each fold is a task. Otherwise the folds take turns, and each is
trained by jobs.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import orjson
import pyarrow as pa

from mrtool.classifier.data.examples import Examples, Fold
from mrtool.classifier.data.rows import Arrays, Block, HeldRows, TrainingRows
from mrtool.classifier.data.schema import FeatureSchema
from mrtool.classifier.model import Model
from mrtool.classifier.train import learn_all
from mrtool.engine import Job, RangeSplit, SideData, Task
from mrtool.engine.arrays import pack, unpack
from mrtool.evaluation.events import FoldFinished
from mrtool.evaluation.folds import Folding
from mrtool.evaluation.tallies import Scorer, add_tallies
from mrtool.jit import Floats
from mrtool.options.training import TrainingOptions

_BYTES_PER_CELL = 128  # of a task, for a fold's copies and for finding its cuts


class Scoring(NamedTuple):
    classes: int
    costs: Floats | None
    bits: int

    def score(self, model: Model, rows: TrainingRows) -> Arrays:
        tally = rows.total("score", Scorer(model, *self), add_tallies)
        return tally | {"rules": np.array([model.size, 1])}


class Pooled(NamedTuple):
    """A tally for each setting, and the notes of the first fold's models."""

    tallies: list[Arrays]
    notes: list[str]


def cross_validate(
    examples: Examples, trainings: list[TrainingOptions], folding: Folding, scoring: Scoring
) -> Pooled:
    runner, count = examples.runner, folding.folds
    row_bytes = (len(examples.heading.features) + 1) * _BYTES_PER_CELL + 8 * folding.repeats
    fits = examples.table.rows * row_bytes <= runner.settings.task_bytes
    results = (_as_tasks if fits else _in_turn)(examples, trainings, folding, scoring)
    pooled = Pooled([{} for _ in trainings], [])
    for number, (tallies, notes) in enumerate(results):
        pooled.tallies[:] = map(add_tallies, pooled.tallies, tallies)
        pooled.notes.extend(() if number else dict.fromkeys(notes))
        rows = int(tallies[0]["confusion"].sum())
        errors = [rows - int(one["confusion"][:: scoring.classes + 1].sum()) for one in tallies]
        matrices = (one["confusion"].reshape(scoring.classes, -1) for one in pooled.tallies)
        confusion = max(matrices, key=lambda matrix: matrix.trace()).tolist()
        runner.emit(FoldFinished(number // count + 1, number % count + 1, rows, errors, confusion))
    return pooled


def train_and_score(
    train: TrainingRows,
    test: TrainingRows,
    heading: FeatureSchema,
    trainings: list[TrainingOptions],
    scoring: Scoring,
) -> Pooled:
    models = learn_all(train, heading, trainings)
    notes = [note for model in models for note in model.notes]
    return Pooled([scoring.score(model, test) for model in models], notes)


def _in_turn(
    examples: Examples, trainings: list[TrainingOptions], folding: Folding, scoring: Scoring
) -> Iterator[Pooled]:
    for folds in map(folding.deal, range(folding.repeats)):
        side = examples.runner.share(folds=folds)
        for number in range(folding.folds):
            train, test = (examples.rows(Fold(side, number, inside)) for inside in (False, True))
            with examples.runner.temporary():
                yield train_and_score(train, test, examples.heading, trainings, scoring)


def _as_tasks(
    examples: Examples, trainings: list[TrainingOptions], folding: Folding, scoring: Scoring
) -> Iterator[Pooled]:
    runner, count = examples.runner, folding.folds
    repeats = list(map(folding.deal, range(folding.repeats)))
    side = runner.share(**unpack(examples.held().packed()), folds=np.concatenate(repeats))
    job = _Folds(side, count, examples.heading, trainings, scoring)
    splits = [RangeSplit(number, number + 1) for number in range(count * len(repeats))]
    tallies = []
    for tally in map(unpack, runner.stream(job, splits)):
        notes = orjson.loads(tally.pop("notes").tobytes())
        tallies.append(tally)
        if len(tallies) == len(trainings):
            yield Pooled(tallies, notes)
            tallies = []


@dataclass
class _Folds(Job):
    side: SideData
    count: int
    heading: FeatureSchema
    trainings: list[TrainingOptions]
    scoring: Scoring
    name = "folds"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        arrays, (repeat, number) = self.side.load(task), divmod(task.index, self.count)
        block = Block.of(arrays)
        folds = arrays["folds"].reshape(-1, len(block.labels))[repeat]
        train, test = (
            HeldRows(block.take(np.flatnonzero(rows)), task.memory_bytes)
            for rows in ((folds != number) & (folds >= 0), folds == number)
        )
        tallies, notes = train_and_score(train, test, self.heading, self.trainings, self.scoring)
        text = np.frombuffer(orjson.dumps(notes), np.uint8)
        return (pack(**tally, notes=text) for tally in tallies)
