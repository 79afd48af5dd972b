"""Cross-validation. Cut points, thresholds and rules are all learnt from a fold's training rows.

If the table fits in a task, each fold is a task, and folds run in parallel. Otherwise they take
turns, and each is trained by jobs.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson
import pyarrow as pa

from mrtool.classifier.data.examples import Examples, FoldFilter
from mrtool.classifier.data.rows import Block, InMemoryRows, TrainingRows
from mrtool.classifier.data.schema import FeatureSchema
from mrtool.classifier.decision import with_decision
from mrtool.classifier.model import FeatureCondition, Model, Rule
from mrtool.classifier.train import train_models
from mrtool.engine import Job, RangeSplit, SideData, Task
from mrtool.engine.arrays import pack, unpack
from mrtool.evaluation.folds import FoldPlan, split_rows
from mrtool.evaluation.pooling import Scored
from mrtool.evaluation.tallies import ScoringSpec
from mrtool.options.classify import DecisionOptions
from mrtool.options.learners import TrainingOptions

_TASK_BYTES_PER_CELL = 128  # for a fold's copies of the table, and for finding its cut points


@dataclass(frozen=True)
class Experiment:
    """What is done in each fold: the settings that are trained, and how their models are scored."""

    trainings: list[TrainingOptions]
    decision: DecisionOptions
    scoring: ScoringSpec
    keeps_models: bool

    def run(self, train: TrainingRows, test: TrainingRows, schema: FeatureSchema) -> list[Scored]:
        """Train a model for each setting on some rows, and score it on others."""
        models = train_models(train, schema, self.trainings)
        return [self.score(with_decision(model, self.decision, train), test) for model in models]

    def score(self, model: Model, test: TrainingRows) -> Scored:
        tally = self.scoring.score(model, test)
        return Scored(tally, list(model.notes), model if self.keeps_models else None)


def cross_validate(
    examples: Examples, plan: FoldPlan, experiment: Experiment
) -> Iterator[list[Scored]]:
    """Yield for each fold of each repeat, in order, how every setting did."""
    row_bytes = (len(examples.schema.features) + 1) * _TASK_BYTES_PER_CELL + 8 * plan.repeats
    if examples.table.rows * row_bytes <= examples.runner.settings.task_bytes:
        return _run_folds_as_tasks(examples, plan, experiment)
    return _run_folds_in_turn(examples, plan, experiment)


def _run_folds_in_turn(
    examples: Examples, plan: FoldPlan, experiment: Experiment
) -> Iterator[list[Scored]]:
    for repeat in range(plan.repeats):
        row_folds = plan.assign(repeat)
        for fold in range(plan.folds):
            with examples.runner.temporary_files():
                is_train, is_test = split_rows(row_folds, fold, plan.is_forward)
                masks = examples.runner.share(
                    train=is_train.view(np.uint8), test=is_test.view(np.uint8)
                )
                train, test = (examples.rows(FoldFilter(masks, name)) for name in ("train", "test"))
                yield experiment.run(train, test, examples.schema)


def _run_folds_as_tasks(
    examples: Examples, plan: FoldPlan, experiment: Experiment
) -> Iterator[list[Scored]]:
    assignments = np.concatenate([plan.assign(repeat) for repeat in range(plan.repeats)])
    side_data = examples.runner.share(**examples.load().to_arrays(), folds=assignments)
    job = _FoldsJob(side_data, plan.folds, plan.is_forward, examples.schema, experiment)
    splits = [RangeSplit(number, number + 1) for number in range(plan.folds * plan.repeats)]
    results: list[Scored] = []
    for record in examples.runner.stream(job, splits):
        results.append(_from_record(record, examples.schema, experiment.trainings[len(results)]))
        if len(results) == len(experiment.trainings):
            yield results
            results = []


@dataclass
class _FoldsJob(Job):
    """Each task is one fold of one repeat. It gives a record for each setting."""

    side_data: SideData
    """It has the whole table as a block, and in `folds` every row's fold in each repeat."""
    folds: int
    is_forward: bool
    schema: FeatureSchema
    experiment: Experiment
    name = "folds"

    def map(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[pa.RecordBatch]:
        repeat, fold = divmod(task.index, self.folds)
        arrays = self.side_data.load(task)
        block = Block.from_arrays(arrays)
        row_folds = arrays["folds"].reshape(-1, block.size)[repeat]
        train, test = (
            InMemoryRows(block.take(np.flatnonzero(mask)), task.memory_bytes)
            for mask in split_rows(row_folds, fold, self.is_forward)
        )
        return map(_to_record, self.experiment.run(train, test, self.schema))


def _to_record(scored: Scored) -> pa.RecordBatch:
    """Return a record with all that it takes to predict by any model.

    A model's file would renumber its values, and a pickle must not be read back from scratch.
    """
    document: dict[str, Any] = {"notes": scored.notes}
    if model := scored.model:
        document["cuts"] = [feature.cuts for feature in model.schema.numeric]
        document["rules"] = model.rules
        names = ("class_counts", "positive", "threshold", "costs")
        document["fields"] = {name: getattr(model, name) for name in names}
    text = orjson.dumps(document, default=list, option=orjson.OPT_SERIALIZE_NUMPY)
    return pack(**scored.tally, document=np.frombuffer(text, np.uint8))


def _from_record(
    record: pa.RecordBatch, schema: FeatureSchema, training: TrainingOptions
) -> Scored:
    tally = unpack(record)
    document = orjson.loads(tally.pop("document").tobytes())
    if "rules" not in document:
        return Scored(tally, document["notes"])
    rules = tuple(
        Rule(tuple(FeatureCondition(*one) for one in antecedent), *others)
        for antecedent, *others in _as_tuples(document["rules"])
    )
    fields = {name: _as_tuples(value) for name, value in document["fields"].items()}
    model = Model(schema.with_cuts(document["cuts"]), training, rules=rules, **fields)
    return Scored(tally, document["notes"], model)


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value
