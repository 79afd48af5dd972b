"""Cross-validation. Cut points, thresholds and rules are all learnt from a fold's training rows.

If the table fits in a task, each fold is a task, and folds run in parallel. Otherwise they take
turns, and each is trained by jobs. Either way, the predictions of all folds are pooled before any
metric is computed, as in Weka.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import orjson
import pyarrow as pa

from mrtool.classifier.data.examples import Examples, FoldFilter
from mrtool.classifier.data.rows import Block, InMemoryRows, NamedArrays, TrainingRows
from mrtool.classifier.data.schema import FeatureSchema
from mrtool.classifier.model import Model
from mrtool.classifier.train import train_models
from mrtool.engine import Job, RangeSplit, SideData, Task
from mrtool.engine.arrays import pack, unpack
from mrtool.evaluation.events import FoldFinished
from mrtool.evaluation.folds import NO_FOLD, FoldPlan
from mrtool.evaluation.tallies import BlockScorer, add_tallies, confusion_matrix
from mrtool.jit import Floats
from mrtool.options.learners import TrainingOptions

_TASK_BYTES_PER_CELL = 128  # for a fold's copies of the table, and for finding its cut points


class ScoringSpec(NamedTuple):
    """How predictions are tallied. It is the same for all folds, so that their tallies add up."""

    classes: int
    """The number of classes in the test rows' schema, which may be more than a model knows."""
    costs: Floats | None
    bits: int
    """How finely probabilities are told apart, from `probability_bits`."""

    def score(self, model: Model, rows: TrainingRows) -> NamedArrays:
        """Return the tally of a model's predictions for some labelled rows."""
        scorer = BlockScorer(model, self.classes, self.costs, self.bits)
        tally = rows.aggregate("score", scorer, add_tallies)
        return tally | {"rules": np.array([model.size]), "models": np.array([1])}


class PooledTallies(NamedTuple):
    """A tally for each setting, over one fold or many, and the notes of the first fold's models."""

    tallies: list[NamedArrays]
    notes: list[str]


def cross_validate(
    examples: Examples, trainings: list[TrainingOptions], plan: FoldPlan, scoring: ScoringSpec
) -> PooledTallies:
    """Train and score every setting on every fold, and emit an event after each fold."""
    runner = examples.runner
    row_bytes = (len(examples.schema.features) + 1) * _TASK_BYTES_PER_CELL + 8 * plan.repeats
    if examples.table.rows * row_bytes <= runner.settings.task_bytes:
        results = _run_folds_as_tasks(examples, trainings, plan, scoring)
    else:
        results = _run_folds_in_turn(examples, trainings, plan, scoring)
    totals: list[NamedArrays] = [{} for _ in trainings]
    notes: list[str] = []
    for number, result in enumerate(results):
        totals = list(map(add_tallies, totals, result.tallies))
        if number == 0:
            notes = list(dict.fromkeys(result.notes))
        repeat, fold = divmod(number, plan.folds)
        runner.emit(_fold_finished(repeat, fold, result.tallies, totals))
    return PooledTallies(totals, notes)


def train_and_score(
    train: TrainingRows,
    test: TrainingRows,
    schema: FeatureSchema,
    trainings: list[TrainingOptions],
    scoring: ScoringSpec,
) -> PooledTallies:
    """Train a model for each setting on some rows, and score it on others."""
    models = train_models(train, schema, trainings)
    notes = [note for model in models for note in model.notes]
    return PooledTallies([scoring.score(model, test) for model in models], notes)


def _fold_finished(
    repeat: int, fold: int, tallies: list[NamedArrays], totals: list[NamedArrays]
) -> FoldFinished:
    rows = int(confusion_matrix(tallies[0]).sum())
    errors = [rows - int(confusion_matrix(tally).trace()) for tally in tallies]
    best_so_far = max(map(confusion_matrix, totals), key=lambda matrix: matrix.trace())
    return FoldFinished(repeat + 1, fold + 1, rows, errors, confusion=best_so_far.tolist())


def _run_folds_in_turn(
    examples: Examples, trainings: list[TrainingOptions], plan: FoldPlan, scoring: ScoringSpec
) -> Iterator[PooledTallies]:
    for repeat in range(plan.repeats):
        side_data = examples.runner.share(folds=plan.assign(repeat))
        for fold in range(plan.folds):
            train = examples.rows(FoldFilter(side_data, fold, is_test=False))
            test = examples.rows(FoldFilter(side_data, fold, is_test=True))
            with examples.runner.temporary_files():
                yield train_and_score(train, test, examples.schema, trainings, scoring)


def _run_folds_as_tasks(
    examples: Examples, trainings: list[TrainingOptions], plan: FoldPlan, scoring: ScoringSpec
) -> Iterator[PooledTallies]:
    assignments = np.concatenate([plan.assign(repeat) for repeat in range(plan.repeats)])
    side_data = examples.runner.share(**examples.load().to_arrays(), folds=assignments)
    job = _FoldsJob(side_data, plan.folds, examples.schema, trainings, scoring)
    splits = [RangeSplit(number, number + 1) for number in range(plan.folds * plan.repeats)]
    tallies = []
    for record in examples.runner.stream(job, splits):
        tally = unpack(record)
        notes = orjson.loads(tally.pop("notes").tobytes())
        tallies.append(tally)
        if len(tallies) == len(trainings):
            yield PooledTallies(tallies, notes)
            tallies = []


@dataclass
class _FoldsJob(Job):
    """Each task is one fold of one repeat. It gives a record for each setting, with its tally."""

    side_data: SideData
    """It has the whole table as a block, and in `folds` every row's fold in each repeat."""
    folds: int
    schema: FeatureSchema
    trainings: list[TrainingOptions]
    scoring: ScoringSpec
    name = "folds"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        repeat, fold = divmod(task.index, self.folds)
        arrays = self.side_data.load(task)
        block = Block.from_arrays(arrays)
        row_folds = arrays["folds"].reshape(-1, block.size)[repeat]
        is_test = row_folds == fold
        is_train = ~is_test & (row_folds != NO_FOLD)
        train = InMemoryRows(block.take(np.flatnonzero(is_train)), task.memory_bytes)
        test = InMemoryRows(block.take(np.flatnonzero(is_test)), task.memory_bytes)
        result = train_and_score(train, test, self.schema, self.trainings, self.scoring)
        notes = np.frombuffer(orjson.dumps(result.notes), np.uint8)
        return (pack(**tally, notes=notes) for tally in result.tallies)
