"""The threshold at which a model finds a given share of the positive class in new rows.

A model is surer of its training rows than of new ones, so a threshold that is read off those is too
high. Instead, the learner is cross-validated, which gives every positive row a probability from a
model that never saw it. The threshold is an order statistic of those, chosen so that the recall
holds with a stated confidence, as in Neyman-Pearson classification (Tong, Feng and Li, 2018).
"""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from statistics import NormalDist

import numpy as np
import pyarrow as pa

from mrtool.classifier.data.encoded_rows import EncodedRows, numbered_within_classes
from mrtool.classifier.data.rows import (
    Block,
    InMemoryRows,
    NamedArrays,
    StoredRows,
    TrainingRows,
    read_blocks,
)
from mrtool.classifier.model import Model
from mrtool.classifier.predict import Predictor
from mrtool.classifier.train import encode_rows, fit_models
from mrtool.engine import Task
from mrtool.errors import InputError
from mrtool.jit import Longs

FOLDS = 5
CONFIDENCE = 0.9
"""How sure it is to be that the recall in new rows is at least the target."""
_RUNS_PER_FOLD = 4
"""A fold has this many runs of neighbouring rows of each class. A weighted row is repeated in its
place, so its copies are nearly always held out together."""
_THRESHOLDS = np.concatenate(
    [[0.0], *(np.arange(100, 1000) / 10.0**places for places in range(9, 2, -1)), [1.0]]
)
"""The candidates, in rising order: the numbers of three significant digits."""


def with_target_recall(model: Model, target: float, rows: TrainingRows | EncodedRows) -> Model:
    """Return the model with the highest threshold that meets a target, and a note that says so."""
    positive = model.positive_class
    assert positive is not None
    name, count = model.schema.classes[positive], model.class_counts[positive]
    if count < FOLDS:
        raise InputError(
            f"--target-recall needs at least {FOLDS} rows of {name}, and there are {count}; "
            "give more rows, or --threshold"
        )
    if not isinstance(rows, EncodedRows):
        rows = encode_rows(rows, model.schema)
    held_out = _cross_validated_counts(model, rows)
    needed = _rows_needed(count, target)
    # A short list has few distinct probabilities, and one of them may fall just under a threshold
    # that suited the folds' models. So the model itself must find as many of its own rows.
    found = np.minimum(held_out[0], _count_reaching(model, rows.source)[0])
    best = np.flatnonzero(found >= min(needed, count))[-1]
    threshold = float(_THRESHOLDS[best])
    hits, false_alarms = held_out[:, best].tolist()
    note = (
        f"For a recall of {100 * target:.6g}%, the threshold for {name} is {100 * threshold:.3g}%. "
        f"In held-out rows it found {hits:,} of {count:,}, with {false_alarms:,} false alarms."
    )
    if needed > count:
        note += f" There are too few rows of {name} to be sure of that recall in new ones."
    return replace(model, threshold=threshold, target_recall=target, notes=(*model.notes, note))


def _rows_needed(count: int, target: float) -> int:
    """Return how many of `count` rows must be found for recall's lower bound to reach the target.

    The bound is Wilson's, with a correction for continuity. The result may be more than `count`.

    >>> _rows_needed(100, 0.8), _rows_needed(10, 0.9)
    (86, 11)
    """
    margin = NormalDist().inv_cdf(CONFIDENCE) * (count * target * (1 - target)) ** 0.5
    return int(np.ceil(count * target + margin + 0.5))


def _cross_validated_counts(model: Model, rows: EncodedRows) -> Longs:
    """Return the sum of `_count_reaching` over the folds, each under the model of the others."""
    source = rows.source
    part_counts = rows.class_counts_by_part()
    counts_before = part_counts.cumsum(axis=0) - part_counts
    total = np.zeros((2, len(_THRESHOLDS)), np.int64)
    for fold in range(FOLDS):
        selector = partial(_FoldSelector, rows.class_counts, counts_before, fold)
        with source.runner.temporary_files() if isinstance(source, StoredRows) else nullcontext():
            train = selector(is_test=False).select(source)
            [fold_model] = fit_models(replace(rows, source=train), [model.training])
            fold_model = replace(fold_model, positive=model.positive_class)
            total += _count_reaching(fold_model, selector(is_test=True).select(source))
    return total


def _count_reaching(model: Model, encoded: TrainingRows) -> Longs:
    """Return how many positive rows reach each candidate threshold, and how many other rows do."""
    function = partial(_histograms, Predictor(model, explains=False), model.positive_class)
    histograms = encoded.aggregate("recall", function)["counts"].reshape(2, -1)
    return histograms[:, ::-1].cumsum(axis=1)[:, ::-1]


def _histograms(
    predictor: Predictor, positive: int | None, block: Block, memory_bytes: int
) -> NamedArrays:
    counts = np.zeros(2 * len(_THRESHOLDS), np.int64)
    for piece, predictions in predictor.predict_encoded(block, memory_bytes):
        bins = np.searchsorted(_THRESHOLDS, predictions.probabilities[:, positive], "right") - 1
        cells = bins[predictions.outcomes] + len(_THRESHOLDS) * (piece.labels != positive)
        counts += np.bincount(cells, minlength=len(counts))
    return {"counts": counts}


@dataclass(frozen=True)
class _FoldSelector:
    """It selects the encoded rows of one fold if `is_test`, and otherwise all the other rows.

    A row's fold follows from its number within its class, and so not from how the rows are split.
    """

    class_counts: Longs
    counts_before: Longs
    """For each part, the class counts of the earlier parts."""
    fold: int
    is_test: bool

    def select(self, rows: TrainingRows) -> TrainingRows:
        if isinstance(rows, StoredRows):
            return replace(rows, read=self._read).map_blocks("hold out", Block.sorted_by_class)
        [block] = self._filter(0, rows.blocks())
        return InMemoryRows(block, rows.memory_bytes)

    def _read(self, batches: Iterator[pa.RecordBatch], task: Task) -> Iterator[Block]:
        return self._filter(task.index, read_blocks(batches))

    def _filter(self, part: int, blocks: Iterator[Block]) -> Iterator[Block]:
        for block, numbers in numbered_within_classes(blocks, self.counts_before[part]):
            sizes = self.class_counts[block.labels]
            runs = numbers * np.minimum(sizes, FOLDS * _RUNS_PER_FOLD) // sizes
            is_kept = (runs % FOLDS == self.fold) == self.is_test
            if is_kept.any():
                yield block.take(np.flatnonzero(is_kept))
