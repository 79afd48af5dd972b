"""Warnings about a model that has just been trained, which go into its notes.

A column *gives the label away* if it alone predicts nearly every row, or if it is filled for only
one rare class, as the date of a cancellation is. Such a column is usually recorded after the
outcome, so the model will not have it when it is needed. This is known as target leakage.
"""

import shlex
from dataclasses import replace
from functools import partial

import numpy as np

from mrtool.classifier.data.association import code_class_counts
from mrtool.classifier.data.encoded_rows import EncodedRows
from mrtool.classifier.data.rows import Block, NamedArrays
from mrtool.classifier.data.schema import MISSING_CODE
from mrtool.classifier.model import Model
from mrtool.classifier.predict import Predictor
from mrtool.jit import Longs

_MIN_EVIDENCE_ROWS = 15  # with fewer outside the commonest class, a column may be right by luck
_MAX_ERROR_RATIO = 0.025
"""A leak makes at most this share of the errors that always answering the commonest class makes."""
_MIN_FILLED_SHARE = 0.5  # of the rows of the one class for which a column is filled
_SAMPLE_ROWS = 2048


def with_warnings(model: Model, rows: EncodedRows) -> Model:
    """Return a model whose notes end in its warnings. Call it once its labels are final."""
    return replace(model, notes=(*model.notes, *warnings(model, rows)))


def warnings(model: Model, rows: EncodedRows) -> list[str]:
    """Return what a user should know before trusting a model that has learnt from some rows."""
    if np.count_nonzero(model.class_counts) < 2:
        return []
    return [*_leak_warnings(rows), *_constant_warnings(model, rows), *_share_notes(model)]


def _share_notes(model: Model) -> list[str]:
    if model.is_additive or model.rules[-1].probabilities or not model.size:
        return []
    return [
        "Its probabilities are plain shares, as in the thesis, and no true risks; for those, "
        "train afresh without --support, --confidence or --predict"
    ]


def _leak_warnings(rows: EncodedRows) -> list[str]:
    schema = rows.schema
    baseline_errors = rows.size - rows.class_counts.max()
    if baseline_errors < _MIN_EVIDENCE_ROWS:
        return []
    found: dict[str, str] = {}
    for feature, counts in code_class_counts(rows.source, schema):
        name = schema.words_columns.get(feature.name, feature).name
        errors = _held_out_errors(counts)
        if errors <= _MAX_ERROR_RATIO * baseline_errors:
            found[name] = f"it alone is right for {rows.size - errors:,} of {rows.size:,} rows"
        elif (label := _only_filled_class(counts)) is not None:
            found.setdefault(name, f"it is filled only where that is {schema.classes[label]}")
    return [
        f"Warning: {name} may give {schema.label} away, as {evidence}; if it is not known "
        f"beforehand, train with --exclude-column {shlex.quote(name)}"
        for name, evidence in found.items()
    ]


def _held_out_errors(counts: Longs) -> int:
    """Count the rows whose class is not the commonest among the other rows that have their code.

    A tie is an error, so a column gains nothing by having a value for each row.

    >>> _held_out_errors(np.array([[9, 1], [1, 0], [2, 1]]))
    5
    """
    runner_up, best = np.sort(counts)[:, -2:].T
    return int(counts.sum() - best[best - 1 > runner_up].sum())


def _only_filled_class(counts: Longs) -> int | None:
    """Return the rare class that has all of a column's filled cells, if they are many."""
    totals = counts.sum(axis=0)
    filled = totals - counts[MISSING_CODE]
    label = int(filled.argmax())
    is_rare = totals[label] < totals.max()
    is_enough = filled[label] >= max(_MIN_EVIDENCE_ROWS, _MIN_FILLED_SHARE * totals[label])
    return label if is_rare and is_enough and np.count_nonzero(filled) == 1 else None


def _constant_warnings(model: Model, rows: EncodedRows) -> list[str]:
    function = partial(_count_answers, Predictor(model, explains=False), rows.classes)
    # Most models give two answers within a few rows, and then need no pass over all of them.
    block = next(rows.source.blocks())
    sample = block.take(np.arange(0, block.size, 1 + block.size // _SAMPLE_ROWS))
    if np.count_nonzero(function(sample, rows.memory_bytes)["answers"]) > 1:
        return []
    answered = np.flatnonzero(rows.source.aggregate("audit", function)["answers"])
    if len(answered) > 1:
        return []
    schema = model.schema
    return [
        f"Warning: the model answers {schema.label} = {schema.classes[answered[0]]} for every "
        "training row; go by its probabilities, or change when it answers otherwise with "
        "--threshold, --target-recall or --class-weight"
    ]


def _count_answers(
    predictor: Predictor, classes: int, block: Block, memory_bytes: int
) -> NamedArrays:
    answers = np.zeros(classes, np.int64)
    for _, predictions in predictor.predict_encoded(block, memory_bytes):
        answers += np.bincount(predictions.labels[predictions.outcomes], minlength=classes)
    return {"answers": answers}
